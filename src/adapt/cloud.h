/* A window's points and gradients as one centred, weighted sample, for the fits to share. */
#ifndef METRO_ADAPT_CLOUD_H
#define METRO_ADAPT_CLOUD_H

#include "adapt/fit.h"
#include "base/arena.h"
#include "base/policy.h"

typedef struct cloud {
    const history *past;
    const lane_ops *ops;
    size_t dim;
    fit_advice advice;
    arena *pool;     /* Lasts for one fit. It has an escape, so allocations need no check. */
    double *weights; /* For each chain. They add up to 1. */
    double *centre;  /* Laid out as a snapshot is; NULL if each chain has its own. */
    lanes *origins;  /* For each group, what to subtract from a snapshot. */
} cloud;

/* A sum of outer products a b', where a has `rows` entries and b has `columns`. */
typedef struct outer_sum {
    size_t rows, columns;
    lanes *strips; /* For each LANES columns in turn, all the rows. */
} outer_sum;

/* Weighs the chains so that a wild one cannot swamp the rest, judging by the present `scales`. */
cloud cloud_of(const history *past, const double *scales, fit_advice advice, arena *pool);

/* Of entry `index` of a snapshot. */
double cloud_variance(const cloud *points, size_t index);

/* A block is one snapshot of one group, in order of time. Its outer products, summed over the
 * blocks, are covariances. This gives the dim entries from `first` on. */
static inline size_t cloud_blocks(const cloud *points) {
    return points->past->length * points->past->all->group_count;
}
void cloud_block(const cloud *points, size_t block, size_t first, lanes *out);

lanes *cloud_lanes(const cloud *points, size_t count);

outer_sum outer_new(const cloud *points, size_t rows, size_t columns);

/* Adds `sign` times the outer product of each lane. */
void outer_add(const cloud *points, outer_sum *sum, double sign, const lanes *a, const lanes *b);

/* The sum's transpose, by rows. */
double *outer_transposed(const cloud *points, const outer_sum *sum);

/* The A for the n x n covariances Cx and, unless it is NULL, Cg. Their correlations are first
 * shrunk as far as the sample's size calls for. Spoils both. Where they are too ill-conditioned,
 * gives the best diagonal A. */
double *cloud_solve(const cloud *points, size_t n, double *cx, double *cg);

/* The product of two n x n matrices. */
double *cloud_product(const cloud *points, size_t n, matrix_view a, matrix_view b);

/* The two fits that have files of their own. The second needs `scales` fitted first. */
void fit_dense(preconditioner *shape, const cloud *points);
void fit_directions(preconditioner *shape, const cloud *points);

/* Beyond these a target is improper, and products would overflow. */
static inline bool sane_scale(double scale) {
    return scale > 1e-60 && scale < 1e60;
}

#endif
