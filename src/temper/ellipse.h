/* A positive definite matrix L L', dense or diagonal, that is fitted to the scatter of vectors. */
#ifndef METRO_TEMPER_ELLIPSE_H
#define METRO_TEMPER_ELLIPSE_H

#include "base/serialiser.h"
#include "lanes/ops.h"

typedef struct ellipse {
    const lane_ops *ops;
    size_t dim;
    bool is_dense;
    double *factor, *inverse; /* L and its inverse, by rows; or their diagonals. */
} ellipse;

/* Starts as the identity. False if memory runs out. */
bool ellipse_open(ellipse *e, const lane_ops *ops, size_t dim, bool is_dense);
void ellipse_close(ellipse *e);
void ellipse_serialise(serialiser *c, ellipse *e);

/* The entries of the matrix, and so the lanes in a scatter. */
static inline size_t ellipse_size(const ellipse *e) {
    return e->is_dense ? e->dim * e->dim : e->dim;
}

/* L x, L^-1 x and L'^-1 x. `out` must not be `x`. */
void ellipse_multiply(const ellipse *e, const lanes *x, lanes *out);
void ellipse_whiten(const ellipse *e, const lanes *x, lanes *out);
void ellipse_whiten_back(const ellipse *e, const lanes *x, lanes *out);

double ellipse_log_volume(const ellipse *e); /* log det L */

/* Adds each lane's v v'. */
void ellipse_scatter(const ellipse *e, const lanes *v, lanes *scatter);

/* Sets the matrix to `factor` times the sum of a scatter over its lanes, plus `floor` times the
 * identity, and clears the scatter. `count` vectors went into it. Changes nothing and returns false
 * unless that is positive definite and of sane size. */
bool ellipse_fit(ellipse *e, lanes *scatter, double count, double factor, double floor);

/* Multiplies L by a number. */
void ellipse_scale(ellipse *e, double factor);

#endif
