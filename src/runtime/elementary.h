/* Other libraries' functions, as functions of vectors named vec_NAME. */
#ifndef METRO_RUNTIME_ELEMENTARY_H
#define METRO_RUNTIME_ELEMENTARY_H

#include <math.h>
#include <sleef.h>

#include "lanes/exp_log.h"
#include "runtime/maths.h"
#include "runtime/sine.h"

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
#define WRAP_AS(own, name, arity, ulps) LANE_BY_LANE(own, arity, name)
#elif defined(__aarch64__)
#define WRAP_AS(own, name, arity, ulps)                                                            \
    FROM_SLEEF(own, arity, Sleef_##name##d2_##ulps##advsimd, float64x2_t)
#elif METRO_WIDTH == 2
#define WRAP_AS(own, name, arity, ulps)                                                            \
    FROM_SLEEF(own, arity, Sleef_##name##d2_##ulps##sse2, __m128d)
#elif METRO_WIDTH == 4
#define WRAP_AS(own, name, arity, ulps)                                                            \
    FROM_SLEEF(own, arity, Sleef_##name##d4_##ulps##avx2, __m256d)
#else
#define WRAP_AS(own, name, arity, ulps)                                                            \
    FROM_SLEEF(own, arity, Sleef_##name##d8_##ulps##avx512f, __m512d)
#endif
#define WRAP(name, arity, ulps) WRAP_AS(name, name, arity, ulps)

SLEEF_FUNCTIONS(WRAP)
LIBM_FUNCTIONS(FROM_LIBM)

WRAP_AS(far_sin, sin, 1, u10)
WRAP_AS(far_cos, cos, 1, u10)

static inline vec vec_sin(vec x) {
    return VEC_MENDED(sin_series(x), is_many_turns(x), vec_far_sin(x));
}

static inline vec vec_cos(vec x) {
    return VEC_MENDED(cos_series(x), is_many_turns(x), vec_far_cos(x));
}

static inline vec vec_pow_by_log(vec x, vec y, vec log_x) {
    return VEC_MENDED(vec_quick_power(x, y, log_x), needs_true_power(x, y, log_x), vec_pow(x, y));
}

static inline double scalar_pow_by_log(double x, double y, double log_x) {
    (void)log_x;
    return pow(x, y);
}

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
