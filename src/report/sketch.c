#include "report/sketch.h"

#include <math.h>

#include "base/try.h"
#include "stats/ranks.h"

enum { MOST_TAKEN = 1 << 20, LEAST_PANEL_WIDTH = 4 };

/* Beyond this a difference of two draws could overflow. */
static const double LARGEST = 1e300;

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

static size_t draw_count(const sketcher *s) {
    return s->length * s->draws.chains;
}

metro_status sketcher_new(sketcher **made, arena *memory, draws_view draws, const size_t *columns,
                          size_t column_count, metro_error *error) {
    simd_level level;
    TRY(simd_choose(&level, error));
    size_t skip = (draws.draws * draws.chains + MOST_TAKEN - 1) / MOST_TAKEN;
    size_t length = (draws.draws + skip - 1) / skip;
    size_t count = length * draws.chains, room = count + series_padding(draws.chains);
    size_t width = draws_panel_width(draws);
    width = lesser(width > LEAST_PANEL_WIDTH ? width : LEAST_PANEL_WIDTH, column_count);
    size_t panel = width * count;
    sketcher *s = ARENA_NEW(memory, sketcher);
    if (!s || !(s->spaced = ARENA_ARRAY(memory, double, panel)) ||
        !(s->early = skip > 1 ? ARENA_ARRAY(memory, double, panel) : s->spaced) ||
        !(s->work = ARENA_ARRAY(memory, double, room)) ||
        !(s->rank_shares = ARENA_ARRAY(memory, double, 2 * count)) ||
        !(s->sorter.sorted = ARENA_ARRAY(memory, double, room)) ||
        !(s->sorter.order = ARENA_ARRAY(memory, uint32_t, room)) ||
        !(s->sorter.keys = ARENA_ARRAY(memory, uint32_t, room)) ||
        !(s->sorter.places = ARENA_ARRAY(memory, uint32_t, room)) ||
        !(s->sorter.items = ARENA_ARRAY(memory, uint64_t, room)))
        return fail_memory(error);
    s->draws = draws;
    s->columns = columns;
    s->column_count = column_count;
    s->width = width;
    s->length = length;
    s->skip = skip;
    s->loops = SIMD_PICK(series_loops, level);
    for (size_t i = 0; i < 2 * count - 1; i++) /* The ranks 1, 1.5, 2, ..., brought into (0, 1). */
        s->rank_shares[i] = (double)(i + 1) / (double)(2 * count);
    *made = s;
    return METRO_OK;
}

bool has_plots(const metro_statistics *row) {
    return row->sd > 0 && row->sd < LARGEST / 1e6 && fabs(row->q50) < LARGEST;
}

/* Bowley's measure, from three quantiles. */
static double skewness(double low, double middle, double high) {
    return fabs(high + low - 2 * middle) / (high - low);
}

bool suits_logs(const metro_statistics *row) {
    return row->q5 > 0 && row->q95 > 10 * row->q5 &&
           skewness(log(row->q5), log(row->q50), log(row->q95)) <
               skewness(row->q5, row->q50, row->q95);
}

static double scaled(double x, bool is_log) {
    return is_log ? log(x) : x;
}

static void thin_trace(const sketcher *s, detail most, sketch *out) {
    out->chains = lesser(most.chains, s->draws.chains);
    size_t each = out->chains > 1 ? most.points / out->chains : most.points;
    out->stride = (s->length + each - 1) / each;
    out->length = (s->length + out->stride - 1) / out->stride;
    for (size_t c = 0; c < out->chains; c++) {
        for (size_t t = 0; t < out->length; t++)
            out->trace[c * out->length + t] =
                scaled(s->values[t * out->stride * s->draws.chains + c], out->trace_is_log);
    }
    out->stride *= s->skip;
}

static bool are_whole(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (values[i] != floor(values[i]) || fabs(values[i]) > 1e15)
            return false;
    }
    return true;
}

/* A long tail is cut off, so that the bulk keeps its shape. Whole numbers get whole bins. */
static void lay_bins(const sketcher *s, const metro_statistics *row, size_t most, sketch *out) {
    size_t count = draw_count(s);
    double q5 = scaled(row->q5, out->bins_are_log), q95 = scaled(row->q95, out->bins_are_log);
    double reach = q95 - q5;
    out->low = scaled(s->sorter.sorted[0], out->bins_are_log);
    out->high = scaled(s->sorter.sorted[count - 1], out->bins_are_log);
    if (reach > 0 && out->high - out->low > 3.5 * reach) {
        out->low = fmax(out->low, q5 - reach);
        out->high = fmin(out->high, q95 + reach);
    }
    out->bins = lesser(most, (size_t)ceil(3 * cbrt((double)count)));
    if (out->bins_are_log || !are_whole(s->values, count))
        return;
    double span = floor(out->high) - ceil(out->low) + 1, width = ceil(span / (double)out->bins);
    out->bins = (size_t)ceil(span / width);
    out->low = ceil(out->low) - 0.5;
    out->high = out->low + width * (double)out->bins;
}

static void fill_bins(const sketcher *s, sketch *out) {
    size_t count = draw_count(s);
    double share = 1 / (double)count;
    memset(out->shares, 0, sizeof out->shares);
    out->outside = 0;
    for (size_t i = 0; i < count; i++) {
        double place =
            (scaled(s->values[i], out->bins_are_log) - out->low) / (out->high - out->low);
        if (place >= 0 && place <= 1)
            out->shares[lesser((size_t)(place * (double)out->bins), out->bins - 1)] += share;
        else
            out->outside += share;
    }
}

static void count_ranks(const sketcher *s, size_t most, sketch *out) {
    draws_view draws = s->draws;
    size_t bins = out->rank_bins = lesser(most, 2 + s->length / 20);
    assign_scores(&s->sorter, draw_count(s), s->rank_shares, s->work);
    memset(out->ranks, 0, out->chains * bins * sizeof *out->ranks);
    for (size_t t = 0; t < s->length; t++) {
        for (size_t c = 0; c < out->chains; c++)
            out->ranks[c * bins + (size_t)(s->work[t * draws.chains + c] * (double)bins)] +=
                (double)bins / (double)s->length;
    }
}

static series centre_chains(const sketcher *s, const double *values, const metro_statistics *row) {
    series x = {s->work, s->length, s->draws.chains};
    size_t count = draw_count(s);
    for (size_t c = 0; c < x.chains; c++) {
        double first = values[c], sum = 0;
        for (size_t i = c; i < count; i += x.chains)
            sum += x.values[i] = (values[i] - first) / row->sd;
        for (size_t i = c; i < count; i += x.chains)
            x.values[i] -= sum / (double)x.length;
    }
    return x;
}

/* Within chains, out to three correlation times or half the chain. Frozen chains have no lags. */
static void correlate(const sketcher *s, series x, const metro_statistics *row, size_t most,
                      sketch *out) {
    double sums[LAGS_AT_ONCE], reach = fmin(fmax(3 * row->tau, 1), (double)x.length / 2);
    out->lag_step = (size_t)fmax(reach / (double)(most - 1), 1);
    out->lags = lesser(most, 1 + x.length / 2 / out->lag_step);
    for (size_t k = 0; k < out->lags; k++) {
        size_t offset = out->lag_step == 1 ? k % LAGS_AT_ONCE : 0;
        if (offset == 0)
            s->loops->lag_products(x, k * out->lag_step, sums);
        out->correlations[k] = sums[offset];
    }
    double squares = out->correlations[0];
    out->lags = squares > 0 ? out->lags : 0;
    for (size_t k = 0; k < out->lags; k++)
        out->correlations[k] /= squares;
}

static void take_draw(const sketcher *s, size_t draw, double *to) {
    size_t chains = s->draws.chains, width = s->draws.columns;
    const double *rows = s->draws.values + draw * chains * width;
    for (size_t place = s->first; place < s->end; place++, to += draw_count(s)) {
        for (size_t c = 0; c < chains; c++)
            to[c] = rows[c * width + s->columns[place]];
    }
}

static void fill_panel(sketcher *s, size_t first) {
    s->first = first;
    s->end = lesser(first + s->width, s->column_count);
    for (size_t t = 0; t < s->draws.draws; t++) {
        draws_passing(s->draws, t);
        if (t % s->skip == 0)
            take_draw(s, t, s->spaced + t / s->skip * s->draws.chains);
        if (s->skip > 1 && t < s->length)
            take_draw(s, t, s->early + t * s->draws.chains);
    }
}

const sketch *sketch_column(sketcher *s, size_t place, const metro_statistics *row, detail most) {
    if (place < s->first || place >= s->end)
        fill_panel(s, place);
    size_t count = draw_count(s), offset = (place - s->first) * count;
    s->values = s->spaced + offset;
    double least, greatest;
    s->loops->find_range(s->values, count, &least, &greatest);
    if (least == greatest)
        return NULL;
    sort_values(&s->sorter, s->values, count, least, greatest);

    sketch *out = &s->result;
    out->trace_is_log = least > 0 && suits_logs(row);
    out->bins_are_log = out->trace_is_log && row->q95 > 12 * row->q50;
    thin_trace(s, most, out);
    lay_bins(s, row, most.bins, out);
    fill_bins(s, out);
    count_ranks(s, most.rank_bins, out);
    correlate(s, centre_chains(s, s->early + offset, row), row, most.lags, out);
    return out;
}
