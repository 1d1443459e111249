/* A sum of logs as the log of a product: one log for a whole loop. The product is kept as a
 * mantissa and an exponent, so it cannot overflow. Generated models embed this text after
 * exp_log.h. */
#ifndef METRO_RUNTIME_LOG_PRODUCT_H
#define METRO_RUNTIME_LOG_PRODUCT_H

#ifndef METRO_LANES_EXP_LOG_H
#include "lanes/exp_log.h"
#endif

typedef struct log_product {
    vec mantissa;
    vec_bits exponent; /* Each split adds the bias of 1023 too. */
    vec extra;         /* Added to the log. */
    long splits, unsplit;
} log_product;

VEC_INLINE log_product log_product_start(void) {
    return (log_product){.mantissa = vec_splat(1)};
}

VEC_INLINE void log_product_split(log_product *p) {
    p->exponent += (vec_bits)p->mantissa >> 52;
    p->mantissa = (vec)(((vec_bits)p->mantissa & ~0ULL >> 12) | (vec_bits)vec_splat(1));
    p->splits++;
}

/* A factor that would take the mantissa out of the normal numbers gives up 2^64 or 2^-64 of itself
 * to `extra`; or, if it is not positive and finite, its whole log. */
VEC_INLINE vec log_product_rescale(log_product *p, vec factor, vec_mask is_extreme) {
    const vec one = vec_splat(1), infinity = vec_splat(__builtin_inf());
    vec_mask is_small = (vec_mask)(factor < 1);
    vec_mask has_log = (vec_mask)(factor > 0) & (vec_mask)(factor < infinity);
    vec scale = vec_select(is_small, vec_splat(0x1p64), vec_splat(0x1p-64));
    vec given_up = vec_select(is_small, vec_splat(-64), vec_splat(64)) * (LOG_2_HIGH + LOG_2_LOW);
    p->extra += vec_keep(is_extreme, vec_select(has_log, given_up, vec_log_special(factor)));
    return vec_select(is_extreme, vec_select(has_log, factor * scale, one), factor);
}

VEC_BULKY void log_product_times(log_product *p, vec factor) {
    vec_mask is_usual = (vec_mask)(factor >= 0x1p-1022) & (vec_mask)(factor <= 0x1p1022);
    if (__builtin_expect(vec_mask_bits(is_usual) != (1U << METRO_WIDTH) - 1, 0))
        factor = log_product_rescale(p, factor, ~is_usual);
    p->mantissa *= factor;
    log_product_split(p);
}

/* The factor is 1 + x with x in [0, 1], so 1,000 of them fit between splits. A product takes
 * factors of one kind only. */
VEC_INLINE void log_product_times_1p(log_product *p, vec x) {
    p->mantissa += p->mantissa * x;
    if (__builtin_expect(++p->unsplit == 1000, 0)) {
        p->extra += p->mantissa * 0; /* A split would lose a NaN. */
        log_product_split(p);
        p->unsplit = 0;
    }
}

VEC_BULKY vec log_product_end(const log_product *p) {
    vec scale = vec_from_integer(p->exponent) - 1023.0 * (double)p->splits;
    return vec_log_normal(p->mantissa, scale) + (p->extra + p->mantissa * 0);
}

#endif
