/* Makes a run ready for its first iteration, and frees it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/folder/inputs.h"
#include "run/run.h"
#include "run/tempering.h"
#include "search/start.h"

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
        return worker_fail(work, error);
    run_share_threads(run);
    return METRO_OK;
}

metro_status run_find_starts(metro_run *run, metro_error *error) {
    const metro_options *o = &run->options;
    start_plan plan = {.point = o->start,
                       .values = o->init_values,
                       .climb = o->init == METRO_INIT_MODE,
                       .nested = o->chains > MOST_UNNESTED,
                       .interrupt = o->interrupt};
    worker *work = &run->workers[0].lent;
    run->has_chosen_starts = plan.point || plan.values || plan.climb;
    for (group *chains = run->all.groups; chains < run->all.groups + run->all.group_count;
         chains++) {
        chains->worker = work;
        if (start_group(&run->all, chains, &plan))
            return worker_fail(work, error);
    }
    return METRO_OK;
}

/* A user's proposals may stand for anything, and whoever fixes a step is studying that very chain.
 */
static visit_policy choose_visits(const metro_run *run) {
    const ensemble *all = &run->all;
    if (run->options.one_mode || all->unadjusted)
        return VISITS_NONE;
    if (run->temper)
        return VISITS_SEED;
    visit_policy policy = VISITS_NONE;
    for (const move *self = all->moves; self < all->moves + all->move_count; self++) {
        if (self->kernel == &mh_kernel || !self->kernel->usual_step)
            return VISITS_NONE;
        policy = move_is_tuned(self) || policy == VISITS_JUMP ? VISITS_JUMP : VISITS_REPORT;
    }
    return policy;
}

metro_status run_open_warmup(metro_run *run, metro_error *error) {
    if (run->options.warmup == METRO_NO_WARMUP) {
        warmup_skip(&run->warm, choose_visits(run));
        TRY(ensemble_freeze(&run->all, error));
        run_begin_sampling(run);
        return METRO_OK;
    }
    const metro_options *o = &run->options;
    warmup_plan plan;
    memset(&plan, 0, sizeof plan); /* Its padding ends up in checkpoints. */
    plan.length = o->warmup;
    plan.first_iteration = run->iterations;
    plan.ess = o->ess;
    plan.visits = choose_visits(run);
    plan.keeps_labels = o->start || o->init_values;
    plan.fits_shape = !run->shape_given && run->all.shape.form != METRO_PRECONDITION_NONE;
    return warmup_open(&run->warm, &run->all, plan, error);
}

metro_status run_set_out(metro_run *run, metro_error *error) {
    const worker *work = &run->workers[0].lent;
    for (size_t g = 0; g < run->all.group_count; g++) {
        if (trace_record(&run->path, &run->all.groups[g], run->iterations))
            return worker_fail(work, error);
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
    run->stop.least_ess = NAN;
    TRY(run_choose(run, stream_seed, error));
    TRY(outline_open(&run->plan, run_moving_ensemble(run)->move_count, error));
    TRY(columns_open(run, saving.keep, error));
    TRY(keepers_open(run, error));
    TRY(open_workers(run, error));
    TRY(trace_open(&run->path, &run->all, error));
    return write_recipe(run, saving, error);
}

metro_status run_open(metro_run *run, const metro_target *target, const metro_options *options,
                      metro_saving saving, metro_error *error) {
    TRY(run_prepare(run, target, options, saving, NULL, error));
    if (options->init_values) /* What is no parameter must not reach the folder. */
        TRY(target->methods->unconstrain(run->workers[0].lent.workspace, options->init_values, NULL,
                                         error));
    TRY(output_open(run, error));
    TRY(run_start(run, error));
    run_share_threads(run);
    result_update(run);
    return METRO_OK;
}

void run_rest(metro_run *run) {
    const target_methods *methods = run->all.target->methods;
    for (size_t w = 0; methods->rest && w < run->worker_count; w++) {
        if (run->workers[w].lent.workspace)
            methods->rest(run->workers[w].lent.workspace);
    }
    store_shrink(&run->store, draws_made(run));
    store_shrink(&run->chosen, run->chosen.count);
}

void run_close(metro_run *run) {
    for (size_t w = 0; w < run->worker_count; w++) {
        if (run->workers[w].lent.workspace)
            run->all.target->methods->close(run->workers[w].lent.workspace);
        free(run->workers[w].lent.x);
    }
    free(run->workers);
    metro_target_free((metro_target *)run->map);
    free(run->traced_at);
    free(run->log_jacobians);
    output_close(&run->output, run->ending == ENDED_BY_ERROR && !run->output.draws.shape.draws);
    forget_recorded(run);
    metro_summary_free(run->summary);
    metro_summary_free(run->chosen_summary);
    warmup_close(&run->warm);
    outline_close(&run->plan);
    trace_close(&run->path);
    store_close(&run->store);
    store_close(&run->chosen);
    free(run->store.keepers);
    tempering_close(run);
    ensemble_close(&run->all);
    findings_free(&run->found);
    text *texts[] = {&run->recipe, &run->command,     &run->resumed,      &run->verdict,
                     &run->notes,  &run->shown_notes, &run->shown_command};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        text_free(texts[i]);
}
