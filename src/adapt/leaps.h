/* Whether a target is so nearly normal that leaps (kernels/leap.h) beat trajectories. */
#ifndef METRO_ADAPT_LEAPS_H
#define METRO_ADAPT_LEAPS_H

#include "adapt/history.h"

/* Judges by the surveyed window, and the preconditioner that was fitted to it. */
bool leaps_suit(const history *past);

/* If they do, gives them most of the iterations, and corrects the correlation time. Trajectories
 * keep the rest, since they can leave the places where leaps stick. */
void leaps_consider(ensemble *all, const history *past, double *tau);

#endif
