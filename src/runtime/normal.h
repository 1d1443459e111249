/* The standard normal's distribution function and its inverse, with no branch. */
#ifndef METRO_RUNTIME_NORMAL_H
#define METRO_RUNTIME_NORMAL_H

#include "runtime/elementary.h"
#include "runtime/sloped.h"

#define INVERSE_ROOT_2_PI 0.39894228040143267794

/* Phi(-t) exp(t^2 / 2) for t >= 0. Times t + 4 it is smooth in u = (t - 4) / (t + 4) over the whole
 * of [-1, 1] (Shepherd and Laframboise 1981). The polynomial is a Chebyshev fit, good to 1e-16. */
VEC_INLINE vec scaled_normal_tail(vec t) {
    static const double c[6][4] = {
        {0.7552851304157514, -0.6078966419718921, 0.3871374007422269, -0.18652185795965176},
        {0.06039657489034808, -0.007540188966996623, -0.0034796923564507777, 0.0016308184627789688},
        {0.00013334420755153713, -0.00023109498674854845, -1.90766851332022e-06,
         3.5144988131603425e-05},
        {7.145802592193266e-07, -5.921289422114989e-06, -6.249141680900982e-07,
         1.024236898856469e-06},
        {2.646845612647445e-07, -1.5916439391786473e-07, -7.874694430474036e-08,
         1.7419125179396525e-08},
        {1.6051942514296626e-08, -4.1774838521709533e-10, -1.6858481937305675e-09,
         -1.4936479510433955e-10}};
    vec r = 1 / (t + 4), u = 1 - 8 * r, u2 = u * u, sum = {0};
#pragma GCC unroll 6
    for (int k = 5; k >= 0; k--)
        sum = sum * (u2 * u2) + ((c[k][0] + u * c[k][1]) + u2 * (c[k][2] + u * c[k][3]));
    return sum * r;
}

static inline sloped sloped_Phi(vec z) {
    vec decay = vec_exp(-0.5 * z * z), tail = decay * scaled_normal_tail(vec_abs(z));
    return (sloped){WHERE(z < 0, tail, 1 - tail), {INVERSE_ROOT_2_PI * decay}};
}

/* One log serves both sides: of the scaled tail below 0, and of 1 - the tail above. */
static inline sloped sloped_log_Phi(vec z) {
    vec exponent = -0.5 * z * z, decay = vec_decay(exponent);
    vec scaled = scaled_normal_tail(vec_abs(z)), tail = decay * scaled;
    vec argument = WHERE(z < 0, scaled, 1 - tail), inverse = 1 / argument;
    vec rest = WHERE(z < 0, exponent, ((1 - argument) - tail) * inverse);
    return (sloped){vec_log_normal(argument, vec_splat(0)) + rest,
                    {INVERSE_ROOT_2_PI * WHERE(z < 0, inverse, decay * inverse)}};
}

/* Newton's method on the smaller tail, from Abramowitz and Stegun's 26.2.23 (error 5e-4). */
static inline sloped sloped_inverse_log_Phi(vec log_p) {
    vec_mask upper = (vec_mask)(log_p > -M_LN2);
    vec goal = vec_select(upper, vec_log(-vec_expm1(log_p)), log_p), t = vec_sqrt(-2 * goal);
    vec z = (2.515517 + t * (0.802853 + t * 0.010328)) /
                (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
            t;
    sloped at;
    for (int step = 0; step < 3; step++) {
        at = sloped_log_Phi(z);
        z -= (at.value - goal) / at.slope[0];
    }
    z = WHERE(t == INFINITY, -t, z);
    return (sloped){vec_select(upper, -z, z), {vec_exp(log_p - goal) / at.slope[0]}};
}

#endif
