/* One microcanonical trajectory. In whitened coordinates the chain moves at the constant speed
 * sqrt(dim), and the gradient only turns it. The velocity is kept unwhitened, as R u, so that a
 * step needs one product with A in place of one each with R and R'. */
#ifndef METRO_KERNELS_MAMS_TRAJECTORY_H
#define METRO_KERNELS_MAMS_TRAJECTORY_H

#include "kernels/group.h"

typedef struct trajectory {
    const point *from;
    point *to;
    lanes *velocity; /* At the start, and then as it was before the last turn. */
    lanes step;
    size_t steps;
    bool paired; /* The steps come in pairs, whose turns are weighted to cancel errors. */

    /* Optional. Is shown the trajectory after each step or pair, as if it had ended there. */
    void (*watch)(group *chains, const struct trajectory *path, size_t taken, const void *context);
    const void *context;

    lane_set inside; /* The lanes to move, and then those that met no point of zero density. */
    lanes log_hastings;
    transition *made; /* For what it meets. */
} trajectory;

/* Draws a direction, and sets `velocity` to R times it. */
void trajectory_draw_velocity(group *chains, lanes *velocity);

/* `from` needs its gradient, and `to` gets one. */
metro_status trajectory_integrate(group *chains, trajectory *path);

/* After that, makes `velocity` the one that would retrace the trajectory. */
void trajectory_reverse(group *chains, trajectory *path);

/* Minus the error in the energy, which is the log of the ratio of the test. NaN where not inside.
 */
lanes trajectory_log_ratio(const trajectory *path);

/* The pull is A times the gradient. */
typedef struct pull {
    const preconditioner *shape;
    const lanes *gradient;
    const lanes *whole;           /* The pull itself, for the dense form. */
    lanes along[MOST_DIRECTIONS]; /* Otherwise, U D gradient. */
    lanes size, cosine; /* Of the whitened gradient, and of its angle with the velocity. */
} pull;

typedef struct trajectory_ops {
    /* Sets `size` and `cosine`. */
    void (*measure)(pull *force, const lanes *velocity);
    /* Takes from `log_hastings` the work of a turn that lasts `share` of a step. */
    void (*work)(const pull *force, const lanes *step, double share, lanes *log_hastings);
    /* Does that too, and makes the turn. Then to = from + step velocity. */
    void (*advance)(const pull *force, const lanes *step, double share, lanes *log_hastings,
                    lanes *velocity, const lanes *from, lanes *to);
} trajectory_ops;

SIMD_DECLARE(trajectory_ops, trajectory_op_table);

#endif
