/* The fast estimators against the definitions of Vehtari et al. (2021), written out plainly. */
#include "tables.h"

#include <string.h>

#include "lanes/lanes.h"

/* Chain after chain. */
typedef struct halves {
    double *x;
    size_t length, chains, count;
} halves;

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double *sorted_copy(const double *x, size_t count) {
    double *sorted = malloc((count + 1) * sizeof *x);
    assert_non_null(sorted);
    qsort(memcpy(sorted, x, count * sizeof *x), count, sizeof *x, compare);
    return sorted;
}

static double quantile(const double *x, size_t count, double p) {
    double *sorted = sorted_copy(x, count), place = p * (double)(count - 1);
    double below = sorted[(size_t)place], above = sorted[(size_t)ceil(place)];
    free(sorted);
    return p == 0.5 ? (below + above) / 2 : below + (place - floor(place)) * (above - below);
}

static double mean_of(const double *x, size_t count) {
    long double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i];
    return (double)(sum / count);
}

static double covariance(const double *x, size_t count, size_t lag) {
    double mean = mean_of(x, count), sum = 0;
    for (size_t i = 0; i + lag < count; i++)
        sum += (x[i] - mean) * (x[i + lag] - mean);
    return sum / (double)count;
}

static halves split(table t) {
    size_t n = t.draws / 2;
    halves h = {table_new(n, t.chains, 2).values, n, 2 * t.chains, 2 * t.chains * n};
    for (size_t c = 0; c < h.chains; c++) {
        for (size_t i = 0; i < n; i++)
            h.x[c * n + i] = *cell(t, c % 2 ? t.draws - n + i : i, c / 2, 0);
    }
    return h;
}

static double pooled_covariance(halves h, size_t lag) {
    double sum = 0;
    for (size_t c = 0; c < h.chains; c++)
        sum += covariance(h.x + c * h.length, h.length, lag);
    return sum / (double)h.chains;
}

static double within(halves h) {
    return pooled_covariance(h, 0) * (double)h.length / (double)(h.length - 1);
}

static double total_variance(halves h) {
    double mean = mean_of(h.x, h.count), between = 0;
    for (size_t c = 0; c < h.chains; c++)
        between += pow(mean_of(h.x + c * h.length, h.length) - mean, 2) / (double)(h.chains - 1);
    return pooled_covariance(h, 0) + between;
}

static double ess(halves h) {
    double w = within(h), total = total_variance(h), n = (double)h.count;
    if (total == 0)
        return n;
    double tau = -1, ceiling = INFINITY;
    for (size_t lag = 0;; lag += 2) {
        double even = lag ? 1 - (w - pooled_covariance(h, lag)) / total : 1;
        double pair = even + 1 - (w - pooled_covariance(h, lag + 1)) / total;
        if (pair <= 0 || lag + 4 >= h.length)
            return n / fmax(tau + (pair >= 0 ? even : fmax(even, 0)), 1 / log10(n));
        ceiling = fmin(ceiling, pair);
        tau += 2 * ceiling;
    }
}

/* Newton's method from 0 never overshoots, as the normal's tails are convex. */
static double normal_quantile(double p) {
    double z = 0;
    for (int i = 0; i < 20; i++)
        z -= (erfc(-z / M_SQRT2) / 2 - p) * sqrt(2 * M_PI) * exp(z * z / 2);
    return z;
}

static void normalise_ranks(halves h) {
    double *sorted = sorted_copy(h.x, h.count);
    for (size_t i = 0; i < h.count; i++) {
        const double *first = bsearch(&h.x[i], sorted, h.count, sizeof *sorted, compare);
        const double *last = first;
        while (first > sorted && first[-1] == h.x[i])
            first--;
        while (last + 1 < sorted + h.count && last[1] == h.x[i])
            last++;
        double rank = 1 + (double)((first - sorted) + (last - sorted)) / 2;
        h.x[i] = normal_quantile((rank - 0.375) / ((double)h.count + 0.25));
    }
    free(sorted);
}

static double ess_below(table t, double limit) {
    halves h = split(t);
    for (size_t i = 0; i < h.count; i++)
        h.x[i] = h.x[i] <= limit;
    double result = ess(h);
    free(h.x);
    return result;
}

static metro_statistics by_definition(table t) {
    size_t count = t.draws * t.chains;
    metro_statistics s = {
        .mean = mean_of(t.values, count),
        .sd = sqrt(covariance(t.values, count, 0) * (double)count / (double)(count - 1)),
        .q5 = quantile(t.values, count, 0.05),
        .q50 = quantile(t.values, count, 0.5),
        .q95 = quantile(t.values, count, 0.95)};
    s.ess_tail = fmin(ess_below(t, s.q5), ess_below(t, s.q95));
    halves bulk = split(t), folded = split(t);
    s.tau = (double)bulk.count / ess(bulk);
    s.mcse = s.sd * sqrt(s.tau / (double)bulk.count);
    double median = quantile(bulk.x, bulk.count, 0.5);
    for (size_t i = 0; i < folded.count; i++)
        folded.x[i] = fabs(folded.x[i] - median);
    normalise_ranks(bulk);
    normalise_ranks(folded);
    s.ess_bulk = ess(bulk);
    s.rhat =
        sqrt(fmax(total_variance(bulk) / within(bulk), total_variance(folded) / within(folded)));
    free(bulk.x);
    free(folded.x);
    return s;
}

static void check_at_every_level(table t) {
    metro_statistics truth = by_definition(t);
    for (simd_level level = 0; level <= simd_best(); level++) {
        setenv("METROLANE_SIMD", simd_levels[level].name, 1);
        metro_statistics s = statistics_of(t);
#define AGREES(field) assert_near(s.field, truth.field, 1e-8 * fabs(truth.field))
        assert_near(s.mean, truth.mean, 1e-10 * truth.sd);
        AGREES(sd);
        AGREES(mcse);
        AGREES(q5);
        AGREES(q50);
        AGREES(q95);
        AGREES(ess_bulk);
        AGREES(ess_tail);
        AGREES(rhat);
        AGREES(tau);
    }
    unsetenv("METROLANE_SIMD");
}

typedef enum distortion {
    PLAIN,
    REJECTIONS,
    RARE_TIES,
    COUNTS,
    HEAVY,
    SHIFTED,
    SCALED,
    KINDS
} distortion;

static void distort(table t, distortion kind) {
    stream coins = stream_open(7, STREAM_KERNEL, 0);
    for (size_t i = 0; i < t.draws * t.chains; i++) {
        double *x = &t.values[i], chain = (double)(i % t.chains);
        double rejected = kind == REJECTIONS ? 0.6 : 0.03;
        if ((kind == REJECTIONS || kind == RARE_TIES) && i >= t.chains &&
            stream_uniform(&coins) < rejected)
            *x = t.values[i - t.chains];
        else if (kind == COUNTS)
            *x = round(1.5 * *x);
        else if (kind == HEAVY)
            *x = copysign(exp(30 * fabs(*x)), *x);
        else if (kind == SHIFTED)
            *x += 1000 + chain;
        else if (kind == SCALED)
            *x *= 1 + chain;
    }
}

static void every_shape_and_kind_of_draws_agrees(UNUSED_STATE) {
    const size_t shapes[][2] = {{4, 5}, {7, 3}, {13, 40}, {64, 1}, {101, 2}, {250, 8}, {333, 3}};
    const double coefficients[] = {-0.7, 0, 0.9};
    uint64_t seed = 1;
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        table t = table_new(shapes[s][0], shapes[s][1], 1);
        for (int i = 0; i < 3 * KINDS; i++) {
            fill_autoregressive(t, 0, coefficients[i % 3], seed++);
            distort(t, (distortion)(i / 3));
            check_at_every_level(t);
        }
        free(t.values);
    }
}

/* Coins, two reals, whole numbers but for some, and too many whole numbers to count. */
static double few_values(double x, int kind) {
    return kind < 2        ? (x > 0.2) * (kind ? 0.3 : -1)
           : kind == 3     ? round(300 * x)
           : fabs(x) > 0.1 ? round(x)
                           : x;
}

static void columns_of_few_values_agree(UNUSED_STATE) {
    for (int i = 0; i < 8; i++) {
        table t = table_new(i < 4 ? 151 : 700, 6, 1);
        fill_autoregressive(t, 0, 0.5, (uint64_t)i);
        for (size_t n = 0; n < t.draws * t.chains; n++)
            t.values[n] = few_values(t.values[n], i % 4);
        check_at_every_level(t);
        free(t.values);
    }
}

/* Chains that lie apart stay correlated at every lag, in the bulk and in the tails. */
static void slow_chains_agree_through_the_fourier_transform(UNUSED_STATE) {
    for (size_t chains = 1; chains <= 5; chains += 2) {
        table t = table_new(3001, chains, 1);
        fill_autoregressive(t, 0, 0.995, chains);
        distort(t, SHIFTED);
        check_at_every_level(t);
        free(t.values);
    }
}

static void extreme_scales_change_no_diagnostic(UNUSED_STATE) {
    const int exponents[] = {-1000, -600, 600, 1022};
    table t = table_new(200, 4, 1);
    for (size_t e = 0; e < sizeof exponents / sizeof *exponents; e++) {
        fill_autoregressive(t, 0, 0.5, 3);
        metro_statistics plain = statistics_of(t);
        for (size_t i = 0; i < t.draws * t.chains; i++)
            t.values[i] = ldexp(t.values[i], exponents[e]);
        metro_statistics scaled = statistics_of(t);
        assert_near(ldexp(scaled.sd, -exponents[e]), plain.sd, 1e-12);
        assert_near(ldexp(scaled.mean, -exponents[e]), plain.mean, 1e-12);
        assert_near(scaled.tau, plain.tau, 1e-9);
        assert_near(scaled.ess_bulk, plain.ess_bulk, 1e-9);
        assert_near(scaled.rhat, plain.rhat, 1e-12);
    }
    free(t.values);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_and_kind_of_draws_agrees),
        cmocka_unit_test(columns_of_few_values_agree),
        cmocka_unit_test(slow_chains_agree_through_the_fourier_transform),
        cmocka_unit_test(extreme_scales_change_no_diagnostic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
