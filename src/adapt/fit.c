#include "adapt/fit.h"

#include <math.h>

#include "adapt/cloud.h"

/* A gradient that does not vary, as on a flat or linear stretch, tells nothing of the scale. */
static void fit_scales(preconditioner *shape, const cloud *points) {
    for (size_t i = 0; i < shape->dim; i++) {
        double variance = cloud_variance(points, SNAPSHOT_X + i);
        if (points->past->with_gradient) {
            double fisher = sqrt(variance / cloud_variance(points, SNAPSHOT_X + shape->dim + i));
            variance = fmin(fisher, MOST_REACH * variance);
        }
        if (sane_scale(sqrt(variance)))
            shape->scales[i] = sqrt(variance);
    }
}

static metro_status fit_in_arena(preconditioner *shape, const history *past, fit_advice advice,
                                 arena *pool) {
    jmp_buf escape;
    pool->escape = &escape;
    if (setjmp(escape)) {
        pool->escape = NULL;
        return METRO_ERROR_MEMORY;
    }
    cloud points = cloud_of(past, shape->scales, advice, pool);
    if (shape->factor)
        fit_dense(shape, &points);
    else
        fit_scales(shape, &points);
    if (shape->directions)
        fit_directions(shape, &points);
    pool->escape = NULL;
    return METRO_OK;
}

metro_status fit_preconditioner(preconditioner *shape, const history *past, fit_advice advice,
                                metro_error *error) {
    arena pool = {0};
    metro_status status = fit_in_arena(shape, past, advice, &pool);
    arena_free(&pool);
    return status ? fail_memory(error) : METRO_OK;
}

double fit_cost(const preconditioner *shape, const history *past) {
    double dim = (double)shape->dim,
           values = (double)(past->length * past->all->chains * past->width);
    if (shape->factor)
        return values * (20 + 3 * dim) + 1e5 + 50 * dim * dim * dim;
    return values * (shape->directions ? 10 * MOST_DIRECTIONS : 5);
}
