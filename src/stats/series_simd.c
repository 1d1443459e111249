#include "stats/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lanes/vec.h"

enum { WIDTH = METRO_WIDTH, PAIR = 2 * WIDTH };

VEC_INLINE vec load(const double *from) {
    vec x;
    memcpy(&x, from, sizeof x);
    return x;
}

VEC_INLINE void store(double *to, vec x) {
    memcpy(to, &x, sizeof x);
}

VEC_INLINE double total(vec x) {
    double sum = 0;
    for (int k = 0; k < WIDTH; k++)
        sum += x[k];
    return sum;
}

static bool find_range(const double *values, size_t count, double *least, double *most) {
    vec low = vec_splat(values[0]), high = low, poison = {0}; /* x - x is NaN unless x is finite. */
    size_t i = 0;
    for (; i + PAIR <= count; i += PAIR) {
        vec a = load(values + i), b = load(values + i + WIDTH);
        low = vec_lesser(low, vec_lesser(a, b));
        high = vec_greater(high, vec_greater(a, b));
        poison += a * 0 + b * 0;
    }
    for (; i < count; i++) {
        vec a = vec_splat(values[i]);
        low = vec_lesser(low, a);
        high = vec_greater(high, a);
        poison += a * 0;
    }
    *least = *most = values[0];
    for (int k = 0; k < WIDTH; k++) {
        *least = fmin(*least, low[k]);
        *most = fmax(*most, high[k]);
    }
    return total(poison) == 0;
}

static void rescale(const double *from, size_t count, double shift, double scale, double *to) {
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH)
        store(to + i, (load(from + i) - shift) * scale);
    for (; i < count; i++)
        to[i] = (from[i] - shift) * scale;
}

/* LANES times at once fill whole vectors, whatever the number of chains. */
static double centre(series x, double *means) {
    size_t count = x.length * x.chains, stride = LANES * x.chains;
    memset(means, 0, stride * sizeof *means);
    for (size_t row = 0; row < count; row += stride) {
        for (size_t i = 0; i < stride; i += WIDTH)
            store(means + i, load(means + i) + load(x.values + row + i));
    }
    for (size_t i = x.chains; i < stride; i++)
        means[i % x.chains] += means[i];
    for (size_t i = 0; i < stride; i++)
        means[i] = i < x.chains ? means[i] / (double)x.length : means[i - x.chains];

    vec even = {0}, odd = {0};
    size_t row = 0;
    for (; row + stride <= count; row += stride) {
        for (size_t i = 0; i < stride; i += PAIR) { /* The number of split chains is even. */
            double *at = x.values + row + i;
            vec a = load(at) - load(means + i), b = load(at + WIDTH) - load(means + i + WIDTH);
            store(at, a);
            store(at + WIDTH, b);
            even += a * a;
            odd += b * b;
        }
    }
    double squares = total(even + odd);
    for (size_t i = row; i < count; i++) {
        x.values[i] -= means[i - row];
        squares += x.values[i] * x.values[i];
    }
    return squares;
}

static void lag_products(series x, size_t lag, double *sums) {
    vec even[LAGS_AT_ONCE] = {0}, odd[LAGS_AT_ONCE] = {0};
    size_t count = (x.length - lag) * x.chains;
    const double *later = x.values + lag * x.chains;
    for (size_t i = 0; i < count; i += PAIR) {
        vec a = load(x.values + i), b = load(x.values + i + WIDTH);
#pragma GCC unroll 4
        for (size_t k = 0; k < LAGS_AT_ONCE; k++) {
            even[k] += a * load(later + k * x.chains + i);
            odd[k] += b * load(later + k * x.chains + i + WIDTH);
        }
    }
    for (size_t k = 0; k < LAGS_AT_ONCE; k++)
        sums[k] = total(even[k] + odd[k]);
}

static size_t count_bit_pairs(const uint64_t *bits, size_t words, size_t shift) {
    size_t skipped = shift / 64, offset = shift % 64, pairs = 0;
    for (size_t i = skipped; i < words; i++) {
        uint64_t later = bits[i] >> offset | bits[i + 1] << 1 << (63 - offset);
        pairs += (size_t)__builtin_popcountll(bits[i - skipped] & later);
    }
    return pairs;
}

/* ---- Every lag at once: the transform of the power spectrum ---------------------------------- */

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
    for (size_t k = 0; k < size; k++)
        power[k] += total(z[k].re * z[k].re + z[k].im * z[k].im);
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

const series_loops PER_LEVEL(series_loops) = {
    .find_range = find_range,
    .rescale = rescale,
    .centre = centre,
    .lag_products = lag_products,
    .all_lag_products = all_lag_products,
    .count_bit_pairs = count_bit_pairs,
};
