/* Written by scripts/fit_functions.py. Generated models embed it after vec.h. */
#ifndef METRO_RUNTIME_FITS_NORMAL_H
#define METRO_RUNTIME_FITS_NORMAL_H

#ifndef METRO_LANES_VEC_H
#include "lanes/vec.h"
#endif

/* Phi(-x) exp(x^2 / 2) for x >= 0. Within 8e-17. */
VEC_INLINE vec normal_tail_top(vec x) {
    vec x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (((0.5 + x * 0.8568785863957338) + x2 * (0.7255408349683646 + x * 0.3933151853093313)) +
            x4 * ((0.14994480037096197 + x * 0.04184923730089412) +
                  x2 * (0.00865432883469026 + x * 0.0013120913426912402))) +
           x8 * ((0.00014025942428820147 + x * 9.629709057492668e-06) + x2 * 3.275291050874525e-07);
}

VEC_INLINE vec normal_tail_bottom(vec x) {
    vec x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (((1.0 + x * 2.5116417335943346) + x2 * (2.9550818314397334 + x * 2.1545851933047455)) +
            x4 * ((1.0844589995228968 + x * 0.39685411427732636) +
                  x2 * (0.10814113056532365 + x * 0.022043121605965027))) +
           x8 * ((0.003313063359491259 + x * 0.0003523992324198344) +
                 x2 * (2.413810099998139e-05 + x * 8.209937155767967e-07));
}

/* erf(a) / a, in x = a^2 on [0, 0.25]. Within 1e-17. */
VEC_INLINE vec small_erf(vec x) {
    vec x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    return (((1.1283791670955126 + x * -0.37612638903183465) +
             x2 * (0.11283791670924707 + x * -0.026866170632682117)) +
            x4 * ((0.005223977369799816 + x * -0.0008548297479645846) +
                  x2 * (0.00012053322205509779 + x * -1.4845531998644718e-05))) +
           x8 * 1.4722699274400109e-06;
}

#endif
