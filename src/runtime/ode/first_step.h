/* Starts a solution, or starts it again after a switch. */
#ifndef METRO_RUNTIME_ODE_FIRST_STEP_H
#define METRO_RUNTIME_ODE_FIRST_STEP_H

#include "runtime/ode/columns.h"

enum { MOST_NUDGES = 6 };

/* The error of an Euler step of this length, over the tolerance, from f at its end. It is NaN where
 * f is not defined. With no `motion` the state stays as it is. */
static inline vec euler_error(solver *s, vec_mask active, vec distance, double motion) {
    vec error = {0};
    for (long i = 0; i < s->n; i++)
        s->points[i] = s->y[i] + motion * distance * s->slope[i];
    active = evaluate_columns(s, active, s->t + distance, s->points, s->point_slopes, 1);
    for (long i = 0; i < s->n; i++)
        error = vec_greater(
            vec_abs(s->point_slopes[i] - s->slope[i]) / tolerance_of(s, 0, i, s->points[i]), error);
    return vec_select(active, 0.5 * distance * error, vec_splat(NAN));
}

/* A hundred times the longest step that Euler's method could take. That is looked for at distances
 * that grow tenfold, so it does not depend on the unit of time. */
static inline vec first_step(solver *s, vec_mask active) {
    vec step = s->last_time - s->t, distance = 1e-8 * step;
    for (int k = 0; k < 8 && vec_any(active); k++, distance *= 10) {
        const vec error = euler_error(s, active, distance, 1);
        set_where(active & WHERE(error > 1), &step,
                  100 * distance * vec_greater(1 / vec_sqrt(error), vec_splat(k ? 0.1 : 0)));
        active &= WHERE(error <= 1);
    }
    return vec_greater(step, 4 * least_step(s));
}

/* An input may start flat and then rise and fall quickly, as that of a transit chain does. So time
 * alone goes ahead, by a ratio of 1.4, until it matters or meets a switch. If the error then grows
 * faster than a square, that is the onset of an input, where the solution should start again. */
static inline vec find_onset(solver *s, vec_mask active) {
    vec onset = vec_splat(INFINITY), distance = 1e-7 * (s->last_time - s->t), last_error = onset;
    for (; vec_any(active &= WHERE(s->t + distance < s->last_time)); distance *= 1.4) {
        const vec error = euler_error(s, active, distance, 0);
        active &= ~has_switched(s) & WHERE(distance > 0);
        set_where(active & WHERE(error > 1) & WHERE(error > 2.2 * last_error), &onset,
                  s->t + distance);
        active &= WHERE(error <= 1);
        last_error = error;
    }
    return onset;
}

/* Returns the lanes in which f is defined. It need not be at the very start, where it may be 0 / 0.
 */
static inline vec_mask find_first_slope(solver *s, vec_mask active) {
    vec_mask defined = {0};
    vec nudge = least_step(s);
    for (int k = 0; k <= MOST_NUDGES && vec_any(active); k++, nudge *= 8) {
        vec_mask done = evaluate_columns(s, active, s->t, s->y, s->next_slope, s->columns);
        done &= are_finite(s->next_slope, s->n);
        copy_where(done, s->slope, s->next_slope, s->size);
        set_signature_where(done, &s->pieces, reported_signature(s));
        defined |= done;
        active &= ~done;
        set_where(active, &s->t, s->t + nudge);
    }
    return defined;
}

/* The time that an input took to matter is the scale on which it changes. */
static inline vec_mask start_solution(solver *s, vec_mask active) {
    const vec longest =
        vec_select(WHERE(s->t >= s->onset), 4 * (s->t - s->started_at), vec_splat(INFINITY));
    set_where(active, &s->started_at, s->t);
    active = find_first_slope(s, active);
    set_where(active, &s->implicit.last_step, vec_splat(0));
    set_where(active, &s->wanted_step, vec_lesser(first_step(s, active), longest));
    set_where(active, &s->onset, find_onset(s, active & vec_mask_splat((int)s->ode->is_forced)));
    return active;
}

#endif
