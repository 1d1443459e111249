/* What a kernel tells of its work. It fills one record for each of its slots, and tuners and
 * monitors read those, or their running totals. */
#ifndef METRO_KERNELS_TRANSITION_H
#define METRO_KERNELS_TRANSITION_H

#include <math.h>

#include "lanes/ops.h"

/* The numbers last until the slot is next used. Each step begins with `met` cleared. */
typedef struct transition {
    lanes log_ratio;    /* By which the step is judged: usually that of the accept test. */
    lanes energy;       /* If the kernel `has_energy`: the Hamiltonian where the chain now is. */
    lanes squared_jump; /* If it `uses_archive`: whitened, in the mean over the coordinates. */
    struct transition_events {
        lane_set accepted, diverged;
        lane_set infinite; /* Met a log density of plus infinity. */
        unsigned nans;     /* Proposals that were lost to that, or to NaN. */
        unsigned walls;    /* Trajectories that met a point of zero density. */
        unsigned jumps;    /* Steps of probing ones that crossed a jump in the density. */
        unsigned hopeless; /* Those that had next to no chance, or were rough (refine.h)... */
        unsigned deep;     /* ...and were so again with smaller steps. */
        int kind;          /* Of proposal, if it has several. */
        bool has_retries;  /* A rough trajectory may cost a second try. */
    } met;
} transition;

/* Running totals of those records, and of the evaluations. The arrays are for each lane, and the
 * rest are over all of them. */
typedef struct tally {
    uint64_t accepted[LANES], diverged[LANES], infinities[LANES];
    uint64_t tests; /* Proposals for each lane. */
    uint64_t nans, walls, jumps, hopeless, deep;
    uint64_t densities, gradients;
    uint64_t passes; /* Evaluations for the whole group, however few lanes wanted them. */
} tally;

/* For a proposal that was lost to a numerical failure, at a point of this log density. */
static inline void transition_note_nan(transition *made, int lane, double log_density) {
    made->met.nans++;
    made->met.infinite |= (lane_set)(log_density == INFINITY) << lane;
}

/* Notes those of `suspects` whose log ratio shows a divergence, or was hopeless. */
void transition_note_divergences(transition *made, lane_set suspects);

void tally_add(tally *sum, const transition *made);

#endif
