/* A mixture of multivariate t distributions, to draw from and to evaluate in lanes. */
#ifndef METRO_DENSITY_MIXTURE_H
#define METRO_DENSITY_MIXTURE_H

#include "lanes/ops.h"

enum { MOST_COMPONENTS = 9 };

/* Its scale matrix is L L'. `values` holds the centre, then L and its inverse by rows. */
typedef struct component {
    double weight;
    double freedom;  /* A whole number, at most mixture_freedom(dim). */
    double log_peak; /* The log density at the centre. */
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

/* Turns the logs of some terms into their shares of the sum, whose log it returns. */
lanes shares_from_logs(const lane_ops *ops, size_t count, lanes *shares);

/* Also gives each component's share of the density at x. `work` is 2 dim lanes. */
lanes mixture_log_density(const t_mixture *parts, const lanes *x, lanes *shares, lanes *work);

/* Sets the first dim lanes of `work`, which has twice that, to L^-1 (x - centre). Returns their sum
 * of squares. */
lanes mixture_whiten(const t_mixture *parts, size_t index, const lanes *x, lanes *work);

/* A draw is independent unless `from` is given. Then it takes the component and the t's hidden
 * scale from their distribution at that point, and keeps the part `kept` of the point's offset from
 * the centre. Both kinds are reversible with respect to the mixture (Tran, Pitt and Kohn 2016). */
typedef struct mixture_move {
    const lanes *from, *shares; /* The shares at `from`. */
    double kept;
    lanes choice;         /* Uniform on (0, 1). */
    const lanes *normals; /* As many as mixture_normals says. */
} mixture_move;

static inline size_t mixture_normals(size_t dim, bool independent) {
    return (independent ? 1 : 2) * dim + mixture_freedom(dim);
}

/* `work` is 2 dim lanes. */
void mixture_draw(const t_mixture *parts, const mixture_move *how, lanes *x, lanes *work);

#endif
