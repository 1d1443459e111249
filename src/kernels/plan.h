/* A Markov kernel in full: all that an iteration reads besides the chains themselves. While warm-up
 * tunes, that is a view of the ensemble's draft. Probation and sampling run a frozen copy, which
 * shares no memory with the draft and which nothing can change. */
#ifndef METRO_KERNELS_PLAN_H
#define METRO_KERNELS_PLAN_H

#include "density/region.h"
#include "kernels/side_moves.h"

typedef struct sampling_plan {
    const move *moves;
    size_t move_count;
    bool mixture; /* An iteration makes one of them, by their weights. Otherwise it makes all. */
    const lanes *steps; /* For each slot; NULL in a draft, where each chain has its own. */
    const side_moves *sides;
    const preconditioner *shape;
    const archive *learnt;
    const region_list *regions; /* Between which the chains jump; or NULL. */
    bool shapes_by_region; /* A move takes the preconditioner and step of its chain's region. */
} sampling_plan;

/* NULL if memory runs out. Releasing accepts that. */
const sampling_plan *plan_freeze(const sampling_plan *draft, const lanes *steps, size_t slot_count);
void plan_release(const sampling_plan *frozen);

/* As the option `step` means it: for a move with several slots, their geometric mean. */
double move_step(const move *self, const lanes *steps, int lane);

/* compose.c */

double total_weight(move_range moves);

/* One iteration of a group, which must point to the plan's parts. `memory` is for jump.h. */
metro_status plan_iterate(const sampling_plan *plan, group *chains, lanes *memory,
                          move_range *made);

#endif
