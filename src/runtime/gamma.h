/* The gamma function's family, for any argument. */
#ifndef METRO_RUNTIME_GAMMA_H
#define METRO_RUNTIME_GAMMA_H

#include <math.h>

#include "runtime/gamma_series.h"

/* Replaces the lanes where x is not ordinary by a scalar function's value. */
VEC_INLINE vec mend_lanes(vec result, vec x, double (*scalar)(double)) {
    unsigned bits = vec_mask_bits(not_ordinary(x));
    for (int k = 0; bits && k < METRO_WIDTH; k++) {
        if (bits >> k & 1)
            result[k] = scalar(x[k]);
    }
    return result;
}

static inline double scalar_lgamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

static inline vec vec_lgamma(vec x) {
    return mend_lanes(lgamma_series(x), x, scalar_lgamma);
}

/* Reflection: digamma(x) = digamma(1 - x) - pi / tan(pi x). */
static inline double scalar_digamma(double x) {
    if (x >= 1e300 || isnan(x))
        return log(x);
    if (x > 1e-300)
        return digamma_series(vec_splat(x))[0];
    if (x == floor(x))
        return NAN;
    return digamma_series(vec_splat(1 - x))[0] - M_PI / tan(M_PI * (x - round(x)));
}

static inline vec vec_digamma(vec x) {
    return mend_lanes(digamma_series(x), x, scalar_digamma);
}

/* From 20 on, DLMF 5.15.8. */
VEC_INLINE vec trigamma_series(vec x) {
    vec r = 1 / x, z = r * r, tail = 1.0 / 42 + z * (-1.0 / 30 + z * (5.0 / 66));
    return vec_select((vec_mask)(x < 20), z + small_trigamma_top(x) / small_trigamma_bottom(x),
                      r + z * (0.5 + r * (1.0 / 6 + z * (-1.0 / 30 + z * tail))));
}

/* Reflection: trigamma(x) = (pi / sin(pi x))^2 - trigamma(1 - x). */
static inline double scalar_trigamma(double x) {
    double sum = trigamma_series(vec_splat(x > 0 ? x : 1 - x))[0];
    return x > 0 ? sum : pow(M_PI / sin(M_PI * (x - round(x))), 2) - sum;
}

static inline vec vec_trigamma(vec x) {
    return mend_lanes(trigamma_series(x), x, scalar_trigamma);
}

/* The derivative of trigamma, by the recurrence and then in the same way. */
static inline double scalar_tetragamma(double x) {
    double a = x > 0 ? x : 1 - x, sum = 0;
    while (a < 20) {
        sum -= 2 / (a * a * a);
        a++;
    }
    double r = 1 / a, z = r * r, angle = M_PI * (x - round(x));
    sum -= z * (1 + r + z * (0.5 + z * (-1.0 / 6 + z * (1.0 / 6 + z * (-0.3 + z * (5.0 / 6))))));
    return x > 0 ? sum : sum - 2 * cos(angle) * pow(M_PI / sin(angle), 3);
}

#endif
