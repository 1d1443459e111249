/* The estimators of Vehtari et al. (2021), with the end corrections that Stan and ArviZ make. Most
 * chains need a dozen lags, so autocovariances are worked out only when they are asked for. */
#include "stats/mixing.h"

#include <math.h>
#include <string.h>

#include "stats/draws.h"

/* The lags after which a Fourier transform of them all is likely to be cheaper. */
enum { MOST_DIRECT_LAGS = 96, MOST_BIT_LAGS = 400 };

typedef struct lag_source lag_source;
struct lag_source {
    const mixer *m;
    void (*extend)(lag_source *source); /* Raises `known`. */
    size_t known;                       /* The lags below this are in m->sums. */
    double likely_lags;          /* Twice the correlation time that the chains' means suggest. */
    double squared_means, edges; /* For indicators. */
};

/* Of every stride-th value below `end`. */
static spread sample_spread(const double *values, size_t end, size_t stride) {
    size_t count = (end + stride - 1) / stride;
    spread s = {0};
    for (size_t i = 0; i < end; i += stride)
        s.mean += values[i];
    s.mean /= (double)count;
    for (size_t i = 0; i < end; i += stride)
        s.between += (values[i] - s.mean) * (values[i] - s.mean);
    s.between /= (double)count - 1;
    return s;
}

static spread spread_of(const mixer *m, double squares) {
    spread s = sample_spread(m->means, m->x.chains, 1);
    s.within = squares / ((double)m->x.chains * (double)m->x.length);
    return s;
}

spread measure_spread(const mixer *m) {
    return spread_of(m, m->loops->centre(m->x, m->means));
}

double rhat_of(const mixer *m, spread s) {
    double n = (double)m->x.length;
    return sqrt((s.within + s.between) / s.within * (n - 1) / n);
}

/* Margossian et al. (2024): sqrt(1 + B / W), where B is the variance of the superchains' means, and
 * W is the mean variance between the chains of one, plus that within a chain. Each half of a family
 * is a superchain, so that a drift which all families share shows too. */
double nested_rhat_of(const mixer *m, spread s) {
    size_t chains = m->x.chains / 2;
    if (chains <= MOST_UNNESTED)
        return NAN;
    double means[2 * FAMILIES], n = (double)m->x.length, within = s.within * n / (n - 1);
    for (size_t k = 0; k < 2 * (size_t)FAMILIES; k++) {
        size_t half = k / FAMILIES, family = k % FAMILIES;
        spread members =
            sample_spread(m->means + half * chains + family, chains - family, FAMILIES);
        means[k] = members.mean;
        within += members.between / (2 * FAMILIES);
    }
    return sqrt(1 + sample_spread(means, 2 * (size_t)FAMILIES, 1).between / within);
}

static double correlation_at(lag_source *source, spread s, size_t lag) {
    while (source->known <= lag)
        source->extend(source);
    double n = (double)source->m->x.length;
    double covariance = source->m->sums[lag] / (n * (double)source->m->x.chains);
    return 1 - (s.within * n / (n - 1) - covariance) / (s.within + s.between);
}

/* Geyer's initial monotone sequence: sums of adjacent pairs, for as long as they are positive, each
 * held down to the one before. The even term of the last pair counts once. */
static double sum_correlations(lag_source *source, spread s) {
    source->likely_lags = 2 * (double)source->m->x.length * s.between / s.within;
    double even = 1, pair = even + correlation_at(source, s, 1), least = INFINITY, sum = 0;
    for (size_t lag = 2; lag + 2 < source->m->x.length && pair > 0; lag += 2) {
        least = pair < least ? pair : least;
        sum += least;
        even = correlation_at(source, s, lag);
        pair = even + correlation_at(source, s, lag + 1);
    }
    return 2 * sum - 1 + (even > 0 || pair >= 0 ? even : 0);
}

static bool transform_pays(const lag_source *source, size_t most_lags) {
    size_t length = source->m->x.length;
    if (source->known > most_lags)
        return length > 2 * source->known;
    return source->likely_lags > (double)most_lags && length > most_lags;
}

static void extend_products(lag_source *source) {
    const mixer *m = source->m;
    if (transform_pays(source, MOST_DIRECT_LAGS) && m->fourier->all_lag_products(m->x, m->sums)) {
        source->known = m->x.length;
    } else {
        m->loops->lag_products(m->x, source->known, m->sums + source->known);
        source->known += LAGS_AT_ONCE;
    }
}

double correlation_time(const mixer *m, spread s) {
    return sum_correlations(&(lag_source){.m = m, .extend = extend_products, .known = 1}, s);
}

static double bit_at(const uint64_t *bits, size_t place) {
    return (double)(int)(bits[place / 64] >> place % 64 & 1);
}

static size_t word_count(const mixer *m) {
    return (m->x.length * m->x.chains + 63) / 64;
}

static void unpack_bits(const mixer *m) {
    for (size_t i = 0; i < m->x.length * m->x.chains; i++)
        m->x.values[i] = bit_at(m->bits, i);
    m->loops->centre(m->x, m->means);
}

/* For a chain a of length n and mean u, the centred products at lag k add up to
 *     sum of a[t] a[t + k] - (n + k) u^2 + u (the sum of the first k and the last k of a),
 * and the first term is a count of bits. */
static void extend_bit_products(lag_source *source) {
    const mixer *m = source->m;
    size_t lag = source->known, length = m->x.length, chains = m->x.chains;
    if (transform_pays(source, MOST_BIT_LAGS)) {
        unpack_bits(m);
        source->extend = extend_products;
        return;
    }
    double edges = 0;
    for (size_t c = 0; c < chains; c++)
        edges += m->means[c] * (bit_at(m->bits, (lag - 1) * chains + c) +
                                bit_at(m->bits, (length - lag) * chains + c));
    source->edges += edges;
    size_t pairs = m->loops->count_bit_pairs(m->bits, word_count(m), lag * chains);
    m->sums[lag] = (double)pairs - (double)(length + lag) * source->squared_means + source->edges;
    source->known++;
}

double indicator_correlation_time(const mixer *m, const uint32_t *places, size_t count) {
    if (count == 0 || count == m->x.length * m->x.chains)
        return 1;
    memset(m->bits, 0, (word_count(m) + 1) * sizeof *m->bits);
    memset(m->means, 0, m->x.chains * sizeof *m->means);
    const uint32_t chains = (uint32_t)m->x.chains, mask = chains - 1;
    for (size_t i = 0; i < count; i++) {
        m->bits[places[i] / 64] |= 1ULL << places[i] % 64;
        m->means[chains & mask ? places[i] % chains : places[i] & mask]++;
    }
    lag_source source = {.m = m, .extend = extend_bit_products, .known = 1};
    double n = (double)m->x.length;
    for (size_t c = 0; c < m->x.chains; c++) {
        m->means[c] /= n;
        source.squared_means += m->means[c] * m->means[c];
    }
    return sum_correlations(&source, spread_of(m, (double)count - n * source.squared_means));
}
