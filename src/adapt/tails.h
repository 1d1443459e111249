/* Gives scaling moves (kernels/scaling.h) to the coordinates with heavy tails. This is for an
 * ensemble whose move is open (kernel.h). */
#ifndef METRO_ADAPT_TAILS_H
#define METRO_ADAPT_TAILS_H

#include "monitor/history.h"

/* Judges by the latest indexes (tail_index.h), and by the window unless it is `climbing`. */
void tails_review(ensemble *all, const history *past, bool climbing);

/* For any ensemble: whether some tail is heavy, or has a low index. */
bool tails_are_suspect(const ensemble *all);

/* A few far points would decide the variance of a heavy coordinate. This makes `winsorised` a copy
 * of the history (see history_copy) in whose window they are clipped. */
metro_status tails_winsorise(const history *past, history *winsorised, metro_error *error);

#endif
