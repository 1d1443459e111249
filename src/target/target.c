#include "target/target.h"

#include <math.h>
#include <stdlib.h>

#include "base/arguments.h"
#include "base/error.h"

void metro_target_free(metro_target *target) {
    if (!target)
        return;
    arena_free(&target->origin.memory);
    metro_levels_free(target->levels);
    target->methods->destroy(target);
}

size_t metro_target_dim(const metro_target *target) {
    return target ? target->dim : 0;
}

/* To a user, every point that a check refuses has minus infinity, as in Stan. */
static double shown_density(const metro_target *target, void *workspace, int lane, double value) {
    metro_error reason;
    bool is_refused = isnan(value) && target->methods->explain &&
                      target->methods->explain(workspace, lane, &reason) &&
                      reason.status == METRO_ERROR_MODEL;
    return is_refused ? -INFINITY : value;
}

/* Up to LANES points at once. `scratch` holds x, the gradient and the log density. */
static metro_status evaluate_group(const metro_target *target, void *workspace, lanes *scratch,
                                   size_t count, const double *points, double *log_densities,
                                   double *gradients, metro_error *error) {
    size_t dim = target->dim;
    lanes *x = scratch, *gradient = scratch + dim, *log_density = scratch + 2 * dim;
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < dim; i++)
            x[i].at[k] = points[k * dim + i];
    }
    metro_status status = target->methods->evaluate(workspace, x, (1U << count) - 1, log_density,
                                                    gradients ? gradient : NULL, error);
    for (size_t k = 0; k < count && !status; k++) {
        log_densities[k] = shown_density(target, workspace, (int)k, log_density->at[k]);
        for (size_t i = 0; gradients && i < dim; i++)
            gradients[k * dim + i] = gradient[i].at[k];
    }
    return status;
}

metro_status metro_target_log_density(const metro_target *target, size_t count,
                                      const double *points, double *log_densities,
                                      double *gradients, metro_error *error) {
    TRY(CHECK_GIVEN(error, target));
    TRY(count ? CHECK_GIVEN(error, log_densities) : METRO_OK);
    TRY(count && target->dim ? CHECK_GIVEN(error, points) : METRO_OK);
    if (gradients && !target->has_gradient)
        return fail(error, METRO_ERROR_USAGE, "this target has no gradient");
    void *workspace = target->methods->open(target, error);
    if (!workspace)
        return error ? error->status : METRO_ERROR_MEMORY;
    size_t dim = target->dim;
    lanes *scratch = lanes_alloc(2 * dim + 1);
    metro_status status = scratch ? METRO_OK : fail_memory(error);
    for (size_t first = 0; scratch && first < count && !status; first += LANES) {
        size_t size = count - first < LANES ? count - first : LANES;
        status = evaluate_group(target, workspace, scratch, size, points + first * dim,
                                log_densities + first, gradients ? gradients + first * dim : NULL,
                                error);
    }
    free(scratch);
    target->methods->close(workspace);
    return status;
}
