/* The solver's vector. At width 1 it is a plain double: GCC would keep a vector of one in integer
 * registers and on the stack, at twice the time. */
#ifndef METRO_RUNTIME_ODE_LANE_TYPE_H
#define METRO_RUNTIME_ODE_LANE_TYPE_H

#if METRO_WIDTH > 1

#include "lanes/exp_log.h"
#include "lanes/vec.h"

#define WHERE(comparison) ((vec_mask)(comparison))

#else

#include <math.h>

typedef double vec;
typedef long long vec_mask;

#define VEC_INLINE static inline __attribute__((always_inline, unused))
#define WHERE(comparison) (-(vec_mask)(comparison))
#define vec_splat(x) ((double)(x))
#define vec_mask_splat(truth) WHERE((truth) != 0)
#define vec_mask_bits(mask) ((unsigned)(mask)&1)
#define vec_mask_from_bits(bits) WHERE((bits)&1)
#define vec_any(mask) ((mask) != 0)
#define vec_keep(mask, x) vec_select(mask, x, 0)
#define vec_abs fabs
#define vec_sqrt sqrt
#define vec_exp exp
#define vec_log log

VEC_INLINE vec vec_select(vec_mask mask, vec yes, vec no) {
    return mask ? yes : no;
}

VEC_INLINE vec vec_greater(vec a, vec b) {
    return a > b ? a : b;
}

VEC_INLINE vec vec_lesser(vec a, vec b) {
    return a < b ? a : b;
}

#endif
#endif
