/* The dense fit works in the coordinates that the last one whitened. Shrinking correlations there
 * draws it towards that fit, and repeated fits reach any condition number without losing digits. */
#include <string.h>

#include "adapt/cloud.h"
#include "base/matrix.h"

static matrix_view inverse_factor(const preconditioner *shape, arena *pool) {
    size_t dim = shape->dim;
    double *inverse = ARENA_ARRAY(pool, double, dim *dim);
    matrix_invert_lower(dim, shape->factor, inverse);
    return view_lower(inverse, dim);
}

static double *whitened_covariance(const cloud *points, size_t first, matrix_view whitener) {
    outer_sum sum = outer_new(points, points->dim, points->dim);
    lanes *block = cloud_lanes(points, points->dim), *whitened = cloud_lanes(points, points->dim);
    for (size_t b = 0; b < cloud_blocks(points); b++) {
        cloud_block(points, b, first, block);
        points->ops->multiply(&whitener, block, NULL, whitened);
        outer_add(points, &sum, 1, whitened, whitened);
    }
    return outer_transposed(points, &sum);
}

void fit_dense(preconditioner *shape, const cloud *points) {
    size_t dim = shape->dim;
    matrix_view factor = preconditioner_factor(shape);
    double *cx = whitened_covariance(points, SNAPSHOT_X, inverse_factor(shape, points->pool));
    double *cg = NULL;
    if (points->past->with_gradient) {
        cg = whitened_covariance(points, SNAPSHOT_X + dim, view_transposed(factor));
        for (size_t i = 0; i < dim; i++)
            cg[i * dim + i] += 1 / (MOST_REACH * MOST_REACH * cx[i * dim + i]);
    }
    double *correction = cloud_solve(points, dim, cx, cg);
    if (!matrix_cholesky(dim, correction))
        return;
    double *product = cloud_product(points, dim, factor, view_rows(correction, dim, dim));
    for (size_t i = 0; i < dim; i++) {
        if (!sane_scale(product[i * dim + i]))
            return;
    }
    memcpy(shape->factor, product, dim * dim * sizeof *product);
    preconditioner_measure_factor(shape);
}
