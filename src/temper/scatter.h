/* Fits a dense or diagonal preconditioner to a running sum of outer products. */
#ifndef METRO_TEMPER_SCATTER_H
#define METRO_TEMPER_SCATTER_H

#include "density/preconditioner.h"

/* The entries of R, and so the lanes in a scatter. */
static inline size_t scatter_size(const preconditioner *shape) {
    return shape->factor ? shape->dim * shape->dim : shape->dim;
}

/* Adds each lane's v v'. */
void scatter_add(const preconditioner *shape, const lanes *v, lanes *scatter);

/* The matrix S = L L' is `factor` times the sum of the `count` products, plus `floor` times I. */
typedef struct scatter_use {
    double count, factor, floor;
    enum { AS_COVARIANCE, AS_PRECISION, AS_WHITENER } role; /* A = S, A = S^-1, or R = L^-1. */
} scatter_use;

/* Clears the scatter. Changes nothing else unless S is positive definite and of sane size. */
void scatter_fit(preconditioner *shape, lanes *scatter, scatter_use use);

void scatter_multiply_root(preconditioner *shape, double factor);

#endif
