/* Other libraries' functions, as functions of vectors named vec_NAME. */
#ifndef METRO_RUNTIME_ELEMENTARY_H
#define METRO_RUNTIME_ELEMENTARY_H

#include <math.h>
#include <sleef.h>

#include "lanes/exp_log.h"
#include "runtime/maths.h"

#define PARAMETERS_1 vec x
#define PARAMETERS_2 vec x, vec y
#define PARAMETERS_3 vec x, vec y, vec z
#define ARGUMENTS_1(cast, at) (cast) x at
#define ARGUMENTS_2(cast, at) (cast) x at, (cast)y at
#define ARGUMENTS_3(cast, at) (cast) x at, (cast)y at, (cast)z at

#define LANE_BY_LANE(name, arity, scalar)                                                          \
    static inline vec vec_##name(PARAMETERS_##arity) {                                             \
        for (int k = 0; k < METRO_WIDTH; k++)                                                      \
            x[k] = scalar(ARGUMENTS_##arity(double, [k]));                                         \
        return x;                                                                                  \
    }
#define FROM_LIBM(name, arity, accuracy) LANE_BY_LANE(name, arity, name)
#define FROM_SLEEF(name, arity, function, native)                                                  \
    static inline vec vec_##name(PARAMETERS_##arity) {                                             \
        return (vec)function(ARGUMENTS_##arity(native, ));                                         \
    }

#if METRO_WIDTH == 1
#define WRAP(name, arity, ulps) FROM_LIBM(name, arity, ulps)
#elif defined(__aarch64__)
#define WRAP(name, arity, ulps)                                                                    \
    FROM_SLEEF(name, arity, Sleef_##name##d2_##ulps##advsimd, float64x2_t)
#elif METRO_WIDTH == 2
#define WRAP(name, arity, ulps) FROM_SLEEF(name, arity, Sleef_##name##d2_##ulps##sse2, __m128d)
#elif METRO_WIDTH == 4
#define WRAP(name, arity, ulps) FROM_SLEEF(name, arity, Sleef_##name##d4_##ulps##avx2, __m256d)
#else
#define WRAP(name, arity, ulps) FROM_SLEEF(name, arity, Sleef_##name##d8_##ulps##avx512f, __m512d)
#endif

SLEEF_FUNCTIONS(WRAP)
LIBM_FUNCTIONS(FROM_LIBM)

/* glibc's cbrt misses the roots of cubes such as 3375. */
static inline double scalar_cbrt(double x) {
    return (double)cbrtl(x);
}

#if METRO_WIDTH == 1
LANE_BY_LANE(cbrt, 1, scalar_cbrt)
#else
WRAP(cbrt, 1, u10)
#endif

/* Its tgamma misses factorials such as 18!. */
static inline double scalar_tgamma(double x) {
    return x == floor(x) ? (double)tgammal(x) : tgamma(x);
}

LANE_BY_LANE(tgamma, 1, scalar_tgamma)

/* A power of 4,000 takes any number out of range. A lane that is not wanted may hold a NaN. */
static inline double scalar_ldexp(double x, double power) {
    return ldexp(x, power > -4000 ? (power < 4000 ? (int)power : 4000) : -4000);
}

LANE_BY_LANE(ldexp, 2, scalar_ldexp)

#endif
