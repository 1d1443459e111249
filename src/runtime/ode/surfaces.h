/* Decides, after each crossing, which switches a lane slides along. */
#ifndef METRO_RUNTIME_ODE_SURFACES_H
#define METRO_RUNTIME_ODE_SURFACES_H

#include "runtime/ode/sliding.h"

enum { MOST_SURFACES = 64 };

static inline long surface_room(const solver *s) {
    return s->n < MOST_SURFACES ? s->n : MOST_SURFACES;
}

/* The axes are those of the state, then a column of zeros, and then their tangents of time. */
static inline bool make_surfaces(solver *s) {
    sliding_mode *mode = &s->sliding;
    const long n = s->n, room = surface_room(s), directions = s->columns + n;
    vec *const first = (vec *)s->top;
    if (mode->surfaces)
        return !s->outcome;
    mode->surfaces = (surface *)take_scratch(s, room, sizeof(surface) / sizeof(vec));
    mode->axes = take_scratch(s, n + 1, n + 1);
    mode->gradients = take_scratch(s, room, n);
    mode->normals = take_scratch(s, room, n);
    mode->jumps = take_scratch(s, room, n);
    mode->side_0 = take_scratch(s, 1, n);
    mode->slope_0 = take_scratch(s, 1, n);
    mode->point = take_scratch(s, 1, n);
    mode->side_tangents = take_scratch(s, directions, n + 1);
    mode->factors = take_scratch(s, 2 * room, room);
    mode->pivots = take_scratch(s, 1, room);
    mode->unknowns = take_scratch(s, 2 * room, directions);
    if (s->outcome)
        return false;
    fill(first, 0, (vec *)s->top - first);
    for (long i = 0; i < n; i++)
        mode->axes[i * n + i] = vec_splat(1);
    mode->axes[(n + 1) * n + n] = vec_splat(1);
    return true;
}

static inline void set_surface_count(solver *s, vec count) {
    sliding_mode *mode = &s->sliding;
    mode->count = count;
    mode->lanes = WHERE(count > 0);
    for (mode->most = 0; vec_any(WHERE(count > (double)mode->most));)
        mode->most++;
}

static inline void add_surface(solver *s, vec_mask active, vec position) {
    sliding_mode *mode = &s->sliding;
    active &= WHERE(mode->count < (double)surface_room(s));
    if (!vec_any(active) || !make_surfaces(s))
        return;
    for (long m = 0; m < surface_room(s); m++)
        set_where(active & WHERE(mode->count == (double)m), &mode->surfaces[m].position, position);
    set_surface_count(s, mode->count + one_where(active));
}

static inline void remove_surface(solver *s, vec_mask active, long removed) {
    sliding_mode *mode = &s->sliding;
    for (long m = removed; m + 1 < mode->most; m++)
        set_where(active, &mode->surfaces[m].position, mode->surfaces[m + 1].position);
    set_surface_count(s, mode->count - one_where(active));
}

/* Such as a set point that has jumped, or a switch that the state has no hold on. */
static inline void remove_distant_surfaces(solver *s, vec_mask active, vec time, const vec *point) {
    const sliding_mode *mode = &s->sliding;
    const vec_mask measured = measure_gaps(s, active, time, point);
    for (long m = mode->most - 1; m >= 0; m--) {
        const surface *one = &mode->surfaces[m];
        const vec *gradient = mode->gradients + m * s->n;
        const vec_mask is_near = measured & WHERE(dot(gradient, gradient, s->n) > 0) &
                                 WHERE(vec_abs(one->gap) <= 10 / CLEARANCE * one->clearance);
        remove_surface(s, slides_on(s, active, m) & ~is_near, m);
    }
}

/* Lets go of the switches that do not attract, the latest first, and moves the point to the side
 * that it leaves each on. */
static inline void keep_attracting_surfaces(solver *s, vec_mask active, vec time, vec *point) {
    const sliding_mode *mode = &s->sliding;
    if (vec_any(active & mode->lanes))
        remove_distant_surfaces(s, active & mode->lanes, time, point);
    while (vec_any(active &= mode->lanes)) {
        const query q = {.time = time, .state = point, .slope = s->next_slope};
        vec_mask unchanged = active, done = evaluate_field(s, active, &q);
        for (long m = mode->most - 1; m >= 0; m--) {
            const surface *one = &mode->surfaces[m];
            const vec_mask leaves = slides_on(s, unchanged, m) & ~(done & attracts(one));
            const vec_mask rises = WHERE(one->pull * (1 - one->share) >= 0);
            for (long k = 0; k < 2; k++) {
                point_on_side(s, k * (m + 1), mode->point);
                copy_where(leaves & done & are_finite(&one->share, 1) & (k ? rises : ~rises), point,
                           mode->point, s->n);
            }
            remove_surface(s, leaves, m);
            unchanged &= ~leaves;
        }
        active &= ~unchanged;
    }
}

#endif
