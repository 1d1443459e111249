/* Turns options into a run that is ready for its first iteration. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "adapt/start.h"
#include "io/folder/inputs.h"
#include "run/run.h"
#include "run/tempering.h"

enum { MOST_CHAINS = 1 << 16, MOST_THREADS = 1024 };
static const double MOST_ITERATIONS = 1e15;

/* NULL if the options agree with one another and with the target. */
static const char *conflict(const metro_options *o, const metro_target *target) {
    bool starts_given = o->start || o->init_values;
    if (!(o->ess >= 0 && o->ess <= 1e9))
        return "ess must be positive, and at most 1e9";
    if (!(o->max_time >= 0))
        return "max-time must be positive";
    if (o->chains > MOST_CHAINS)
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

/* Only the first worker gets its workspace now. The others get theirs if threads turn out to pay.
 */
static metro_status open_workers(metro_run *run, metro_error *error) {
    const ensemble *all = &run->all;
    size_t threads = all->target->thread_safe ? run->options.threads : 1;
    size_t count = threads < all->group_count ? threads : all->group_count;
    run->workers = calloc(count, sizeof *run->workers);
    if (!run->workers)
        return fail_memory(error);
    run->worker_count = count;
    return run_equip_worker(run, 0, error);
}

void run_share_threads(metro_run *run) {
    const target_methods *methods = run->all.target->methods;
    for (size_t w = 0; methods->use_threads && w < run->worker_count; w++) {
        if (run->workers[w].lent.workspace)
            methods->use_threads(run->workers[w].lent.workspace,
                                 (run->options.threads + w) / run->worker_count);
    }
}

metro_status run_equip_worker(metro_run *run, size_t index, metro_error *error) {
    const metro_target *target = run->all.target;
    worker *work = &run->workers[index].lent;
    run->workers[index].failed_group = SIZE_MAX;
    size_t room = target->dim + (run->store.picks ? target->column_count : 0); /* See keep.c. */
    if (!work->x && !(work->x = (double *)lanes_alloc(room / LANES + 1)))
        return fail_memory(error);
    if (!work->workspace && !(work->workspace = target->methods->open(target, &work->error)))
        return fail(error, work->error.status, "%s", work->error.message);
    run_share_threads(run);
    return METRO_OK;
}

metro_status run_find_starts(metro_run *run, metro_error *error) {
    const metro_options *o = &run->options;
    start_plan plan = {.point = o->start,
                       .values = o->init_values,
                       .climb = o->init == METRO_INIT_MODE,
                       .divides = &run->divides,
                       .nested = o->chains > MOST_UNNESTED,
                       .interrupt = o->interrupt};
    worker *work = &run->workers[0].lent;
    for (group *chains = run->all.groups; chains < run->all.groups + run->all.group_count;
         chains++) {
        chains->worker = work;
        if (start_group(&run->all, chains, &plan))
            return fail(error, work->error.status, "%s", work->error.message);
    }
    return METRO_OK;
}

metro_status run_open_warmup(metro_run *run, metro_error *error) {
    if (run->options.warmup == METRO_NO_WARMUP) {
        run->warm.tau = 1;
        run_begin_sampling(run);
        return METRO_OK;
    }
    const metro_options *o = &run->options;
    warmup_plan plan;
    memset(&plan, 0, sizeof plan); /* Its padding ends up in checkpoints. */
    plan.length = o->warmup;
    plan.ess = o->ess;
    plan.divides = &run->divides;
    plan.fits_shape = !run->shape_given && run->all.shape.form != METRO_PRECONDITION_NONE;
    return warmup_open(&run->warm, &run->all, plan, error);
}

metro_status run_set_out(metro_run *run, metro_error *error) {
    const worker *work = &run->workers[0].lent;
    for (size_t g = 0; g < run->all.group_count; g++) {
        if (trail_record(&run->path, &run->all.groups[g], 0))
            return fail(error, work->error.status, "%s", work->error.message);
    }
    if (run->temper)
        ladders_start(&run->temper->ladders);
    return run_open_warmup(run, error);
}

metro_status run_start(metro_run *run, metro_error *error) {
    TRY(run_find_starts(run, error));
    return run_set_out(run, error);
}

/* What the options point to does not last, and a run may be saved long after its start. */
static metro_status write_recipe(metro_run *run, metro_saving saving, metro_error *error) {
    record_writer out = {0};
    inputs_write_options(&out, &run->options, saving, run->target->dim);
    run->recipe = out.buffer;
    run->first_ess = run->options.ess;
    run->first_draws = run->options.draws;
    if (saving.command)
        text_append(&run->command, saving.command, strlen(saving.command));
    return run->recipe.failed || run->command.failed ? fail_memory(error) : METRO_OK;
}

metro_status run_prepare(metro_run *run, const metro_target *target, const metro_options *options,
                         metro_saving saving, const uint64_t *stream_seed, metro_error *error) {
    run->clock.started = seconds_now();
    run->target = target;
    run->options = *options;
    run->least_ess = NAN;
    TRY(run_check_options(options, target, error));
    if (!target->column_count)
        return fail(error, METRO_ERROR_MODEL,
                    "the model has no parameters to sample, and no generated quantities");
    fill_defaults(&run->options);
    if (!target->dim)
        draw_independently(&run->options);
    TRY(plan_moves(run, target, error));
    TRY(open_chains(run, stream_seed ? *stream_seed : run->options.seed, error));
    TRY(columns_open(run, saving.keep, error));
    TRY(keepers_open(run, error));
    TRY(open_workers(run, error));
    TRY(trail_open(&run->path, &run->all, error));
    return write_recipe(run, saving, error);
}

metro_status run_open(metro_run *run, const metro_target *target, const metro_options *options,
                      metro_saving saving, metro_error *error) {
    TRY(run_prepare(run, target, options, saving, NULL, error));
    TRY(output_open(run, error));
    TRY(run_start(run, error));
    run_share_threads(run);
    result_update(run);
    return METRO_OK;
}

void run_close(metro_run *run) {
    for (size_t w = 0; w < run->worker_count; w++) {
        if (run->workers[w].lent.workspace)
            run->all.target->methods->close(run->workers[w].lent.workspace);
        free(run->workers[w].lent.x);
    }
    free(run->workers);
    output_close(&run->output, run->ending == ENDED_BY_ERROR && !run->output.draws.shape.draws);
    forget_recorded(run);
    metro_summary_free(run->summary);
    metro_summary_free(run->chosen_summary);
    warmup_close(&run->warm);
    trail_close(&run->path);
    store_close(&run->store);
    store_close(&run->chosen);
    free(run->store.keepers);
    tempering_close(run);
    ensemble_close(&run->all);
    text *texts[] = {&run->recipe, &run->command,     &run->resumed,      &run->verdict,
                     &run->notes,  &run->shown_notes, &run->shown_command};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        text_free(texts[i]);
}
