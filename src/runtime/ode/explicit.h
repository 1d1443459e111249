/* A step of an explicit Runge-Kutta pair, for the state and the sensitivities together. */
#ifndef METRO_RUNTIME_ODE_EXPLICIT_H
#define METRO_RUNTIME_ODE_EXPLICIT_H

#include "runtime/ode/explicit_tables.h"
#include "runtime/ode/stage.h"

static const double STIFF_STEP = 1.5, STIFFNESS_RATIO = 20;

/* A sum over the first `count` stages' slopes at element e. */
VEC_INLINE vec weigh_stages(vec *const *slopes, const double *weights, int count, long e) {
    vec sum = weights[0] * slopes[0][e];
    UNROLLED for (int j = 1; j < count; j++) {
        if (weights[j] != 0)
            sum += weights[j] * slopes[j][e];
    }
    return sum;
}

/* In a step that is far too long, the fine estimate of the error may be small by chance. Then
 * the coarse one is not small beside the spread of the slopes. */
VEC_INLINE vec least_error(const tableau *method, vec *const *slopes, long e, vec coarse) {
    vec spread = {0};
    UNROLLED for (int j = method->stages / 3; j <= method->stages; j++) spread =
        vec_greater(vec_abs(slopes[j][e] - slopes[0][e]), spread);
    const vec ratio = vec_lesser((method->order == 8 ? 10 : 3) * coarse / spread, vec_splat(1));
    return coarse * ratio * ratio;
}

/* The largest error in some columns, over the tolerance. At order 8 it is
 * fine^2 / (fine + coarse / 10), which has that order. */
VEC_INLINE vec explicit_error(const solver *s, const tableau *method, vec *const *slopes,
                              long first, long end) {
    vec largest = {0};
    for (long column = first, e = first * s->n; column < end; column++) {
        for (long i = 0; i < s->n; i++, e++) {
            const vec coarse =
                vec_abs(weigh_stages(slopes, method->coarse_error, method->stages, e));
            vec error = vec_abs(weigh_stages(slopes, method->error, method->stages + 1, e));
            vec tolerance = tolerance_of(s, column, i, s->next[e]);
            if (first == 0)
                largest = vec_greater(least_error(method, slopes, e, coarse) / tolerance, largest);
            if (method->order == 8) {
                tolerance *= error + 0.1 * coarse;
                error *= error;
            }
            largest = vec_greater(error / tolerance, largest);
        }
    }
    return largest;
}

/* The last two stages have one time, so their difference in slope over that in state is about the
 * fastest rate (Hairer and Wanner, Solving ODEs II, IV.2). A step is stiff if it is as long as that
 * rate allows. At tight tolerances it falls short of that, and is stiff if the rate is far above
 * the one at which the slope changes. */
static inline vec_mask is_stiff_step(const solver *s, const tableau *method, vec h) {
    const vec *other_slope = s->stages + (method->stages - 2) * s->size;
    vec in_slope = {0}, in_state = {0}, slope_change = {0}, slope_size = {0};
    for (long column = 0, e = 0; column < s->columns; column++) {
        for (long i = 0; i < s->n; i++, e++) {
            const vec weight = 1 / tolerance_of(s, column, i, s->next[e]);
            const vec slope = s->next_slope[e];
            in_slope = vec_greater(vec_abs(slope - other_slope[e]) * weight, in_slope);
            in_state = vec_greater(vec_abs(s->next[e] - s->stage_state[e]) * weight, in_state);
            slope_change = vec_greater(vec_abs(slope - s->slope[e]) * weight, slope_change);
            slope_size = vec_greater(vec_abs(slope) * weight, slope_size);
        }
    }
    const vec limit =
        vec_lesser(STIFFNESS_RATIO * slope_change / slope_size, vec_splat(STIFF_STEP));
    return WHERE(h * in_slope > limit * in_state);
}

/* `tested` are the lanes in which to look for stiffness. */
VEC_INLINE trial explicit_step(solver *s, const tableau *method, vec_mask active, vec h, vec end,
                               vec_mask tested) {
    const long size = s->size;
    const vec *y = s->y;
    vec *slopes[MOST_STAGES + 1] = {s->slope};
    trial result = {.error = vec_splat(INFINITY)};
    UNROLLED for (int k = 1; k <= method->stages; k++) {
        vec *state = k < method->stages ? s->stage_state : s->next;
        const double node = method->nodes[k - 1];
        slopes[k] = k < method->stages ? s->stages + (k - 1) * size : s->next_slope;
        if (UNLIKELY(!vec_any(active)))
            continue;
        const vec latest_weight = h * method->weights[k - 1][k - 1];
        for (long e = 0; e < size; e++) { /* The slope that has just been computed comes last. */
            vec sum = y[e];
            if (k > 1)
                sum += h * weigh_stages(slopes, method->weights[k - 1], k - 1, e);
            state[e] = sum + latest_weight * slopes[k - 1][e];
        }
        active =
            evaluate_stage(s, active, stage_time(s, node, h, end), state, slopes[k], s->columns);
    }
    if (vec_any(active)) {
        result.is_whole = active & are_finite(s->next, s->n) & are_finite(s->next_slope, s->n);
        result.pieces = reported_signature(s);
        vec error = h * explicit_error(s, method, slopes, 0, 1);
        if (s->columns > 1)
            error = joint_error(s, result.is_whole, error,
                                h * explicit_error(s, method, slopes, 1, s->columns), h);
        set_where(result.is_whole, &result.error, error);
    }
    if (vec_any(tested &= result.is_whole))
        result.stiffness =
            vec_keep(tested, vec_select(is_stiff_step(s, method, h), vec_splat(1), vec_splat(-1)));
    result.factor = step_factor(result.error, method->order);
    return result;
}

#endif
