/* The standard normal's distribution function on lanes, with no branch. Inline, a value shares most
 * of its work with its slope, so generated models embed this text after exp_log.h and the fits. */
#ifndef METRO_RUNTIME_NORMAL_SERIES_H
#define METRO_RUNTIME_NORMAL_SERIES_H

#ifndef METRO_RUNTIME_FITS_NORMAL_H
#include "lanes/exp_log.h"
#include "runtime/fits/normal.h"
#endif

#define INVERSE_ROOT_2_PI 0.39894228040143267794
#define ROOT_2 1.41421356237309504880

/* Phi(-t) exp(t^2 / 2) for t >= 0. Past the clamp, which keeps the powers finite, it goes as 1 / t.
 */
VEC_BULKY vec vec_scaled_normal_tail(vec t) {
    vec near = vec_lesser(vec_splat(0x1p50), t), beyond = vec_greater(vec_splat(1), t * 0x1p-50);
    return normal_tail_top(near) / (normal_tail_bottom(near) * beyond);
}

VEC_BULKY vec Phi_series(vec z) {
    vec tail = vec_exp(-0.5 * z * z) * vec_scaled_normal_tail(vec_abs(z));
    return vec_select((vec_mask)(z < 0), tail, 1 - tail);
}

VEC_BULKY vec Phi_slope(vec z) {
    return INVERSE_ROOT_2_PI * vec_exp(-0.5 * z * z);
}

VEC_BULKY vec vec_erf(vec x) {
    vec a = vec_abs(x), far = 1 - 2 * vec_exp(-(x * x)) * vec_scaled_normal_tail(ROOT_2 * a);
    return vec_times_sign(vec_select((vec_mask)(a < 0.5), a * small_erf(x * x), far), x);
}

/* The rounding of x^2 would cost x^2 ulps. So x is split into a part whose square is exact, and a
 * rest that gives a short series. */
VEC_BULKY vec vec_erfc(vec x) {
    vec a = vec_lesser(vec_splat(30), vec_abs(x)), high = (vec)((vec_bits)a & ~0ULL << 27);
    vec d = (high - a) * (high + a), rest = d + d * d * (0.5 + d * (1.0 / 6));
    vec scaled = 2 * vec_scaled_normal_tail(ROOT_2 * a);
    vec tail = vec_exp(-(high * high)) * (scaled + scaled * rest);
    return vec_select((vec_mask)(x < 0), 2 - tail, tail);
}

#endif
