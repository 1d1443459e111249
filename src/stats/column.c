#include "stats/column.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stats/histogram.h"
#include "stats/mixing.h"
#include "stats/ranks.h"

enum { LEAST_DRAWS = 4, LEAST_ESS_TO_TELL = 100, PREFETCH_DISTANCE = 16 };

/* A copied column is a series of the chains' halves, followed by any middle draws. */
struct column_workspace {
    size_t draws, count, ranked;
    size_t stride; /* From one copied column to the next. */
    double *columns;
    const double *scores;
    sorter sorter;
    mixer mixer;
};

/* The next `count` items of a block that starts at `base`, which is NULL when measuring it. */
static void *carve(char *base, size_t *used, size_t count, size_t size) {
    void *start = base ? base + *used : NULL;
    *used += (count * size / sizeof(lanes) + 1) * sizeof(lanes);
    return start;
}

static size_t lay_out(column_workspace *w, size_t columns, char *base) {
    series *x = &w->mixer.x;
    size_t used = 0;
    carve(base, &used, 1, sizeof *w);
    w->columns = carve(base, &used, columns * w->stride, sizeof(double));
    w->sorter.sorted = carve(base, &used, w->count, sizeof(double));
    w->sorter.order = carve(base, &used, w->count, sizeof(uint32_t));
    w->sorter.keys = carve(base, &used, w->count, sizeof(uint32_t));
    w->sorter.places = carve(base, &used, w->count, sizeof(uint32_t));
    w->sorter.items = carve(base, &used, w->count, sizeof(uint64_t));
    x->values = carve(base, &used, w->ranked + series_padding(x->chains), sizeof(double));
    w->mixer.means = carve(base, &used, LANES * x->chains, sizeof(double));
    w->mixer.sums = carve(base, &used, x->length + LAGS_AT_ONCE, sizeof(double));
    w->mixer.bits = carve(base, &used, w->ranked / 64 + 2, sizeof(uint64_t));
    return used;
}

/* A Fourier transform takes one chain in each lane, and idle lanes would cost memory. */
static simd_level transform_level(simd_level level, size_t chains) {
    while (level > 0 && (size_t)simd_levels[level - 1].width >= chains)
        level--;
    return level;
}

column_workspace *column_workspace_new(draws_view draws, const double *scores, simd_level level) {
    size_t count = draws.draws * draws.chains;
    column_workspace plan = {
        .draws = draws.draws,
        .count = count,
        .ranked = ranked_count(draws),
        .stride =
            ((count / LANES + 1) | 1) * LANES, /* An odd number of lines spreads cache sets. */
        .scores = scores,
        .mixer = {.loops = SIMD_PICK(series_loops, level),
                  .fourier = SIMD_PICK(fourier_loops, transform_level(level, draws.chains)),
                  .x = {.length = draws.draws / 2, .chains = count ? 2 * draws.chains : 0}},
    };
    size_t columns = draws.columns < COLUMN_BLOCK ? draws.columns : COLUMN_BLOCK;
    column_workspace *w = aligned_alloc(sizeof(lanes), lay_out(&plan, columns, NULL));
    if (!w)
        return NULL;
    lay_out(&plan, columns, (char *)w);
    *w = plan;
    memset(w->mixer.x.values + w->ranked, 0, series_padding(w->mixer.x.chains) * sizeof(double));
    return w;
}

static void copy_columns(column_workspace *w, draws_view draws, size_t first, size_t count) {
    size_t half = draws.draws / 2, second = draws.draws - half, stride = w->stride;
    size_t ahead = PREFETCH_DISTANCE * draws.columns, end = w->count * draws.columns;
    size_t from = first;
    for (size_t t = 0; t < draws.draws; t++) {
        draws_passing(draws, t);
        size_t slot = t < half ? 2 * t : t >= second ? 2 * (t - second) + 1 : 2 * half;
        double *to = w->columns + slot * draws.chains;
        for (size_t c = 0; c < draws.chains; c++, from += draws.columns) {
            if (from + ahead < end) {
                __builtin_prefetch(draws.values + from + ahead);
                __builtin_prefetch(draws.values + from + ahead + count - 1);
            }
            for (size_t j = 0; j < count; j++)
                to[j * stride + c] = draws.values[from + j];
        }
    }
}

/* Hyndman and Fan's type 7, as in R and NumPy. Between equal neighbours it is exact. */
static double quantile(const double *sorted, size_t count, double p) {
    double place = p * (double)(count - 1), fraction = place - floor(place);
    double below = sorted[(size_t)place], above = sorted[(size_t)ceil(place)];
    double gap = above - below;
    return isfinite(gap) ? below + fraction * gap : (1 - fraction) * below + fraction * above;
}

static void drop_middle_draws(const column_workspace *w) {
    const sorter *s = &w->sorter;
    for (size_t i = 0, kept = 0; w->ranked < w->count && i < w->count; i++) {
        s->sorted[kept] = s->sorted[i];
        s->order[kept] = s->order[i];
        kept += s->order[i] < w->ranked;
    }
}

static bool is_frozen(const column_workspace *w, const double *x) {
    for (size_t i = w->mixer.x.chains; i < w->ranked; i++) {
        if (x[i] != x[i - w->mixer.x.chains])
            return false;
    }
    return true;
}

/* Leaves the draws in the mixer, centred, and scaled so that no square overflows or vanishes. */
static spread describe_moments(const column_workspace *w, const double *x, metro_statistics *row) {
    const double *sorted = w->sorter.sorted;
    double shift = row->q50, half_range = sorted[w->count - 1] / 2 - sorted[0] / 2;
    double scale = 1 / fmax(half_range, 0x1p-1000);
    spread s = {0};
    if (w->ranked) {
        w->mixer.loops->rescale(x, w->ranked, shift, scale, w->mixer.x.values);
        s = measure_spread(&w->mixer);
    }
    double chains = (double)w->mixer.x.chains, mean = s.mean;
    double squares = (double)w->ranked * (s.within + s.between * (chains - 1) / chains);
    for (size_t i = w->ranked; i < w->count; i++) { /* Welford's update. */
        double value = (x[i] - shift) * scale, gap = value - mean;
        mean += gap / (double)(i + 1);
        squares += gap * (value - mean);
    }
    row->mean = shift + mean / scale;
    row->sd = sqrt(squares / (double)(w->count - 1)) / scale;
    return s;
}

/* For antithetic chains the estimate of tau is noisy and can be negative, so it has a floor. */
static double ess_from(const column_workspace *w, double tau, metro_statistics *row) {
    double n = (double)w->ranked, least = 1 / log10(n);
    if (tau < least)
        row->caveat = METRO_CAVEAT_CAPPED;
    return n / fmax(tau, least);
}

static void describe_ranks(const column_workspace *w, metro_statistics *row) {
    const sorter *s = &w->sorter;
    const mixer *m = &w->mixer;
    drop_middle_draws(w);
    size_t low = count_at_most(s->sorted, w->ranked, row->q5);
    size_t high = count_at_most(s->sorted, w->ranked, row->q95);
    double low_tau = indicator_correlation_time(m, s->order, low);
    double high_tau = indicator_correlation_time(m, s->order + high, w->ranked - high);
    row->ess_tail = ess_from(w, fmax(low_tau, high_tau), row);

    assign_scores(s, w->ranked, w->scores, m->x.values);
    spread bulk = measure_spread(m);
    double nested = nested_rhat_of(m, bulk);
    row->ess_bulk = ess_from(w, correlation_time(m, bulk), row);

    /* If all draws are equally far from the median the folded R-hat is NaN, which fmax skips. */
    assign_folded_scores(s, w->ranked, w->scores, m->x.values);
    spread folded = measure_spread(m);
    row->rhat = fmax(rhat_of(m, bulk), rhat_of(m, folded));
    row->nested_rhat = fmax(nested, nested_rhat_of(m, folded));
}

static void describe_varying(const column_workspace *w, const double *x, metro_statistics *row) {
    row->q5 = quantile(w->sorter.sorted, w->count, 0.05);
    row->q50 = quantile(w->sorter.sorted, w->count, 0.5);
    row->q95 = quantile(w->sorter.sorted, w->count, 0.95);
    fill_histogram(w->sorter.sorted, w->count, row->histogram);
    spread raw = describe_moments(w, x, row);
    if (w->draws < LEAST_DRAWS || is_frozen(w, x)) {
        row->caveat = w->draws < LEAST_DRAWS ? METRO_CAVEAT_TOO_FEW : METRO_CAVEAT_FROZEN;
        return;
    }
    double ess = ess_from(w, correlation_time(&w->mixer, raw), row);
    row->mcse = row->sd / sqrt(ess);
    row->tau = (double)w->ranked / ess;
    describe_ranks(w, row);
    if (ess < LEAST_ESS_TO_TELL || (double)w->draws < LEAST_DRAWS_TO_TELL * fmax(row->tau, 1))
        row->caveat = METRO_CAVEAT_TOO_SHORT;
}

metro_statistics undefined_statistics(const char *name) {
    return (metro_statistics){
        name, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, METRO_CAVEAT_NONE, {0}};
}

static void describe_column(const column_workspace *w, const double *x, metro_statistics *row) {
    *row = undefined_statistics(row->name);
    double least, most;
    if (w->count == 0) {
        row->caveat = METRO_CAVEAT_TOO_FEW;
    } else if (!w->mixer.loops->find_range(x, w->count, &least, &most)) {
        row->caveat = METRO_CAVEAT_NOT_FINITE;
    } else if (least == most) {
        row->mean = row->q5 = row->q50 = row->q95 = least;
        row->sd = w->count > 1 ? 0 : NAN;
        row->caveat = w->draws < LEAST_DRAWS ? METRO_CAVEAT_TOO_FEW : METRO_CAVEAT_CONSTANT;
    } else {
        sort_values(&w->sorter, x, w->count, least, most);
        describe_varying(w, x, row);
    }
}

void describe_columns(column_workspace *w, draws_view draws, size_t first, size_t count,
                      metro_statistics *rows) {
    copy_columns(w, draws, first, count);
    for (size_t j = 0; j < count; j++)
        describe_column(w, w->columns + j * w->stride, &rows[j]);
}
