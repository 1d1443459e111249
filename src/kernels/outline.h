/* A frozen plan (plan.h) in plain numbers, as run.json shows it. */
#ifndef METRO_KERNELS_OUTLINE_H
#define METRO_KERNELS_OUTLINE_H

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

/* It has no moves until it is filled. */
typedef struct plan_outline {
    plan_list moves, side_moves;
    const char *precondition;
    size_t rank; /* The directions of a low-rank preconditioner. */
    size_t thin;
} plan_outline;

struct sampling_plan;

/* Makes room. Closing is for an outline that started as {0}, however far it got. */
metro_status outline_open(plan_outline *outline, size_t move_count, metro_error *error);
void outline_close(plan_outline *outline);

/* With the steps of one lane, which are those of all unless they are the rungs of a ladder. */
void outline_fill(plan_outline *outline, const struct sampling_plan *plan, int lane, size_t thin);

#endif
