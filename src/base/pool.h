/* Threads that share out numbered tasks. */
#ifndef METRO_BASE_POOL_H
#define METRO_BASE_POOL_H

#include <stddef.h>

typedef struct thread_pool thread_pool;

/* No two tasks run at once with the same `worker`, which is 0 on the calling thread. */
typedef void pool_task(void *context, size_t index, size_t worker);

/* The processors that this process may use. */
size_t processor_count(void);

/* Starts `workers` - 1 threads, or as many as the system allows. NULL, which stands for the calling
 * thread alone, if there is no memory. */
thread_pool *pool_start(size_t workers);
void pool_stop(thread_pool *pool);

/* Runs tasks 0 .. count - 1, and returns when all are done. */
void pool_run(thread_pool *pool, pool_task *task, void *context, size_t count);

#endif
