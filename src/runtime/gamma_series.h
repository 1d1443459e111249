/* lgamma and digamma on lanes; SLEEF's lgamma is no faster than a scalar one. Below 10 they are
 * ratios of polynomials at x + 1, moved down by the recurrence, and from there on they have the
 * form of Stirling's series (DLMF 5.11.1, 5.11.2). One log serves all four. Errors are below 3e-15
 * (1 + |result|). Generated models embed this text after exp_log.h and the fits. */
#ifndef METRO_RUNTIME_GAMMA_SERIES_H
#define METRO_RUNTIME_GAMMA_SERIES_H

#ifndef METRO_RUNTIME_FITS_GAMMA_H
#include "lanes/exp_log.h"
#include "runtime/fits/gamma.h"
#endif

#define LOG_ROOT_2_PI 0.91893853320467274178

VEC_INLINE vec_mask is_below_stirling(vec x) {
    return (vec_mask)(x < 10);
}

/* lgamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2), from r = 1 / x. */
VEC_INLINE vec stirling_remainder(vec r) {
    return r * large_lgamma(r * r);
}

/* log x - digamma(x), from r = 1 / x. */
VEC_INLINE vec digamma_remainder(vec r) {
    return r * (0.5 + r * large_digamma(r * r));
}

/* Where the series do not hold. */
VEC_INLINE vec_mask not_ordinary(vec x) {
    return ~((vec_mask)(x > 1e-300) & (vec_mask)(x < 1e300));
}

VEC_BULKY vec lgamma_series(vec x) {
    vec log_x = vec_log_normal(x, vec_splat(0));
    vec small = x * (x - 1) * (small_lgamma_top(x) / small_lgamma_bottom(x)) - log_x;
    vec large = (x - 0.5) * log_x + ((LOG_ROOT_2_PI - x) + stirling_remainder(1 / x));
    /* Its zeros are exact. */
    return vec_keep((vec_mask)(x != 2), vec_select(is_below_stirling(x), small, large));
}

VEC_BULKY vec digamma_series(vec x) {
    vec r = 1 / x;
    return vec_select(is_below_stirling(x), small_digamma_top(x) / small_digamma_bottom(x) - r,
                      vec_log_normal(x, vec_splat(0)) - digamma_remainder(r));
}

#endif
