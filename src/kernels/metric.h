/* The metric G(x) of manifold MALA: the user's, or the SoftAbs of the Hessian. Each result is a
 * fixed function of the lane's point, which is all that the accept test needs to be exact. */
#ifndef METRO_KERNELS_METRIC_H
#define METRO_KERNELS_METRIC_H

#include "kernels/group.h"

/* The lanes of scratch that the two functions need. */
size_t metric_scratch_size(const metro_target *target, bool with_derivatives);

/* L, with L L' = G, at a point that has its gradient. `valid` comes in as the lanes wanted, and
 * loses those in which G is not positive definite. `plain` gets the lanes in which G is simply
 * minus the Hessian. */
metro_status metric_factor(group *chains, const point *at, lanes *factor, lanes *scratch,
                           lane_set *valid, lane_set *plain);

/* c = the sum over j of (dG/dx_j) G^-1 e_j, so that the row divergence of G^-1 is -G^-1 c. It must
 * follow metric_factor at the same point, with the same scratch. */
metro_status metric_correction(group *chains, const point *at, const lanes *factor, lanes *scratch,
                               lane_set valid, lane_set plain, lanes *c);

#endif
