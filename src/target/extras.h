/* What a target made of callbacks offers beyond its log density. */
#ifndef METRO_TARGET_EXTRAS_H
#define METRO_TARGET_EXTRAS_H

#include <math.h>

#include "base/arena.h"
#include "target/bounds.h"
#include "target/target.h"

struct metro_random {
    stream source;
};

typedef struct target_extras {
    metro_callbacks callbacks; /* Owns its arrays. Bounds are in `support`, not here. */
    const interval *support;   /* One for each coordinate. */
    bool transformed;          /* Whether some coordinate is not the user's own. */
    bool batches_all;          /* See metro_target_batch_all_chains. */

    /* The same density in the user's own coordinates, in which bounds merely reject. A run that
     * uses only the user's proposals moves there, so that no rounding touches what they draw. */
    const metro_target *direct;
} target_extras;

/* Never NULL: a target that is not made of callbacks has none. */
const metro_callbacks *target_callbacks(const metro_target *target);

static inline bool target_is_opaque(const metro_target *target) {
    return target_callbacks(target)->opaque.size > 0;
}

/* A kernel calls these callbacks itself, and so on a fiber's small stack, which an interpreter
 * might not survive. */
static inline bool target_suits_fibers(const metro_target *target) {
    const metro_callbacks *c = target_callbacks(target);
    return !c->proposal_count && !c->change && !c->metric;
}

/* Between coordinate i of the target and the user's. */
static inline mapped extras_constrain(const target_extras *extras, size_t i, double u) {
    return extras->transformed ? interval_constrain(extras->support[i], u)
                               : (mapped){.value = u, .slope = 1};
}

/* Whether coordinate i is the logit of a callback's parameter that has two bounds. */
static inline bool target_is_boxed(const metro_target *target, size_t i) {
    const target_extras *extras = target->extras;
    return extras && extras->transformed && isfinite(extras->support[i].lower) &&
           isfinite(extras->support[i].upper);
}

static inline double extras_unconstrain(const target_extras *extras, size_t i, double x) {
    return extras->transformed ? interval_unconstrain(extras->support[i], x) : x;
}

/* Sets coordinate i of a start from the user's value, which must lie within its bounds. */
metro_status extras_place(const metro_target *target, size_t i, double value, double *x,
                          metro_error *error);

/* Asks the user whether a callback has failed. */
metro_status extras_fault(const target_extras *extras, metro_error *error);

/* Checks the user's struct, and makes a deep copy of it in `pool`. */
metro_status extras_from_callbacks(target_extras *extras, const metro_callbacks *callbacks,
                                   arena *pool, metro_error *error);

#endif
