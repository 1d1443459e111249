/* The logs of the regularised incomplete beta and gamma functions, on lanes. Each lane stops by its
 * own test. A tail's slopes are in the two shapes and in logit(x). */
#ifndef METRO_RUNTIME_INCOMPLETE_H
#define METRO_RUNTIME_INCOMPLETE_H

#include "runtime/beta_kernel.h"
#include "runtime/gauss.h"

enum { MAX_FRACTION_TERMS = 5000, BRIDGE_PANELS = 4, PANEL_GROWTH = 6 };

typedef struct fraction_term {
    sloped numerator, denominator;
} fraction_term;

/* DiDonato and Morris (1992), equation 40. Factors are paired so that none overflows. */
VEC_INLINE fraction_term beta_fraction_term(vec a, vec b, const beta_point *at, double m) {
    vec x = at->x, before = 1 / (a + (2 * m - 1)), after = 1 / (a + (2 * m + 1));
    vec rising = (a + (m - 1)) * before, falling = (b - m) * x,
        whole = (a + b + (m - 1)) * x * before;
    vec share = (a + m) * after, linear = at->deficit + 1 + m * (1 + at->y);
    vec middle = m * falling * before, top = m * rising * falling * whole;
    return (fraction_term){
        {top,
         {m * m * before * before * falling * whole + middle * rising * (x - whole),
          m * rising * x * (whole + falling * before)}},
        {m + middle + share * linear,
         {share * at->y + (m + 1) * after * after * linear - middle * before,
          (m * before - share) * x}}};
}

/* One step of Lentz's method, ratio = denominator + numerator / ratio. A ratio is kept as its
 * inverse, with the slopes of its log. Returns the ratio itself. */
VEC_INLINE vec lentz_step(sloped *inverse, const fraction_term *term) {
    vec earlier = inverse->value, ratio = term->denominator.value + term->numerator.value * earlier;
    inverse->value = 1 / ratio;
    for (int k = 0; k < 2; k++) {
        vec of_quotient = term->numerator.slope[k] - term->numerator.value * inverse->slope[k];
        inverse->slope[k] = (term->denominator.slope[k] + of_quotient * earlier) * inverse->value;
    }
    return ratio;
}

/* The lower tail is the density over a continued fraction, which converges fast below the mean. */
static sloped tail_by_fraction(const beta_shapes *shapes, vec s) {
    beta_point at = beta_point_at(shapes, s);
    vec a = shapes->a, first = at.deficit + 1, fraction = a / (a + 1) * first;
    sloped upper = {1 / fraction, {1 / a / (a + 1) + at.y / first, -at.x / first}}, lower = {0};
    vec log_slope[2] = {upper.slope[0], upper.slope[1]};
    vec_mask going = vec_mask_splat(1);
    for (int m = 1; m < MAX_FRACTION_TERMS && vec_any(going); m++) {
        fraction_term term = beta_fraction_term(a, shapes->b, &at, m);
        vec factor = lentz_step(&upper, &term);
        lentz_step(&lower, &term);
        factor *= lower.value;
        fraction = vec_select(going, fraction * factor, fraction);
        vec_mask moving = (vec_mask)(vec_abs(factor - 1) > 1e-15);
        for (int k = 0; k < 2; k++) {
            vec change = upper.slope[k] - lower.slope[k];
            log_slope[k] += vec_keep(going, change);
            moving |= (vec_mask)(vec_abs(change) >
                                 1e-12 * (vec_abs(upper.slope[k]) + vec_abs(log_slope[k])));
        }
        going &= moving;
    }
    const sloped *density = &at.log_density;
    return (sloped){density->value - vec_log(fraction),
                    {density->slope[0] - log_slope[0], density->slope[1] - log_slope[1], fraction}};
}

/* The lower tail at s, as that at `start` and the integral between, on panels that widen. */
static sloped bridged_tail(const beta_shapes *shapes, vec start, vec s) {
    sloped known = tail_by_fraction(shapes, start), sum = known;
    sum.value = vec_splat(1);
    double from = 0, to = pow(PANEL_GROWTH, 1 - BRIDGE_PANELS);
    for (int panel = 0; panel < BRIDGE_PANELS; panel++) {
        for (int k = 0; k < GAUSS_POINTS; k++) {
            gauss_point rule = gauss_point_at(k);
            vec node = start + (s - start) * (from + (to - from) * rule.node);
            sloped density = beta_point_at(shapes, node).log_density;
            vec mass =
                (s - start) * ((to - from) * rule.weight) * vec_exp(density.value - known.value);
            sum.value += mass;
            sum.slope[0] += mass * density.slope[0];
            sum.slope[1] += mass * density.slope[1];
        }
        from = to;
        to *= PANEL_GROWTH;
    }
    vec value = known.value + vec_log(sum.value);
    return (sloped){value,
                    {sum.slope[0] / sum.value, sum.slope[1] / sum.value,
                     vec_exp(beta_point_at(shapes, s).log_density.value - value)}};
}

/* From the log of I(x; a, b) to that of I(1 - x; b, a), which is 1 minus it. */
static sloped other_tail(sloped tail) {
    vec mass = vec_exp(tail.value), rest = -vec_expm1(tail.value), odds = mass / rest;
    vec_mask counts = (vec_mask)(odds != 0);
    return (sloped){WHERE(mass < 0.5, vec_log1p(-mass), vec_log(rest)),
                    {vec_keep(counts, -odds * tail.slope[1]),
                     vec_keep(counts, -odds * tail.slope[0]),
                     vec_keep(counts, odds * tail.slope[2])}};
}

/* The tail below s, which is at most `limit`. The fraction is slow within a standard deviation of
 * a very sharp peak; and where a tiny shape puts nearly all the mass below s, it says little of the
 * rest. Both cases are bridged from a point where it does well. */
static sloped near_tail(vec a, vec b, vec s, vec limit) {
    beta_shapes shapes = beta_shapes_of(a, b);
    vec sd = vec_sqrt(1 / a + 1 / b);
    vec_mask at_peak = (vec_mask)(sd < 1e-3) & (vec_mask)(s > -sd);
    sloped tail = tail_by_fraction(&shapes, vec_select(at_peak, -sd, s));
    if (vec_any(at_peak))
        tail = sloped_select(at_peak, bridged_tail(&shapes, -sd, s), tail);
    vec_mask nearly_all = (vec_mask)(tail.value > -2e-3);
    if (vec_any(nearly_all)) {
        shapes = beta_shapes_of(b, a);
        tail = sloped_select(nearly_all, other_tail(bridged_tail(&shapes, -limit, -s)), tail);
    }
    return tail;
}

/* The sides meet at the odds (a + 0.9) / (b + 0.9): at 1 the fraction's first term could vanish. */
static sloped beta_tail(vec a, vec b, vec s) {
    s = vec_select((vec_mask)(a > 0) & (vec_mask)(b > 0), s, vec_splat(NAN));
    vec limit = vec_log((1 + 0.9 / a) / (1 + 0.9 / b));
    vec_mask above = (vec_mask)(s > limit);
    sloped tail = near_tail(vec_select(above, b, a), vec_select(above, a, b),
                            vec_select(above, -s, s), vec_select(above, -limit, limit));
    return vec_any(above) ? sloped_select(above, other_tail(tail), tail) : tail;
}

static inline sloped sloped_log_inc_beta(vec a, vec b, vec logit_x) {
    return beta_tail(a, b, logit_x - vec_log(a / b));
}

/* Gamma(a) is the limit of b Beta(a, b), and is reached to rounding error at this b. */
static inline vec limiting_shape(vec a, vec x) {
    return vec_lesser(0x1p64 * (1 + a + x), vec_splat(1e307));
}

static inline vec log_ratio(vec x, vec a) {
    return WHERE(x > 0.5 * a, vec_log1p((x - a) / a), vec_log(x / a));
}

/* Past this point the limiting shape could overflow. The log density and the log of the upper tail
 * are then a log(x) - x, to rounding error, plus terms without x. */
static inline vec within_reach(vec a, vec x) {
    vec reach = 1e100 * (1 + a);
    return WHERE(x > reach, reach, x);
}

static inline sloped carried_out(sloped at, vec from, vec x) {
    if (!vec_any((vec_mask)(x > from)))
        return at;
    sloped far = {at.value - (x - from), {at.slope[0] + vec_log(x / from), vec_splat(-1)}};
    return sloped_select((vec_mask)(x > from), far, at);
}

/* From a slope in log(x) to one in x. A tail that is flat at 0 stays so. */
static inline vec per_unit(vec slope, vec x) {
    return vec_keep((vec_mask)(slope != 0), slope / x);
}

static inline sloped sloped_log_gamma_p(vec a, vec x) {
    vec near = within_reach(a, x);
    sloped tail = beta_tail(a, limiting_shape(a, near), log_ratio(near, a));
    return (sloped){tail.value, {tail.slope[0], per_unit(tail.slope[2], near)}};
}

static inline sloped sloped_log_gamma_q(vec a, vec x) {
    vec near = within_reach(a, x);
    sloped tail = beta_tail(limiting_shape(a, near), a, -log_ratio(near, a));
    return carried_out((sloped){tail.value, {tail.slope[1], -per_unit(tail.slope[2], near)}}, near,
                       x);
}

static sloped beta_kernel(vec a, vec b, vec s) {
    beta_shapes shapes = beta_shapes_of(a, b);
    beta_point at = beta_point_at(&shapes, s);
    at.log_density.slope[2] = at.deficit;
    return at.log_density;
}

/* The log densities of logit(x) and of log(x), which are the integrands of the tails. */
static inline sloped sloped_log_beta_kernel(vec a, vec b, vec logit_x) {
    return beta_kernel(a, b, logit_x - vec_log(a / b));
}

static inline sloped sloped_log_gamma_kernel(vec a, vec x) {
    vec near = within_reach(a, x);
    sloped density = beta_kernel(a, limiting_shape(a, near), log_ratio(near, a));
    return carried_out((sloped){density.value, {density.slope[0], density.slope[2] / near}}, near,
                       x);
}

#endif
