/* Starts a solution, or starts it again after a switch. */
#ifndef METRO_RUNTIME_ODE_FIRST_STEP_H
#define METRO_RUNTIME_ODE_FIRST_STEP_H

#include "runtime/ode/columns.h"

enum { PROBE_COUNT = 8, PROBE_RATIO = 10, STEP_OVER_EULER = 100 };

/* A multiple of the longest step that Euler's method could take. The slope at the start says
 * nothing of an input that begins at 0, so f is tried at distances that grow tenfold, up to `span`.
 */
static inline vec first_step(solver *s, vec_mask active, vec span) {
    vec step = span, distance = span;
    for (int k = 0; k < PROBE_COUNT; k++)
        distance *= 1.0 / PROBE_RATIO;
    for (int k = 0; k < PROBE_COUNT && vec_any(active); k++, distance *= PROBE_RATIO) {
        vec error = {0};
        for (long i = 0; i < s->n; i++)
            s->points[i] = s->y[i] + distance * s->slope[i];
        active = evaluate_columns(s, active, s->t + distance, s->points, s->point_slopes, 1);
        for (long i = 0; i < s->n; i++)
            error = vec_greater(vec_abs(s->point_slopes[i] - s->slope[i]) /
                                    tolerance_of(s, 0, i, s->points[i]),
                                error);
        error *= 0.5 * distance;
        const vec_mask is_too_far = active & WHERE(error > 1);
        const vec euler_step = distance * vec_greater(1 / vec_sqrt(error), vec_splat(k ? 0.1 : 0));
        set_where(is_too_far, &step, STEP_OVER_EULER * euler_step);
        active &= ~is_too_far;
    }
    return vec_greater(step, 4 * least_step(s));
}

/* Returns the lanes in which f is defined. */
static inline vec_mask start_solution(solver *s, vec_mask active, vec span) {
    active = evaluate_columns(s, active, s->t, s->y, s->next_slope, s->columns);
    active &= are_finite(s->next_slope, s->n);
    copy_where(active, s->slope, s->next_slope, s->size);
    set_signature_where(active, &s->pieces, reported_signature(s));
    set_where(active, &s->implicit.last_step, vec_splat(0));
    set_where(active, &s->wanted_step, first_step(s, active, span));
    return active;
}

#endif
