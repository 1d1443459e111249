/* The density of logit(x), for x from Beta(a, b). A point is given as s = logit(x) - log(a / b),
 * its distance from the mean, so that nothing cancels however large the shapes are. */
#ifndef METRO_RUNTIME_BETA_KERNEL_H
#define METRO_RUNTIME_BETA_KERNEL_H

#include "runtime/elementary.h"
#include "runtime/gamma_series.h"
#include "runtime/sloped.h"

typedef struct beta_shapes {
    vec a, b;
    sloped at_mean; /* The log density, and its slopes in a and b at a fixed x. */
} beta_shapes;

typedef struct beta_point {
    vec x, y;           /* y = 1 - x */
    vec deficit;        /* a - (a + b) x */
    sloped log_density; /* With its slopes in a and b at a fixed x. */
} beta_point;

/* a log a - a - lgamma(a) */
static inline sloped stirling_part(vec a) {
    vec log_a = vec_log(a), r = 1 / a;
    sloped large = {0.5 * log_a - LOG_ROOT_2_PI - stirling_remainder(r), {digamma_remainder(r)}};
    if (!vec_any(is_below_stirling(a)))
        return large;
    sloped small = {a * log_a - a - lgamma_series(a), {log_a - digamma_series(a)}};
    return sloped_select(is_below_stirling(a), small, large);
}

static inline beta_shapes beta_shapes_of(vec a, vec b) {
    sloped of_a = stirling_part(a), of_b = stirling_part(b), of_sum = stirling_part(a + b);
    return (beta_shapes){a,
                         b,
                         {of_a.value + (of_b.value - of_sum.value),
                          {of_a.slope[0] - of_sum.slope[0], of_b.slope[0] - of_sum.slope[0]}}};
}

/* log(p + q exp(s)), where p + q = 1. */
static inline vec log_blend(vec p, vec q, vec s) {
    vec change = q * vec_expm1(s), decay = vec_exp(-vec_abs(s));
    vec far = vec_greater(s, vec_splat(0)) + vec_log(WHERE(s > 0, p * decay + q, p + q * decay));
    return WHERE(vec_abs(change) < 0.5, vec_log1p(change), far);
}

/* exp(u) - 1 - u */
static inline vec exp_excess(vec u, vec exp_u) {
    vec series = vec_splat(1);
#pragma GCC unroll 12
    for (int k = 14; k > 2; k--)
        series = 1 + series * (u * (1.0 / k));
    return WHERE(vec_abs(u) < 0.4, 0.5 * u * u * series, exp_u - 1 - u);
}

/* u and v are the logs of x and y over their means. Since a expm1(u) + b expm1(v) = 0, the
 * density's a u + b v is a sum of two negative terms. */
static inline beta_point beta_point_at(const beta_shapes *shapes, vec s) {
    vec a = shapes->a, b = shapes->b, p = a / (a + b), q = b / (a + b);
    vec u = -log_blend(p, q, -s), v = -log_blend(q, p, s), exp_u = vec_exp(u), exp_v = vec_exp(v);
    vec excess_u = exp_excess(u, exp_u), excess_v = exp_excess(v, exp_v);
    const sloped *mean = &shapes->at_mean;
    return (beta_point){.x = p * exp_u,
                        .y = q * exp_v,
                        .deficit = -a * WHERE(u > -0.4, excess_u + u, exp_u - 1),
                        .log_density = {mean->value - a * excess_u - b * excess_v,
                                        {mean->slope[0] + u, mean->slope[1] + v}}};
}

#endif
