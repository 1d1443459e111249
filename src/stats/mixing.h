/* R-hat and the autocorrelation time of an even number of chains. */
#ifndef METRO_STATS_MIXING_H
#define METRO_STATS_MIXING_H

#include "stats/series.h"

typedef struct mixer {
    const series_loops *loops;
    const fourier_loops *fourier;
    series x;
    double *means;  /* Room for LANES * chains. */
    double *sums;   /* Room for length + LAGS_AT_ONCE. */
    uint64_t *bits; /* Room for a bit for each value, and two words more. */
} mixer;

typedef struct spread {
    double mean;
    double within;  /* The mean of the chains' variances, whose divisor is their length. */
    double between; /* The sample variance of the chains' means. */
} spread;

/* Leaves each chain of m->x centred. */
spread measure_spread(const mixer *m);

double rhat_of(const mixer *m, spread s);

/* For the halves of more than MOST_UNNESTED chains, just after measure_spread. Otherwise NaN. */
double nested_rhat_of(const mixer *m, spread s);

/* 1 + 2 sum of rho for m->x, which measure_spread has centred. It can be zero or less. */
double correlation_time(const mixer *m, spread s);

/* The same for a series that is 1 at the listed places and 0 elsewhere. A constant one gives 1. May
 * overwrite m->x. */
double indicator_correlation_time(const mixer *m, const uint32_t *places, size_t count);

#endif
