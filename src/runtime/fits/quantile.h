/* Written by scripts/fit_functions.py. Generated models embed it after vec.h. */
#ifndef METRO_RUNTIME_FITS_QUANTILE_H
#define METRO_RUNTIME_FITS_QUANTILE_H

#ifndef METRO_LANES_VEC_H
#include "lanes/vec.h"
#endif

/* inv_Phi(1 / 2 + q) / q, in x = 3 / 16 - q^2 for x >= 0. Within 5e-17. */
VEC_INLINE vec central_quantile_top(vec x) {
    vec x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (((3.460893689505728 + x * 171.55336375512178) +
             x2 * (3325.546147277197 + x * 32035.65457351811)) +
            x4 * ((161413.95004926028 + x * 411597.8568391445) +
                  x2 * (473336.6041759709 + x * 188016.03126827517))) +
           x8 * 11415.51941728073;
}

VEC_INLINE vec central_quantile_bottom(vec x) {
    vec x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (((1.0 + x * 52.83915600282578) + x2 * (1107.182951156938 + x * 11754.123653362647)) +
            x4 * ((67122.48696408242 + x * 202549.04135967128) +
                  x2 * (296693.3874498271 + x * 174589.92582551154))) +
           x8 * 25908.879277024716;
}

/* -inv_Phi(p), in x = sqrt(-log p) - 3 / 2 on [0, 26]. Within 8e-17. */
VEC_INLINE vec tail_quantile_top(vec x) {
    vec x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (((1.2513729290570323 + x * 4.761499207795611) +
             x2 * (7.12032185552335 + x * 5.68139405688448)) +
            x4 * ((2.7203890472460515 + x * 0.82115742709816) +
                  x2 * (0.15726145572334788 + x * 0.018537366397474137))) +
           x8 * ((0.00126040726129015 + x * 4.457012334514419e-05) +
                 x2 * (6.920353742665634e-07 + x * 3.294887299517516e-09));
}

VEC_INLINE vec tail_quantile_bottom(vec x) {
    vec x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (((1.0 + x * 2.419221473397319) + x2 * (2.4505793587803932 + x * 1.3634718500165026)) +
            x4 * ((0.4577415271190493 + x * 0.09503141771739809) +
                  x2 * (0.011912805865873054 + x * 0.0008464757794308708))) +
           x8 * ((3.079574963974646e-05 + x * 4.858511816225224e-07) + x2 * 2.3298339591811634e-09);
}

#endif
