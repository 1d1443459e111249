/* The vector field that the methods integrate: the system's own, or Filippov's where the solution
 * slides along a switch. That is the blend of the two sides' slopes that keeps the gap constant,
 * and the limit of ever faster crossings to and fro. */
#ifndef METRO_RUNTIME_ODE_SLIDING_H
#define METRO_RUNTIME_ODE_SLIDING_H

#include "runtime/ode/solver.h"

enum { PROJECTION_STEPS = 4 };

/* The multiple of `across` that moves the state by a thousandth of the tolerance, or by more than
 * rounding. */
static inline vec clear_distance(const solver *s, const vec *state) {
    vec distance = vec_splat(INFINITY);
    for (long i = 0; i < s->n; i++) {
        const vec size = 1e-3 * tolerance_of(s, 0, i, state[i]) + 1e-13 * vec_abs(state[i]);
        distance = vec_lesser(size / vec_abs(s->sliding.across[i]), distance);
    }
    return distance;
}

/* Newton's method moves the point onto the switch, and each side's lies just off it. */
static inline vec_mask find_sides(solver *s, vec_mask active, const query *q) {
    sliding_mode *mode = &s->sliding;
    vec *first = mode->sides, *second = first + s->n, shift = {0};
    const query along = {q->time, first, NULL, 1, mode->across, s->zero_seeds, s->rates};
    const vec clear = clear_distance(s, q->state);
    copy_where(active, first, q->state, s->n);
    vec_mask moving = active;
    for (int k = 0; k < PROJECTION_STEPS && vec_any(moving); k++) {
        active &= ~moving | ask_for_gap(s, moving, &along, mode->position, 0);
        shift = vec_keep(moving, s->report[ODE_GAP] / s->rates[0]);
        for (long i = 0; i < s->n; i++)
            set_where(moving, &first[i], first[i] - shift * mode->across[i]);
        moving &= active & WHERE(vec_abs(shift) > clear);
    }
    for (long i = 0; i < s->n; i++) {
        set_where(active, &second[i], first[i] + clear * mode->across[i]);
        set_where(active, &first[i], first[i] - clear * mode->across[i]);
    }
    return active;
}

/* The share changes so that the blend's tangent keeps the gap too. That takes the gap's gradient to
 * be constant, as that of a threshold is. */
static inline void blend_tangents(solver *s, vec_mask active, const query *q, vec rate_of_jump) {
    const sliding_mode *mode = &s->sliding;
    const long n = s->n, count = q->directions * n;
    vec *blend = mode->tangents;
    for (long i = 0; i < count; i++)
        blend[i] = blend[count + i] + mode->share * (blend[i] - blend[count + i]);
    const query along = {q->time, mode->sides, NULL, q->directions, blend, s->zero_seeds, s->rates};
    ask_for_gap(s, active, &along, mode->position, 0);
    for (long d = 0; d < q->directions; d++) {
        const vec share_tangent = -s->rates[d] / rate_of_jump;
        for (long i = 0; i < n; i++)
            set_where(active, &q->result_tangents[d * n + i],
                      blend[d * n + i] + share_tangent * (mode->slopes[i] - mode->slopes[n + i]));
    }
}

/* The signature takes in both sides, and whether each still leads back. */
static inline vec_mask evaluate_sliding(solver *s, vec_mask active, const query *q,
                                        signature *pieces) {
    sliding_mode *mode = &s->sliding;
    const long n = s->n;
    signature of_side[2];
    active = find_sides(s, active, q);
    for (int k = 0; k < 2; k++) {
        query side = *q;
        side.state = mode->sides + k * n;
        side.slope = mode->slopes + k * n;
        side.result_tangents = mode->tangents + k * q->directions * n;
        active = call_system(s, active, &side);
        of_side[k] = reported_signature(s);
    }
    active = gap_rates(s, active, q->time, mode->sides, mode->position, mode->slopes, 2);
    const vec first_rate = s->rates[0], second_rate = s->rates[1];
    const vec leaves = vec_keep(~WHERE(first_rate * second_rate < 0), vec_splat(M_SQRT2));
    set_where(active, &mode->share, second_rate / (second_rate - first_rate));
    for (long i = 0; i < n; i++)
        set_where(active, &q->slope[i],
                  mode->slopes[n + i] + mode->share * (mode->slopes[i] - mode->slopes[n + i]));
    if (q->directions)
        blend_tangents(s, active, q, first_rate - second_rate);
    set_signature_where(
        active, pieces,
        (signature){of_side[0].of_time, of_side[0].of_state + M_E * of_side[1].of_state + leaves});
    return active;
}

static __attribute__((noinline)) vec_mask evaluate_each_kind(solver *s, vec_mask active, query q) {
    const vec_mask free_lanes = active & ~s->sliding.lanes;
    vec_mask done = vec_any(free_lanes) ? call_system(s, free_lanes, &q) : free_lanes;
    signature pieces = reported_signature(s);
    done |= evaluate_sliding(s, active & s->sliding.lanes, &q, &pieces);
    report_signature(s, pieces);
    return done;
}

/* Returns the lanes that have a result. It overwrites the others'. */
VEC_INLINE vec_mask evaluate_field(solver *s, vec_mask active, const query *q) {
    if (UNLIKELY(vec_any(active & s->sliding.lanes)))
        return evaluate_each_kind(s, active, *q);
    return call_system(s, active, q);
}

#endif
