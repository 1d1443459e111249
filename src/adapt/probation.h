/* The last stretch of warm-up, under the frozen kernel. Trajectories that fail utterly, not just by
 * bad luck, show that some part of the target needs a smaller step than the rest. */
#ifndef METRO_ADAPT_PROBATION_H
#define METRO_ADAPT_PROBATION_H

#include "monitor/troubles.h"

/* Whether the kernel has no second try, and the user has left its acceptance rate open. */
bool probation_may_tighten(const ensemble *all);

/* If what was `seen` calls for it, and the user has left the choice open, raises the acceptance
 * rate to aim for. Returns the factor by which that should change the step, which is 1 if it did
 * not. A `strictness` of 2 tolerates half as much as one of 1. */
double probation_tighten(ensemble *all, troubles seen, double strictness);

#endif
