/* Where the chains begin. */
#ifndef METRO_SEARCH_START_H
#define METRO_SEARCH_START_H

#include "kernels/ensemble.h"
#include "search/divides.h"

/* Coordinates that neither `point` nor `values` gives are uniform on (-2, 2), unconstrained. */
typedef struct start_plan {
    const double *point; /* On the user's scale, for a target made of callbacks. */
    const metro_data *values;
    bool climb;           /* From there, each chain climbs to a mode. */
    divide_list *divides; /* Scouts add to it. */
    bool nested;          /* Every group starts where the first does. */
    const volatile sig_atomic_t *interrupt;
} start_plan;

/* Gives a group's chains points of positive density that every move can leave. The first group
 * also checks a gradient that the user wrote. */
metro_status start_group(const ensemble *all, group *chains, const start_plan *plan);

/* A Latin hypercube on (-reach, reach): in each coordinate, each eighth of it gets one lane. */
void spread_points(stream *random, size_t dim, double reach, lanes *x);

typedef struct climb_plan {
    lane_set climbers;
    int rounds;
    double least_gain; /* A chain stops after a few steps that gain less. */
    const volatile sig_atomic_t *interrupt;
} climb_plan;

#define NO_GAIN 1e-9

/* Moves chains uphill on the unconstrained density, and says which `arrived` at a mode. */
metro_status climb_to_modes(group *chains, climb_plan plan, lane_set *arrived);

bool worth_scouting(const ensemble *all);

/* May move some chains to modes that are far apart. Leaves `now` with its log density. */
metro_status scout_for_modes(const ensemble *all, group *chains, divide_list *divides);

/* Compares the gradient with finite differences, near a few of the chains. */
metro_status check_gradient(group *chains);

#endif
