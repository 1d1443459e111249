/* All the chains of a run, with the moves and the preconditioner that they share. Those are a
 * draft, which warm-up tunes and then freezes into a plan (plan.h). */
#ifndef METRO_KERNELS_ENSEMBLE_H
#define METRO_KERNELS_ENSEMBLE_H

#include "kernels/plan.h"

typedef struct ensemble {
    const metro_target *target;
    const lane_ops *ops;
    uint64_t seed;
    size_t dim, chains, group_count;
    group *groups;
    preconditioner shape;
    archive learnt;
    blend_tally *tried; /* For each group, if a move uses the archive. */

    move *moves;
    size_t move_count, slot_count;
    bool mixture;
    side_moves sides;
    region_list regions;
    lanes *jump_memory; /* For each group, once the chains jump between the regions. */
    bool
        shapes_by_region; /* A move then takes the preconditioner and step of its chain's region. */
    const sampling_plan *frozen; /* While it is set, the chains follow it and not the draft. */
    uint64_t measured_passes;

    /* Whether some move's kernel is so. */
    bool needs_gradient, preconditioned, unadjusted, can_diverge, uses_archive;
} ensemble;

static inline move_range ensemble_moves(const ensemble *all) {
    return moves_in_use(all->moves, all->move_count);
}

#define FOR_MOVES(self, all)                                                                       \
    for (const move *self = ensemble_moves(all).first; self < ensemble_moves(all).end; self++)

/* The first move in use, which speaks for the step. */
static inline move *ensemble_lead(const ensemble *all) {
    return all->moves + (ensemble_moves(all).first - all->moves);
}

static inline bool ensemble_has_one_move(const ensemble *all) {
    return ensemble_moves(all).first + 1 == ensemble_moves(all).end;
}

/* Sets the target and the moves, whose samplers must not be METRO_SAMPLER_AUTO. A move that
 * `tunes_length` is followed by MALA, in a mixture that gives that no weight yet. */
metro_status ensemble_plan(ensemble *all, const metro_target *target, const metro_move *moves,
                           size_t move_count, bool mixture, metro_error *error);

/* The same, with the moves that `model` was given. */
metro_status ensemble_plan_like(ensemble *all, const metro_target *target, const ensemble *model,
                                metro_error *error);

/* Then makes the chains, with no positions yet. */
metro_status ensemble_open(ensemble *all, size_t chains, uint64_t seed, metro_precondition form,
                           metro_error *error);

/* For an ensemble that started as {0}, however far it got. */
void ensemble_close(ensemble *all);

/* Closes `all`, and moves there another with as many chains, which goes on with its random numbers
 * and its counts. Neither may be frozen. */
void ensemble_replace(ensemble *all, const ensemble *fresh);

/* Its kernel's; for several moves, "cycle" or "mixture". */
const char *ensemble_name(const ensemble *all);

/* Whether some move takes a preconditioner, and none of those has a fixed step. */
bool ensemble_can_be_shaped(const ensemble *all);

/* Makes the chains follow a copy of the draft as it now is. The groups must share their steps. */
metro_status ensemble_freeze(ensemble *all, metro_error *error);

/* Makes them follow the draft again, if they did not. */
void ensemble_thaw(ensemble *all);

/* One iteration of one group, by the plan that the chains follow. */
metro_status ensemble_iterate(const ensemble *all, group *chains, move_range *made);

/* ensemble_cost.c, down to the budget. */

/* Roughly, one chain's operations in an evaluation with gradient, and in an iteration. */
double ensemble_evaluation_cost(const ensemble *all);
double ensemble_cost(const ensemble *all);

/* Of the target, by a group in an iteration. */
double ensemble_evaluations(const ensemble *all);

/* Corrects the cost of a kernel that chooses its own lengths, by what it has taken in the
 * `iterations` since the last call. A `weight` of 1 forgets all before those. */
void ensemble_measure(ensemble *all, uint64_t iterations, double weight);

/* From now on, tuned moves that can do so give rough trajectories a second try (refine.h). */
void ensemble_allow_refining(ensemble *all);

/* The most iterations to spend on reaching `ess`, with the moves as they now are. */
uint64_t ensemble_budget(const ensemble *all, double ess);

/* Restores only into an ensemble that was planned and opened in the same way. */
void ensemble_serialise(serialiser *c, ensemble *all);

/* Gives the moves their first steps again, and takes away the side moves. */
void ensemble_forget_tuning(ensemble *all);

/* Call this after giving the chains other points. */
metro_status ensemble_evaluate_anew(ensemble *all, metro_error *error);

/* From now on each iteration begins with a jump (jump.h). */
metro_status ensemble_begin_jumps(ensemble *all, bool shapes_by_region, metro_error *error);

static inline bool ensemble_jumps(const ensemble *all) {
    return all->jump_memory != NULL;
}

/* Puts one chain where another is. */
void ensemble_copy_chain(ensemble *all, size_t from, size_t to);

/* Call this after changing the preconditioner. */
void ensemble_reshaped(ensemble *all);

/* Arrays with `stride` lanes for each group hold one number for each chain and index. */
static inline double *chain_entry(lanes *array, size_t stride, size_t chain, size_t index) {
    return &array[chain / LANES * stride + index].at[chain % LANES];
}

static inline double *ensemble_step(const ensemble *all, size_t chain, size_t slot) {
    return &all->groups[chain / LANES].steps[slot].at[chain % LANES];
}

#endif
