/* Fills the archive of the kernels de and blend from warm-up's history. */
#ifndef METRO_ADAPT_LEARN_H
#define METRO_ADAPT_LEARN_H

#include "monitor/history.h"

/* Call this for each group after each iteration. */
void learn_observe(const ensemble *all, const group *chains, move_range made);

/* Call this with each surveyed window, which is worth `effective_size` independent points. It does
 * nothing if no move uses the archive. */
metro_status learn_archive(ensemble *all, const history *past, uint64_t now, double effective_size,
                           bool climbing, metro_error *error);

/* Its main step: takes the window's points, and fits the mixture if the archive has one. */
metro_status fill_archive(const archive *learnt, const history *past, double effective_size,
                          metro_error *error);

/* The independent points that the mixture deserves, if sampling is to aim for `ess`; or 0. */
double learn_points_needed(const ensemble *all, double ess);

/* Fits the archive's mixture to its points. It gets no components if they have no covariance. */
metro_status fit_mixture(const archive *learnt, double effective_size, metro_error *error);

#endif
