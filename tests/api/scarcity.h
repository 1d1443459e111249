/* Stands in for the functions that hand out memory and threads, in this program and in the
 * libraries that it links, so that any one request can be refused. */
#ifndef METRO_TESTS_SCARCITY_H
#define METRO_TESTS_SCARCITY_H

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Requests count from 1. Those from `first` to `last` are refused. */
static struct { size_t requests, first, last; } scarcity;

static _Thread_local bool is_exempt;

/* These run before a sanitizer is ready. */
#define UNWATCHED __attribute__((no_sanitize("address", "thread", "undefined")))

UNWATCHED static bool is_refused(void) {
    if (is_exempt)
        return false;
    size_t number = __atomic_add_fetch(&scarcity.requests, 1, __ATOMIC_RELAXED);
    bool refused = number >= scarcity.first && number <= scarcity.last;
    if (refused)
        errno = ENOMEM;
    return refused;
}

/* NOLINTBEGIN: these are the sanitizers' and the C library's own names. */
#define STAND_IN(name, real, refusal, parameters, arguments)                                       \
    extern __typeof__(name) __interceptor_##name __attribute__((weak));                            \
    UNWATCHED __attribute__((visibility("default"))) __typeof__(refusal) name parameters {         \
        if (is_refused())                                                                          \
            return refusal;                                                                        \
        return (__interceptor_##name ? __interceptor_##name : (__typeof__(name) *)real)arguments;  \
    }

extern __typeof__(malloc) __libc_malloc;
extern __typeof__(calloc) __libc_calloc;
extern __typeof__(realloc) __libc_realloc;
extern __typeof__(aligned_alloc) __libc_memalign;

STAND_IN(malloc, __libc_malloc, NULL, (size_t size), (size))
STAND_IN(calloc, __libc_calloc, NULL, (size_t count, size_t size), (count, size))
STAND_IN(realloc, __libc_realloc, NULL, (void *old, size_t size), (old, size))
STAND_IN(aligned_alloc, __libc_memalign, NULL, (size_t unit, size_t size), (unit, size))
STAND_IN(mmap, dlsym(RTLD_NEXT, "mmap"), MAP_FAILED,
         (void *at, size_t size, int rights, int flags, int file, off_t offset),
         (at, size, rights, flags, file, offset))
STAND_IN(pthread_create, dlsym(RTLD_NEXT, "pthread_create"), EAGAIN,
         (pthread_t * thread, const pthread_attr_t *how, void *(*run)(void *), void *argument),
         (thread, how, run, argument))

/* A sanitizer calls this as each thread starts, and dies if it fails. */
UNWATCHED __attribute__((visibility("default"))) int pthread_getattr_np(pthread_t thread,
                                                                        pthread_attr_t *facts) {
    is_exempt = true;
    int cause = ((__typeof__(pthread_getattr_np) *)dlsym(RTLD_NEXT, __func__))(thread, facts);
    is_exempt = false;
    return cause;
}
/* NOLINTEND */

#endif
