/* Finds the switch that a step ran into, and takes the solution across it. */
#ifndef METRO_RUNTIME_ODE_SWITCHES_H
#define METRO_RUNTIME_ODE_SWITCHES_H

#include "runtime/ode/columns.h"

/* The last time known to be before a switch, and the first after it. */
typedef struct bracket {
    vec before, after;
    vec_mask is_at_hand; /* An Euler step reaches it within the tolerance. */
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
    const vec reach = 4 * grain + vec_keep(~s->beyond.is_by_time, s->rtol * h);
    bracket b = {.before = s->t, .after = s->beyond.time};
    narrow_at(s, active, &b, s->t + 2 * grain);
    narrow_at(s, active & s->beyond.is_by_time, &b, s->beyond.time - 2 * grain);
    for (;;) {
        const vec width = b.after - b.before, gone = b.before - s->t;
        const vec middle = b.before + 0.5 * width;
        active &= WHERE(width > 0.25 * grain) & WHERE(b.before < middle) & WHERE(middle < b.after);
        active &= s->beyond.is_by_time | WHERE(gone <= reach) | WHERE(width > 1e-3 * gone);
        if (!vec_any(active))
            break;
        narrow_at(s, active, &b, middle);
    }
    b.is_at_hand = WHERE(b.before - s->t <= reach);
    return b;
}

/* The position of the first switch whose piece differs between the two s->points, by bisection.
 * Returns the lanes that have one. */
static inline vec_mask find_position(solver *s, vec_mask active, const bracket *b, vec *position) {
    const vec *after = s->points + s->n;
    vec agreeing = {0}, differing = {0}, count = vec_splat(INFINITY);
    for (vec_mask open = active; vec_any(open);) {
        gap_rates(s, open, b->after, after, count, s->point_slopes, 1);
        const vec earlier = s->report[ODE_EARLIER_SIGNATURE], met = s->report[ODE_SWITCH_COUNT];
        gap_rates(s, open, b->before, s->points, count, s->point_slopes, 1);
        const vec_mask differs = WHERE(earlier != s->report[ODE_EARLIER_SIGNATURE]);
        set_where(open & differs, &differing, vec_lesser(count, met));
        set_where(open & ~differs, &agreeing, count);
        count = (0.5 * (agreeing + differing) + 0x1p52) - 0x1p52;
        open &= WHERE(differing - agreeing > 1);
    }
    *position = agreeing;
    return active & WHERE(agreeing < differing);
}

/* A lane slides if the slope beyond the switch leads back to it. */
static inline void begin_sliding(solver *s, vec_mask active, const bracket *b, vec position) {
    const long n = s->n;
    if (!vec_any(active))
        return;
    s->sliding.lanes |= active;
    set_where(active, &s->sliding.position, position);
    for (long i = 0; i < n; i++)
        set_where(active, &s->sliding.across[i], s->point_slopes[i] - s->point_slopes[n + i]);
    evaluate_columns(s, active, b->after, s->points + n, s->next_slope, 1);
    copy_where(active, s->point_slopes + n, s->next_slope, n);
}

/* Whether the way across, moved to one side of the sliding mode, meets a switch of that side's. */
static inline vec_mask side_switches(solver *s, vec_mask active, const bracket *b,
                                     const vec *side) {
    for (long i = 0; i < s->n; i++)
        s->stage_state[i] = side[i] + (s->points[s->n + i] - s->points[i]);
    call_system(s, active, &(query){.time = b->before, .state = side, .slope = s->next_slope});
    const signature before = reported_signature(s);
    call_system(s, active,
                &(query){.time = b->after, .state = s->stage_state, .slope = s->next_slope});
    return WHERE(before.of_time != s->report[ODE_TIME_SIGNATURE]) |
           WHERE(before.of_state != s->report[ODE_STATE_SIGNATURE]);
}

/* A lane leaves on the side that meets the switch, or else on that with the greater share. It
 * starts to slide again if it still has cause. */
static inline void end_sliding(solver *s, vec_mask active, const bracket *b) {
    const long n = s->n;
    const vec *sides = s->sliding.sides;
    if (!vec_any(active &= s->sliding.lanes))
        return;
    const vec_mask to_first =
        side_switches(s, active, b, sides) |
        (~side_switches(s, active, b, sides + n) & WHERE(s->sliding.share > 0.5));
    for (long i = 0; i < n; i++) {
        const vec side = vec_select(to_first, sides[i], sides[n + i]);
        set_where(active, &s->points[n + i], side + (s->points[n + i] - s->points[i]));
        set_where(active, &s->points[i], side);
    }
    s->sliding.lanes &= ~active;
}

/* Where f jumps at a time that the parameters move, so do the sensitivities: by the jump in f
 * times the derivative of that time, which is minus the gap's over its rate. */
static inline void jump_sensitivities(solver *s, vec_mask active, const bracket *b, vec position,
                                      vec rate) {
    const long n = s->n;
    const query q = {b->before, s->points, NULL, s->columns - 1, s->y + n, s->unit_seeds, s->rates};
    if (s->columns == 1)
        return;
    active = ask_for_gap(s, active, &q, position, 0);
    for (long column = 1; column < s->columns; column++) {
        const vec delay = -s->rates[column - 1] / rate;
        const vec_mask moves = active & are_finite(&delay, 1) & WHERE(delay != 0);
        for (vec *y = s->y + column * n, *f = s->point_slopes; f < s->point_slopes + n; y++, f++)
            set_where(moves, y, *y + delay * (f[0] - f[n]));
    }
}

/* Whether f differs between the two s->points by more than rounding. */
static inline vec_mask slope_jumps(const solver *s) {
    vec_mask jumps = {0};
    for (const vec *f = s->point_slopes; f < s->point_slopes + s->n; f++)
        jumps |= WHERE(vec_abs(f[0] - f[s->n]) > 1e-12 * vec_abs(f[0]));
    return jumps;
}

/* Moves to just after the switch. The caller starts the solution again there. */
static inline void cross_switch(solver *s, vec_mask active, const bracket *b) {
    const long n = s->n;
    vec position;
    point_on_the_way(s, b->before, s->points);
    point_on_the_way(s, b->after, s->points + n);
    for (long i = n; i < s->size; i++)
        set_where(active, &s->y[i], s->y[i] + (b->after - s->t) * s->slope[i]);
    evaluate_columns(s, active, b->before, s->points, s->point_slopes, 1);
    end_sliding(s, active, b);
    vec_mask jumps = evaluate_columns(s, active, b->after, s->points + n, s->point_slopes + n, 1);
    jumps &= slope_jumps(s) & (s->columns > 1 ? active : ~s->beyond.is_by_time);
    jumps = find_position(s, jumps, b, &position);
    if (vec_any(jumps)) {
        jumps = gap_rates(s, jumps, b->before, s->points, position, s->point_slopes, 2);
        const vec rate = s->rates[0];
        begin_sliding(s, jumps & WHERE(rate * s->rates[1] < 0), b, position);
        jump_sensitivities(s, jumps, b, position, rate);
    }
    copy_where(active, s->y, s->points + n, n);
    set_where(active, &s->t, b->after);
}

#endif
