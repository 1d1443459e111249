/* The products at every lag at once, as the transform of the power spectrum. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lanes/vec.h"
#include "stats/series.h"

enum { PAIR = 2 * METRO_WIDTH };

/* One transform in each lane. */
typedef struct complex_vec {
    vec re, im;
} complex_vec;

typedef struct root {
    double re, im;
} root;

VEC_INLINE void butterfly(complex_vec *a, complex_vec *b, root w) {
    vec re = b->re * w.re - b->im * w.im, im = b->re * w.im + b->im * w.re;
    *b = (complex_vec){a->re - re, a->im - im};
    *a = (complex_vec){a->re + re, a->im + im};
}

/* Reduces a polynomial modulo x^size - w^2 to its remainders modulo x^(size/2) - w and + w, and
 * then each of those likewise, in one pass. w = roots[node]. */
VEC_INLINE void split_twice(complex_vec *z, size_t size, const root *roots, size_t node) {
    root w = roots[node], left = roots[2 * node], right = roots[2 * node + 1];
    for (size_t k = 0, quarter = size / 4; k < quarter; k++, z++) {
        complex_vec a = z[0], b = z[quarter], c = z[2 * quarter], d = z[3 * quarter];
        butterfly(&a, &c, w);
        butterfly(&b, &d, w);
        butterfly(&a, &b, left);
        butterfly(&c, &d, right);
        z[0] = a, z[quarter] = b, z[2 * quarter] = c, z[3 * quarter] = d;
    }
}

/* Splits all the way down. From node 0 that is the transform, in bit-reversed order. */
static void transform(complex_vec *z, size_t size, const root *roots, size_t node) {
    split_twice(z, size, roots, node);
    for (size_t part = 0, quarter = size / 4; part < 4; part++, z += quarter) {
        if (quarter == 2)
            butterfly(z, z + 1, roots[4 * node + part]);
        else if (quarter == 4)
            split_twice(z, 4, roots, 4 * node + part);
        else
            transform(z, quarter, roots, 4 * node + part);
    }
}

/* The number after `reversed`, when counting up to `size` with the bits reversed. */
static size_t next_reversed(size_t reversed, size_t size) {
    size_t bit = size / 2;
    for (; reversed & bit; bit /= 2)
        reversed ^= bit;
    return reversed | bit;
}

/* The roots of unity in bit-reversed order: each is an earlier one times one for its highest bit.
 */
static void fill_roots(root *roots, size_t size) {
    roots[0] = (root){1, 0};
    for (size_t bit = 1; bit < size / 2; bit *= 2) {
        double angle = -M_PI / 2 / (double)bit, re = cos(angle), im = sin(angle);
        for (size_t k = 0; k < bit; k++) {
            root w = roots[k];
            roots[bit + k] = (root){re * w.re - im * w.im, re * w.im + im * w.re};
        }
    }
}

/* Two chains share a lane as a + ib: the real part of its autocorrelation is the sum of theirs. */
static void add_power(series x, size_t first_chain, complex_vec *z, size_t size, const root *roots,
                      double *power) {
    size_t chains = x.chains - first_chain < PAIR ? x.chains - first_chain : PAIR;
    memset(z, 0, size * sizeof *z);
    for (size_t t = 0; t < x.length; t++)
        memcpy(&z[t], x.values + t * x.chains + first_chain, chains * sizeof(double));
    transform(z, size, roots, 0);
    for (size_t k = 0; k < size; k++) {
        vec squares = z[k].re * z[k].re + z[k].im * z[k].im;
        double sum = power[k];
        for (int lane = 0; lane < METRO_WIDTH; lane++)
            sum += squares[lane];
        power[k] = sum;
    }
}

static bool all_lag_products(series x, double *sums) {
    size_t size = LANES;
    while (size < 2 * x.length)
        size *= 2;
    complex_vec *z = aligned_alloc(sizeof(lanes), size * (sizeof *z + 2 * sizeof(double)));
    if (!z)
        return false;
    double *power = (double *)(z + size);
    root *roots = (root *)(power + size);
    fill_roots(roots, size);
    memset(power, 0, size * sizeof *power);
    for (size_t chain = 0; chain < x.chains; chain += PAIR)
        add_power(x, chain, z, size, roots, power);
    for (size_t k = 0, at = 0; k < size; k++, at = next_reversed(at, size))
        z[k] = (complex_vec){.re = vec_splat(power[at])};
    transform(z, size, roots, 0);
    for (size_t k = 0, at = 0; k < x.length; k++, at = next_reversed(at, size))
        sums[k] = z[at].re[0] / (double)size;
    free(z);
    return true;
}

const fourier_loops PER_LEVEL(fourier_loops) = {.all_lag_products = all_lag_products};
