/* A mixture of multivariate t distributions, to draw from and to evaluate in lanes. */
#ifndef METRO_KERNELS_MIXTURE_H
#define METRO_KERNELS_MIXTURE_H

#include "lanes/ops.h"

enum { MOST_COMPONENTS = 9 };

/* Its scale matrix is L L'. `values` holds the centre, then L and its inverse by rows. */
typedef struct component {
    double weight;
    double freedom;    /* A whole number, at most mixture_freedom(dim). */
    double log_height; /* The log density at the centre. */
    double values[];
} component;

/* A view of `count` components that lie end to end. */
typedef struct t_mixture {
    const lane_ops *ops;
    size_t dim, count;
    double *storage;
} t_mixture;

/* With fewer degrees of freedom, the radius of a draw would often miss a normal's thin shell. */
static inline size_t mixture_freedom(size_t dim) {
    return dim + 4;
}

static inline size_t component_doubles(size_t dim) {
    return sizeof(component) / sizeof(double) + dim + 2 * dim * dim;
}

static inline component *mixture_component(const t_mixture *parts, size_t index) {
    return (component *)(parts->storage + index * component_doubles(parts->dim));
}

/* Spoils `scale`. False, leaving the component as it was, unless that is positive definite. */
bool component_set(component *part, size_t dim, double freedom, const double *centre,
                   double *scale);

/* Gives each component's weighted log density at x, in `log_terms`, and the log of their sum.
 * `work` is 2 dim lanes. */
lanes mixture_log_density(const t_mixture *parts, const lanes *x, lanes *log_terms, lanes *work);

/* Sets the first dim lanes of `work`, which has twice that, to L^-1 (x - centre). Returns their sum
 * of squares. */
lanes mixture_whiten(const t_mixture *parts, size_t index, const lanes *x, lanes *work);

/* `choice` is uniform on (0, 1), and `normals` is dim + mixture_freedom(dim) standard normals.
 * `work` is dim lanes. */
void mixture_draw(const t_mixture *parts, const lanes *choice, const lanes *normals, lanes *x,
                  lanes *work);

#endif
