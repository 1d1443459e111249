#include "run/run.h"

#include <stdlib.h>

/* Reads the files that the options name into the fields that they stand for. */
static metro_status open_with_files(metro_run *run, const metro_target *target,
                                    metro_options options, metro_error *error) {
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
    if (!status)
        status = run_open(run, target, &options, error);
    metro_data_free(values);
    free(matrix);
    return status;
}

metro_run *metro_run_new(const metro_target *target, const metro_options *options,
                         metro_error *error) {
    metro_run *run = (metro_run *)lanes_alloc(sizeof *run / sizeof(lanes));
    if (!run) {
        fail_memory(error);
        return NULL;
    }
    if (open_with_files(run, target, options ? *options : (metro_options){0}, &run->failure)) {
        fail(error, run->failure.status, "%s", run->failure.message);
        run->ending = ENDED_BY_ERROR;
        metro_run_free(run);
        return NULL;
    }
    return run;
}

void metro_run_free(metro_run *run) {
    if (run)
        run_close(run);
    free(run);
}

metro_status metro_run_step(metro_run *run, uint64_t iterations, metro_error *error) {
    return run_advance(run, iterations, error);
}

metro_status metro_run_finish(metro_run *run, metro_error *error) {
    return run_advance(run, UINT64_MAX, error);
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
    return &run->result;
}

const double *metro_run_draws(const metro_run *run) {
    return run->options.discard_draws || !run->store.count ? NULL : run->store.values;
}

const metro_summary *metro_run_summary(const metro_run *run) {
    return run->summarised ? run->summary : NULL;
}

metro_status metro_run_position(metro_run *run, size_t chain, double *columns, metro_error *error) {
    return store_position(run, chain, columns, error);
}
