/* Takes the solution and its sensitivities across a switch.
 *
 * A switch comes later by a delay for each input: minus its gap's tangent over its gap's rate. At a
 * switch on the state, the sensitivity jumps by the delay times the jump in f. At a switch on time,
 * the delay is kept, and the column holds S + delay f from then on. That is continuous in the time
 * since the switch, even if f is singular there, as a Weibull input is after its lag. */
#ifndef METRO_RUNTIME_ODE_CROSS_H
#define METRO_RUNTIME_ODE_CROSS_H

#include "runtime/ode/locate.h"
#include "runtime/ode/surfaces.h"

/* The report on the switch at `position`, with its gap's rate along s->point_slopes in s->rates. */
static inline vec_mask gap_rate(solver *s, vec_mask active, vec time, const vec *state,
                                vec position) {
    const vec one = vec_splat(1);
    const query q = {time, state, NULL, 1, s->point_slopes, &one, s->zero_seeds, s->rates};
    return ask_for_gap(s, active, &q, position);
}

/* The position of the first switch whose piece differs between the two s->points, by bisection.
 * Returns the lanes that have one. */
static inline vec_mask find_position(solver *s, vec_mask active, const bracket *b, vec *position) {
    vec agreeing = {0}, differing = {0}, count = vec_splat(INFINITY);
    for (vec_mask open = active; vec_any(open);) {
        gap_rate(s, open, b->after, s->points + s->n, count);
        const vec earlier = s->report[ODE_EARLIER_SIGNATURE], met = s->report[ODE_SWITCH_COUNT];
        gap_rate(s, open, b->before, s->points, count);
        const vec_mask differs = WHERE(earlier != s->report[ODE_EARLIER_SIGNATURE]);
        set_where(open & differs, &differing, vec_lesser(count, met));
        set_where(open & ~differs, &agreeing, count);
        count = (0.5 * (agreeing + differing) + 0x1p52) - 0x1p52;
        open &= WHERE(differing - agreeing > 1);
    }
    set_where(active, position, agreeing);
    return active & WHERE(agreeing < differing);
}

/* A lane that slides may meet the switch on one side only. The points are left on that side. */
static inline vec_mask find_position_on_any_side(solver *s, vec_mask active, const bracket *b,
                                                 vec *position) {
    const long n = s->n;
    vec_mask found = find_position(s, active & ~s->sliding.lanes, b, position);
    active &= s->sliding.lanes;
    if (vec_any(active))
        find_side_0(s, active, &(query){.time = b->before, .state = s->points});
    for (long side = 0; side <= s->sliding.most && vec_any(active &= ~found); side++) {
        const vec *point = s->sliding.point;
        const vec_mask has = side ? slides_on(s, active, side - 1) : active;
        point_on_side(s, side, s->sliding.point);
        for (long i = 0; i < n; i++)
            set_where(has, &s->points[n + i], point[i] + (s->points[n + i] - s->points[i]));
        copy_where(has, s->points, point, n);
        found |= find_position(s, has, b, position);
    }
    return found;
}

/* Beyond those that the columns have already, into s->further_delays. */
static inline void find_delays(solver *s, vec_mask active, const bracket *b, vec position) {
    const query q = {b->before,   s->points, NULL,          s->columns - 1,
                     s->y + s->n, s->delays, s->unit_seeds, s->further_delays};
    active = gap_rate(s, active, b->before, s->points, position);
    active = ask_for_gap(s, active, &q, position);
    for (long d = 0; d + 1 < s->columns; d++) {
        const vec delay = -s->further_delays[d] / s->rates[0];
        s->further_delays[d] = vec_keep(active & are_finite(&delay, 1), delay);
    }
}

/* s->point_slopes has f before the switch. */
static inline void jump_sensitivities(solver *s, vec_mask active, vec_mask is_by_time, vec after) {
    const long n = s->n;
    vec *beyond = s->point_slopes + n;
    vec_mask jumps = active & ~is_by_time;
    if (vec_any(jumps))
        jumps = evaluate_columns(s, jumps, after, s->points + n, beyond, 1);
    jumps &= are_finite(beyond, n);
    active &= is_by_time | jumps;
    for (long d = 0; d + 1 < s->columns; d++) {
        const vec delay = s->further_delays[d];
        vec *column = s->y + (d + 1) * n;
        for (long i = 0; i < n; i++)
            set_where(active & WHERE(delay != 0), &column[i],
                      column[i] + delay * (s->point_slopes[i] - vec_keep(jumps, beyond[i])));
        s->delays[d] += vec_keep(active & is_by_time, delay);
    }
}

/* Sets s->points, and f at the first. The way to a switch on time is straight, and f is
 * extrapolated from halfway, since at the switch it may be 0 / 0. */
static inline void approach_switch(solver *s, vec_mask active, vec_mask is_by_time,
                                   const bracket *b) {
    const long n = s->n;
    const vec time = vec_select(is_by_time, s->t + 0.5 * (b->before - s->t), b->before);
    point_on_the_way(s, b->before, s->points);
    point_on_the_way(s, b->after, s->points + n);
    for (long i = 0; i < n; i++) {
        set_where(is_by_time, &s->points[i], s->y[i] + (time - s->t) * s->slope[i]);
        set_where(is_by_time, &s->points[n + i], s->y[i] + (b->after - s->t) * s->slope[i]);
    }
    evaluate_columns(s, active, time, s->points, s->point_slopes, 1);
    for (long i = 0; i < n; i++) {
        set_where(is_by_time, &s->points[i], s->points[n + i]);
        set_where(is_by_time, &s->point_slopes[i], 2 * s->point_slopes[i] - s->slope[i]);
    }
}

/* From within its reach to just after it. The caller starts the solution again there. */
static inline void cross_switch(solver *s, vec_mask active, vec_mask is_by_time, const bracket *b) {
    const long n = s->n;
    const vec_mask by_state = active & ~is_by_time;
    vec position = {0};
    approach_switch(s, active, is_by_time, b);
    for (long e = n; e < s->size; e++)
        set_where(active, &s->y[e], s->y[e] + (b->after - s->t) * s->slope[e]);
    const vec_mask needs_position = by_state | s->sliding.lanes | vec_mask_splat(s->columns > 1);
    const vec_mask found = find_position_on_any_side(s, active & needs_position, b, &position);
    if (s->columns > 1 && vec_any(found))
        find_delays(s, found, b, position);
    add_surface(s, found & by_state, position);
    keep_attracting_surfaces(s, active, b->after, s->points + n);
    if (s->columns > 1)
        jump_sensitivities(s, found, is_by_time, b->after);
    copy_where(active, s->y, s->points + n, n);
    set_where(active, &s->t, b->after);
}

#endif
