/* The slopes of the state and of its sensitivities, S' = J S + F, where F is f's derivative in the
 * parameters. Usually the system gives them, by one derivative for each column. With many
 * parameters, such as a rate for each week, few have a part in f at any one time, and J and F are
 * cheaper. */
#ifndef METRO_RUNTIME_ODE_COLUMNS_H
#define METRO_RUNTIME_ODE_COLUMNS_H

#include "runtime/ode/sliding.h"

/* Gives J, column by column, in s->jacobian. */
static inline vec_mask evaluate_jacobian(solver *s, vec_mask active, vec time, const vec *y,
                                         vec *slope) {
    return evaluate_field(
        s, active,
        &(query){time, y, slope, s->n, s->identity, s->zeros, s->zero_seeds, s->jacobian});
}

static inline bool is_any_nonzero(vec_mask active, const vec *x, long count) {
    vec_mask found = {0};
    for (long i = 0; i < count; i++)
        found |= WHERE(x[i] != 0);
    return vec_any(active & found);
}

/* Parameters that had no part in f last time are tried all at once, with weights that cannot
 * cancel. The others, or all if that finds any, are tried one by one. */
static inline void evaluate_forcing(solver *s, vec_mask active, query q, vec *forcing) {
    const long n = s->n, count = s->ode->parameters;
    double *weights = s->unused_weights;
    for (long k = 0; k < count; k++)
        weights[k] = is_any_nonzero(active, s->delays + k, 1) ? 0 : weights[k];
    q.directions = 1;
    q.seeds = weights;
    q.result_tangents = forcing;
    evaluate_field(s, active, &q);
    const bool tries_all = is_any_nonzero(active, forcing, n);
    fill(forcing, 0, s->size - n);
    for (long first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && (tries_all || weights[end] == 0);)
            end++;
        if (end == first)
            continue;
        q.directions = end - first;
        q.time_tangents = s->delays + first;
        q.seeds = s->unit_seeds - first;
        q.result_tangents = forcing + first * n;
        evaluate_field(s, active, &q);
        for (long k = first; k < end; k++)
            weights[k] =
                is_any_nonzero(active, forcing + k * n, n) ? 0 : 1 + 1 / (M_PI + (double)k);
    }
}

/* With a constant n, J stays in registers. An infinite slope times a sensitivity of 0 is 0. */
VEC_INLINE void add_jacobian_times(const solver *s, long n, const vec *y, vec *restrict slope) {
    const vec *jacobian = s->jacobian;
    for (long first = n, size = s->size; first < size; first += n) {
        _Pragma("GCC unroll 4") for (long i = 0; i < n; i++) {
            vec sum = slope[first + i];
            _Pragma("GCC unroll 4") for (long j = 0; j < n; j++) sum +=
                vec_keep(WHERE(y[first + j] != 0), jacobian[j * n + i] * y[first + j]);
            slope[first + i] = sum;
        }
    }
}

static __attribute__((noinline)) vec_mask evaluate_by_jacobian(solver *s, vec_mask active, vec time,
                                                               const vec *y, vec *slope) {
    const long n = s->n;
    active = evaluate_jacobian(s, active, time, y, slope);
    if (!vec_any(active))
        return active;
    evaluate_forcing(s, active,
                     (query){time, y, slope, .state_tangents = s->zeros, .time_tangents = s->zeros},
                     slope + n);
    if (n == 2)
        add_jacobian_times(s, 2, y, slope);
    else if (n == 3)
        add_jacobian_times(s, 3, y, slope);
    else if (n == 4)
        add_jacobian_times(s, 4, y, slope);
    else
        add_jacobian_times(s, n, y, slope);
    return active;
}

/* Of the state alone, or of all columns. */
VEC_INLINE vec_mask evaluate_columns(solver *s, vec_mask active, vec time, const vec *y, vec *slope,
                                     long columns) {
    if (UNLIKELY(s->unused_weights) && columns > 1)
        return evaluate_by_jacobian(s, active, time, y, slope);
    return evaluate_field(
        s, active,
        &(query){time, y, slope, columns - 1, y + s->n, s->delays, s->unit_seeds, slope + s->n});
}

/* Returns whether there was room. */
static inline bool make_jacobian(solver *s) {
    const long n = s->n;
    if (s->jacobian)
        return true;
    s->identity = take_scratch(s, n, n);
    s->jacobian = take_scratch(s, n, n);
    if (s->outcome)
        return false;
    fill(s->identity, 0, n * n);
    for (long i = 0; i < n; i++)
        s->identity[i * n + i] = vec_splat(1);
    return true;
}

static inline void plan_columns(solver *s) {
    const long count = s->ode->parameters;
    if (s->columns == 1 || count < 4 * (s->n + 1) || !make_jacobian(s))
        return;
    s->unused_weights = (double *)take_scratch(s, 1, count / METRO_WIDTH + 1);
    if (s->outcome)
        return;
    for (long k = 0; k < count; k++)
        s->unused_weights[k] = 0;
}

#endif
