/* Tasks that take turns on the calling thread, each with a stack of its own. */
#ifndef METRO_BASE_FIBERS_H
#define METRO_BASE_FIBERS_H

#include <stdbool.h>

#include "base/pool.h"

enum { MOST_FIBERS = 128 };

/* Answers the requests of all the tasks that are waiting. It runs on the caller's own stack. */
typedef void fiber_server(void *context, void *const *requests, size_t count);

/* Runs tasks 0 .. count - 1, MOST_FIBERS at a time, as worker 0. False, having run none, if there
 * is no memory. */
bool fibers_run(pool_task *task, void *task_context, size_t count, fiber_server *serve,
                void *server_context);

/* In such a task, returns true once the request has been served. Elsewhere it returns false. */
bool fiber_request(void *request);

#endif
