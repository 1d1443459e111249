/* Vector loops over chains that lie side by side. */
#ifndef METRO_STATS_SERIES_H
#define METRO_STATS_SERIES_H

#include "lanes/lanes.h"

/* Chain c at time t is values[t * chains + c], so a lag of k is a shift of k * chains in one flat
 * array. The array goes on with series_padding(chains) zeros. */
typedef struct series {
    double *values;
    size_t length, chains;
} series;

enum { LAGS_AT_ONCE = 4 };

static inline size_t series_padding(size_t chains) {
    return LANES * (chains + 2);
}

typedef struct series_loops {
    /* False if a value is NaN or infinite. */
    bool (*find_range)(const double *values, size_t count, double *least, double *most);

    /* to = (from - shift) * scale. */
    void (*rescale)(const double *from, size_t count, double shift, double scale, double *to);

    /* Subtracts each chain's mean, and returns the sum of the squares that are left. `means` needs
     * room for LANES * chains. */
    double (*centre)(series x, double *means);

    /* The sums over chains and times of x[t] x[t + k], for LAGS_AT_ONCE lags k from `lag`. */
    void (*lag_products)(series x, size_t lag, double *sums);

    /* How many bits are set both at some place and `shift` places on. A zero word follows. */
    size_t (*count_bit_pairs)(const uint64_t *bits, size_t words, size_t shift);
} series_loops;

SIMD_DECLARE(series_loops, series_loops);

typedef struct fourier_loops {
    /* As lag_products, for every lag below the length. False if memory runs out. */
    bool (*all_lag_products)(series x, double *sums);
} fourier_loops;

SIMD_DECLARE(fourier_loops, fourier_loops);

#endif
