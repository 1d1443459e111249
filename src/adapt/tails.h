/* Finds the coordinates with heavy tails, and gives them scaling moves (kernels/scaling.h). This is
 * for an ensemble whose move is open (kernel.h). */
#ifndef METRO_ADAPT_TAILS_H
#define METRO_ADAPT_TAILS_H

#include "monitor/history.h"

/* A short warm-up never gets far into a tail, so this looks at the gradient far beyond the chains.
 * It is for the first group, after a review has found the centre. */
void tails_sound(group *chains, tail *tails);

/* Judges by the soundings, and by the points of the surveyed window unless those are `climbing`. */
metro_status tails_review(ensemble *all, const history *past, bool climbing, metro_error *error);

/* A few far points would decide the variance of a heavy coordinate. This makes `tamed` a copy of
 * the history (see history_copy) in whose window they are drawn in. */
metro_status tails_tame(const history *past, history *tamed, metro_error *error);

#endif
