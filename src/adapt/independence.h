/* Whether a target is so nearly normal that independence proposals beat trajectories. */
#ifndef METRO_ADAPT_INDEPENDENCE_H
#define METRO_ADAPT_INDEPENDENCE_H

#include "monitor/history.h"

/* Judges by the surveyed window, and the preconditioner that was fitted to it. */
bool independence_suits(const history *past);

/* If they do, gives them most of the iterations, and corrects the correlation time. Trajectories
 * keep the rest, since they can leave the places where those stick. */
void independence_consider(ensemble *all, const history *past, double *tau);

/* Whether the proposal would suit it, whatever the kernel. */
bool window_is_nearly_normal(const history *past);

#endif
