/* Finds the switch that a step ran into. */
#ifndef METRO_RUNTIME_ODE_LOCATE_H
#define METRO_RUNTIME_ODE_LOCATE_H

#include "runtime/ode/columns.h"

/* The last time known to be before a switch, and the first after it. */
typedef struct bracket {
    vec before, after;
    vec reach; /* From this close, an Euler step will do. */
} bracket;

/* The parabola with the slope at t, through the stage that ran over. That stage was made of slopes
 * from before the switch. */
static inline void point_on_the_way(const solver *s, vec time, vec *point) {
    const vec span = s->beyond.time - s->t, gone = time - s->t, share = gone / span;
    for (long i = 0; i < s->n; i++) {
        const vec bend = s->beyond.state[i] - s->y[i] - span * s->slope[i];
        point[i] = vec_select(WHERE(time == s->beyond.time), s->beyond.state[i],
                              s->y[i] + gone * s->slope[i] + share * share * bend);
    }
}

/* A switch on time is found with the state at rest, where the system is known to be defined. */
static inline void narrow_at(solver *s, vec_mask active, bracket *b, vec time) {
    active &= WHERE(b->before < time) & WHERE(time < b->after);
    if (!vec_any(active))
        return;
    const vec_mask by_time = s->beyond.is_by_time;
    point_on_the_way(s, time, s->points);
    copy_where(by_time, s->points, s->y, s->n);
    const vec_mask done = evaluate_columns(s, active, time, s->points, s->point_slopes, 1);
    const vec_mask is_after = ~done | time_has_switched(s) | (~by_time & has_switched(s));
    set_where(active & is_after, &b->after, time);
    set_where(active & ~is_after, &b->before, time);
}

/* By bisection on the signature, after a look at each end. A switch on the state that is still far
 * off is found roughly, since the parabola is rough there. */
static inline bracket locate_switch(solver *s, vec_mask active, vec h) {
    const vec grain = DBL_EPSILON * vec_greater(vec_abs(s->t), vec_abs(s->beyond.time));
    bracket b = {s->t, s->beyond.time, 4 * grain + vec_lesser(s->rtol, vec_splat(1e-8)) * h};
    narrow_at(s, active, &b, s->t + 2 * grain);
    narrow_at(s, active & s->beyond.is_by_time, &b, s->beyond.time - 2 * grain);
    for (;;) {
        const vec width = b.after - b.before, gone = b.before - s->t;
        const vec middle = b.before + 0.5 * width;
        active &= WHERE(width > 0.25 * grain) & WHERE(b.before < middle) & WHERE(middle < b.after);
        active &= s->beyond.is_by_time | WHERE(gone <= b.reach) | WHERE(width > 1e-3 * gone);
        if (!vec_any(active))
            break;
        narrow_at(s, active, &b, middle);
    }
    return b;
}

#endif
