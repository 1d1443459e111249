/* Where the chains begin. */
#ifndef METRO_SEARCH_START_H
#define METRO_SEARCH_START_H

#include "kernels/ensemble.h"

/* Coordinates that neither `point` nor `values` gives are uniform on (-2, 2), unconstrained. */
typedef struct start_plan {
    const double *point; /* On the user's scale, for a target made of callbacks. */
    const metro_data *values;
    bool climb;  /* From there, each chain climbs to a mode. */
    bool nested; /* Every group starts where the first does. */
    const volatile sig_atomic_t *interrupt;
} start_plan;

/* Gives a group's chains points of positive density that every move can leave. The first group
 * also checks a gradient that the user wrote. */
metro_status start_group(const ensemble *all, group *chains, const start_plan *plan);

/* Compares the gradient with finite differences, near a few of the chains. */
metro_status check_gradient(group *chains);

#endif
