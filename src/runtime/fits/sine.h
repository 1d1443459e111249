/* Written by scripts/fit_functions.py. Generated models embed it after vec.h. */
#ifndef METRO_RUNTIME_FITS_SINE_H
#define METRO_RUNTIME_FITS_SINE_H

#ifndef METRO_LANES_VEC_H
#include "lanes/vec.h"
#endif

/* (sin a - a) / a^3, in x = a^2 for |a| <= pi / 4. Within 5e-18. */
VEC_INLINE vec sine_excess(vec x) {
    vec x2 = x * x, x4 = x2 * x2;
    return ((-0.1666666666666663 + x * 0.008333333333321933) +
            x2 * (-0.0001984126982944419 + x * 2.7557313569798612e-06)) +
           x4 * (-2.5050739330633597e-08 + x * 1.5895716465385916e-10);
}

/* (cos a - 1 + a^2 / 2) / a^4, in x = a^2 for |a| <= pi / 4. Within 4e-19. */
VEC_INLINE vec cosine_excess(vec x) {
    vec x2 = x * x, x4 = x2 * x2;
    return ((0.041666666666666595 + x * -0.0013888888888873227) +
            x2 * (2.480158728895223e-05 + x * -2.7557314205241635e-07)) +
           x4 * (2.087570385293721e-09 + x * -1.1358663611282242e-11);
}

#endif
