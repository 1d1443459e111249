/* L-BFGS (Nocedal 1980) in lock step, on the unconstrained density. */
#ifndef METRO_SEARCH_CLIMB_H
#define METRO_SEARCH_CLIMB_H

#include "density/region.h"
#include "kernels/group.h"

typedef struct climb_plan {
    lane_set climbers;
    int rounds;
    double least_gain; /* A lane stops after a few steps that gain less. */

    /* These may be NULL. */
    const preconditioner *shape; /* A first guess at the inverse of the curvature. */
    const lanes *is_free;        /* For each coordinate, 1 or, to hold it, 0. */
    const region_list *known;    /* A lane stops when it gets into one of them. */
    const double *goal;          /* A lane stops if it has no hope of this log density. */
    const volatile sig_atomic_t *interrupt;
    double longest_step;  /* In any coordinate, so that it stays in its basin; or 0. */
    lane_set begin_plain; /* These lanes take up the shape second, and the others first. */
} climb_plan;

/* Roughly, one lane's operations in a round, beside the target's. */
static inline double climb_overhead(size_t dim) {
    return 500 + 100 * (double)dim;
}

/* Moves `now` uphill, and says which lanes `arrived` at a mode. Any gradient must be up to date.
 * It ends early at the thread's cutoff. */
metro_status climb_to_modes(group *chains, climb_plan plan, lane_set *arrived);

/* Fills in a point's log density and gradient. Without one from the target, that is by forward
 * differences, for which `noise` is scratch. */
metro_status evaluate_with_slope(group *chains, point *at, lane_set wanted);

#endif
