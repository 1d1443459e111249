/* A child of fork has one thread, and so keeps for ever any lock that another thread held. */
#ifndef METRO_BASE_FORKS_H
#define METRO_BASE_FORKS_H

#include <stdatomic.h>

/* Between these two, a fork in another thread waits. They nest, and what lies between them must not
 * wait for the host's code, which may be what forks. */
void forks_hold(void);
void forks_release(void);

/* A lock around the host's code, which a child of fork finds free. Starts as {0}. */
typedef struct host_lock {
    atomic_long holder; /* A process, or 0. */
} host_lock;

void host_lock_take(host_lock *lock);
void host_lock_release(host_lock *lock);

#endif
