/* The mass of a region: a first guess from a peak, and bounds from chains that have settled. */
#ifndef METRO_SEARCH_MASS_H
#define METRO_SEARCH_MASS_H

#include "density/region.h"
#include "search/explorer.h"

/* Laplace's approximation to the log of the mass over the density at x, from differences along the
 * directions of `near`. It clears `is_mode` if x is still on a slope. */
metro_status volume_by_laplace(explorer *e, const preconditioner *near, const double *x,
                               bool *is_mode, double *log_volume);

/* Fills in a region that has its shape, from the explorer's window. The bounds on its mass come
 * from importance sampling with its normal, in each direction. They close if the two overlap well.
 */
metro_status region_measure(region *part, explorer *e);

#endif
