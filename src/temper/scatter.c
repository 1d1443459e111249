#include "temper/scatter.h"

#include <math.h>
#include <string.h>

#include "adapt/cloud.h"
#include "base/matrix.h"

static double *scatter_root(const preconditioner *shape) {
    return shape->factor ? shape->factor : shape->scales;
}

static size_t diagonal_at(const preconditioner *shape, size_t i) {
    return shape->factor ? i * (shape->dim + 1) : i;
}

void scatter_add(const preconditioner *shape, const lanes *v, lanes *scatter) {
    for (size_t i = 0; i < shape->dim; i++) {
        size_t first = shape->factor ? 0 : i;
        lanes *row = scatter + diagonal_at(shape, i) - (i - first);
        shape->ops->combine(i + 1 - first, &v[i], v + first, &ONES, row, row);
    }
}

/* Turns S into R, with as much room again after it. The diagonal is raised a little, which matters
 * only if there were few vectors. */
static bool find_root(const preconditioner *shape, double *matrix, scatter_use use) {
    size_t n = shape->dim;
    for (size_t i = 0; i < n; i++) {
        double *entry = &matrix[diagonal_at(shape, i)];
        *entry = *entry * (1 + (shape->factor ? pow((double)n / use.count, 2) : 0)) + use.floor;
        if (!sane_scale(sqrt(*entry)))
            return false;
        if (!shape->factor)
            *entry = use.role == AS_COVARIANCE ? sqrt(*entry) : 1 / sqrt(*entry);
    }
    if (!shape->factor)
        return true;
    if (!matrix_cholesky(n, matrix))
        return false;
    if (use.role == AS_COVARIANCE)
        return true;
    double *inverse = memset(matrix + n * n, 0, n * n * sizeof *matrix);
    matrix_invert_lower(n, matrix, inverse);
    for (size_t i = 0; i < n * n; i++) {
        matrix[i] = use.role == AS_WHITENER ? inverse[i] : 0;
        for (size_t k = 0; use.role == AS_PRECISION && k < n; k++)
            matrix[i] += inverse[k * n + i / n] * inverse[k * n + i % n];
    }
    return use.role == AS_WHITENER || matrix_cholesky(n, matrix);
}

/* The sum over the lanes takes the first of the scatter's own memory. */
void scatter_fit(preconditioner *shape, lanes *scatter, scatter_use use) {
    size_t size = scatter_size(shape);
    double *matrix = (double *)scatter;
    for (size_t at = 0; at < size; at++) {
        double sum = 0;
        FOR_LANES (k)
            sum += use.factor * matrix[at * LANES + (size_t)k];
        matrix[at] = sum;
    }
    if (find_root(shape, matrix, use))
        memcpy(scatter_root(shape), matrix, size * sizeof *matrix);
    memset(scatter, 0, size * sizeof *scatter);
}

void scatter_multiply_root(preconditioner *shape, double factor) {
    for (size_t at = 0; at < scatter_size(shape); at++)
        scatter_root(shape)[at] *= factor;
    if (shape->factor)
        preconditioner_measure_factor(shape);
}
