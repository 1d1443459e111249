/* LU factors of a complex matrix of lanes. Each lane has its own pivots. */
#ifndef METRO_RUNTIME_ODE_COMPLEX_LU_H
#define METRO_RUNTIME_ODE_COMPLEX_LU_H

#include "runtime/ode/solver.h"

typedef struct __attribute__((may_alias)) complex_vec {
    vec re, im;
} complex_vec;

VEC_INLINE complex_vec complex_times(complex_vec a, complex_vec b) {
    return (complex_vec){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* x - a b */
VEC_INLINE complex_vec minus_product(complex_vec x, complex_vec a, complex_vec b) {
    return (complex_vec){x.re - a.re * b.re + a.im * b.im, x.im - a.re * b.im - a.im * b.re};
}

VEC_INLINE vec magnitude(complex_vec x) {
    return vec_abs(x.re) + vec_abs(x.im);
}

/* Exchanges rows k and `pivot` of a matrix with rows of `length`, in each lane. */
VEC_INLINE void exchange_rows(complex_vec *a, long n, long length, long k, vec pivot) {
    if (!vec_any(WHERE(pivot != (double)k)))
        return;
    for (long i = k + 1; i < n; i++) {
        const vec_mask active = WHERE(pivot == (double)i);
        for (long j = 0; j < length && vec_any(active); j++) {
            complex_vec *upper = &a[k * length + j], *lower = &a[i * length + j], old = *upper;
            *upper = (complex_vec){vec_select(active, lower->re, old.re),
                                   vec_select(active, lower->im, old.im)};
            *lower = (complex_vec){vec_select(active, old.re, lower->re),
                                   vec_select(active, old.im, lower->im)};
        }
    }
}

/* In place, with inverses on the diagonal. A row is exchanged only for a pivot that is a hundred
 * times as large, and zeros are passed over, so a band matrix costs n^2. */
static inline void lu_factor(vec_mask active, complex_vec *a, vec *pivots, long n) {
    for (long k = 0; k < n; k++) {
        complex_vec *row = a + k * n;
        vec largest = 100 * magnitude(row[k]);
        pivots[k] = vec_splat((double)k);
        for (long i = k + 1; i < n; i++) {
            const vec_mask is_larger = active & WHERE(magnitude(a[i * n + k]) > largest);
            set_where(is_larger, &largest, magnitude(a[i * n + k]));
            set_where(is_larger, &pivots[k], vec_splat((double)i));
        }
        exchange_rows(a, n, n, k, pivots[k]);
        const vec scale = 1 / (row[k].re * row[k].re + row[k].im * row[k].im);
        row[k] = (complex_vec){row[k].re * scale, -row[k].im * scale};
        for (complex_vec *other = row + n; other < a + n * n; other += n) {
            if (!vec_any(active & WHERE(magnitude(other[k]) != 0)))
                continue;
            other[k] = complex_times(other[k], row[k]);
            for (long j = k + 1; j < n; j++)
                other[j] = minus_product(other[j], other[k], row[j]);
        }
    }
}

/* Solves for `count` right sides at once: x has n rows of that length. */
static inline void lu_solve(const complex_vec *a, const vec *pivots, long n, complex_vec *x,
                            long count) {
    for (long k = 0; k + 1 < n; k++)
        exchange_rows(x, n, count, k, pivots[k]);
    for (long i = 1; i < n; i++) {
        for (long c = 0; c < count; c++) {
            complex_vec sum = x[i * count + c];
            for (long j = 0; j < i; j++)
                sum = minus_product(sum, a[i * n + j], x[j * count + c]);
            x[i * count + c] = sum;
        }
    }
    for (long i = n - 1; i >= 0; i--) {
        for (long c = 0; c < count; c++) {
            complex_vec sum = x[i * count + c];
            for (long j = n - 1; j > i; j--)
                sum = minus_product(sum, a[i * n + j], x[j * count + c]);
            x[i * count + c] = complex_times(sum, a[i * n + i]);
        }
    }
}

#endif
