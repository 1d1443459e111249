/* The standard normal's distribution function and its inverse, with their slopes. */
#ifndef METRO_RUNTIME_NORMAL_H
#define METRO_RUNTIME_NORMAL_H

#include "runtime/elementary.h"
#include "runtime/fits/quantile.h"
#include "runtime/gamma_series.h"
#include "runtime/normal_series.h"
#include "runtime/sloped.h"

static inline sloped sloped_Phi(vec z) {
    return (sloped){Phi_series(z), {Phi_slope(z)}};
}

/* One log serves both sides: of the scaled tail below 0, and of 1 - the tail above. */
static inline sloped sloped_log_Phi(vec z) {
    vec exponent = -0.5 * z * z, decay = vec_decay(exponent);
    vec scaled = vec_scaled_normal_tail(vec_abs(z)), tail = decay * scaled;
    vec argument = WHERE(z < 0, scaled, 1 - tail), inverse = 1 / argument;
    vec rest = WHERE(z < 0, exponent, ((1 - argument) - tail) * inverse);
    return (sloped){vec_log_normal(argument, vec_splat(0)) + rest,
                    {INVERSE_ROOT_2_PI * WHERE(z < 0, inverse, decay * inverse)}};
}

/* inv_Phi(1 / 2 + q), given also the log of the lesser tail, which is at least -756. The two
 * regions are those of Wichura's (1988) algorithm. */
VEC_INLINE vec normal_quantile(vec q, vec log_tail) {
    vec central = 0.1875 - q * q, far = vec_sqrt(-log_tail) - 1.5;
    return WHERE(central >= 0, q * central_quantile_top(central),
                 vec_times_sign(tail_quantile_top(far), q)) /
           WHERE(central >= 0, central_quantile_bottom(central), tail_quantile_bottom(far));
}

static inline sloped sloped_inverse_Phi(vec p) {
    vec tail = vec_lesser(1 - p, p), q = p - 0.5;
    vec z = WHERE(tail == 0, q * INFINITY, normal_quantile(q, vec_log(tail)));
    return (sloped){z, {vec_exp(0.5 * z * z + LOG_ROOT_2_PI)}};
}

/* Below the range of a double's probabilities: Newton's method, from the asymptotic form. */
static inline vec far_normal_quantile(vec log_p) {
    vec t = vec_sqrt(-log_p) * ROOT_2, z = (vec_log(t) + LOG_ROOT_2_PI) / t - t;
    for (int step = 0; step < 2; step++) {
        sloped at = sloped_log_Phi(z);
        z -= vec_keep((vec_mask)(t < 1e9), (at.value - log_p) / at.slope[0]);
    }
    return WHERE(t == INFINITY, -t, z);
}

/* The slope is p / phi(z), in which phi(z) = the lesser tail times the slope of its log. */
static inline sloped sloped_inverse_log_Phi(vec log_p) {
    vec log_tail = WHERE(log_p > -M_LN2, vec_log(-vec_expm1(log_p)), log_p);
    vec q = 0.5 * vec_expm1(log_p + M_LN2);
    vec z = VEC_MENDED(normal_quantile(q, log_tail), (vec_mask)(log_tail < -750),
                       vec_times_sign(far_normal_quantile(log_tail), -q));
    return (sloped){
        z, {vec_exp(log_p - log_tail) * vec_scaled_normal_tail(vec_abs(z)) / INVERSE_ROOT_2_PI}};
}

#endif
