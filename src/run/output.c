/* Writes a run's folder. Each step leaves one that can be read and resumed. */
#include <stdlib.h>
#include <string.h>

#include "io/folder/inputs.h"
#include "io/folder/levels_json.h"
#include "io/summary/out.h"
#include "run/density_grid.h"
#include "run/run.h"

typedef struct inputs_job {
    const metro_run *run;
    const char *levels; /* The text of that file, or NULL. */
} inputs_job;

static void write_inputs(record_writer *out, void *context) {
    const inputs_job *job = context;
    inputs_write_model(out, &job->run->target->origin);
    if (job->levels)
        record_write_word(out, "checksum/" LEVELS_FILE,
                          checksum_of(job->levels, strlen(job->levels)));
    records_end_head(out);
    records_append(out, &job->run->recipe);
    write_build(out, job->run);
    inputs_write_data(out, &job->run->target->origin);
}

static metro_status describe(const metro_run *run, run_output *out, metro_error *error) {
    saved_run view = run_as_saved(run);
    view.version = METRO_VERSION;
    view.result.draws = out->draws.held;
    view.checked = shown_store(run)->saved.checked;
    if (view.checked.draws <= out->draws.shape.draws)
        view.checked = (draws_sum){out->draws.shape.draws, checksum_so_far(out->draws.sum)};
    memcpy(view.result_sums, out->result_sums, sizeof view.result_sums);
    view.checkpoint = view.finished && out->checkpoint_sum ? CHECKPOINT_FILE : NULL;
    char *json = run_record_text(&view, error);
    metro_status status = json ? run_folder_put(out->folder, RECORD_FILE, json, strlen(json), error)
                               : METRO_ERROR_MEMORY;
    free(json);
    return status;
}

static metro_status start_draws(run_output *out, draws_file *file, const char *name,
                                const draw_store *store, metro_error *error) {
    draws_view shape = {.chains = store->chains, .columns = store->columns};
    TRY(draws_file_open(file, out->folder, name, shape, checksum_new(), error));
    return draws_file_begin(file, error);
}

static metro_status put_inputs(const metro_run *run, run_output *out, metro_error *error) {
    char *json = NULL;
    if (run->target->levels && !(json = levels_to_json(run->target->levels, error)))
        return METRO_ERROR_MEMORY;
    metro_status status =
        json ? run_folder_put(out->folder, LEVELS_FILE, json, strlen(json), error) : METRO_OK;
    if (!status)
        status = run_folder_put_records(out->folder, INPUTS_FILE, write_inputs,
                                        &(inputs_job){run, json}, &out->inputs_sum, error);
    free(json);
    return status;
}

/* All but run.json, which comes last. */
static metro_status begin(const metro_run *run, run_output *out, const char *path, const char *stem,
                          metro_error *error) {
    const model_origin *origin = &run->target->origin;
    if (!(out->folder = run_folder_create(path, stem, error)))
        return error->status;
    TRY(start_draws(out, &out->draws, DRAWS_FILE, shown_store(run), error));
    if (run->chosen.columns)
        TRY(start_draws(out, &out->judged, JUDGED_FILE, &run->store, error));
    for (size_t i = 0; i < origin->file_count; i++) {
        const model_file *file = &origin->files[i];
        TRY(run_folder_put(out->folder, file->name, file->chars, file->length, error));
    }
    return put_inputs(run, out, error);
}

void output_attach(metro_run *run) {
    run_output *out = &run->output;
    run->store.file = run->chosen.columns ? &out->judged : &out->draws;
    run->chosen.file = run->chosen.columns ? &out->draws : NULL;
}

metro_status output_open(metro_run *run, metro_error *error) {
    const metro_options *o = &run->options;
    if (!o->output && !o->output_stem)
        return METRO_OK;
    TRY(begin(run, &run->output, o->output, o->output_stem, error));
    output_attach(run);
    result_update(run);
    TRY(describe(run, &run->output, error));
    return run_folder_publish(run->output.folder, error);
}

metro_status output_draws(metro_run *run, metro_error *error) {
    run_output *out = &run->output;
    if (out->folder && run->thin && !run->ending && !out->tells_of_sampling) {
        result_update(run);
        TRY(describe(run, out, error));
        out->tells_of_sampling = true;
    }
    if (run->chosen.columns)
        TRY(store_settle(&run->chosen, run->chosen.count, error));
    return store_settle(&run->store, draws_made(run), error);
}

/* A checkpoint vouches for draws, so they must reach the device first. */
static metro_status put_checkpoint(metro_run *run, run_output *out, metro_error *error) {
    TRY(draws_file_sync(&out->draws, error));
    TRY(draws_file_sync(&out->judged, error));
    double before = seconds_now();
    TRY(checkpoint_write(run, out, error));
    out->checkpoint_seconds = seconds_now() - before;
    return METRO_OK;
}

metro_status output_checkpoint(metro_run *run, metro_error *error) {
    TRY(output_draws(run, error));
    return run->output.folder ? put_checkpoint(run, &run->output, error) : METRO_OK;
}

/* A file that this kind of run never writes is none of its business. */
static file_owner owner_of(const metro_run *run, const run_output *out, result_file kind) {
    if (kind == RESULT_DENSITY && !density_grid_suits(run->target))
        return OWNER_NONE;
    return owner_of_result(run_folder_descriptor(out->folder), result_file_name(kind), kind,
                           out->result_sums[kind]);
}

metro_status output_check_results(const metro_run *run, metro_error *error) {
    for (result_file kind = 0; kind < RESULT_FILES; kind++) {
        if (owner_of(run, &run->output, kind) == OWNER_USER)
            return fail(error, METRO_ERROR_FILE,
                        "%s/%s is not what the run wrote, and going on would replace it; move it "
                        "or remove it",
                        run_folder_path(run->output.folder), result_file_name(kind));
    }
    return METRO_OK;
}

/* The user may have taken the name while the run went on. */
static metro_status put_result(const metro_run *run, run_output *out, result_file kind,
                               const void *bytes, size_t size, metro_error *error) {
    if (!size || owner_of(run, out, kind) == OWNER_USER)
        return METRO_OK;
    TRY(run_folder_put(out->folder, result_file_name(kind), bytes, size, error));
    out->result_sums[kind] = checksum_of(bytes, size);
    return METRO_OK;
}

static metro_status put_results(const metro_run *run, run_output *out, metro_error *error) {
    const metro_summary *summary = shown_summary(run);
    if (summary && metro_summary_draws(summary) == out->draws.held) {
        text csv = {0};
        summary_to_csv(summary, &csv);
        metro_status status =
            csv.failed ? fail_memory(error)
                       : put_result(run, out, RESULT_SUMMARY, csv.chars, csv.length, error);
        text_free(&csv);
        TRY(status);
        density_grid grid;
        TRY(put_result(run, out, RESULT_DENSITY, &grid, density_grid_file(&grid, run), error));
    }
    return describe(run, out, error);
}

metro_status output_results(metro_run *run, metro_error *error) {
    run_output *out = &run->output;
    draws_file_trim(&out->draws);
    draws_file_trim(&out->judged);
    TRY(run->ending == ENDED_BY_ERROR ? draws_file_sync(&out->draws, error) : METRO_OK);
    return out->folder ? put_results(run, out, error) : METRO_OK;
}

/* A program may hold thousands of runs that have ended. One with no draws may yet be undone. */
static void let_go(run_output *out) {
    run_folder_unlock(out->folder);
    if (out->draws.shape.draws && run_folder_rest(out->folder)) {
        draws_file_rest(&out->draws);
        draws_file_rest(&out->judged);
    }
}

void output_release(metro_run *run) {
    run_output *out = &run->output;
    if (out->folder && run->is_narrowed) {
        draws_file_close(&out->judged);
        run_folder_remove(out->folder, JUDGED_FILE);
    }
    if (out->folder)
        let_go(out);
}

void output_give_up(metro_run *run) {
    run_output *out = &run->output;
    if (!out->folder || out->draws.held || run_folder_is_lasting(out->folder))
        return;
    output_close(out, true);
    *out = (run_output){0};
    run->store.file = run->chosen.file = NULL;
    result_update(run);
}

metro_status output_reclaim(metro_run *run, metro_error *error) {
    run_output *out = &run->output;
    if (!out->folder)
        return METRO_OK;
    bool is_there = run_folder_wake(out->folder);
    TRY(is_there ? run_folder_lock(out->folder, error) : METRO_OK);
    bool is_same = is_there && draws_file_wake(&out->draws) && draws_file_wake(&out->judged) &&
                   run_folder_checksum(out->folder, CHECKPOINT_FILE) == out->checkpoint_sum &&
                   draws_file_is_as_left(&out->draws);
    metro_status status = is_same
                              ? output_check_results(run, error)
                              : fail(error, METRO_ERROR_FILE,
                                     "'%s' has been removed, moved, changed or taken further "
                                     "since this run last wrote it; to go on, load it from where "
                                     "it is now, as with load(new_path).extend() in Python",
                                     run_folder_path(out->folder));
    if (status && is_there)
        let_go(out);
    else if (!status) /* A power cut must not take the earlier results with the files that replace
                         them. */
        run_folder_make_lasting(out->folder);
    return status;
}

/* Readers take the number of draws from run.json unless it says "running". */
metro_status output_go_on(metro_run *run, metro_error *error) {
    run_output *out = &run->output;
    if (!out->folder)
        return METRO_OK;
    TRY(put_checkpoint(run, out, error));
    memset(out->result_sums, 0, sizeof out->result_sums);
    TRY(describe(run, out, error));
    /* These were made of fewer draws. */
    for (result_file kind = 0; kind < RESULT_FILES; kind++) {
        if (owner_of(run, out, kind) == OWNER_RUN)
            run_folder_remove(out->folder, result_file_name(kind));
    }
    if (owner_of_report(run_folder_descriptor(out->folder), METRO_REPORT_FILE) == OWNER_RUN)
        run_folder_remove(out->folder, METRO_REPORT_FILE);
    TRY(draws_file_begin(&out->draws, error));
    return out->judged.folder ? draws_file_begin(&out->judged, error) : METRO_OK;
}

void output_close(run_output *out, bool abandon) {
    draws_file_close(&out->draws);
    draws_file_close(&out->judged);
    (abandon ? run_folder_abandon : run_folder_close)(out->folder);
}

/* A large store is read from its own file, which may have been written over. */
static metro_status copy_store(const draw_store *store, draws_file *file, metro_error *error) {
    const draws_file *own = store->file;
    TRY(store_append_to(store, file, error));
    if (own && own->shape.draws == file->shape.draws &&
        checksum_so_far(own->sum) != checksum_so_far(file->sum))
        return fail(error, METRO_ERROR_DATA,
                    "%s/%s has been changed or damaged: its checksum is wrong",
                    run_folder_path(own->folder), own->name);
    return draws_file_hold(file, store->saved.all, error);
}

static metro_status fill_copy(metro_run *run, run_output *out, const char *path,
                              metro_error *error) {
    TRY(summarise_recorded(run, error));
    TRY(begin(run, out, path, NULL, error));
    TRY(copy_store(shown_store(run), &out->draws, error));
    if (run->chosen.columns)
        TRY(copy_store(&run->store, &out->judged, error));
    if (run->clock.is_lasting)
        run_folder_make_lasting(out->folder);
    TRY(put_checkpoint(run, out, error));
    TRY(put_results(run, out, error));
    return run_folder_publish(out->folder, error);
}

metro_status output_copy(metro_run *run, const char *path, metro_error *error) {
    if (run->options.discard_draws)
        return fail(error, METRO_ERROR_USAGE, "a run that discards its draws has none to save");
    run_output out = {0};
    metro_status status = fill_copy(run, &out, path, error);
    output_close(&out, status != METRO_OK);
    return status;
}
