/* A leap across a nearly normal target, at one evaluation. In the coordinates z = R^-1 (x - centre)
 * the proposal's distance from 0 is that of a Student's t, whatever the chain's own, and its
 * direction leans away from the chain's by a law that is the same both ways. So the test is that of
 * an independence sampler (Tierney 1994), and successive draws are a little anticorrelated. */
#ifndef METRO_KERNELS_INDEPENDENCE_H
#define METRO_KERNELS_INDEPENDENCE_H

#include "kernels/group.h"

/* The log density of the t at x, but for a constant. */
lanes independence_log_density(group *chains, const lanes *centre, const lanes *x);

metro_status independence_step(group *chains, size_t slot, const lanes *centre);

#endif
