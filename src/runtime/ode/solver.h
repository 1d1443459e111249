/* The state of an ODE solver on lanes, and its calls of the generated system.
 *
 * Each lane has its own time, step and method. A function changes only the lanes that it is given,
 * except in work arrays, so that no lane's result depends on another's. */
#ifndef METRO_RUNTIME_ODE_SOLVER_H
#define METRO_RUNTIME_ODE_SOLVER_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "runtime/frame.h"
#include "runtime/ode/lane_type.h"
#include "runtime/ode/request.h"

#define UNROLLED _Pragma("GCC unroll 16")

enum { MOST_STAGES = 12, MOST_SENSITIVITY_STEPS = 1000 };

/* A call of the system: f at a point, and its derivative in some directions. */
typedef struct query {
    vec time;
    const vec *state;
    vec *slope;
    long directions;
    const vec *state_tangents, *time_tangents;
    const double *seeds;
    vec *result_tangents;
} query;

typedef struct signature {
    vec of_time, of_state;
} signature;

/* The first stage of a step that lay beyond a switch. */
typedef struct overrun {
    vec_mask lanes, is_by_time;
    vec time, *state;
} overrun;

/* A switch that a lane slides along. All but its position is from the latest evaluation. */
typedef struct surface {
    vec position;
    vec gap, drift; /* And its derivative in time. */
    vec clearance;  /* The size of the gap on either side. */
    vec share;      /* Of the upper side. */
    vec pull;       /* How much faster the gap grows there than on the lower. */
} surface;

/* See sliding.h. The arrays are made when a lane first needs them. */
typedef struct sliding_mode {
    vec_mask lanes;
    vec count; /* Of surfaces. */
    long most; /* In any lane. */
    surface *surfaces;
    vec *gradients, *normals, *jumps; /* A row of n for each surface. */
    vec *side_0, *slope_0;
    vec *axes, *point, *side_tangents, *factors, *pivots, *unknowns;
} sliding_mode;

/* The implicit method's arrays, which are made when a lane first needs them. */
typedef struct collocation {
    vec *factors, *pivots;
    vec *states, *increments, *transformed, *residuals;
    vec *last_increments, last_step; /* Of the last step taken; 0 if there is none to go by. */
} collocation;

/* The arrays y, slope, next and next_slope, and the stages, have a column of n for the state and
 * then one for each sensitivity. */
typedef struct solver {
    model_frame *frame;
    const model_ode *ode;
    model_outcome outcome; /* Once it is set, every evaluation fails. */
    char *top;             /* Of the scratch memory in use. */
    long n, columns, size;
    const double *unit_seeds, *zero_seeds;
    vec rtol, atol;
    vec sensitivity_weight, sensitivity_steps; /* See joint_error. */
    vec *input_scales;                         /* One over the size of each input. */

    query asked;
    long wants_gap;
    vec position, report[ODE_REPORT_SIZE], *report_address;

    vec t, *y, *slope;
    vec *delays, *further_delays; /* For each sensitivity: see cross.h. */
    vec wanted_step, last_time;
    vec started_at, onset; /* Of the solution and of an input: see first_step.h. */
    vec *next, *next_slope, *stage_state, *stages;
    vec *identity, *jacobian; /* Made when they are first needed. */
    vec *zeros;               /* As many as in y. */
    double *unused_weights; /* With many parameters: 0 for those that had a part in f last time. */
    collocation implicit;

    signature pieces;                 /* At (t, y). */
    vec_mask heeds_time, heeds_state; /* Whether each kind of switch is looked for. */
    overrun beyond;
    sliding_mode sliding;
    vec *points, *point_slopes, *rates; /* Two points, f at each, and tangents of a gap. */
} solver;

/* What a method made of a step. The solution is in `next` and `next_slope`. */
typedef struct trial {
    vec_mask is_whole; /* No stage failed, and none lay beyond a switch. */
    vec error, factor; /* Over the tolerance; and what the step should be multiplied by. */
    vec stiffness;     /* 1 if it was stiff, -1 if it was not, and 0 if that is unknown. */
    signature pieces;  /* At the end. */
} trial;

static inline vec *take_scratch(solver *s, long rows, long columns) {
    const double room = (double)(s->frame->scratch_end - s->top) - 64;
    if ((double)rows * (double)columns * sizeof(vec) > room)
        s->outcome = MODEL_NEEDS_SCRATCH;
    if (s->outcome)
        return NULL;
    vec *taken = (vec *)s->top;
    s->top += ((size_t)(rows * columns) * sizeof(vec) + 63) & ~(size_t)63;
    return taken;
}

VEC_INLINE void copy_where(vec_mask active, vec *to, const vec *from, long count) {
    for (long i = 0; i < count; i++)
        to[i] = vec_select(active, from[i], to[i]);
}

VEC_INLINE void set_where(vec_mask active, vec *to, vec value) {
    *to = vec_select(active, value, *to);
}

VEC_INLINE void set_mask_where(vec_mask active, vec_mask *to, vec_mask value) {
    *to = (active & value) | (~active & *to);
}

VEC_INLINE vec one_where(vec_mask active) {
    return vec_keep(active, vec_splat(1));
}

static inline void fill(vec *to, double value, long count) {
    for (long i = 0; i < count; i++)
        to[i] = vec_splat(value);
}

VEC_INLINE vec_mask are_finite(const vec *x, long count) {
    vec_mask finite = vec_mask_splat(1);
    for (long i = 0; i < count; i++)
        finite &= WHERE(vec_abs(x[i]) < INFINITY);
    return finite;
}

/* Rounding the end of a step this long changes it by a few percent, so it can still shrink. */
VEC_INLINE vec least_step(const solver *s) {
    return 8 * DBL_EPSILON * vec_abs(s->t) + DBL_MIN;
}

/* The end of a step may be the last time before a switch, which t + h could round past. */
VEC_INLINE vec stage_time(const solver *s, double node, vec h, vec end) {
    if (node == 1)
        return end;
    return s->t + node * h;
}

/* The error that element i of a column may have, in a step that takes it to `after`. A sensitivity
 * may also err by as much as moves the state by its tolerance, when the input changes by its size.
 */
VEC_INLINE vec tolerance_of(const solver *s, long column, long i, vec after) {
    const vec size = vec_greater(vec_abs(s->y[column * s->n + i]), vec_abs(after));
    if (column == 0)
        return s->atol + s->rtol * size;
    return (s->atol + s->rtol * vec_abs(s->y[i])) * s->input_scales[column - 1] + s->rtol * size;
}

/* The state's error, or the sensitivities' if that is greater. Those must never stop a solution.
 * They do not count if they are not finite, nor in a step that is close to rounding. If they alone
 * decide very many steps between two output times they are noise, and their weight falls. */
VEC_INLINE vec joint_error(solver *s, vec_mask active, vec of_state, vec of_sensitivities, vec h) {
    const vec_mask counts = WHERE(of_sensitivities < INFINITY) & WHERE(h > 1e-12 * vec_abs(s->t));
    of_sensitivities = vec_keep(counts, of_sensitivities * s->sensitivity_weight);
    s->sensitivity_steps += one_where(active & WHERE(of_sensitivities > 1e3 * of_state));
    const vec_mask is_noise = WHERE(s->sensitivity_steps > MOST_SENSITIVITY_STEPS);
    set_where(is_noise, &s->sensitivity_weight, 0.01 * s->sensitivity_weight);
    s->sensitivity_steps = vec_keep(~is_noise, s->sensitivity_steps);
    return vec_greater(of_sensitivities, of_state);
}

/* For an error that goes as h^order. A NaN gives the least factor. */
VEC_INLINE vec step_factor(vec error, int order) {
    const vec factor = 0.9 * vec_exp(vec_log(error + 1e-30) * (-1.0 / order));
    return vec_lesser(vec_greater(factor, vec_splat(0.2)), vec_splat(8));
}

/* Returns those of the lanes that the system did not reject. */
VEC_INLINE vec_mask call_system(solver *s, vec_mask active, const query *q) {
    model_frame *frame = s->frame;
    if (UNLIKELY(s->outcome))
        return vec_mask_splat(0);
    /* A copy of the whole would wait for the narrower stores that made it. */
    s->asked.time = q->time;
    s->asked.state = q->state;
    s->asked.slope = q->slope;
    s->asked.directions = q->directions;
    s->asked.state_tangents = q->state_tangents;
    s->asked.time_tangents = q->time_tangents;
    s->asked.seeds = q->seeds;
    s->asked.result_tangents = q->result_tangents;
    frame->alive = vec_mask_bits(active);
    frame->scratch = s->top;
    const model_outcome outcome = s->ode->system(frame, s->ode->arguments);
    if (UNLIKELY(outcome)) {
        s->outcome = outcome == MODEL_REJECTED ? MODEL_DONE : outcome;
        return vec_mask_splat(0);
    }
    return vec_mask_from_bits(frame->alive);
}

/* Fills the report on the switch at `position`, and gives its gap's tangents. */
static inline vec_mask ask_for_gap(solver *s, vec_mask active, const query *q, vec position) {
    s->wants_gap = true;
    s->position = position;
    active = call_system(s, active, q);
    s->wants_gap = false;
    return active;
}

VEC_INLINE signature reported_signature(const solver *s) {
    return (signature){s->report[ODE_TIME_SIGNATURE], s->report[ODE_STATE_SIGNATURE]};
}

VEC_INLINE void report_signature(solver *s, signature pieces) {
    s->report[ODE_TIME_SIGNATURE] = pieces.of_time;
    s->report[ODE_STATE_SIGNATURE] = pieces.of_state;
}

VEC_INLINE void set_signature_where(vec_mask active, signature *to, signature value) {
    set_where(active, &to->of_time, value.of_time);
    set_where(active, &to->of_state, value.of_state);
}

/* Whether a switch on time, or any switch, lies between (t, y) and the latest evaluation. */
VEC_INLINE vec_mask time_has_switched(const solver *s) {
    return s->heeds_time & WHERE(s->report[ODE_TIME_SIGNATURE] != s->pieces.of_time);
}

VEC_INLINE vec_mask has_switched(const solver *s) {
    return time_has_switched(s) |
           (s->heeds_state & WHERE(s->report[ODE_STATE_SIGNATURE] != s->pieces.of_state));
}

#endif
