#include "run/run.h"

#include <stdlib.h>

#include "base/arguments.h"
#include "target/table.h"

/* Reads the files that the options name into the fields that they stand for. */
static metro_status open_with_files(metro_run *run, const metro_target *target,
                                    metro_options options, metro_saving saving,
                                    metro_error *error) {
    if ((options.matrix && options.matrix_file) || (options.init_values && options.init_file))
        return fail(error, METRO_ERROR_USAGE, "give values or a file that holds them, not both");
    double *matrix = NULL;
    metro_data *values = NULL;
    metro_status status = METRO_OK;
    if (options.matrix_file) {
        options.matrix = matrix = metro_matrix_read(options.matrix_file, target->dim, error);
        status = matrix ? METRO_OK : error->status;
    }
    if (options.init_file && !status) {
        options.init_values = values = metro_data_new(error);
        status = values ? metro_data_read(values, options.init_file, error) : error->status;
    }
    if (!status && options.init_values && options.init_values->tables)
        status = fail(error, METRO_ERROR_DATA,
                      "%s: starting values are numbers in Stan JSON, not a table or text",
                      options.init_values->tables->name);
    if (!status)
        status = run_open(run, target, &options, saving, error);
    metro_data_free(values);
    free(matrix);
    return status;
}

/* Lets a model that is in an endless loop know when to give up. Returns the cutoff to restore. */
static cutoff cut_off_by(const metro_options *options, double started) {
    return cutoff_swap(cutoff_after(options->interrupt, started, options->max_time));
}

static metro_run *empty_run(metro_error *error) {
    metro_run *run = (metro_run *)lanes_alloc(sizeof *run / sizeof(lanes));
    if (!run)
        fail_memory(error);
    return run;
}

/* The run, or NULL if opening it failed. */
static metro_run *opened(metro_run *run, metro_status status, metro_error *error) {
    if (!status)
        return run;
    fail(error, run->failure.status, "%s", run->failure.message);
    run->ending = ENDED_BY_ERROR;
    metro_run_free(run);
    return NULL;
}

static metro_options or_defaults(const metro_options *options) {
    return options ? *options : (metro_options){0};
}

metro_run *metro_run_new_saving(const metro_target *target, const metro_options *options,
                                const metro_saving *saving, metro_error *error) {
    if (CHECK_GIVEN(error, target))
        return NULL;
    metro_run *run = empty_run(error);
    if (!run)
        return NULL;
    metro_saving chosen = saving ? *saving : (metro_saving){0};
    metro_options asked = or_defaults(options);
    cutoff outer = cut_off_by(&asked, seconds_now());
    metro_status status = open_with_files(run, target, asked, chosen, &run->failure);
    cutoff_swap(outer);
    return opened(run, status, error);
}

metro_run *metro_run_new(const metro_target *target, const metro_options *options,
                         metro_error *error) {
    return metro_run_new_saving(target, options, NULL, error);
}

metro_run *metro_run_load(const char *path, const metro_target *target, metro_error *error) {
    if (CHECK_GIVEN(error, path))
        return NULL;
    metro_run *run = empty_run(error);
    return run ? opened(run, run_load(run, path, target, &run->failure), error) : NULL;
}

metro_run *metro_run_resume(const char *path, const metro_target *target, const metro_options *more,
                            metro_error *error) {
    if (CHECK_GIVEN(error, path, target))
        return NULL;
    metro_options asked = or_defaults(more);
    metro_run *run = empty_run(error);
    return run ? opened(run, run_take_up(run, path, target, &asked, &run->failure), error) : NULL;
}

static metro_status check_alive(const metro_run *run, metro_error *error) {
    return run->target ? METRO_OK
                       : fail(error, METRO_ERROR_USAGE,
                              "this run was loaded without its target, so it can only be read");
}

metro_status metro_run_extend(metro_run *run, const metro_options *more, metro_error *error) {
    TRY(CHECK_GIVEN(error, run));
    metro_options asked = or_defaults(more);
    TRY(check_alive(run, error));
    return run_extend(run, &asked, error ? error : &(metro_error){0});
}

metro_status metro_run_save(metro_run *run, const char *path, metro_error *error) {
    TRY(CHECK_GIVEN(error, run, path));
    metro_error unwanted;
    error = error ? error : &unwanted;
    return run->target ? output_copy(run, path, error) : saved_run_copy(run->recorded, path, error);
}

const char *metro_run_damage(const metro_run *run) {
    return run && run->recorded && run->recorded->damage.length ? run->recorded->damage.chars : "";
}

void metro_run_free(metro_run *run) {
    if (run)
        run_close(run);
    free(run);
}

metro_status metro_run_step(metro_run *run, uint64_t iterations, metro_error *error) {
    TRY(CHECK_GIVEN(error, run));
    cutoff outer = cut_off_by(&run->options, run->clock.started);
    metro_status status = run_advance(run, iterations, error);
    cutoff_swap(outer);
    return status;
}

metro_status metro_run_finish(metro_run *run, metro_error *error) {
    return metro_run_step(run, UINT64_MAX, error);
}

metro_run *metro_sample(const metro_target *target, const metro_options *options,
                        metro_error *error) {
    metro_run *run = metro_run_new(target, options, error);
    if (run && metro_run_finish(run, error)) {
        metro_run_free(run);
        return NULL;
    }
    return run;
}

const metro_result *metro_run_result(const metro_run *run) {
    return !run ? NULL : run->recorded ? &run->recorded->result : &run->result;
}

const double *metro_run_draws(const metro_run *run) {
    draws_view draws = run ? run_as_saved(run).draws : (draws_view){0};
    return draws.draws ? draws.values : NULL;
}

metro_status metro_run_copy_columns(const metro_run *run, const size_t *columns, size_t count,
                                    double *values, metro_error *error) {
    TRY(CHECK_GIVEN(error, run, columns));
    const metro_result *result = metro_run_result(run);
    const draws_view draws = run_as_saved(run).draws;
    TRY(draws.draws && count ? CHECK_GIVEN(error, values) : METRO_OK);
    for (size_t i = 0; i < count; i++) {
        if (columns[i] >= result->column_count)
            return fail(error, METRO_ERROR_USAGE, "there is no column %zu: the run has %zu, from 0",
                        columns[i], result->column_count);
    }
    if (draws.draws < result->draws)
        return fail(error, METRO_ERROR_USAGE, "this run was made to discard its draws");
    draws_copy_by_chain(draws, columns, count, values);
    return METRO_OK;
}

const void *metro_run_mapping(const metro_run *run, size_t index, size_t *size) {
    if (!run || !size)
        return NULL;
    const saved_run *saved = run->recorded ? run->recorded : &(saved_run){0};
    const mapped_file all[] = {saved->draws_file,          saved->inputs_file,
                               saved->checkpoint_file,     run->output.draws.mapping,
                               run->output.judged.mapping, run->store.saved.mapping,
                               run->chosen.saved.mapping};
    for (const mapped_file *file = all; file < all + COUNT_OF(all); file++) {
        if (file->bytes && index-- == 0) {
            *size = file->size;
            return file->bytes;
        }
    }
    return NULL;
}

const metro_summary *metro_run_summary(const metro_run *run) {
    if (!run)
        return NULL;
    (void)summarise_recorded(run, &(metro_error){0});
    return shown_summary(run);
}

metro_status metro_run_position(metro_run *run, size_t chain, double *columns, metro_error *error) {
    TRY(CHECK_GIVEN(error, run, columns));
    TRY(check_alive(run, error));
    return store_position(run, chain, columns, error);
}
