/* Where the search's climbs begin. */
#ifndef METRO_SEARCH_SPREAD_H
#define METRO_SEARCH_SPREAD_H

#include "base/policy.h"
#include "density/region.h"
#include "search/explorer.h"

/* A Latin hypercube on (-reach, reach): in each coordinate, each eighth of it gets one lane. */
void spread_points(stream *random, size_t dim, double reach, lanes *x);

/* In many dimensions all points around the origin look alike. Near the diagonal the coordinates
 * share most of their distance from it, as exchangeable ones do in a mode. */
typedef enum random_kind { AROUND_ORIGIN, NEAR_DIAGONAL, AROUND_REGION } random_kind;

static inline random_kind random_kind_of(size_t batch) {
    static const random_kind TURNS[] = {AROUND_ORIGIN, NEAR_DIAGONAL, AROUND_ORIGIN, AROUND_REGION,
                                        AROUND_REGION};
    return TURNS[batch % (sizeof TURNS / sizeof *TURNS)];
}

/* These set the explorer's `now`, and give the lanes that are `valid`. The first takes the chains'
 * points, moves some of the scales, and marks those in `is_free`. */
metro_status spread_with_scales_held(explorer *e, const double *falls, lane_set *valid);
metro_status spread_at_random(explorer *e, const region *here, const double *falls, size_t batch,
                              lane_set *valid);

/* Batches of points on rays, and of points that fill boxes, take turns. */
static inline bool probes_fill_boxes(size_t batch) {
    return batch % 2;
}

/* The highest points of a batch of probes (probes.h). */
metro_status spread_along_rays(explorer *e, const region *here, const double *falls, size_t batch,
                               lane_set *valid);

/* Sets `next` to the region's centre with landmarks of the target in it, from the `first` on. Gives
 * the lanes that are as high as the region, but outside it or above it. */
metro_status spread_at_landmarks(explorer *e, const region *here, size_t first, lane_set *found);

#endif
