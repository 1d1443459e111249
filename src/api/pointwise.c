/* The pointwise log likelihood of a run. */
#include <stdlib.h>
#include <string.h>

#include "api/pointwise_model.h"
#include "base/arguments.h"
#include "io/folder/records.h"
#include "run/run.h"

struct metro_likelihood {
    const metro_run *run;
    pointwise_model *model;
    size_t first_parameter; /* Among the run's columns. */
};

/* No target is made from the folder, since that would build and run any C that it holds. */
static pointwise_model *model_from_folder(const saved_run *loaded, metro_error *error) {
    saved_run saved;
    metro_status status = saved_run_open(&saved, loaded->result.folder, error);
    if (!status)
        status = saved_run_verify(&saved, error);
    if (!status && (!loaded->has_model ||
                    records_checksum(&saved.inputs_file) != records_checksum(&loaded->inputs_file)))
        status = fail(error, METRO_ERROR_FILE, "'%s' has changed since the run was loaded from it",
                      loaded->result.folder);
    pointwise_model *model = status ? NULL : pointwise_model_new(&saved.model, error);
    saved_run_free(&saved);
    return model;
}

/* The parameters come in one stretch, and in the model's order. */
static metro_status find_parameters(metro_likelihood *made, metro_error *error) {
    const metro_result *result = metro_run_result(made->run);
    size_t found = 0, at = 0;
    const char *wanted;
    for (; (wanted = pointwise_parameter(made->model, found)) && at < result->column_count; at++)
        found += strcmp(result->columns[at], wanted) == 0;
    made->first_parameter = at - found;
    if (!wanted)
        return METRO_OK;
    return fail(error, METRO_ERROR_USAGE,
                "a pointwise log likelihood needs every parameter, but the run did not keep '%s'",
                wanted);
}

/* With no draw, the observations are found at the origin of the unconstrained coordinates. */
static metro_status find_without_draws(pointwise_model *model, const metro_target *target,
                                       metro_error *error) {
    if (!target)
        return fail(error, METRO_ERROR_DATA, "the run holds no draws to find a log likelihood at");
    double *zeros = calloc(target->dim + target->column_count + 1, sizeof *zeros);
    if (!zeros)
        return fail_memory(error);
    double *columns = zeros + target->dim;
    void *workspace = target->methods->open(target, error);
    stream random = stream_open(0, STREAM_GENERATED_QUANTITIES, 0);
    metro_status status = workspace
                              ? target->methods->write(workspace, zeros, &random, columns, error)
                              : error->status;
    if (workspace)
        target->methods->close(workspace);
    if (!status)
        status = pointwise_find_observations(model, columns, error);
    free(zeros);
    return status;
}

static metro_status set_up(metro_likelihood *made, const metro_target *target, metro_error *error) {
    made->model = target ? pointwise_model_new(&target->origin, error)
                         : model_from_folder(made->run->recorded, error);
    if (!made->model)
        return error->status;
    TRY(find_parameters(made, error));
    const double *draws = metro_run_result(made->run)->draws ? metro_run_draws(made->run) : NULL;
    return draws ? pointwise_find_observations(made->model, draws + made->first_parameter, error)
                 : find_without_draws(made->model, target, error);
}

metro_likelihood *metro_likelihood_new(const metro_run *run, const metro_target *target,
                                       metro_error *error) {
    if (CHECK_GIVEN(error, run))
        return NULL;
    metro_likelihood *made = calloc(1, sizeof *made);
    if (!made) {
        fail_memory(error);
        return NULL;
    }
    made->run = run;
    if (!set_up(made, target ? target : run->target, error ? error : &(metro_error){0}))
        return made;
    metro_likelihood_free(made);
    return NULL;
}

void metro_likelihood_free(metro_likelihood *likelihood) {
    if (likelihood)
        pointwise_model_free(likelihood->model);
    free(likelihood);
}

size_t metro_likelihood_size(const metro_likelihood *likelihood) {
    return likelihood ? pointwise_size(likelihood->model) : 0;
}

const metro_observed *metro_likelihood_variable(const metro_likelihood *likelihood, size_t index) {
    return likelihood ? pointwise_variable(likelihood->model, index) : NULL;
}

static metro_status check_kept(const metro_run *run, metro_error *error) {
    if (metro_run_result(run)->draws && !metro_run_draws(run))
        return fail(error, METRO_ERROR_USAGE,
                    "a run that discards its draws has no log likelihood");
    return METRO_OK;
}

metro_status metro_likelihood_values(const metro_likelihood *likelihood, size_t first_draw,
                                     size_t draws, double *values, metro_error *error) {
    TRY(CHECK_GIVEN(error, likelihood, values));
    TRY(check_kept(likelihood->run, error));
    const metro_result *result = metro_run_result(likelihood->run);
    if (first_draw > result->draws || draws > result->draws - first_draw)
        return fail(error, METRO_ERROR_USAGE, "the run has only %zu draws in each chain",
                    result->draws);
    if (!draws)
        return METRO_OK;
    const double *first =
        metro_run_draws(likelihood->run) + first_draw * result->chains * result->column_count;
    return pointwise_values(likelihood->model, first + likelihood->first_parameter,
                            result->column_count, draws * result->chains, values,
                            error ? error : &(metro_error){0});
}

metro_status metro_run_log_likelihood(const metro_run *run, const metro_target *target,
                                      size_t *observations, double *values, metro_error *error) {
    TRY(CHECK_GIVEN(error, run, observations));
    metro_error own;
    error = error ? error : &own;
    size_t draws = metro_run_result(run)->draws;
    if (values)
        TRY(check_kept(run, error));
    metro_likelihood *likelihood = metro_likelihood_new(run, target, error);
    if (!likelihood)
        return error->status;
    const metro_observed *second = metro_likelihood_variable(likelihood, 1);
    metro_status status = METRO_OK;
    if (second)
        status = fail(error, METRO_ERROR_USAGE,
                      "the model observes both '%s' and '%s'; metro_likelihood_new gives the log "
                      "likelihood of each",
                      metro_likelihood_variable(likelihood, 0)->name, second->name);
    else if (values)
        status = metro_likelihood_values(likelihood, 0, draws, values, error);
    *observations = metro_likelihood_size(likelihood);
    metro_likelihood_free(likelihood);
    return status;
}
