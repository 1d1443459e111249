#include "runtime/maths.h"

#include "runtime/bessel.h"
#include "runtime/cholesky.h"
#include "runtime/elementary.h"
#include "runtime/gamma.h"
#include "runtime/gauss.h"
#include "runtime/hyperbolic.h"
#include "runtime/incomplete.h"
#include "runtime/matrix_vector.h"
#include "runtime/normal.h"
#include "runtime/ode/solve.h"

LANE_BY_LANE(tetragamma, 1, scalar_tetragamma)
LANE_BY_LANE(gauss_node, 1, scalar_gauss_node)
LANE_BY_LANE(gauss_weight, 1, scalar_gauss_weight)

#define LISTED_1(wrap) wrap(x)
#define LISTED_2(wrap) wrap(x), wrap(y)
#define LISTED_3(wrap) wrap(x), wrap(y), wrap(z)
#define AS_VECTOR(name) vec name
#define AS_SCALAR(name) double name

/* A model asks for a special function's slopes just after its value, so the last call is kept. */
static _Thread_local struct {
    vec arguments[MAX_SLOPES];
    sloped result;
    maths_function function;
} last_call;

VEC_INLINE bool was_last_call(maths_function function, const vec *arguments, int count) {
    vec_mask differs = {0};
    for (int k = 0; k < count; k++)
        differs |= (vec_mask)arguments[k] ^ (vec_mask)last_call.arguments[k];
    return last_call.function == function && !vec_any((vec_mask)(differs != 0));
}

#define SCALAR_FORM(name, arity)                                                                   \
    static double scalar_##name(LISTED_##arity(AS_SCALAR)) {                                       \
        return vec_##name(LISTED_##arity(vec_splat))[0];                                           \
    }
#define SLOPE_FORMS(unused, name, arity, k)                                                        \
    static vec vec_##name##_slope_##k(LISTED_##arity(AS_VECTOR)) {                                 \
        if (!was_last_call(MATHS_##name, (vec[]){LISTED_##arity()}, arity))                        \
            vec_##name(LISTED_##arity());                                                          \
        return last_call.result.slope[k];                                                          \
    }                                                                                              \
    SCALAR_FORM(name##_slope_##k, arity)
#define ALL_FORMS(unused, name, arity)                                                             \
    static __attribute__((noinline)) vec vec_##name(LISTED_##arity(AS_VECTOR)) {                   \
        const vec arguments[] = {LISTED_##arity()};                                                \
        sloped result = sloped_##name(LISTED_##arity());                                           \
        for (int k = 0; k < (arity); k++) {                                                        \
            last_call.arguments[k] = arguments[k];                                                 \
            last_call.result.slope[k] = result.slope[k];                                           \
        }                                                                                          \
        last_call.function = MATHS_##name;                                                         \
        return result.value;                                                                       \
    }                                                                                              \
    SCALAR_FORM(name, arity) EACH_SLOPE_##arity(SLOPE_FORMS, , name, arity)

SPECIAL_FUNCTIONS(ALL_FORMS, )
SCALAR_FORM(scaled_normal_tail, 1)

#define ON_LANES(name, arity, accuracy) [MATHS_##name] = (model_function *)vec_##name,
#define BY_LIBM(name, arity, accuracy) [MATHS_##name] = (model_function *)(name),
#define BY_US(name, arity, accuracy) [MATHS_##name] = (model_function *)scalar_##name,

static model_function *const on_lanes[MATHS_COUNT] = {MATHS_FUNCTIONS(ON_LANES)};
static model_function *const on_scalars[MATHS_COUNT] = {ELEMENTARY_FUNCTIONS(
    BY_LIBM) SLEEF_FUNCTIONS(BY_LIBM) LIBM_FUNCTIONS(BY_LIBM) OWN_FUNCTIONS(BY_US)};

const model_maths PER_LEVEL(model_maths) = {.lanes = on_lanes,
                                            .scalar = on_scalars,
                                            .multiply = multiply,
                                            .multiply_back = multiply_back,
                                            .cholesky = cholesky,
                                            .cholesky_back = cholesky_back,
                                            .solve_ode = PER_LEVEL(solve_ode)};
