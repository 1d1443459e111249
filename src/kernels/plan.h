/* The Markov chain that warm-up leaves, in plain numbers. Nothing in it changes while sampling. */
#ifndef METRO_KERNELS_PLAN_H
#define METRO_KERNELS_PLAN_H

#include "metrolane.h"

/* What a kernel does not have is NaN. */
typedef struct planned_move {
    const char *name;
    double step, length, accept;
    double weight; /* The share of the iterations that choose it. */
} planned_move;

typedef struct planned_side_move {
    const char *name;
    double share; /* The mean number of them in an iteration. */
} planned_side_move;

typedef struct plan_list {
    void *at;
    size_t count;
} plan_list;

/* It has no moves until it is frozen. */
typedef struct sampling_plan {
    plan_list moves, side_moves;
    const char *precondition;
    size_t rank; /* The directions of a low-rank preconditioner. */
    size_t thin;
} sampling_plan;

struct ensemble;

/* Makes room. Closing is for a plan that started as {0}, however far it got. */
metro_status plan_open(sampling_plan *plan, const struct ensemble *all, metro_error *error);
void plan_close(sampling_plan *plan);

/* With the steps of one chain, which are those of all unless they are the rungs of a ladder. */
void plan_freeze(sampling_plan *plan, const struct ensemble *all, size_t chain, size_t thin);

#endif
