/* The vector field that the methods integrate: the system's own, or Filippov's where the solution
 * slides along switches. That is the limit of ever faster crossings to and fro.
 *
 * Side 0 is just below every one of those switches, and side m + 1 just above the m-th. The field
 * is f on side 0, plus a share of the jump in f to each other side, such that the gaps stay
 * constant. */
#ifndef METRO_RUNTIME_ODE_SLIDING_H
#define METRO_RUNTIME_ODE_SLIDING_H

#include "runtime/ode/complex_lu.h"

enum { PROJECTION_STEPS = 8 };

/* Of the tolerance: how far each side is from its switch. */
static const double CLEARANCE = 1e-3;

#define EACH_SURFACE(m, s) for (long m = 0; m < (s)->sliding.most; m++)

VEC_INLINE vec_mask slides_on(const solver *s, vec_mask active, long m) {
    return active & WHERE(s->sliding.count > (double)m);
}

static inline vec dot(const vec *a, const vec *b, long count) {
    vec sum = {0};
    for (long i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Each gap at a point, with its gradient and clearance. They are 0 in the lanes that lack it. */
static inline vec_mask measure_gaps(solver *s, vec_mask active, vec time, const vec *point) {
    const sliding_mode *mode = &s->sliding;
    const long n = s->n;
    const query q = {time,          point,   NULL, n + 1, mode->axes, mode->axes + (n + 1) * n,
                     s->zero_seeds, s->rates};
    EACH_SURFACE (m, s) {
        surface *one = &mode->surfaces[m];
        const vec_mask has = slides_on(s, active, m);
        active &= ~has | ask_for_gap(s, has, &q, one->position);
        vec clearance = 1e-13 * vec_abs(s->rates[n] * time);
        for (long i = 0; i < n; i++) {
            set_where(active, &mode->gradients[m * n + i], vec_keep(has, s->rates[i]));
            clearance += vec_abs(s->rates[i]) *
                         (CLEARANCE * tolerance_of(s, 0, i, point[i]) + 1e-13 * vec_abs(point[i]));
        }
        set_where(active, &one->gap, vec_keep(has, s->report[ODE_GAP]));
        set_where(active, &one->drift, vec_keep(has, s->rates[n]));
        set_where(active, &one->clearance, vec_keep(has, clearance));
    }
    return active;
}

/* Factors the matrix of each gradient's product with each of the rows. */
static inline void factor_products(const solver *s, vec_mask active, const vec *rows) {
    const sliding_mode *mode = &s->sliding;
    complex_vec *a = (complex_vec *)mode->factors;
    EACH_SURFACE (m, s) {
        EACH_SURFACE (k, s)
            a[m * mode->most + k] =
                (complex_vec){dot(mode->gradients + m * s->n, rows + k * s->n, s->n), vec_splat(0)};
        set_where(~slides_on(s, active, m), &a[m * mode->most + m].re, vec_splat(1));
    }
    lu_factor(active, a, mode->pivots, mode->most);
}

static inline void solve_products(const solver *s, long count) {
    const sliding_mode *mode = &s->sliding;
    lu_solve((complex_vec *)mode->factors, mode->pivots, mode->most, (complex_vec *)mode->unknowns,
             count);
}

/* The least moves, in units of the tolerance, that raise one gap by 1 and keep the others. */
static inline void find_normals(solver *s, vec_mask active) {
    const sliding_mode *mode = &s->sliding;
    complex_vec *x = (complex_vec *)mode->unknowns;
    const long count = mode->most * s->n;
    for (long e = 0; e < count; e++) {
        const vec scale = tolerance_of(s, 0, e % s->n, s->y[e % s->n]);
        mode->jumps[e] = mode->gradients[e] * scale * scale;
        x[e] = (complex_vec){mode->jumps[e], vec_splat(0)};
    }
    factor_products(s, active, mode->jumps);
    solve_products(s, s->n);
    for (long e = 0; e < count; e++)
        set_where(active, &mode->normals[e], x[e].re);
}

/* By Newton's method. */
static inline vec_mask find_side_0(solver *s, vec_mask active, const query *q) {
    const sliding_mode *mode = &s->sliding;
    copy_where(active, mode->side_0, q->state, s->n);
    vec_mask moving = active;
    for (int k = 0; k < PROJECTION_STEPS && vec_any(moving); k++) {
        active &= ~moving | measure_gaps(s, moving, q->time, mode->side_0);
        find_normals(s, moving &= active);
        vec_mask is_far = {0};
        EACH_SURFACE (m, s) {
            const vec excess = mode->surfaces[m].gap + mode->surfaces[m].clearance;
            for (long i = 0; i < s->n; i++)
                set_where(moving, &mode->side_0[i],
                          mode->side_0[i] - excess * mode->normals[m * s->n + i]);
            is_far |= WHERE(vec_abs(excess) > 4 * mode->surfaces[m].clearance);
        }
        moving &= is_far;
    }
    return active;
}

static inline void point_on_side(const solver *s, long side, vec *point) {
    const sliding_mode *mode = &s->sliding;
    for (long i = 0; i < s->n; i++) {
        point[i] = mode->side_0[i];
        if (side)
            point[i] +=
                2 * mode->surfaces[side - 1].clearance * mode->normals[(side - 1) * s->n + i];
    }
}

/* f on one side, with its tangents if there are `directions`. */
static inline vec_mask evaluate_side(solver *s, vec_mask active, query q, long side, vec *slope,
                                     long directions) {
    const vec_mask has = side ? slides_on(s, active, side - 1) : active;
    point_on_side(s, side, s->sliding.point);
    q.state = s->sliding.point;
    q.slope = slope;
    q.directions = directions;
    q.result_tangents = s->sliding.side_tangents;
    return active & (~has | call_system(s, has, &q));
}

static inline void find_shares(solver *s, vec_mask active) {
    const sliding_mode *mode = &s->sliding;
    complex_vec *x = (complex_vec *)mode->unknowns;
    factor_products(s, active, mode->jumps);
    EACH_SURFACE (m, s)
        x[m] = (complex_vec){-mode->surfaces[m].drift -
                                 dot(mode->gradients + m * s->n, mode->slope_0, s->n),
                             vec_splat(0)};
    solve_products(s, 1);
    EACH_SURFACE (m, s) {
        mode->surfaces[m].share = x[m].re;
        mode->surfaces[m].pull = dot(mode->gradients + m * s->n, mode->jumps + m * s->n, s->n);
    }
}

/* Whether both sides of a switch lead back to it. */
VEC_INLINE vec_mask attracts(const surface *one) {
    return WHERE(one->pull < 0) & WHERE(one->share > 0) & WHERE(one->share < 1);
}

/* How fast a gap's tangents would change along the field if the state's stood still, into `rates`:
 * a central difference, or a one-sided one beside another switch. */
static inline void find_tangent_drift(solver *s, vec_mask active, query q, long m, vec *rates) {
    const sliding_mode *mode = &s->sliding;
    const vec time = q.time, *slope = q.slope;
    const vec reach = 1e-5 * vec_lesser(s->wanted_step, s->last_time - s->t) + 1e3 * least_step(s);
    vec *middle = mode->side_tangents, span = {0};
    q.state = mode->side_0;
    q.result_tangents = middle;
    ask_for_gap(s, active, &q, mode->surfaces[m].position);
    const vec earlier = s->report[ODE_EARLIER_SIGNATURE];
    fill(rates, 0, q.directions);
    q.state = mode->point;
    q.result_tangents = middle + q.directions;
    for (int sign = -1; sign <= 1; sign += 2) {
        q.time = vec_lesser(time + (double)sign * reach, s->last_time);
        for (long i = 0; i < s->n; i++)
            mode->point[i] = mode->side_0[i] + (q.time - time) * slope[i];
        vec_mask counts = ask_for_gap(s, active, &q, mode->surfaces[m].position);
        counts &= WHERE(s->report[ODE_EARLIER_SIGNATURE] == earlier);
        span += vec_keep(counts, vec_abs(q.time - time));
        for (long d = 0; d < q.directions; d++)
            rates[d] += vec_keep(counts, (double)sign * (q.result_tangents[d] - middle[d]));
    }
    for (long d = 0; d < q.directions; d++)
        rates[d] = vec_keep(WHERE(span > 0), rates[d] / span);
}

/* The sides' tangents are blended as their slopes are. The shares have tangents too, which keep
 * those of the gaps constant. */
static inline void blend_tangents(solver *s, vec_mask active, const query *q) {
    const sliding_mode *mode = &s->sliding;
    const long n = s->n, count = q->directions;
    complex_vec *x = (complex_vec *)mode->unknowns;
    vec *blend = q->result_tangents, rest = vec_splat(1);
    EACH_SURFACE (m, s)
        rest -= mode->surfaces[m].share;
    for (long side = 0; side <= mode->most; side++) {
        const vec_mask has = side ? slides_on(s, active, side - 1) : active;
        evaluate_side(s, active, *q, side, mode->slope_0, count);
        for (long e = 0; e < count * n; e++) {
            if (side)
                set_where(has, &blend[e],
                          blend[e] + mode->surfaces[side - 1].share * mode->side_tangents[e]);
            else
                set_where(has, &blend[e], rest * mode->side_tangents[e]);
        }
    }
    EACH_SURFACE (m, s) {
        find_tangent_drift(s, slides_on(s, active, m), *q, m, s->rates);
        for (long d = 0; d < count; d++)
            x[m * count + d] = (complex_vec){
                -s->rates[d] - dot(mode->gradients + m * n, blend + d * n, n), vec_splat(0)};
    }
    solve_products(s, count);
    EACH_SURFACE (m, s) {
        for (long e = 0; e < count * n; e++)
            set_where(slides_on(s, active, m), &blend[e],
                      blend[e] + x[m * count + e / n].re * mode->jumps[m * n + e % n]);
    }
}

/* The signature takes in every side, and whether each switch still attracts. */
static inline vec_mask evaluate_sliding(solver *s, vec_mask active, const query *q,
                                        signature *pieces) {
    const sliding_mode *mode = &s->sliding;
    const long n = s->n;
    active = evaluate_side(s, find_side_0(s, active, q), *q, 0, mode->slope_0, 0);
    signature found = reported_signature(s);
    EACH_SURFACE (m, s) {
        const vec_mask has = slides_on(s, active, m);
        vec *jump = mode->jumps + m * n;
        active = evaluate_side(s, active, *q, m + 1, jump, 0);
        found.of_state += vec_keep(has, s->report[ODE_STATE_SIGNATURE] * (M_E + (double)m));
        for (long i = 0; i < n; i++)
            jump[i] = vec_keep(has, jump[i] - mode->slope_0[i]);
    }
    find_shares(s, active);
    copy_where(active, q->slope, mode->slope_0, n);
    EACH_SURFACE (m, s) {
        const vec_mask has = slides_on(s, active, m);
        found.of_state += vec_keep(has & ~attracts(&mode->surfaces[m]), vec_splat(M_SQRT2));
        for (long i = 0; i < n; i++)
            set_where(has, &q->slope[i],
                      q->slope[i] + mode->surfaces[m].share * mode->jumps[m * n + i]);
    }
    if (q->directions)
        blend_tangents(s, active, q);
    set_signature_where(active, pieces, found);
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
