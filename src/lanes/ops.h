/* Arithmetic on arrays of lanes. Lanes never mix. An output may be one of the inputs, except where
 * a matrix is involved. */
#ifndef METRO_LANES_OPS_H
#define METRO_LANES_OPS_H

#include "lanes/lanes.h"

#define FOR_LANES(k) for (int k = 0; k < LANES; k++) /* NOLINT: k is a name. */
#define FOR_LANES_IN(k, set)                                                                       \
    FOR_LANES (k)                                                                                  \
        if (lane_in(set, k))

static const lanes ZEROS = {{0}}, ONES = {{1, 1, 1, 1, 1, 1, 1, 1}};

static inline bool lane_in(lane_set set, int lane) {
    return set >> lane & 1;
}

static inline lanes lanes_of(double value) {
    return (lanes){{value, value, value, value, value, value, value, value}};
}

/* One lane of an array, to and from plain doubles. */
static inline void lane_get(const lanes *from, int lane, size_t count, double *to) {
    for (size_t i = 0; i < count; i++)
        to[i] = from[i].at[lane];
}

static inline void lane_put(lanes *to, int lane, size_t count, const double *from) {
    for (size_t i = 0; i < count; i++)
        to[i].at[lane] = from[i];
}

static inline int lowest_lane(const lanes *values) {
    int lowest = 0;
    FOR_LANES (k)
        lowest = values->at[k] < values->at[lowest] ? k : lowest;
    return lowest;
}

/* Or -1, if there is none. */
static inline int highest_lane(const lanes *values, lane_set among) {
    int best = -1;
    FOR_LANES_IN (k, among)
        best = best < 0 || values->at[k] > values->at[best] ? k : best;
    return best;
}

/* A matrix that all lanes share. A triangular one still stores its zeros. */
typedef struct matrix_view {
    const double *at;
    size_t rows, columns, row_stride, column_stride;
    enum { MATRIX_FULL, MATRIX_LOWER, MATRIX_UPPER } shape;
} matrix_view;

static inline matrix_view view_rows(const double *at, size_t rows, size_t columns) {
    return (matrix_view){at, rows, columns, columns, 1, MATRIX_FULL};
}

static inline matrix_view view_lower(const double *at, size_t dim) {
    return (matrix_view){at, dim, dim, dim, 1, MATRIX_LOWER};
}

static inline matrix_view view_transposed(matrix_view m) {
    return (matrix_view){m.at,
                         m.columns,
                         m.rows,
                         m.column_stride,
                         m.row_stride,
                         m.shape == MATRIX_LOWER   ? MATRIX_UPPER
                         : m.shape == MATRIX_UPPER ? MATRIX_LOWER
                                                   : MATRIX_FULL};
}

typedef struct lane_ops {
    /* out = a x + b y, where a and b are one number for each lane. */
    void (*combine)(size_t count, const lanes *a, const lanes *x, const lanes *b, const lanes *y,
                    lanes *out);
    /* out[i] = base[i] + factors[i] x[i]. `base` may be NULL. */
    void (*scale)(size_t count, const double *factors, const lanes *x, const lanes *base,
                  lanes *out);
    /* out = base + M x. `base` may be NULL, or `out`. */
    void (*multiply)(const matrix_view *m, const lanes *x, const lanes *base, lanes *out);
    /* x = L^-1 x, for a lower triangular matrix that all lanes share, stored by rows. */
    void (*substitute)(size_t dim, const double *lower, lanes *x);
    void (*dot)(size_t count, const lanes *x, const lanes *y, lanes *sum);
    /* Adds x[i] - y[i] to sums[i], unless `sums` is NULL, and its square to squares[i]. */
    void (*add_offsets)(size_t count, const lanes *x, const lanes *y, lanes *sums, lanes *squares);
    void (*copy_where)(size_t count, lane_set chosen, const lanes *from, lanes *to);
    void (*exp)(size_t count, const lanes *x, lanes *out);
    void (*log)(size_t count, const lanes *x, lanes *out);
    void (*sqrt)(size_t count, const lanes *x, lanes *out);
    lane_set (*less)(const lanes *x, const lanes *y);
    lane_set (*finite)(size_t count, const lanes *x); /* The lanes in which every entry is. */

    /* These take a matrix for each lane: dim x dim, by rows, of which the lower triangle is used.
     * `cholesky` turns G into L with L L' = G, and returns the lanes that are positive definite. */
    lane_set (*cholesky)(size_t dim, lanes *matrix);
    void (*solve_lower)(size_t dim, const lanes *factor, lanes *x);    /* x = L^-1 x */
    void (*solve_upper)(size_t dim, const lanes *factor, lanes *x);    /* x = L'^-1 x */
    void (*multiply_upper)(size_t dim, const lanes *factor, lanes *x); /* x = L' x */
} lane_ops;

SIMD_DECLARE(lane_ops, lane_op_table);

#endif
