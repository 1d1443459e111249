/* The extent of a region, and bounds on its mass, from chains that have settled in it. */
#ifndef METRO_SEARCH_MASS_H
#define METRO_SEARCH_MASS_H

#include "density/region.h"
#include "search/explorer.h"

/* Fills in a region that has its shape, from the explorer's window. The bounds on its mass come
 * from importance sampling with its normal, in each direction. They close if the two overlap well.
 */
metro_status region_measure(region *part, explorer *e);

/* The same for a mode at x that chains do not stay in, by Laplace's approximation. The region comes
 * with a shape from nearby. It `fits` if importance sampling bears the approximation out. */
metro_status region_from_peak(region *part, explorer *e, const double *x, double log_density,
                              bool *fits);

#endif
