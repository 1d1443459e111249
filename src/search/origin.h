/* Priors single out 0. A scale that is not a log has a wall there, and effects may have a spike. */
#ifndef METRO_SEARCH_ORIGIN_H
#define METRO_SEARCH_ORIGIN_H

#include "density/region.h"
#include "search/explorer.h"

typedef struct origin_findings {
    size_t walls[LANES]; /* Coordinates. */
    size_t wall_count;
    lanes *spikes; /* The caller's dim lanes, for points with one or more coordinates at 0. */
    lanes heights; /* The log density at each, or minus infinity. */
} origin_findings;

metro_status probe_origin(explorer *e, const region *here, origin_findings *found);

#endif
