/* Checks the options, and chooses what they leave open: chains, moves and the preconditioner. */
#include <math.h>
#include <stdlib.h>

#include "run/tempering.h"

enum { MOST_THREADS = 1024 };
static const double MOST_ITERATIONS = 1e15;

/* NULL if the options agree with one another and with the target. */
static const char *conflict(const metro_options *o, const metro_target *target) {
    bool starts_given = o->start || o->init_values;
    if (!(o->ess >= 0 && o->ess <= 1e9))
        return "ess must be positive, and at most 1e9";
    if (!(o->max_time >= 0))
        return "max-time must be positive";
    if (o->chains > MOST_RUN_CHAINS)
        return "chains must be at most 65536";
    if (((double)o->draws + 1) * ((double)o->thin + 1) > MOST_ITERATIONS ||
        (o->warmup != METRO_NO_WARMUP && (double)o->warmup > MOST_ITERATIONS))
        return "warmup, and draws times thin, must each be under 1e15";
    if ((unsigned)o->precondition > METRO_PRECONDITION_DENSE || (unsigned)o->init > METRO_INIT_MODE)
        return "precondition or init is none of its enum's values";
    if (o->discard_draws && !o->draws)
        return "discard_draws needs draws, since the ESS is judged from the draws in memory";
    if (!o->moves != !o->move_count)
        return "give both of moves and move_count, or neither";
    if (o->moves && (o->sampler || o->step != 0 || o->accept != 0 || o->leapfrog || o->walk))
        return "with moves, give sampler, step, accept, leapfrog and walk in each move";
    if (o->matrix && o->precondition)
        return "give a preconditioner's matrix or its form, not both";
    if (o->start && !target->extras)
        return "start is for callback targets; give a model init_values";
    if (target_is_opaque(target) && (starts_given || o->init))
        return "an opaque state begins where its start callback puts it";
    return NULL;
}

metro_status run_check_options(const metro_options *options, const metro_target *target,
                               metro_error *error) {
    const char *problem = conflict(options, target);
    return problem ? fail(error, METRO_ERROR_USAGE, "%s", problem) : METRO_OK;
}

/* R-hat is about 1 + chains / ESS, so only a large goal can use more chains. */
static size_t default_chains(double ess) {
    size_t chains = LANES;
    while (chains < 8 * (size_t)LANES && ess >= 1250 * (double)chains)
        chains *= 2;
    return chains;
}

static void fill_defaults(metro_options *o) {
    if (o->ess == 0)
        o->ess = o->draws ? ESS_OF_FIXED_DRAWS : 1000;
    if (!o->chains)
        o->chains = default_chains(o->ess);
    if (!o->threads)
        o->threads = processor_count();
    o->threads = o->threads < MOST_THREADS ? o->threads : MOST_THREADS;
    if (!o->seed && !o->fixed_seed)
        o->seed = metro_fresh_seed();
}

/* With no parameters there is nothing to tune, and each draw is worth a whole one. */
static void draw_independently(metro_options *o) {
    o->warmup = METRO_NO_WARMUP;
    o->precondition = METRO_PRECONDITION_AUTO;
    o->init = METRO_INIT_RANDOM;
    o->draws = o->draws ? o->draws : (size_t)ceil(o->ess / (double)o->chains);
}

static metro_sampler choose_sampler(metro_sampler wanted, const metro_target *target) {
    if (wanted != METRO_SAMPLER_AUTO)
        return wanted;
    if (target->has_gradient)
        return METRO_SAMPLER_MALA;
    return target_callbacks(target)->proposal_count ? METRO_SAMPLER_MH : METRO_SAMPLER_METROPOLIS;
}

/* Whoever sets a random walk's step, aim or shape means that walk alone. */
static bool wants_blend(const metro_options *o, const metro_target *target) {
    return !o->sampler && choose_sampler(o->sampler, target) == METRO_SAMPLER_METROPOLIS &&
           o->step == 0 && o->accept == 0 && !o->walk && o->warmup != METRO_NO_WARMUP;
}

/* A step that the user fixes is MALA's, and trajectories need a warm-up. In one dimension MAMS has
 * no room to turn, and MALA is slow to reach heavy tails. */
static metro_sampler choose_only_sampler(const metro_options *o, const metro_target *target) {
    if (wants_blend(o, target))
        return METRO_SAMPLER_BLEND;
    if (o->sampler || !target->has_gradient || o->step != 0 || o->warmup == METRO_NO_WARMUP)
        return choose_sampler(o->sampler, target);
    return target->dim > 1 ? METRO_SAMPLER_MAMS : METRO_SAMPLER_NUTS;
}

static metro_status plan_moves(metro_run *run, const metro_target *target, metro_error *error) {
    const metro_options *o = &run->options;
    metro_move only = {.sampler = choose_only_sampler(o, target),
                       .step = o->step,
                       .accept = o->accept,
                       .leapfrog = o->leapfrog,
                       .walk = o->walk};
    size_t proposals = target_callbacks(target)->proposal_count;
    size_t count = o->moves                                        ? o->move_count
                   : only.sampler == METRO_SAMPLER_MH && proposals ? proposals
                                                                   : 1;
    metro_move *moves = calloc(count, sizeof *moves);
    if (!moves)
        return fail_memory(error);
    for (size_t m = 0; m < count; m++) {
        only.proposal = m;
        moves[m] = o->moves ? o->moves[m] : only;
        moves[m].sampler = choose_sampler(moves[m].sampler, target);
    }
    metro_status status = o->temper
                              ? tempering_plan(run, target, moves, count, error)
                              : ensemble_plan(&run->all, target, moves, count, o->mixture, error);
    free(moves);
    return status;
}

/* With gradients, warm-up chooses. Without, a dense matrix needs many points for each dimension. */
static metro_precondition automatic_form(const metro_run *run) {
    const ensemble *all = &run->all;
    if (!ensemble_can_be_shaped(all) || run->options.warmup == METRO_NO_WARMUP)
        return METRO_PRECONDITION_NONE;
    if (all->dim == 1)
        return METRO_PRECONDITION_DIAG;
    if (all->needs_gradient)
        return METRO_PRECONDITION_AUTO;
    return all->dim <= MOST_FIRST_DENSE ? METRO_PRECONDITION_DENSE : METRO_PRECONDITION_DIAG;
}

static metro_status open_chains(metro_run *run, uint64_t seed, metro_error *error) {
    const metro_options *o = &run->options;
    bool to_fit = o->precondition > METRO_PRECONDITION_NONE;
    if ((to_fit || o->matrix) && !run->all.preconditioned)
        return fail(error, METRO_ERROR_USAGE, "the sampler %s takes no preconditioner",
                    run->all.moves->kernel->name);
    if (to_fit && o->warmup == METRO_NO_WARMUP)
        return fail(error, METRO_ERROR_USAGE,
                    "a preconditioner is fitted in warm-up, and there is none; give its matrix");
    if (o->warmup == METRO_NO_WARMUP && run->all.uses_archive)
        return fail(error, METRO_ERROR_USAGE,
                    "de and blend learn their proposals in warm-up, and there is none");
    if (run->temper)
        return tempering_open(run, seed, error);
    run->shape_given = o->matrix != NULL;
    metro_precondition form = o->matrix         ? METRO_PRECONDITION_DENSE
                              : o->precondition ? o->precondition
                                                : automatic_form(run);
    TRY(ensemble_open(&run->all, o->chains, seed, form, error));
    return o->matrix ? preconditioner_set_matrix(&run->all.shape, o->matrix, error) : METRO_OK;
}

metro_status run_choose(metro_run *run, const uint64_t *stream_seed, metro_error *error) {
    const metro_target *target = run->target;
    TRY(run_check_options(&run->options, target, error));
    if (!target->column_count)
        return fail(error, METRO_ERROR_MODEL,
                    "the model has no parameters to sample, and no generated quantities");
    fill_defaults(&run->options);
    if (!target->dim)
        draw_independently(&run->options);
    TRY(plan_moves(run, target, error));
    return open_chains(run, stream_seed ? *stream_seed : run->options.seed, error);
}

metro_status run_open_other_chains(const metro_run *run, const metro_target *target, ensemble *all,
                                   size_t chains, uint64_t seed, metro_error *error) {
    TRY(ensemble_plan_like(all, target, &run->all, error));
    return ensemble_open(all, chains, seed, automatic_form(run), error);
}
