#define _GNU_SOURCE /* NOLINT: for pthread_getattr_np. */
#include "base/stack.h"

#include <stdint.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "base/cutoff.h"

enum { THREAD_OVERHEAD_BYTES = 1 << 20 }; /* A thread's own variables come out of its stack. */

typedef struct extent {
    uintptr_t low, high;
} extent;

typedef struct errand {
    void (*job)(void *);
    void *argument;
    cutoff inherited;
} errand;

bool thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    bool has_started = pthread_attr_setstacksize(&attributes, stack_bytes) == 0 &&
                       pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

static bool holds(extent stack, uintptr_t address) {
    return stack.low < address && address < stack.high;
}

/* For the main thread, pthread_getattr_np would read a file. The program's name lies at the top of
 * that thread's stack. */
static extent find_stack(uintptr_t here) {
    struct rlimit limit;
    uintptr_t top = getauxval(AT_EXECFN);
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < top &&
        holds((extent){top - limit.rlim_cur, top}, here))
        return (extent){top - limit.rlim_cur, top};
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (extent){(uintptr_t)low, (uintptr_t)low + size};
}

/* Nothing is known to be left of a stack that the host has made for a coroutine. */
static size_t stack_left(void) {
    static _Thread_local extent own;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!own.high)
        own = find_stack(here);
    return holds(own, here) ? here - own.low : 0;
}

static void *run_errand(void *argument) {
    const errand *given = argument;
    cutoff_swap(given->inherited);
    given->job(given->argument);
    return NULL;
}

bool call_with_stack(size_t bytes, void (*job)(void *), void *argument) {
    if (stack_left() >= bytes) {
        job(argument);
        return true;
    }
    pthread_t thread;
    errand given = {job, argument, cutoff_now()};
    return thread_start(&thread, bytes + THREAD_OVERHEAD_BYTES, run_errand, &given) &&
           pthread_join(thread, NULL) == 0;
}
