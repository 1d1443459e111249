/* What may end a thread's work early. Threads that the library starts take over their starter's. */
#ifndef METRO_BASE_CUTOFF_H
#define METRO_BASE_CUTOFF_H

#include <signal.h>
#include <stdbool.h>

typedef struct cutoff {
    const volatile sig_atomic_t *interrupt; /* Or NULL. */
    double deadline;                        /* By seconds_now, or 0. */
    double allowed_seconds;
} cutoff;

double seconds_now(void);

/* With 0 seconds there is no deadline. */
static inline cutoff cutoff_after(const volatile sig_atomic_t *interrupt, double start,
                                  double seconds) {
    return (cutoff){interrupt, seconds > 0 ? start + seconds : 0, seconds};
}

cutoff cutoff_now(void);
/* Sets the calling thread's cutoff, and returns the one before. */
cutoff cutoff_swap(cutoff fresh);
bool cutoff_is_interrupted(void);
bool cutoff_is_due(void); /* By that, or by the deadline. */

#endif
