/* Up to LANES chains that move in lock step, and the Metropolis-Hastings test. */
#ifndef METRO_KERNELS_GROUP_H
#define METRO_KERNELS_GROUP_H

#include "base/try.h"
#include "density/preconditioner.h"
#include "kernels/archive.h"
#include "kernels/transition.h"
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

/* What the thread that runs a group lends it. */
typedef struct worker {
    void *workspace;
    double *x; /* Room for one point. */
    metro_error error;
} worker;

/* Hands on the error that the worker has met. */
static inline metro_status worker_fail(const worker *work, metro_error *error) {
    return fail(error, work->error.status, "%s", work->error.message);
}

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
    lanes *steps;                  /* For each slot... */
    transition *latest;            /* ...and what came of its latest use. */
    lanes *memory;                 /* Each move has a part. */
    lanes *lost; /* The latest point that gave NaN or plus infinity, in the lanes of `has_lost`; or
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

/* The lanes that accept `next`: those of `proposed` in which its log density is finite and
 * log u < log p(next) - log p(now) + log_hastings, where the last is log q(now|next) -
 * log q(next|now), or NULL for 0. A NaN rejects. Fills in the slot's record. */
lane_set metropolis_test(group *chains, size_t slot, const lanes *log_hastings, lane_set proposed);

/* The same for a side move, which leaves no record: it must not count in tuning or judging a step.
 */
lane_set metropolis_test_aside(group *chains, const lanes *log_hastings);

/* Moves some lanes to `next`, which is filled in up to `extent`. */
void group_accept(group *chains, lane_set accepted, point_extent extent);

/* Fails with METRO_ERROR_SAMPLING and "chain N: WHAT at POINT; ADVICE", for the first lane of
 * `culprits`. */
metro_status group_fail(group *chains, lane_set culprits, const char *what, const lanes *x,
                        const char *advice);

#endif
