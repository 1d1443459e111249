/* Fits the preconditioner to a surveyed window. With gradients, A minimises the Fisher divergence
 * between the whitened target and N(0, I): it solves A Cg A = Cx, where Cx and Cg are the
 * covariances of the points and of their gradients. That is exact for a normal target however few
 * or badly placed the points are. Without gradients, A is Cx. */
#ifndef METRO_ADAPT_FIT_H
#define METRO_ADAPT_FIT_H

#include "monitor/history.h"

typedef struct fit_advice {
    double effective_size; /* About how many independent points the window is worth. */
    bool within_chains;    /* Centre each chain on its own mean. */
} fit_advice;

/* What cannot be fitted, because it did not vary or overflowed, is left as it was. */
metro_status fit_preconditioner(preconditioner *shape, const history *past, fit_advice advice,
                                metro_error *error);

/* Roughly, the operations in a fit to a full window. */
double fit_cost(const preconditioner *shape, const history *past);

#endif
