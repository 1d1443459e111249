/* The low-rank fit: the few directions in which the target, once scaled, is far from N(0, I).
 *
 * A point plus its gradient is 0 under N(0, I), and has the variance v + 1/v - 2 along a direction
 * of variance v. So subspace iteration on those sums finds wide and narrow directions alike, with
 * no noise from the others, in time and memory linear in the dimension. The older half of the
 * window chooses the subspace and the newer half measures it, so a direction that was only noise is
 * found to need no stretching. */
#include <math.h>
#include <string.h>

#include "adapt/cloud.h"
#include "base/matrix.h"
#include "base/policy.h"

enum { PASSES = 2 }; /* Each fit starts from the last, so few are needed. */

typedef struct subspace {
    const cloud *points;
    size_t size;
    double *basis;          /* size x dim */
    const double *units[2]; /* What scales a point, and a gradient. */
    size_t kinds;           /* 2 with gradients. */
    double outside[2];      /* For each kind, the variance that the basis leaves out. */
    lanes *block, *spare, along[MOST_DIRECTIONS];
} subspace;

static double plain_dot(size_t count, const double *a, const double *b) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        for (size_t j = 0; j < 4; j++)
            sums[j] += a[i + j] * b[i + j];
    }
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void add_multiple(size_t count, double factor, const double *restrict x,
                         double *restrict sum) {
    for (size_t i = 0; i < count; i++)
        sum[i] += factor * x[i];
}

/* Gram-Schmidt, which drops a row that adds next to nothing. */
static void orthonormalise(subspace *space) {
    size_t dim = space->points->dim, kept = 0;
    for (size_t r = 0; r < space->size; r++) {
        double *row = space->basis + r * dim, before = plain_dot(dim, row, row);
        for (const double *done = space->basis; done < space->basis + kept * dim; done += dim)
            add_multiple(dim, -plain_dot(dim, done, row), done, row);
        double after = plain_dot(dim, row, row), inverse_length = 1 / sqrt(after);
        if (!(after > 1e-16 * before))
            continue;
        for (size_t i = 0; i < dim; i++)
            space->basis[kept * dim + i] = row[i] * inverse_length;
        kept++;
    }
    space->size = kept;
}

/* Fills `block` with the sum of the kinds from `first` to before `end`, which are scaled points (0)
 * and gradients (1), and `along` with its projections. */
static void project_block(subspace *space, size_t block, size_t first, size_t end) {
    const cloud *points = space->points;
    matrix_view basis = view_rows(space->basis, space->size, points->dim);
    for (size_t kind = first; kind < end; kind++) {
        cloud_block(points, block, SNAPSHOT_X + kind * points->dim, space->spare);
        points->ops->scale(points->dim, space->units[kind], space->spare,
                           kind > first ? space->block : NULL, space->block);
    }
    points->ops->multiply(&basis, space->block, NULL, space->along);
}

static void iterate(subspace *space) {
    outer_sum image = outer_new(space->points, space->points->dim, space->size);
    for (size_t b = 0; b < cloud_blocks(space->points) / 2; b++) {
        project_block(space, b, 0, space->kinds);
        outer_add(space->points, &image, 1, space->block, space->along);
    }
    space->basis = outer_transposed(space->points, &image);
    orthonormalise(space);
}

static double *projected_covariance(subspace *space, size_t kind) {
    size_t blocks = cloud_blocks(space->points), first = blocks / 2;
    outer_sum sum = outer_new(space->points, space->size, space->size);
    for (size_t b = first; b < blocks; b++) {
        lanes whole, inside;
        project_block(space, b, kind, kind + 1);
        space->points->ops->dot(space->points->dim, space->block, space->block, &whole);
        space->points->ops->dot(space->size, space->along, space->along, &inside);
        FOR_LANES (k)
            space->outside[kind] += whole.at[k] - inside.at[k];
        outer_add(space->points, &sum, (double)blocks / (double)(blocks - first), space->along,
                  space->along);
    }
    return outer_transposed(space->points, &sum);
}

/* A few very wide directions inflate every scale, and so leave all the other directions narrow. */
static double variance_outside(const subspace *space) {
    const double variance = sqrt(space->outside[0] / space->outside[1]);
    const bool is_measured = space->kinds == 2 && space->points->dim >= 2 * space->size;
    return is_measured && variance > 1 / MOST_STRETCH && variance < MOST_STRETCH ? variance : 1;
}

/* Starts from the last fit's directions, and random ones. */
static void first_basis(subspace *space, const preconditioner *shape) {
    size_t dim = shape->dim;
    stream random = stream_open(space->points->past->first, STREAM_PROBES, 0);
    space->basis = ARENA_ARRAY(space->points->pool, double, space->size *dim);
    memcpy(space->basis, shape->directions, shape->rank * dim * sizeof(double));
    uint64_t bits = 0;
    for (size_t i = shape->rank * dim; i < space->size * dim; i++, bits >>= 8) {
        bits = bits ? bits : stream_bits(&random);
        space->basis[i] = (double)(bits & 0xff) - 127.5;
    }
    orthonormalise(space);
}

static void keep_direction(preconditioner *shape, const subspace *space, const double *combination,
                           double variance) {
    size_t dim = shape->dim;
    double *direction = memset(shape->directions + shape->rank * dim, 0, dim * sizeof(double));
    for (size_t r = 0; r < space->size; r++)
        add_multiple(dim, combination[r], space->basis + r * dim, direction);
    for (size_t i = 0; i < dim; i++)
        shape->scaled[shape->rank * dim + i] = direction[i] * shape->scales[i];
    shape->stretches[shape->rank++] = sqrt(variance) - 1;
}

typedef struct extremes {
    size_t narrow, wide;
} extremes;

/* The work for an effective draw if the directions `kept` are mended and the rest are not. A step
 * shrinks as the sum of variance^-2 to the power -1/4, and must cross the widest direction. */
static double price_of(const preconditioner *shape, const cloud *points, const double *variances,
                       size_t count, extremes kept) {
    double stiffness = (double)shape->dim, widest = LEAST_STRETCH;
    for (size_t r = kept.narrow; r < count - kept.wide; r++) {
        stiffness += 1 / (variances[r] * variances[r]) - 1;
        widest = fmax(widest, variances[r]);
    }
    double step_cost = ensemble_evaluation_cost(points->past->all) + 20 * (double)shape->dim +
                       preconditioner_cost(shape, kept.narrow + kept.wide);
    return step_cost * pow(stiffness, 0.25) * sqrt(widest);
}

/* Which directions pay for the work that they add to every step. With none, A is diagonal. */
static extremes worthwhile(const preconditioner *shape, const cloud *points,
                           const double *variances, size_t count) {
    extremes best = {0}, kept;
    double least = INFINITY;
    for (kept.narrow = 0; kept.narrow <= count; kept.narrow++) {
        for (kept.wide = 0; kept.narrow + kept.wide <= count; kept.wide++) {
            double price = price_of(shape, points, variances, count, kept);
            best = price < least ? kept : best;
            least = fmin(price, least);
        }
    }
    return best;
}

void fit_directions(preconditioner *shape, const cloud *points) {
    size_t dim = shape->dim;
    double *inverse_scales = ARENA_ARRAY(points->pool, double, dim);
    for (size_t i = 0; i < dim; i++)
        inverse_scales[i] = 1 / shape->scales[i];
    subspace space = {.points = points,
                      .size = dim < MOST_DIRECTIONS ? dim : MOST_DIRECTIONS,
                      .units = {inverse_scales, shape->scales},
                      .kinds = points->past->with_gradient ? 2 : 1,
                      .block = cloud_lanes(points, dim),
                      .spare = cloud_lanes(points, dim)};
    first_basis(&space, shape);
    for (int pass = 0; pass < PASSES && dim > MOST_DIRECTIONS; pass++)
        iterate(&space);
    shape->rank = 0;
    if (!space.size) /* The scales alone explain everything. */
        return;
    double *cg = space.kinds == 2 ? projected_covariance(&space, 1) : NULL;
    double *fitted = cloud_solve(points, space.size, projected_covariance(&space, 0), cg);
    double variances[MOST_DIRECTIONS], work[EIGEN_WORK * MOST_DIRECTIONS];
    if (!matrix_eigen(space.size, fitted, variances, work))
        return;
    if (variances[0] < 1 / MOST_STRETCH || variances[space.size - 1] > MOST_STRETCH)
        return;
    const double unit = variance_outside(&space);
    for (size_t r = 0; r < space.size; r++)
        variances[r] /= unit;
    extremes kept = worthwhile(shape, points, variances, space.size);
    for (size_t i = 0; kept.narrow + kept.wide && i < dim; i++)
        shape->scales[i] *= sqrt(unit);
    for (size_t r = 0; r < space.size; r++) {
        if (r < kept.narrow || r >= space.size - kept.wide)
            keep_direction(shape, &space, fitted + r * space.size, variances[r]);
    }
}
