/* The native vector of METRO_WIDTH doubles. For *_simd.c files and generated models, which embed
 * this text and so may include no system header. */
#ifndef METRO_LANES_VEC_H
#define METRO_LANES_VEC_H

#define VEC_INLINE static inline __attribute__((always_inline, unused))
#ifndef VEC_BULKY /* A model with many uses of such functions calls them. */
#define VEC_BULKY VEC_INLINE
#endif
#define VEC_TYPE __attribute__((vector_size(8 * METRO_WIDTH), may_alias))

typedef double vec VEC_TYPE;
typedef unsigned long long vec_bits VEC_TYPE;
typedef long long vec_mask VEC_TYPE; /* All ones or all zeros in each lane, as comparisons give. */

/* Macros, since to inline their many uses would add to the time of every model's build. Taking
 * away 0 changes no bit, and compilers know it. */
#define vec_splat(x) ((vec)((double)(x) - (vec){0}))
#define vec_mask_splat(truth) ((vec_mask)((vec_mask){0} - (long long)((truth) != 0)))

/* x where the mask is set, and 0 elsewhere. GCC would make the plain form a slower blend. */
VEC_INLINE vec vec_keep(vec_mask mask, vec x) {
#if defined(__AVX2__) && METRO_WIDTH == 4 && !defined(__clang__)
    return __builtin_ia32_andpd256((vec)mask, x);
#else
    return (vec)(mask & (vec_mask)x);
#endif
}

VEC_INLINE vec vec_select(vec_mask mask, vec yes, vec no) {
#if defined(__AVX2__) && METRO_WIDTH == 4
    return __builtin_ia32_blendvpd256(no, yes, (vec)mask);
#else
    return (vec)((mask & (vec_mask)yes) | (~mask & (vec_mask)no));
#endif
}

/* Bit k is set where lane k is. */
VEC_INLINE unsigned vec_mask_bits(vec_mask mask) {
#if defined(__AVX512DQ__) && METRO_WIDTH == 8
    return __builtin_ia32_cvtq2mask512(mask);
#elif defined(__AVX2__) && METRO_WIDTH == 4
    return (unsigned)__builtin_ia32_movmskpd256((vec)mask);
#elif defined(__SSE2__) && METRO_WIDTH == 2
    return (unsigned)__builtin_ia32_movmskpd((vec)mask);
#else
    unsigned bits = 0;
    for (int k = 0; k < METRO_WIDTH; k++)
        bits |= (unsigned)(mask[k] & 1) << k;
    return bits;
#endif
}

/* The inverse of vec_mask_bits. Higher bits are ignored. */
VEC_INLINE vec_mask vec_mask_from_bits(unsigned bits) {
    static const union {
        long long each[8];
        vec_mask first;
    } places = {{1, 2, 4, 8, 16, 32, 64, 128}};
    return (vec_mask)((places.first & (long long)bits) != 0);
}

VEC_INLINE int vec_any(vec_mask mask) {
    return vec_mask_bits(mask) != 0;
}

VEC_INLINE vec_mask vec_is_nan(vec x) {
    return (vec_mask)(x != x); // NOLINT(misc-redundant-expression)
}

VEC_INLINE vec vec_abs(vec x) {
    return (vec)((vec_bits)x & ~0ULL >> 1);
}

/* vec_greater is a > b ? a : b, and vec_lesser is a < b ? a : b: a NaN in b is passed on. */
#if defined(__AVX2__) && METRO_WIDTH >= 4
#define VEC_CHOICE(name, comparison, instruction)                                                  \
    VEC_INLINE vec name(vec a, vec b) {                                                            \
        vec result;                                                                                \
        __asm__(instruction " %2, %1, %0" : "=v"(result) : "v"(a), "v"(b));                        \
        return result;                                                                             \
    }
#else
#define VEC_CHOICE(name, comparison, instruction)                                                  \
    VEC_INLINE vec name(vec a, vec b) {                                                            \
        return vec_select((vec_mask)(a comparison b), a, b);                                       \
    }
#endif
VEC_CHOICE(vec_greater, >, "vmaxpd")
VEC_CHOICE(vec_lesser, <, "vminpd")

VEC_INLINE vec vec_sqrt(vec x) {
    vec root = x;
#if __has_builtin(__builtin_elementwise_sqrt) /* Newer Clangs have it in place of the others. */
    root = __builtin_elementwise_sqrt(x);
#elif defined(__AVX2__) && METRO_WIDTH == 4
    root = __builtin_ia32_sqrtpd256(x);
#elif defined(__AVX2__) && METRO_WIDTH == 8
    __asm__("vsqrtpd %1, %0" : "=v"(root) : "v"(x));
#elif defined(__SSE2__) && METRO_WIDTH == 2
    root = __builtin_ia32_sqrtpd(x);
#elif defined(__aarch64__) && METRO_WIDTH == 2
    __asm__("fsqrt %0.2d, %1.2d" : "=w"(root) : "w"(x));
#else
    for (int k = 0; k < METRO_WIDTH; k++)
        root[k] = __builtin_sqrt(x[k]);
#endif
    return root;
}

/* x with its sign turned where that of y is negative. */
VEC_INLINE vec vec_times_sign(vec x, vec y) {
    return (vec)((vec_bits)x ^ ((vec_bits)y & 1ULL << 63));
}

/* A quick result, but in the rare lanes where that is `wrong` the one that is right everywhere. */
#define VEC_MENDED(quick, wrong, general)                                                          \
    ({                                                                                             \
        vec result_ = (quick);                                                                     \
        const vec_mask wrong_ = (wrong);                                                           \
        if (__builtin_expect(vec_any(wrong_), 0))                                                  \
            result_ = vec_select(wrong_, general, result_);                                        \
        result_;                                                                                   \
    })

/* Exact for integers below 2^52. */
VEC_INLINE vec vec_from_integer(vec_bits n) {
    return (vec)(n | (vec_bits)vec_splat(0x1p52)) - 0x1p52;
}

#endif
