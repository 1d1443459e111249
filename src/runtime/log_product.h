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
    vec least;         /* Of the partial products. */
    vec extra;         /* Added to the log. NaN once a factor was not finite. */
    long splits, unsplit;
} log_product;

VEC_INLINE log_product log_product_start(void) {
    return (log_product){.mantissa = vec_splat(1), .least = vec_splat(1)};
}

VEC_INLINE void log_product_split(log_product *p) {
    p->extra += p->mantissa * 0;
    p->exponent += (vec_bits)p->mantissa >> 52;
    p->mantissa = (vec)(((vec_bits)p->mantissa & ~0ULL >> 12) | (vec_bits)vec_splat(1));
    p->splits++;
}

VEC_INLINE void log_product_times(log_product *p, vec factor) {
    p->mantissa *= factor;
    p->least = vec_lesser(p->least, p->mantissa);
    log_product_split(p);
}

/* The factor is 1 + x with x in [0, 1], so 1,000 of them fit between splits. A product takes
 * factors of one kind only. */
VEC_INLINE void log_product_times_1p(log_product *p, vec x) {
    p->mantissa += p->mantissa * x;
    if (__builtin_expect(++p->unsplit == 1000, 0)) {
        log_product_split(p);
        p->unsplit = 0;
    }
}

/* A subnormal factor counts as 0, and an infinite one gives NaN. */
VEC_INLINE vec log_product_end(const log_product *p) {
    vec scale = vec_from_integer(p->exponent) - 1023.0 * (double)p->splits;
    vec sum = vec_log_normal(p->mantissa, scale) + (p->extra + p->mantissa * 0);
    sum = vec_select((vec_mask)(p->least < 0x1p-1022), vec_splat(-__builtin_inf()), sum);
    return (vec)((vec_mask)sum | (vec_mask)(p->least < 0));
}

#endif
