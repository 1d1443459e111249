#include "runtime/maths.h"

#include <math.h>
#include <sleef.h>

#include "runtime/gamma.h"
#include "runtime/matrix_vector.h"

#define PARAMETERS_1 vec x
#define PARAMETERS_2 vec x, vec y
#define ARGUMENTS_1(cast, at) (cast) x at
#define ARGUMENTS_2(cast, at) (cast) x at, (cast)y at

#define LANE_BY_LANE(name, arity, scalar)                                                          \
    static vec vec_##name(PARAMETERS_##arity) {                                                    \
        for (int k = 0; k < METRO_WIDTH; k++)                                                      \
            x[k] = scalar(ARGUMENTS_##arity(double, [k]));                                         \
        return x;                                                                                  \
    }
#define FROM_LIBM(name, arity, accuracy) LANE_BY_LANE(name, arity, name)
#define FROM_SLEEF(name, arity, function, native)                                                  \
    static vec vec_##name(PARAMETERS_##arity) {                                                    \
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
LANE_BY_LANE(trigamma, 1, scalar_trigamma)

#define ON_LANES(name, arity, accuracy) [MATHS_##name] = (model_function *)vec_##name,
#define BY_LIBM(name, arity, accuracy) [MATHS_##name] = (model_function *)(name),
#define BY_US(name, arity, accuracy) [MATHS_##name] = (model_function *)scalar_##name,

static model_function *const on_lanes[MATHS_COUNT] = {MATHS_FUNCTIONS(ON_LANES)};
static model_function *const on_scalars[MATHS_COUNT] = {ELEMENTARY_FUNCTIONS(
    BY_LIBM) SLEEF_FUNCTIONS(BY_LIBM) LIBM_FUNCTIONS(BY_LIBM) GAMMA_FUNCTIONS(BY_US)};

const model_maths PER_LEVEL(model_maths) = {
    .lanes = on_lanes, .scalar = on_scalars, .multiply = multiply, .multiply_back = multiply_back};
