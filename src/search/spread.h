/* Where the search's climbs begin. */
#ifndef METRO_SEARCH_SPREAD_H
#define METRO_SEARCH_SPREAD_H

#include "density/region.h"
#include "search/explorer.h"

/* A Latin hypercube on (-reach, reach): in each coordinate, each eighth of it gets one lane. */
void spread_points(stream *random, size_t dim, double reach, lanes *x);

/* Sets `falls`, as search.h describes them. A scale is known by its effect and not by its type, so
 * a log that the user has taken counts too. */
metro_status find_scales(explorer *e, const region *here, double *falls);

/* The coordinate with the steepest fall that is under `below`, or dim. */
size_t next_scale(const double *falls, size_t dim, double below);

/* Priors single out 0. A scale that is not a log has a wall there, and an effect may have a spike.
 */
typedef struct origin_findings {
    size_t walls[LANES], spikes[LANES]; /* Coordinates. */
    size_t wall_count;
    lanes heights; /* The log density at each spike, or minus infinity. */
} origin_findings;

metro_status probe_origin(explorer *e, const region *here, origin_findings *found);

/* These set the explorer's `now`, and give the lanes that are `valid`. The first takes the chains'
 * points, moves some of the scales, and marks those in `is_free`. */
metro_status spread_with_scales_held(explorer *e, const double *falls, lane_set *valid);
metro_status spread_at_random(explorer *e, const region *here, const double *falls, size_t batch,
                              lane_set *valid);

/* The highest of many points around the region where the density rises away from it, as it never
 * does if there is one convex mode. A point costs a fiftieth of a climb. */
metro_status spread_along_rays(explorer *e, const region *here, const double *falls, size_t batch,
                               lane_set *valid);

#endif
