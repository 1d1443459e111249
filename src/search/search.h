/* The search for regions. Lanes climb from the chains' own points, from those points with a scale
 * held far off, from where strays were, from sums of known modes, from probes on rays and in
 * boxes, and from random points. A peak that no known region holds becomes a candidate, with a
 * first guess at its mass. Whether chains visit it is for adapt/visits.h. */
#ifndef METRO_SEARCH_SEARCH_H
#define METRO_SEARCH_SEARCH_H

#include "base/policy.h"
#include "search/peaks.h"
#include "search/profile.h"
#include "search/scales.h"

typedef struct region_search {
    peak_list peaks;
    lanes *leads;       /* No batch adds more than LANES, and the next one climbs from them. */
    lanes *on_plateaus; /* A point of each. */
    scale_list scales;
    struct search_state {
        size_t lead_count;
        size_t own_batches; /* Of the present region: the origins before ALONG_A_SCALE. */
        size_t landmarks;   /* Those that have been tried in it. */
        scale_axis axes[MOST_PROFILES];
        size_t axis_count, urgent_axes, profiles;
        size_t crossed; /* How many modes were known when they were last crossed. */
        plateau plateaus[LANES];
        size_t plateau_count;
        size_t batches, climbs; /* From random points. */
        size_t ray_batches;
        double passes;
        double ray_passes, ray_allowance; /* The second grows with the climbs from random points. */
        bool is_provisional; /* The chains have not settled, and may be far below their own mode. */
    } state;
} region_search;

metro_status search_open(region_search *search, region_list *regions, size_t dim,
                         metro_error *error);
void search_close(region_search *search);
void search_serialise(serialiser *c, region_search *search);

/* One lane of x, to climb from later. */
void search_add_lead(region_search *search, const lanes *x, int lane);

/* Whether more climbs would probably find no other mode of note. */
bool search_is_saturated(const region_search *search);

/* Whether to make another batch, after a warm-up of `passes` evaluations for each chain. */
bool search_goes_on(const region_search *search, const ensemble *all, double passes);

/* Makes LANES climbs. `here` is the region of the explorer's window. If the thread's cutoff comes
 * first, it changes nothing and is not `done`. */
metro_status search_batch(region_search *search, explorer *e, region *here, bool *done);

#endif
