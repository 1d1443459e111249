#include "stats/series.h"

#include <math.h>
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
    for (size_t c = 0; c < x.chains; c++) {
        double sum = means[c];
        for (size_t k = 1; k < LANES; k++)
            sum += means[k * x.chains + c];
        for (size_t k = 0; k < LANES; k++)
            means[k * x.chains + c] = sum / (double)x.length;
    }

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

const series_loops PER_LEVEL(series_loops) = {
    .find_range = find_range,
    .rescale = rescale,
    .centre = centre,
    .lag_products = lag_products,
    .count_bit_pairs = count_bit_pairs,
};
