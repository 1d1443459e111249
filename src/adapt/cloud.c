#include "adapt/cloud.h"

#include <math.h>
#include <string.h>

#include "base/matrix.h"
#include "stats/median.h"

lanes *cloud_lanes(const cloud *points, size_t count) {
    char *bytes = arena_alloc(points->pool, count + 1, sizeof(lanes));
    return (lanes *)(bytes + (-(uintptr_t)bytes % sizeof(lanes)));
}

/* A chain's mean square about the centre or, while there is none, about its own mean. */
static double chain_spread(const cloud *points, size_t chain, size_t index) {
    double offset = 0;
    if (points->centre)
        offset = history_mean(points->past, chain, index) - points->centre[index];
    return history_variance(points->past, chain, index) + offset * offset;
}

/* Holds each chain's share of the whitened sum of squares to a few times the median chain's. */
static void limit_weights(cloud *points, const double *scales, bool of_gradient) {
    size_t chains = points->past->all->chains, first = SNAPSHOT_X + (of_gradient ? points->dim : 0);
    double *sizes = ARENA_ARRAY(points->pool, double, chains);
    for (size_t i = 0; i < points->dim; i++) {
        double whitener = of_gradient ? scales[i] * scales[i] : 1 / (scales[i] * scales[i]);
        for (size_t c = 0; c < chains; c++)
            sizes[c] += chain_spread(points, c, first + i) * whitener;
    }
    double *sorted = arena_copy(points->pool, sizes, chains * sizeof *sizes);
    double limit = HEAVIEST_CHAIN * lower_median(sorted, chains);
    for (size_t c = 0; c < chains; c++) {
        if (!isfinite(sizes[c]))
            points->weights[c] = 0;
        else if (sizes[c] > limit && limit > 0)
            points->weights[c] = fmin(points->weights[c], limit / sizes[c]);
    }
}

static void weigh(cloud *points, const double *scales) {
    size_t chains = points->past->all->chains;
    for (size_t c = 0; c < chains; c++)
        points->weights[c] = 1;
    limit_weights(points, scales, false);
    if (points->past->with_gradient)
        limit_weights(points, scales, true);
    double total = 0;
    for (size_t c = 0; c < chains; c++)
        total += points->weights[c];
    for (size_t c = 0; c < chains && total > 0; c++)
        points->weights[c] /= total;
}

static void find_centre(cloud *points) {
    const history *past = points->past;
    points->centre = ARENA_ARRAY(points->pool, double, past->width);
    for (size_t c = 0; c < past->all->chains; c++) {
        for (size_t i = SNAPSHOT_X; points->weights[c] > 0 && i < past->width; i++)
            points->centre[i] += points->weights[c] * history_mean(past, c, i);
    }
}

cloud cloud_of(const history *past, const double *scales, fit_advice advice, arena *pool) {
    cloud points = {.past = past,
                    .ops = past->all->ops,
                    .dim = past->all->dim,
                    .advice = advice,
                    .pool = pool,
                    .weights = ARENA_ARRAY(pool, double, past->all->group_count *LANES)};
    weigh(&points, scales);
    if (!advice.within_chains)
        find_centre(&points);
    points.origins = cloud_lanes(&points, past->all->group_count * past->width);
    for (size_t i = 0; i < past->all->group_count * past->width; i++)
        points.origins[i] =
            points.centre ? lanes_of(points.centre[i % past->width]) : past->means[i];
    return points;
}

double cloud_variance(const cloud *points, size_t index) {
    double sum = 0;
    for (size_t c = 0; c < points->past->all->chains; c++)
        sum += points->weights[c] > 0 ? points->weights[c] * chain_spread(points, c, index) : 0;
    return sum;
}

void cloud_block(const cloud *points, size_t block, size_t first, lanes *out) {
    const history *past = points->past;
    size_t g = block % past->all->group_count;
    const lanes *snapshot = history_at(past, g, block / past->all->group_count) + first;
    lanes root, opposite;
    lane_set unused = 0;
    FOR_LANES (k) {
        root.at[k] = sqrt(points->weights[g * LANES + k] / (double)past->length);
        opposite.at[k] = -root.at[k];
        unused |= (lane_set)(root.at[k] == 0) << k;
    }
    points->ops->combine(points->dim, &root, snapshot, &opposite,
                         points->origins + g * past->width + first, out);
    for (size_t i = 0; unused && i < points->dim; i++)
        points->ops->copy_where(1, unused, &root, &out[i]); /* They may hold NaN. */
}

outer_sum outer_new(const cloud *points, size_t rows, size_t columns) {
    return (outer_sum){rows, columns, cloud_lanes(points, (columns + LANES - 1) / LANES * rows)};
}

/* `a` is read as a plain matrix with a column for each lane, and `b` is turned to match. */
void outer_add(const cloud *points, outer_sum *sum, double sign, const lanes *a, const lanes *b) {
    matrix_view left = view_rows((const double *)a, sum->rows, LANES);
    for (size_t first = 0; first < sum->columns; first += LANES) {
        lanes turned[LANES], *strip = sum->strips + first / LANES * sum->rows;
        for (size_t j = 0; j < LANES; j++) {
            FOR_LANES (k)
                turned[k].at[j] = first + j < sum->columns ? sign * b[first + j].at[k] : 0;
        }
        points->ops->multiply(&left, turned, strip, strip);
    }
}

double *outer_transposed(const cloud *points, const outer_sum *sum) {
    double *matrix = ARENA_ARRAY(points->pool, double, sum->rows * sum->columns);
    for (size_t j = 0; j < sum->columns; j++)
        lane_get(sum->strips + j / LANES * sum->rows, (int)(j % LANES), sum->rows,
                 matrix + j * sum->rows);
    return matrix;
}

double *cloud_product(const cloud *points, size_t n, matrix_view a, matrix_view b) {
    outer_sum product = outer_new(points, n, n);
    lanes *strip = cloud_lanes(points, n);
    matrix_view left = view_transposed(b), right = view_transposed(a);
    for (size_t first = 0; first < n; first += LANES) {
        for (size_t i = 0; i < n; i++) {
            for (size_t j = first; j < n && j < first + LANES; j++)
                strip[i].at[j - first] = right.at[i * right.row_stride + j * right.column_stride];
        }
        points->ops->multiply(&left, strip, NULL, product.strips + first / LANES * n);
    }
    return outer_transposed(points, &product);
}

static void shrink_correlations(size_t n, double *covariance, double share) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++)
            covariance[i * n + j] *= i == j ? 1 : 1 - share;
    }
}

/* With Cx = L L', A = L (L' Cg L)^(-1/2) L'. NULL if rounding would swamp it. */
static double *geometric_mean(const cloud *points, size_t n, const double *cx, const double *cg) {
    double *factor = arena_copy(points->pool, cx, n * n * sizeof *cx);
    if (!matrix_cholesky(n, factor))
        return NULL;
    matrix_view lower = view_rows(factor, n, n), upper = view_transposed(lower);
    double *half = cloud_product(points, n, view_rows(cg, n, n), lower);
    double *middle = cloud_product(points, n, upper, view_rows(half, n, n));
    double *values = ARENA_ARRAY(points->pool, double, (1 + EIGEN_WORK) * n);
    if (!matrix_eigen(n, middle, values, values + n) || !(values[0] > 1e-14 * values[n - 1]))
        return NULL;
    for (size_t i = 0; i < n; i++)
        values[i] = 1 / sqrt(values[i]);
    matrix_from_eigen(n, middle, values, half);
    half = cloud_product(points, n, view_rows(half, n, n), upper);
    return cloud_product(points, n, lower, view_rows(half, n, n));
}

double *cloud_solve(const cloud *points, size_t n, double *cx, double *cg) {
    double doubt = (double)n * (cg ? DOUBT_WITH_GRADIENTS : DOUBT_WITHOUT);
    double share = doubt / (doubt + points->advice.effective_size);
    shrink_correlations(n, cx, share);
    if (!cg)
        return cx;
    shrink_correlations(n, cg, share);
    double *solution = geometric_mean(points, n, cx, cg);
    if (solution)
        return solution;
    for (size_t i = 0; i < n * n; i++)
        cx[i] = i % (n + 1) ? 0 : sqrt(cx[i] / cg[i]);
    return cx;
}
