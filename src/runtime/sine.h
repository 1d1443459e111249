/* sin and cos on lanes, within 2 ulp. Inline, the two share all their work, so generated models
 * embed this text after the fits. */
#ifndef METRO_RUNTIME_SINE_H
#define METRO_RUNTIME_SINE_H

#ifndef METRO_RUNTIME_FITS_SINE_H
#include "runtime/fits/sine.h"
#endif

/* Where the series do not hold. */
VEC_INLINE vec_mask is_many_turns(vec x) {
    return (vec_mask)(vec_abs(x) > 1e6);
}

/* sin(x + quarters pi / 2), from x = n pi / 2 + r. The first two parts of pi / 2 have 33 bits, so
 * their multiples are exact (Cody and Waite). */
VEC_INLINE vec shifted_sine(vec x, unsigned quarters) {
    const double rounder = 0x1.8p52;
    vec shifted = x * 0x1.45f306dc9c883p-1 + rounder, n = shifted - rounder;
    vec r = x - n * 0x1.921fb544p+0 - n * 0x1.0b4611a6p-34 - n * 0x1.3198a2e037073p-69, z = r * r;
    vec sine = r + r * z * sine_excess(z), cosine = 1 + z * (z * cosine_excess(z) - 0.5);
    vec_bits quadrant = (vec_bits)shifted + quarters;
    return vec_times_sign(vec_select(-(vec_mask)(quadrant & 1), cosine, sine),
                          (vec)(quadrant << 62));
}

VEC_BULKY vec sin_series(vec x) {
    return vec_times_sign(shifted_sine(vec_abs(x), 0), x);
}

VEC_BULKY vec cos_series(vec x) {
    return shifted_sine(vec_abs(x), 1);
}

#endif
