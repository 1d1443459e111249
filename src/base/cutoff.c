#include "base/cutoff.h"

#include <time.h>

static _Thread_local cutoff current;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

cutoff cutoff_now(void) {
    return current;
}

cutoff cutoff_swap(cutoff fresh) {
    cutoff before = current;
    current = fresh;
    return before;
}

bool cutoff_is_interrupted(void) {
    return current.interrupt && __atomic_load_n(current.interrupt, __ATOMIC_RELAXED);
}

bool cutoff_is_due(void) {
    return cutoff_is_interrupted() || (current.deadline && seconds_now() >= current.deadline);
}
