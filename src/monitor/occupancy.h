/* How the kept draws fall among the regions that the chains jump between. */
#ifndef METRO_MONITOR_OCCUPANCY_H
#define METRO_MONITOR_OCCUPANCY_H

#include "kernels/ensemble.h"

/* Each group has one, which starts as {0}. */
typedef struct occupancy {
    uint64_t draws[MOST_REGIONS], entries[MOST_REGIONS];
    unsigned char last[LANES]; /* Each chain's region at its latest draw, plus 1. */
} occupancy;

/* Call this at each kept draw. */
void occupancy_observe(occupancy *seen, const ensemble *all, const group *chains);
void occupancy_merge(occupancy *sum, const occupancy *more);

double occupancy_share(const occupancy *seen, size_t index);

/* Of that share, as for a Markov chain with two states. */
double occupancy_ess(const occupancy *seen, size_t index);

#endif
