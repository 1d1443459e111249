#include "run/tempering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"

static const char *unsuitable(const metro_run *run) {
    if (run->all.unadjusted)
        return "needs a sampler with an accept test";
    if (!run->all.dim || target_is_opaque(run->all.target))
        return "needs real parameters, on which to lay its reference distribution";
    if (run->options.warmup == METRO_NO_WARMUP)
        return "needs a warm-up, in which to fit its ladder";
    if (run->options.precondition == METRO_PRECONDITION_LOWRANK)
        return "fits a diagonal or a dense preconditioner, not a low-rank one";
    return NULL;
}

/* A rung's own moves need only to cross one mode, since swaps do the rest. */
static metro_move for_rungs(metro_move given, const metro_options *o, const metro_target *target) {
    bool is_automatic = !o->sampler && !o->moves;
    if (is_automatic && given.sampler == METRO_SAMPLER_NUTS)
        given.sampler = METRO_SAMPLER_MALA;
    if (is_automatic && given.sampler == METRO_SAMPLER_BLEND)
        given.sampler = METRO_SAMPLER_METROPOLIS;
    if (given.sampler == METRO_SAMPLER_MAMS && !given.leapfrog)
        given.leapfrog = (size_t)ceil(1.5 * pow((double)target->dim, 0.25));
    return given;
}

static metro_precondition form_for_rungs(const metro_run *run) {
    const metro_options *o = &run->options;
    if (o->matrix || o->precondition)
        return o->matrix ? METRO_PRECONDITION_DENSE : o->precondition;
    if (!ensemble_can_be_shaped(&run->all))
        return METRO_PRECONDITION_NONE;
    return run->all.dim <= MOST_FIRST_DENSE ? METRO_PRECONDITION_DENSE : METRO_PRECONDITION_DIAG;
}

/* Keeps the target and what the rungs' kernels can report. */
static void stand_in_for_moves(metro_run *run) {
    ensemble *all = &run->all;
    run->temper->scan = (kernel){.name = ensemble_name(all)};
    for (size_t m = 0; m < all->move_count; m++)
        free(all->moves[m].state);
    all->moves[0] = (move){.kernel = &run->temper->scan,
                           .settings.weight = 1,
                           .length = 1,
                           .overrun = 1,
                           .needs.slots = 1};
    all->move_count = all->slot_count = 1;
    all->mixture = all->needs_gradient = all->preconditioned = all->uses_archive = false;
}

metro_status tempering_plan(metro_run *run, const metro_target *target, const metro_move *moves,
                            size_t count, metro_error *error) {
    const metro_options *o = &run->options;
    if (!(run->temper = calloc(1, sizeof *run->temper)))
        return fail_memory(error);
    ladder_plan *plan = &run->temper->ladders.plan;
    size_t matrix_bytes = target->dim * target->dim * sizeof(double);
    *plan = (ladder_plan){.moves = calloc(count, sizeof *moves),
                          .move_count = count,
                          .mixture = o->mixture,
                          .matrix = o->matrix ? malloc(matrix_bytes + 1) : NULL};
    if (!plan->moves || (o->matrix && !plan->matrix))
        return fail_memory(error);
    if (o->matrix)
        memcpy(plan->matrix, o->matrix, matrix_bytes);
    for (size_t m = 0; m < count; m++)
        plan->moves[m] = for_rungs(moves[m], o, target);
    TRY(ensemble_plan(&run->all, target, plan->moves, count, o->mixture, error));
    const char *problem = unsuitable(run);
    if (problem)
        return fail(error, METRO_ERROR_USAGE, "tempering %s", problem);
    plan->form = form_for_rungs(run);
    return METRO_OK;
}

/* A scan costs what its rungs do, and budgets follow that. */
static void count_work(metro_run *run) {
    const ladders *l = &run->temper->ladders;
    struct move_needs *needs = &run->all.moves->needs;
    double rungs = (double)l->state.rungs;
    needs->evaluations = 1 + rungs * ensemble_evaluations(&l->tiers->all);
    needs->operations = 0;
    needs->operations = fmax(0, rungs * ensemble_cost(&l->tiers->all) - ensemble_cost(&run->all));
}

metro_status tempering_open(metro_run *run, uint64_t seed, metro_error *error) {
    stand_in_for_moves(run);
    run->temper->log_normaliser = (estimate){NAN, NAN};
    TRY(ensemble_open(&run->all, run->options.chains, seed, METRO_PRECONDITION_NONE, error));
    TRY(ladders_open(&run->temper->ladders, &run->all, error));
    count_work(run);
    return METRO_OK;
}

void tempering_close(metro_run *run) {
    if (run->temper)
        ladders_close(&run->temper->ladders);
    free(run->temper);
}

/* The chains do not count as settled until their ladders are. */
metro_status tempering_review(metro_run *run, metro_error *error) {
    ladders *l = &run->temper->ladders;
    warmup *warm = &run->warm;
    uint64_t origin = warm->origin, now = run->iterations - origin;
    uint64_t length = warm->plan.length ? warm->plan.length - origin : 0;
    if (warm->stage == WARMUP_APART && !warmup_is_paused(warm)) {
        bool is_late = length ? now > length / 3 : warm->spent > MOST_SPENT_FAR;
        far_search search = is_late ? SEARCH_END : length ? SEARCH_ON : SEARCH_AS_NEEDED;
        TRY(tuning_review(l, &warm->past, now, search, error));
        count_work(run);
        warmup_hold_until(warm,
                          l->state.ready_at ? l->state.ready_at + LEAST_AFTER_READY : UINT64_MAX);
    }
    TRY(warmup_review(warm, &run->notes, error));
    if (warm->origin != origin)
        ladders_start(l);
    l->state.is_tuning = warm->stage == WARMUP_APART;
    /* The window saw mostly ladders that were yet to be tuned, and a first check can come early. */
    if (warm->stage == WARMUP_OVER && l->modes.state->components)
        warmup_limit_tau(warm, HOPED_FOR_TAU);
    if (!l->state.is_tuning) {
        tuning_pool_steps(l);
        ladders_clear_tallies(l);
    }
    return ladders_follow_cold(l, error);
}
