/* Stan's maps from the real line onto an open interval, for callbacks. */
#ifndef METRO_TARGET_BOUNDS_H
#define METRO_TARGET_BOUNDS_H

#include <stdbool.h>

typedef struct interval {
    double lower, upper; /* Either may be infinite. */
} interval;

typedef struct mapped {
    double value;     /* x(u): strictly inside the interval, unless it overflows. */
    double slope;     /* dx/du */
    double log_slope; /* log |dx/du| */
    double bend;      /* The derivative of log_slope. */
} mapped;

static inline bool interval_holds(interval range, double x) {
    return range.lower < x && x < range.upper;
}

mapped interval_constrain(interval range, double u);
double interval_unconstrain(interval range, double x);

#endif
