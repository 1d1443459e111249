/* Runs that come from a folder, and runs that go on after they have ended. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/folder/inputs.h"
#include "run/places.h"

static metro_status check_target(saved_run *saved, const metro_target *target, metro_error *error) {
    const char *differing = origin_difference(&saved->model, &target->origin);
    if (differing)
        return fail(error, METRO_ERROR_USAGE,
                    "this target is not that of the run in '%s': '%s' is different",
                    saved->result.folder, differing);
    return METRO_OK;
}

static metro_status check_columns(const metro_run *run, saved_run *saved, metro_error *error) {
    const draw_store *shown = shown_store(run);
    bool same = shown->columns == saved->draws.columns;
    for (size_t j = 0; same && j < shown->columns; j++)
        same = strcmp(shown->names[j], saved->names[j]) == 0;
    if (same)
        return METRO_OK;
    if (saved->model.kind == ORIGIN_CALLBACKS)
        return fail(error, METRO_ERROR_USAGE,
                    "this target is not that of the run in '%s': its columns are different",
                    saved->result.folder);
    return saved_run_fail(saved, RECORD_FILE, "its columns are not the model's", error);
}

/* Starts from the checkpoint's draws, whose checksum it takes over, and so too the mapping if that
 * has later ones. */
static metro_status adopt_draws(metro_run *run, draw_store *store, const char *name,
                                draws_view draws, mapped_file *mapping, checksum **sum,
                                metro_error *error) {
    const mapped_file *checkpoint = &run->recorded->checkpoint_file;
    uint64_t said =
        record_word(checkpoint, store == shown_store(run) ? "draws_checksum" : "judged_checksum");
    draws_view reached = draws;
    reached.draws = record_word(checkpoint, "draws");
    if (!*sum || draws.chains != store->chains || draws.columns != store->columns ||
        draws.draws < reached.draws || (reached.draws && checksum_so_far(*sum) != said))
        return saved_run_fail(run->recorded, name, "it does not fit " CHECKPOINT_FILE, error);
    if (draws.draws > reached.draws) {
        store->saved = (saved_draws){.all = draws, .mapping = *mapping};
        *mapping = (mapped_file){0};
    }
    if (store->file) {
        checksum *taken = *sum;
        *sum = NULL;
        TRY(draws_file_open(store->file, run->output.folder, name, reached, taken, error));
        store->file->held = draws.draws;
    }
    return store_adopt(store, reached, error);
}

static metro_status adopt_judged(metro_run *run, metro_error *error) {
    mapped_file mapping = {0};
    draws_view draws;
    checksum *sum = NULL;
    metro_status status = saved_run_verify_judged(run->recorded, &mapping, &draws, &sum, error);
    if (!status)
        status = adopt_draws(run, &run->store, JUDGED_FILE, draws, &mapping, &sum, error);
    checksum_free(sum);
    unmap_file(&mapping);
    return status;
}

/* Only a compiled model that goes on from its whole state is sure to repeat its draws. */
static void plan_replay(metro_run *run) {
    const saved_run *saved = run->recorded;
    draw_store *shown = shown_store(run);
    if (!store_is_behind(shown))
        return;
    bool repeats = saved->checkpoint_file.bytes && !run->resumed.length && !run->target->extras;
    shown->saved.checked = saved->checked;
    replay_fix_saved(run, repeats ? saved->checked.draws : saved->draws.draws);
    if (!run->thin && saved->result.thin)
        run->options.thin = saved->result.thin;
}

/* A run gives up the parameters that it does not keep once it has passed, after its checkpoint. */
static metro_status restore(metro_run *run, metro_error *error) {
    saved_run *saved = run->recorded;
    const mapped_file *checkpoint = &saved->checkpoint_file;
    bool narrows = saved->passed && record_word(checkpoint, "finished");
    if (checkpoint->bytes && !record_find(checkpoint, "judged_checksum").name)
        columns_narrow(run);
    if (run->output.folder)
        output_attach(run);
    TRY(adopt_draws(run, shown_store(run), DRAWS_FILE, saved->draws, &saved->draws_file,
                    &saved->sum_at_checkpoint, error));
    if (run->chosen.columns && narrows)
        run->store.count = run->chosen.count;
    else if (run->chosen.columns)
        TRY(adopt_judged(run, error));
    TRY(checkpoint->bytes ? checkpoint_restore(run, checkpoint, error)
                          : checkpoint_do_without(run, &saved->inputs_file, error));
    if (narrows)
        columns_narrow(run);
    plan_replay(run);
    run_share_threads(run);
    memcpy(run->output.result_sums, saved->result_sums, sizeof saved->result_sums);
    run->output.inputs_sum = records_checksum(&saved->inputs_file);
    run->output.checkpoint_sum = checkpoint->bytes ? records_checksum(checkpoint) : 0;
    return METRO_OK;
}

/* Without the streams' positions, new streams are the only ones sure to repeat no numbers. */
static uint64_t stream_seed(const saved_run *saved) {
    const mapped_file *checkpoint = &saved->checkpoint_file;
    const mapped_file *latest = checkpoint->bytes ? checkpoint : &saved->inputs_file;
    bool has_used_some = checkpoint->bytes || saved->draws.draws;
    return has_used_some && !checkpoint_is_exact(latest) ? records_checksum(latest)
                                                         : saved->result.seed;
}

static metro_status revive_with(metro_run *run, const metro_target *target,
                                const saved_options *given, metro_error *error) {
    saved_run *saved = run->recorded;
    if (given->options.chains != saved->draws.chains)
        return saved_run_fail(saved, RECORD_FILE, "its chains are not those of " INPUTS_FILE,
                              error);
    uint64_t seed = stream_seed(saved);
    TRY(run_prepare(run, target, &given->options, given->saving, &seed, error));
    TRY(check_columns(run, saved, error));
    TRY(restore(run, error));
    return run->notes.failed || run->resumed.failed ? fail_memory(error) : METRO_OK;
}

static metro_status revive(metro_run *run, const metro_target *target, size_t threads,
                           metro_error *error) {
    saved_run *saved = run->recorded;
    TRY(saved_run_verify(saved, error));
    TRY(check_target(saved, target, error));
    saved_options given;
    metro_status status = inputs_read_options(&saved->inputs_file, target->dim, &given, error);
    given.options.threads = threads;
    if (!status)
        status = revive_with(run, target, &given, error);
    saved_options_free(&given);
    return status;
}

/* Threads may share a loaded run. If two come here at once, the first to finish sets the summary.
 */
metro_status summarise_recorded(const metro_run *run, metro_error *error) {
    const saved_run *saved = run->recorded;
    if (!saved || !saved->draws.draws || shown_summary(run))
        return METRO_OK;
    metro_summary *made =
        summary_new(saved->names, saved->draws.columns, (int)processor_count(), error);
    if (!made)
        return error->status;
    metro_status status = summary_complete(made, saved->draws, error);
    if (!status)
        status = summary_set_verdict(made, saved->passed, saved->result.verdict, error);
    metro_summary **place = (metro_summary **)&run->recorded_summary, *none = NULL;
    if (status ||
        !__atomic_compare_exchange_n(place, &none, made, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        metro_summary_free(made);
    return status;
}

static metro_status read_folder(metro_run *run, const char *path, metro_error *error) {
    if (!(run->recorded = malloc(sizeof *run->recorded)))
        return fail_memory(error);
    return saved_run_read(run->recorded, path, error);
}

void forget_recorded(metro_run *run) {
    if (run->recorded)
        saved_run_free(run->recorded);
    free(run->recorded);
    metro_summary_free(run->recorded_summary);
    run->recorded = NULL;
    run->recorded_summary = NULL;
}

metro_status run_load(metro_run *run, const char *path, const metro_target *target,
                      metro_error *error) {
    TRY(read_folder(run, path, error));
    if (target)
        TRY(revive(run, target, 0, error));
    run->phase = METRO_PHASE_DONE;
    return METRO_OK;
}

/* The options as they would have been, had the run been started with what is asked now. */
static metro_status new_options(const metro_run *run, const metro_options *more,
                                metro_options *options, metro_error *error) {
    const metro_options *old = &run->options;
    *options = (metro_options){.ess = more->ess,
                               .draws = more->draws,
                               .thin = run->thin ? run->thin : old->thin,
                               .max_time = more->max_time,
                               .discard_draws = old->discard_draws};
    if (more->ess == 0 && !more->draws)
        options->draws = old->draws;
    if (more->ess == 0)
        options->ess = !more->draws || old->draws ? old->ess : ESS_OF_FIXED_DRAWS;
    TRY(run_check_options(options, run->target, error));
    size_t made = draws_made(run), saved = shown_store(run)->saved.all.draws;
    made = made > saved ? made : saved;
    if (options->draws && options->draws < made && !more->draws)
        options->draws = made;
    if (!run->all.dim && !options->draws)
        options->draws = (size_t)fmax(ceil(options->ess / (double)old->chains), (double)made);
    if (options->draws && options->draws < made)
        return fail(error, METRO_ERROR_USAGE,
                    "the run has %zu draws in each chain already; draws counts them all, so it "
                    "cannot be %zu",
                    made, options->draws);
    return METRO_OK;
}

/* Returns whether the goal is new. */
static bool take_options(metro_run *run, const metro_options *more, const metro_options *goal) {
    metro_options *o = &run->options;
    bool is_new = goal->ess != o->ess || goal->draws != o->draws;
    o->ess = goal->ess;
    o->draws = goal->draws;
    o->thin = goal->thin;
    o->max_time = more->max_time;
    o->on_draw = more->on_draw;
    o->on_progress = more->on_progress;
    o->user = more->user;
    o->interrupt = more->interrupt;
    if (is_new)
        replay_fix_saved(run, shown_store(run)->saved.all.draws);
    if (is_new && run->thin)
        run_plan_sampling(run);
    return is_new;
}

/* Takes the run out of its last phase, whose results stay until it next ends. */
static void wake(metro_run *run) {
    forget_recorded(run);
    run->phase = run->thin ? METRO_PHASE_SAMPLING : METRO_PHASE_WARMUP;
    run->result.outcome = METRO_RUNNING;
    run->summarised = false;
    run->clock = (pace){.started = seconds_now(), .is_lasting = run->clock.is_lasting};
    result_update(run);
}

static metro_status go_on(metro_run *run, metro_error *error) {
    if (run->resumed.length)
        text_append(&run->notes, run->resumed.chars, run->resumed.length);
    text_free(&run->resumed);
    run->ending = ENDED_NOT_YET;
    wake(run);
    return output_go_on(run, error);
}

static bool is_at_goal(const metro_run *run) {
    return run_is_finished(run) && !store_is_behind(shown_store(run));
}

metro_status run_extend(metro_run *run, const metro_options *more, metro_error *error) {
    if (run->ending == ENDED_BY_ERROR)
        return fail(error, METRO_ERROR_USAGE,
                    "a run that has met an error cannot go on, but its folder can be resumed");
    metro_options goal;
    TRY(new_options(run, more, &goal, error));
    bool is_settled = run->recorded ? run->recorded->finished : run->phase == METRO_PHASE_DONE;
    if (is_at_goal(run) && is_settled && goal.ess == run->options.ess &&
        goal.draws == run->options.draws)
        return METRO_OK;
    TRY(places_check_now(run, error));
    TRY(output_reclaim(run, error));
    take_options(run, more, &goal);
    if (go_on(run, &run->failure))
        run_conclude_failed(run);
    return run_advance(run, 0, error);
}

/* A finished run is judged again, if it still has all that it was judged by. */
metro_status run_take_up(metro_run *run, const char *path, const metro_target *target,
                         const metro_options *more, metro_error *error) {
    metro_error unlocked;
    run->output.folder = run_folder_reopen(path, &unlocked);
    TRY(read_folder(run, path, error));
    if (!run->output.folder)
        return fail(error, unlocked.status, "%s", unlocked.message);
    TRY(revive(run, target, more->threads, error));
    metro_options goal;
    TRY(new_options(run, more, &goal, error));
    bool has_work = take_options(run, more, &goal) || !is_at_goal(run);
    bool is_exact = !run->resumed.length;
    if (!has_work && run->recorded->finished && (!is_exact || run->is_narrowed)) {
        run->phase = METRO_PHASE_DONE;
        output_release(run);
        return summarise_recorded(run, error);
    }
    TRY(output_check_results(run, error));
    if (has_work || !is_exact)
        return go_on(run, error);
    wake(run);
    return METRO_OK;
}
