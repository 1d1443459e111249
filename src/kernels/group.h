/* Up to LANES chains that move in lock step, and the Metropolis-Hastings test. */
#ifndef METRO_KERNELS_GROUP_H
#define METRO_KERNELS_GROUP_H

#include <math.h>

#include "base/try.h"
#include "density/preconditioner.h"
#include "kernels/archive.h"
#include "lanes/random.h"
#include "target/extras.h"

/* The four arrays follow one another in memory. For an opaque state, x holds the observables as
 * group_observe last left them. */
typedef struct point {
    lanes *log_density, *x, *gradient, *whitened; /* whitened = R' gradient */
    unsigned char *opaque;
} point;

static inline point point_at(lanes *first, size_t dim) {
    return (point){.log_density = first,
                   .x = first + 1,
                   .gradient = first + 1 + dim,
                   .whitened = first + 1 + 2 * dim};
}

/* How much of a point is up to date. Each level includes those before it. */
typedef enum point_extent { WITH_DENSITY, WITH_GRADIENT, WITH_WHITENED } point_extent;

/* Running totals. The arrays are for each lane, and the rest are over all of them. */
typedef struct tally {
    uint64_t accepted[LANES], diverged[LANES];
    uint64_t infinities[LANES]; /* Those of the `nans` that were plus infinity. */
    uint64_t tests;             /* Proposals for each lane. */
    uint64_t densities, gradients, nans;
    uint64_t passes;   /* Evaluations for the whole group, however few lanes wanted them. */
    uint64_t walls;    /* Trajectories that met a point of zero density. */
    uint64_t jumps;    /* Steps of probing ones that crossed a jump in the density. */
    uint64_t hopeless; /* Those that had next to no chance, or were rough (refine.h)... */
    uint64_t deep;     /* ...and were so again with smaller steps. */
} tally;

/* What the thread that runs a group lends it. */
typedef struct worker {
    void *workspace;
    double *x; /* Room for one point. */
    metro_error error;
} worker;

typedef struct group {
    lane_stream normals, uniforms, log_uniforms;
    metro_random user_random[LANES];
    stream shared; /* The same in every group. */

    const metro_target *target;
    const lane_ops *ops;
    const preconditioner *shape;
    const archive *learnt;
    const struct side_moves *sides;
    size_t dim, first_chain, opaque_stride;
    lane_set live;
    worker *worker;

    uint64_t transitions; /* Those that are complete. It keys streams that must look ahead. */
    point now, next;
    point_extent known;            /* Of `now`. */
    const struct move *last_mover; /* Its memory may describe `now`. NULL after any other change. */
    lanes *noise, *shift;          /* Scratch: dim each, end to end. */
    lanes *steps, *log_ratios;     /* For each slot: its step, and its latest test's ratio. */
    lanes *memory;                 /* Each move has a part. */
    lanes energy; /* The Hamiltonian at `now`, with the momentum that the chain had there. */
    lanes *lost;  /* The latest point that gave NaN or plus infinity, in the lanes of `has_lost`; or
                     NULL. */
    lane_set has_lost;
    tally count;
} group;

static inline void *group_opaque(const group *chains, const point *at, int lane) {
    return at->opaque + (size_t)lane * chains->opaque_stride;
}

/* Fills in a point from its x, or its opaque state. */
metro_status group_evaluate(group *chains, point *at, point_extent extent, lane_set wanted);

/* Brings `now` up to `extent`. */
metro_status group_know(group *chains, point_extent extent);

/* Makes `now.x` the observables of an opaque state. Does nothing for a real vector. */
metro_status group_observe(group *chains);

/* Counts one proposal in every lane. */
static inline void group_count_test(group *chains, lane_set accepted) {
    chains->count.tests++;
    FOR_LANES (k)
        chains->count.accepted[k] += lane_in(accepted, k);
}

/* Counts a proposal that was lost to a numerical failure, at a point of this log density. */
static inline void group_count_nan(group *chains, int lane, double log_density) {
    chains->count.nans++;
    chains->count.infinities[lane] += log_density == INFINITY;
}

/* The lanes that accept `next`: those of `proposed` in which its log density is finite and
 * log u < log p(next) - log p(now) + log_hastings, where the last is log q(now|next) -
 * log q(next|now), or NULL for 0. A NaN rejects. Records the log ratio in the slot. */
lane_set metropolis_test(group *chains, size_t slot, const lanes *log_hastings, lane_set proposed);

/* The same for a side move, which must not count in tuning or judging the first slot's step. */
lane_set metropolis_test_aside(group *chains, const lanes *log_hastings);

/* A trajectory whose energy rises by more has diverged. */
#define DIVERGENT_ENERGY 1000

/* Counts those of `suspects` whose latest test in the slot shows that, or was hopeless. */
void group_count_divergences(group *chains, size_t slot, lane_set suspects);

/* Moves some lanes to `next`, which is filled in up to `extent`. */
void group_accept(group *chains, lane_set accepted, point_extent extent);

/* Fails with METRO_ERROR_SAMPLING and "chain N: WHAT at POINT; ADVICE", for the first lane of
 * `culprits`. */
metro_status group_fail(group *chains, lane_set culprits, const char *what, const lanes *x,
                        const char *advice);

#endif
