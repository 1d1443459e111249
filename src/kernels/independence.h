/* A proposal that crosses a nearly normal target at one evaluation. In the coordinates z = R^-1 (x
 * - centre) the proposal's distance from 0 is that of a Student's t, whatever the chain's own, and
 * its direction leans away from the chain's by a law that is the same both ways. So the test is
 * that of an independence sampler (Tierney 1994), and successive draws are a little anticorrelated.
 */
#ifndef METRO_KERNELS_INDEPENDENCE_H
#define METRO_KERNELS_INDEPENDENCE_H

#include "kernels/kernel.h"

typedef struct independence_settings {
    double share;  /* Of the iterations, in which it takes the place of the move. */
    lanes *centre; /* Alike in every lane. */
} independence_settings;

/* The log density of the t at x, but for a constant. */
lanes independence_log_density(group *chains, const lanes *centre, const lanes *x);

/* Its test counts as one of the move `replaced`. */
metro_status independence_step(group *chains, const move *replaced);

#endif
