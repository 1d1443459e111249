/* lgamma and digamma on lanes; SLEEF's lgamma is no faster than a scalar one. Arguments below 10
 * are moved up by the recurrence, to where Stirling's series (DLMF 5.11.1, 5.11.2) has converged.
 * Errors are below 1e-14 (1 + |result|). Inline, the two share most of their work, so generated
 * models embed this text after exp_log.h. */
#ifndef METRO_RUNTIME_GAMMA_SERIES_H
#define METRO_RUNTIME_GAMMA_SERIES_H

#ifndef METRO_LANES_EXP_LOG_H
#include "lanes/exp_log.h"
#endif

#define LOG_ROOT_2_PI 0.91893853320467274178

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

/* log x - digamma(x), from r = 1 / x. */
VEC_INLINE vec digamma_remainder(vec r) {
    vec z = r * r;
    vec tail = 1.0 / 132 + z * (-691.0 / 32760 + z * (1.0 / 12));
    return 0.5 * r +
           z * (1.0 / 12 + z * (-1.0 / 120 + z * (1.0 / 252 + z * (-1.0 / 240 + z * tail))));
}

VEC_INLINE vec_mask not_ordinary(vec x) {
    return ~((vec_mask)(x > 1e-300) & (vec_mask)(x < 1e300));
}

VEC_BULKY vec lgamma_series(vec x) {
    vec_mask shift = needs_shift(x);
    vec a = shifted(x, shift), zero = {0};
    vec sum = (a - 0.5) * vec_log_normal(a, zero) - a + LOG_ROOT_2_PI + stirling_remainder(1 / a) -
              vec_log_normal(shift_product(x, shift), zero);
    return vec_keep((vec_mask)(x != 1) & (vec_mask)(x != 2), sum); /* Its zeros are exact. */
}

/* The sum of 1 / (x + k) is the slope of the log of shift_product. */
VEC_BULKY vec digamma_series(vec x) {
    vec_mask shift = needs_shift(x);
    vec a = shifted(x, shift), u = x * (x + 9);
    vec slope = 40320 + u * (24352 + u * (3924 + u * (240 + u * 5)));
    return vec_log_normal(a, vec_splat(0)) - digamma_remainder(1 / a) -
           vec_keep(shift, (2 * x + 9) * slope / shift_product(x, shift));
}

/* A series where x is ordinary, and elsewhere the function that is right everywhere. */
VEC_INLINE vec vec_mended(vec series, vec x, vec (*general)(vec)) {
    if (__builtin_expect(vec_any(not_ordinary(x)), 0))
        return vec_select(not_ordinary(x), general(x), series);
    return series;
}

#endif
