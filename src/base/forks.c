#include "base/forks.h"

#include <pthread.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

enum { PAUSE_NANOSECONDS = 50000 };

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER; /* A fork shuts it to new holders. */
static atomic_int holders;
static _Thread_local int depth;

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
}

/* The constructor of a user's C file may itself fork, while its thread is a holder. */
static void before_fork(void) {
    pthread_mutex_lock(&gate);
    while (atomic_load(&holders) > (depth > 0))
        pause_briefly();
}

static void after_fork(void) {
    pthread_mutex_unlock(&gate);
}

/* A fork that has already begun would not run handlers that were added on first use. */
__attribute__((constructor)) static void add_handlers(void) {
    (void)pthread_atfork(before_fork, after_fork, after_fork);
}

void forks_hold(void) {
    if (depth++)
        return;
    pthread_mutex_lock(&gate);
    atomic_fetch_add(&holders, 1);
    pthread_mutex_unlock(&gate);
}

void forks_release(void) {
    if (!--depth)
        atomic_fetch_sub(&holders, 1);
}

void host_lock_take(host_lock *lock) {
    for (long self = getpid(); atomic_exchange(&lock->holder, self) == self;)
        pause_briefly();
}

void host_lock_release(host_lock *lock) {
    atomic_store(&lock->holder, 0);
}
