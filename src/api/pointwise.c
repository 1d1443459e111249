/* The pointwise log likelihood, worked out from a run's draws by a second build of its model. */
#include <string.h>

#include "api/model.h"
#include "base/arguments.h"
#include "stan/stan.h"
#include "target/target.h"

static void pointwise_front_end(array_builder *b, const void *source) {
    compile_stan_pointwise(b, source);
}

static metro_target *pointwise_target(const model_origin *origin, metro_error *error) {
    if (origin->kind != ORIGIN_STAN) {
        fail(error, METRO_ERROR_MODEL,
             "a pointwise log likelihood can be derived only from a Stan model");
        return NULL;
    }
    return rebuild_stan_target(origin, pointwise_front_end, error);
}

/* The parameters come in one stretch, and in the target's order. */
static metro_status find_parameters(const metro_result *result, const metro_target *target,
                                    size_t *first, metro_error *error) {
    size_t found = 0, at = 0;
    for (; at < result->column_count && found < target->parameter_column_count; at++)
        found += strcmp(result->columns[at], target->column_names[found]) == 0;
    *first = at - found;
    if (found == target->parameter_column_count)
        return METRO_OK;
    return fail(error, METRO_ERROR_USAGE,
                "a pointwise log likelihood needs every parameter, but the run did not keep '%s'",
                target->column_names[found]);
}

static metro_status write_all(const metro_target *pointwise, const metro_result *result,
                              const double *parameters, double *values, metro_error *error) {
    void *workspace = pointwise->methods->open(pointwise, error);
    if (!workspace)
        return error->status;
    metro_status status = METRO_OK;
    for (size_t row = 0; row < result->draws * result->chains && !status; row++)
        status = pointwise->methods->write(workspace, parameters + row * result->column_count, NULL,
                                           values + row * pointwise->column_count, error);
    pointwise->methods->close(workspace);
    return status;
}

metro_status metro_run_log_likelihood(const metro_run *run, const metro_target *target,
                                      size_t *observations, double *values, metro_error *error) {
    TRY(CHECK_GIVEN(error, run, target, observations));
    metro_error own;
    error = error ? error : &own;
    const metro_result *result = metro_run_result(run);
    if (values && result->draws && !metro_run_draws(run))
        return fail(error, METRO_ERROR_USAGE,
                    "a run that discards its draws has no log likelihood");
    size_t first;
    metro_status status = find_parameters(result, target, &first, error);
    metro_target *pointwise = status ? NULL : pointwise_target(&target->origin, error);
    if (!pointwise)
        return error->status;
    *observations = pointwise->column_count;
    if (values && result->draws)
        status = write_all(pointwise, result, metro_run_draws(run) + first, values, error);
    metro_target_free(pointwise);
    return status;
}
