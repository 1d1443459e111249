#include "base/fibers.h"

#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 19 }; /* Only what is used takes up memory. */

typedef struct fiber {
    ucontext_t own, *caller;
    pool_task *task;
    void *context;
    size_t index;
    void *request; /* NULL once the task is done. */
    char stack[STACK_BYTES];
} fiber;

static _Thread_local fiber *running;

static void enter(void) {
    running->task(running->context, running->index, 0);
}

static void resume(fiber *each) {
    each->request = NULL;
    running = each;
    (void)swapcontext(each->caller, &each->own);
    running = NULL;
}

bool fiber_request(void *request) {
    fiber *self = running;
    if (!self)
        return false;
    self->request = request;
    (void)swapcontext(&self->own, self->caller);
    return true;
}

static void start(fiber *each, ucontext_t *caller, pool_task *task, void *context, size_t index) {
    each->caller = caller;
    each->task = task;
    each->context = context;
    each->index = index;
    (void)getcontext(&each->own);
    each->own.uc_link = caller;
    each->own.uc_stack = (stack_t){.ss_sp = each->stack, .ss_size = sizeof each->stack};
    makecontext(&each->own, enter, 0);
    resume(each);
}

static void serve_until_done(fiber *all, size_t count, fiber_server *serve, void *context) {
    for (;;) {
        void *requests[MOST_FIBERS];
        size_t waiting = 0;
        for (size_t i = 0; i < count; i++) {
            if (all[i].request)
                requests[waiting++] = all[i].request;
        }
        if (!waiting)
            return;
        serve(context, requests, waiting);
        for (size_t i = 0; i < count; i++) {
            if (all[i].request)
                resume(&all[i]);
        }
    }
}

bool fibers_run(pool_task *task, void *task_context, size_t count, fiber_server *serve,
                void *server_context) {
    fiber *all = malloc((count < MOST_FIBERS ? count : MOST_FIBERS) * sizeof *all);
    if (!all)
        return false;
    ucontext_t caller;
    for (size_t first = 0; first < count; first += MOST_FIBERS) {
        size_t wave = count - first < MOST_FIBERS ? count - first : MOST_FIBERS;
        for (size_t i = 0; i < wave; i++)
            start(&all[i], &caller, task, task_context, first + i);
        serve_until_done(all, wave, serve, server_context);
    }
    free(all);
    return true;
}
