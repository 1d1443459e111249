/* Evaluates a stage of a step, and notes the lanes in which it lies beyond a switch. */
#ifndef METRO_RUNTIME_ODE_STAGE_H
#define METRO_RUNTIME_ODE_STAGE_H

#include "runtime/ode/columns.h"

static const double NEGLIGIBLE = 1e-3; /* Of the tolerance. */

/* The lanes in which a switch was tripped by negligible changes, and changes f by as
 * little: fmax(y, 0), say, once y has decayed. */
static inline vec_mask are_negligible(solver *s, vec_mask active, vec time, const vec *y,
                                      const vec *slope) {
    const signature reported = reported_signature(s);
    vec_mask has_small_change = {0};
    for (long i = 0; i < s->n; i++) {
        const vec_mask is_small = WHERE(vec_abs(y[i] - s->y[i]) <= NEGLIGIBLE * s->atol);
        s->points[i] = vec_select(is_small, s->y[i], y[i]);
        has_small_change |= is_small;
    }
    if (!vec_any(active &= has_small_change))
        return active;
    active = evaluate_columns(s, active, time, s->points, s->point_slopes, 1);
    active &= ~has_switched(s);
    for (long i = 0; i < s->n; i++)
        active &= WHERE(vec_abs(s->point_slopes[i] - slope[i]) * (time - s->t) <=
                        NEGLIGIBLE * tolerance_of(s, 0, i, y[i]));
    report_signature(s, reported);
    return active;
}

static __attribute__((noinline)) vec_mask note_overrun(solver *s, vec_mask switched, vec time,
                                                       const vec *y, const vec *slope) {
    const vec_mask by_time = time_has_switched(s);
    switched &= ~are_negligible(s, switched & ~by_time & ~s->sliding.lanes, time, y, slope);
    const vec_mask noted = switched & are_finite(y, s->n);
    s->beyond.lanes |= noted;
    set_mask_where(noted, &s->beyond.is_by_time, by_time);
    set_where(noted, &s->beyond.time, time);
    copy_where(noted, s->beyond.state, y, s->n);
    return switched;
}

/* Returns the lanes that can go on with the step. */
VEC_INLINE vec_mask evaluate_stage(solver *s, vec_mask active, vec time, const vec *y, vec *slope,
                                   long columns) {
    active = evaluate_columns(s, active, time, y, slope, columns);
    const vec_mask switched = active & has_switched(s);
    if (UNLIKELY(vec_any(switched)))
        return active & ~note_overrun(s, switched, time, y, slope);
    return active;
}

#endif
