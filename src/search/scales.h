/* Probes along each axis, which find the coordinates that are scales or have spikes. */
#ifndef METRO_SEARCH_SCALES_H
#define METRO_SEARCH_SCALES_H

#include "density/region.h"
#include "search/explorer.h"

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

#endif
