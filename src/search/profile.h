/* The marginal density of one scale, by Laplace's approximation to the other coordinates (Tierney
 * and Kadane 1986). A mode of it may be no peak of the joint density, only far wider there. */
#ifndef METRO_SEARCH_PROFILE_H
#define METRO_SEARCH_PROFILE_H

#include "density/region.h"
#include "search/explorer.h"
#include "search/plateau.h"
#include "search/scales.h"

typedef struct scale_axis {
    size_t coordinate;
    bool is_raw; /* The coordinate is the scale itself, and not its log. */
} scale_axis;

typedef struct profile_findings {
    lane_set leads;                /* Lanes of `starts` beyond a dip in the greatest log density. */
    bool has_mode;                 /* Of the marginal, away from the region. */
    double log_density, log_ratio; /* Of its mass to the region's. */
    double own_log_mass;           /* The region's, or NaN if the profile does not give it. */
    plateau tail;  /* The heavier one beyond the region. Its mass is over the region's. */
    int tail_lane; /* Of `starts`: the other coordinates, there. */
} profile_findings;

/* `falls` is as in search.h. `starts` is dim lanes. A mode is left in `mode`. It ends early at the
 * thread's cutoff. */
metro_status profile_scale(explorer *e, const region *here, scale_list scales, scale_axis axis,
                           lanes *starts, double *mode, profile_findings *found);

/* The same where two of these scales have exchanged their values. The point may be far from any
 * mode, and has neither leads nor a tail. */
metro_status profile_exchanges(explorer *e, const region *here, scale_list scales,
                               const scale_axis *axes, size_t count, double *mode,
                               profile_findings *found);

#endif
