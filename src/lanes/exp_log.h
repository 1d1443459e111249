/* exp, log and their kin, inline because a call spills every vector register. Within 3 ulp, and the
 * first two within 2. The polynomials are Chebyshev fits. Generated models embed this text after
 * vec.h. */
#ifndef METRO_LANES_EXP_LOG_H
#define METRO_LANES_EXP_LOG_H

#ifndef METRO_LANES_VEC_H
#include "lanes/vec.h"
#endif

/* log 2 in two parts; the first has 32 bits, so its multiples are exact. */
#define LOG_2_HIGH 0x1.62e42feep-1
#define LOG_2_LOW 0x1.a39ef35793c76p-33

/* exp(x) = 2^n exp(r), with |r| <= log(2) / 2. Returns exp(r) - 1; the low bits of *power are n +
 * bias.
 */
VEC_INLINE vec vec_exp_reduced(vec x, double bias, vec_bits *power) {
    const double rounder = 0x1.8p52 + bias;
    vec shifted = x * 0x1.71547652b82fep+0 + rounder;
    vec n = shifted - rounder;
    vec r = x - n * LOG_2_HIGH - n * LOG_2_LOW;
    vec r2 = r * r, r4 = r2 * r2;
    vec low = (0x1.0000000000001p-1 + r * 0x1.5555555555556p-3) +
              r2 * (0x1.5555555553d63p-5 + r * 0x1.11111111109b3p-7);
    vec middle = (0x1.6c16c1788bd90p-10 + r * 0x1.a01a01a7c41d5p-13) +
                 r2 * (0x1.a019b90d2ae7ap-16 + r * 0x1.71de0dae63bb3p-19);
    vec high = 0x1.289185613a3d6p-22 + r * 0x1.af38a9b0ec855p-26;
    *power = (vec_bits)shifted;
    return (r + r2 * low) + r2 * r4 * (middle + r4 * high);
}

/* exp(x) = low high (1 + what it returns). 2^n comes in two halves, so that subnormal results and
 * overflow come out right. */
VEC_INLINE vec vec_exp_parts(vec x, vec *low, vec *high) {
    vec_bits power;
    vec reduced = vec_exp_reduced(vec_greater(vec_splat(-746), vec_lesser(vec_splat(710), x)),
                                  2 * 1023, &power);
    vec_bits half = power >> 1;
    *low = (vec)(half << 52);
    *high = (vec)((power - half) << 52);
    return reduced;
}

VEC_BULKY vec vec_exp(vec x) {
    vec low, high, reduced = vec_exp_parts(x, &low, &high);
    return (low + low * reduced) * high;
}

/* Inline, it shares its work with its slope. It has the sign of x, also at 0. */
VEC_BULKY vec vec_expm1(vec x) {
    vec low, high, reduced = vec_exp_parts(x, &low, &high), scale = low * high;
    vec result =
        vec_select((vec_mask)(x > 40), (low + low * reduced) * high, scale * reduced + (scale - 1));
    return vec_times_sign(vec_abs(result), x);
}

/* With t = expm1(-2 |x|), tanh |x| = -t / (2 + t). */
VEC_BULKY vec vec_tanh(vec x) {
    vec_bits power;
    vec reduced = vec_exp_reduced(vec_greater(vec_splat(-50), -2 * vec_abs(x)), 1023, &power);
    vec scale = (vec)(power << 52), t = scale * reduced + (scale - 1);
    return vec_times_sign(vec_abs(t / (2 + t)), x);
}

/* exp(-|x|). Results below 2e-308 become 0, since at the clamp the scale's bits are all 0. */
VEC_BULKY vec vec_decay(vec x) {
    vec_bits power;
    vec negative = (vec)((vec_bits)x | 1ULL << 63);
    vec reduced = vec_exp_reduced(vec_greater(vec_splat(-709), negative), 1023, &power);
    vec scale = (vec)(power << 52);
    return scale + scale * reduced;
}

/* pow(x, y) as exp(y log x), whose error is that of a few roundings of y. */
VEC_INLINE vec vec_quick_power(vec x, vec y, vec log_x) {
    return vec_select((vec_mask)(y == 1), x, vec_exp(y * log_x));
}

/* Where that gives NaN, as for a negative base; and where both numbers have few bits, so that the
 * power may be one that a double holds exactly. */
VEC_INLINE vec_mask needs_true_power(vec x, vec y, vec log_x) {
    vec_bits last_bits = ((vec_bits)x & 0xfff) | ((vec_bits)y & 0x3fffffff);
    return vec_is_nan(y * log_x) | (vec_mask)(vec_from_integer(last_bits) == 0);
}

/* log(2^scale x) for a positive normal x. With x = 2^n (1 + f), 1 + f in [sqrt(1/2), sqrt(2)) and
 * s = f / (2 + f): log(1 + f) = 2 atanh(s) = f - s (f - s^2 P(s^2)). */
VEC_INLINE vec vec_log_normal(vec x, vec scale) {
    const unsigned long long root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    vec_bits shifted = (vec_bits)x + (one - root_half);
    vec n = vec_from_integer(shifted >> 52) + (scale - 1023);
    vec f = (vec)((shifted & ~0ULL >> 12) + root_half) - 1;
    vec s = f / (2 + f), z = s * s, z2 = z * z;
    vec low = (0x1.5555555555558p-1 + z * 0x1.99999999952d7p-2) +
              z2 * (0x1.2492492df281ap-2 + z * 0x1.c71c62e3f11e6p-3);
    vec high = (0x1.7462b51cb66b1p-3 + z * 0x1.39fe51a7c18f9p-3) + z2 * 0x1.2b5900de53b32p-3;
    vec series = z * (low + z2 * z2 * high);
    return n * LOG_2_HIGH + (f - (s * (f - series) - n * LOG_2_LOW));
}

/* The log of what is not positive and finite. All ones is a NaN. */
VEC_INLINE vec vec_log_special(vec x) {
    return vec_select((vec_mask)(x == 0), vec_splat(-__builtin_inf()),
                      (vec)((vec_mask)x | (vec_mask)(x < 0)));
}

VEC_BULKY vec vec_log(vec x) {
    vec_mask tiny = (vec_mask)(x < 0x1p-1022);
    vec result = vec_log_normal(vec_select(tiny, x * 0x1p54, x), vec_keep(tiny, vec_splat(-54)));
    return vec_select((vec_mask)(x > 0) & (vec_mask)(x < __builtin_inf()), result,
                      vec_log_special(x));
}

/* u = 1 + x loses x - (u - 1), whose effect on the log is that over u. */
VEC_BULKY vec vec_log1p(vec x) {
    vec u = 1 + x, lost = (x - (u - 1)) / u;
    return vec_log(u) + vec_keep((vec_mask)(vec_abs(lost) < 1), lost);
}

/* For x in [0, 1], where dividing the lost part by u changes the result by under an ulp. */
VEC_BULKY vec vec_log1p_unit(vec x) {
    vec u = 1 + x;
    return vec_log_normal(u, vec_splat(0)) + (x - (u - 1));
}

#endif
