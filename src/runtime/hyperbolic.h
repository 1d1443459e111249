/* The hyperbolic functions and their inverses on lanes, in forms that neither cancel nor overflow
 * early. tanh is with exp. */
#ifndef METRO_RUNTIME_HYPERBOLIC_H
#define METRO_RUNTIME_HYPERBOLIC_H

#include <math.h>

#include "lanes/exp_log.h"

static inline vec half_of_exp(vec x) {
    vec root = vec_exp(0.5 * x);
    return 0.5 * root * root;
}

static inline vec vec_sinh(vec x) {
    vec a = vec_abs(x), t = vec_expm1(a);
    return vec_times_sign(VEC_MENDED(0.5 * (t + t / (t + 1)), (vec_mask)(a > 709), half_of_exp(a)),
                          x);
}

static inline vec vec_cosh(vec x) {
    vec a = vec_abs(x), e = vec_exp(a);
    return VEC_MENDED(0.5 * e + 0.5 / e, (vec_mask)(a > 709), half_of_exp(a));
}

/* log1p(excess), or log(2 x) where x is so large that its square may overflow. */
static inline vec log_of_double(vec x, vec excess) {
    vec_mask is_large = (vec_mask)(x > 1e100);
    return vec_log1p(vec_select(is_large, x, excess)) + vec_keep(is_large, vec_splat(M_LN2));
}

static inline vec vec_asinh(vec x) {
    vec a = vec_abs(x);
    return vec_times_sign(log_of_double(a, a + a * a / (1 + vec_sqrt(1 + a * a))), x);
}

static inline vec vec_acosh(vec x) {
    vec t = vec_select((vec_mask)(x < 1), vec_splat(NAN), x - 1);
    return log_of_double(x, t + vec_sqrt(t * (t + 2)));
}

static inline vec vec_atanh(vec x) {
    vec a = vec_abs(x);
    return vec_times_sign(0.5 * vec_log1p(2 * a / (1 - a)), x);
}

#endif
