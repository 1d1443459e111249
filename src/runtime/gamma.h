/* The gamma function's family on lanes; SLEEF's lgamma is no faster than a scalar one. Arguments
 * below 10 are moved up by the recurrence, where Stirling's series (DLMF 5.11.1, 5.11.2, 5.15.8)
 * has converged. Errors are below 1e-14 (1 + |result|). */
#ifndef METRO_RUNTIME_GAMMA_H
#define METRO_RUNTIME_GAMMA_H

#include <math.h>

#include "lanes/exp_log.h"

enum { GAMMA_SHIFT = 10 };

VEC_INLINE vec_mask needs_shift(vec x) {
    return (vec_mask)(x < (double)GAMMA_SHIFT);
}

VEC_INLINE vec shifted(vec x, vec_mask shift) {
    return x + vec_keep(shift, vec_splat(GAMMA_SHIFT));
}

/* x (x + 1) ... (x + 9), by pairs: (x + k) (x + 9 - k) = u + k (9 - k) with u = x (x + 9). */
VEC_INLINE vec shift_product(vec x, vec_mask shift) {
    vec u = x * (x + 9);
    return vec_select(shift, u * (u + 8) * ((u + 14) * (u + 18)) * (u + 20), vec_splat(1));
}

/* lgamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2), from r = 1 / x. */
VEC_INLINE vec stirling_remainder(vec r) {
    vec z = r * r;
    vec tail = 1.0 / 1188 + z * (-691.0 / 360360 + z * (1.0 / 156));
    return r * (1.0 / 12 + z * (-1.0 / 360 + z * (1.0 / 1260 + z * (-1.0 / 1680 + z * tail))));
}

VEC_INLINE vec_mask not_ordinary(vec x) {
    return ~((vec_mask)(x > 1e-300) & (vec_mask)(x < 1e300));
}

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
    const vec zero = vec_splat(0);
    vec_mask shift = needs_shift(x);
    vec a = shifted(x, shift);
    vec result = (a - 0.5) * vec_log_normal(a, zero) - a + 0.91893853320467274178 +
                 stirling_remainder(1 / a) - vec_log_normal(shift_product(x, shift), zero);
    return mend_lanes(result, x, scalar_lgamma);
}

/* For an ordinary x. The sum of 1 / (x + k) is the slope of the log of shift_product. */
VEC_INLINE vec digamma_series(vec x) {
    vec_mask shift = needs_shift(x);
    vec a = shifted(x, shift), r = 1 / a, z = r * r, u = x * (x + 9);
    vec slope = 40320 + u * (24352 + u * (3924 + u * (240 + u * 5)));
    vec tail = 1.0 / 132 + z * (-691.0 / 32760 + z * (1.0 / 12));
    vec series = z * (1.0 / 12 + z * (-1.0 / 120 + z * (1.0 / 252 + z * (-1.0 / 240 + z * tail))));
    return vec_log_normal(a, vec_splat(0)) - 0.5 * r - series -
           vec_keep(shift, (2 * x + 9) * slope / shift_product(x, shift));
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

/* Reflection: trigamma(x) = (pi / sin(pi x))^2 - trigamma(1 - x). */
static inline double scalar_trigamma(double x) {
    double a = x > 0 ? x : 1 - x, sum = 0;
    while (a < 2 * GAMMA_SHIFT) {
        sum += 1 / (a * a);
        a++;
    }
    double r = 1 / a, z = r * r;
    double tail = 1.0 / 42 + z * (-1.0 / 30 + z * (5.0 / 66));
    sum += r + z * (0.5 + r * (1.0 / 6 + z * (-1.0 / 30 + z * tail)));
    return x > 0 ? sum : pow(M_PI / sin(M_PI * (x - round(x))), 2) - sum;
}

/* lgamma(x + n) - lgamma(x) for a large x, with the difference taken inside Stirling's formula so
 * that it does not cancel: (x - 1/2) log(1 + n / x) + n log(x + n) - n, and the remainders. */
static inline vec vec_log_rising_factorial(vec x, vec n) {
    vec sum = x + n, r = 1 / x;
    vec result = (x - 0.5) * vec_log1p(n * r) + n * (vec_log(sum) - 1) +
                 (stirling_remainder(1 / sum) - stirling_remainder(r));
    vec_mask small = needs_shift(vec_lesser(x, sum));
    return vec_any(small) ? vec_select(small, vec_lgamma(sum) - vec_lgamma(x), result) : result;
}

static inline double scalar_log_rising_factorial(double x, double n) {
    return vec_log_rising_factorial(vec_splat(x), vec_splat(n))[0];
}

#endif
