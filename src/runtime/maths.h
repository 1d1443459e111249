/* The functions of real numbers that models call, on lanes and on scalars. */
#ifndef METRO_RUNTIME_MATHS_H
#define METRO_RUNTIME_MATHS_H

#include "lanes/lanes.h"
#include "runtime/frame.h"

/* X(name, arity, accuracy): SLEEF's on lanes, where `accuracy` ends its name, and libm's on
 * scalars. */
#define SLEEF_FUNCTIONS(X)                                                                         \
    X(exp2, 1, u10)                                                                                \
    X(log2, 1, u10)                                                                                \
    X(log10, 1, u10)                                                                               \
    X(pow, 2, u10)                                                                                 \
    X(tan, 1, u10)                                                                                 \
    X(asin, 1, u10)                                                                                \
    X(acos, 1, u10)                                                                                \
    X(atan, 1, u10)                                                                                \
    X(atan2, 2, u10)                                                                               \
    X(floor, 1, )                                                                                  \
    X(ceil, 1, )                                                                                   \
    X(round, 1, )                                                                                  \
    X(trunc, 1, )

/* clang-format off */
/* Ours on lanes, and libm's on scalars. */
#define ELEMENTARY_FUNCTIONS(X) \
    X(exp, 1, ) X(log, 1, ) X(log1p, 1, ) X(expm1, 1, ) X(sin, 1, ) X(cos, 1, ) \
    X(sinh, 1, ) X(cosh, 1, ) X(tanh, 1, ) X(asinh, 1, ) X(acosh, 1, ) X(atanh, 1, ) \
    X(erf, 1, ) X(erfc, 1, )

/* libm's, lane by lane: SLEEF's versions of these hold on a narrower range, or are missing. */
#define LIBM_FUNCTIONS(X) X(hypot, 2, ) X(fmod, 2, ) X(fma, 3, )

/* F(X, name, arity). Each is followed by its slopes, name_slope_0 and so on, in every table. */
#define SPECIAL_FUNCTIONS(F, X) \
    F(X, Phi, 1) F(X, log_Phi, 1) F(X, inverse_Phi, 1) F(X, inverse_log_Phi, 1) \
    F(X, log_gamma_p, 2) F(X, log_gamma_q, 2) F(X, log_inc_beta, 3) F(X, log_beta_kernel, 3) \
    F(X, log_gamma_kernel, 2) F(X, log_scaled_bessel_i, 2) F(X, bessel_j, 2) \
    F(X, bessel_y, 2)

#define EACH_SLOPE_1(F, ...) F(__VA_ARGS__, 0)
#define EACH_SLOPE_2(F, ...) EACH_SLOPE_1(F, __VA_ARGS__) F(__VA_ARGS__, 1)
#define EACH_SLOPE_3(F, ...) EACH_SLOPE_2(F, __VA_ARGS__) F(__VA_ARGS__, 2)
#define SLOPE_ROW(X, name, arity, k) X(name##_slope_##k, arity, )
#define SPECIAL_ROWS(X, name, arity) X(name, arity, ) EACH_SLOPE_##arity(SLOPE_ROW, X, name, arity)

/* Ours on both. */
#define OWN_FUNCTIONS(X) \
    X(lgamma, 1, ) X(digamma, 1, ) X(trigamma, 1, ) \
    X(tetragamma, 1, ) X(gauss_node, 1, ) X(gauss_weight, 1, ) \
    X(cbrt, 1, ) X(ldexp, 2, ) X(tgamma, 1, ) X(pow_by_log, 3, ) \
    X(scaled_normal_tail, 1, ) \
    SPECIAL_FUNCTIONS(SPECIAL_ROWS, X)
/* clang-format on */

#define MATHS_FUNCTIONS(X)                                                                         \
    ELEMENTARY_FUNCTIONS(X) SLEEF_FUNCTIONS(X) LIBM_FUNCTIONS(X) OWN_FUNCTIONS(X)

#define MATHS_ENUMERATOR(name, arity, accuracy) MATHS_##name,
typedef enum maths_function { MATHS_FUNCTIONS(MATHS_ENUMERATOR) MATHS_COUNT } maths_function;

SIMD_DECLARE(model_maths, model_maths);

#endif
