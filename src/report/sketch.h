/* The numbers behind one variable's plots. */
#ifndef METRO_REPORT_SKETCH_H
#define METRO_REPORT_SKETCH_H

#include "base/arena.h"
#include "stats/draws.h"
#include "stats/series.h"
#include "stats/sort.h"

enum { MOST_POINTS = 4096, MOST_BINS = 96, MOST_CHAINS = 64, MOST_RANK_BINS = 20, MOST_LAGS = 31 };

/* The most of each that a sketch may have. `points` are shared out among the chains. */
typedef struct detail {
    size_t chains, points, bins, rank_bins, lags;
} detail;

/* Where a flag says so, values and edges are natural logs. */
typedef struct sketch {
    size_t chains; /* The run's first ones, for the trace and the ranks. */

    bool trace_is_log;
    size_t stride, length;
    double trace[MOST_POINTS]; /* Every stride-th draw, chain by chain. */

    bool bins_are_log;
    size_t bins;
    double low, high, outside;
    double shares[MOST_BINS];

    size_t rank_bins;
    double ranks[MOST_CHAINS * MOST_RANK_BINS]; /* Chain by chain; 1 is an even share. */

    size_t lags, lag_step;
    double correlations[MOST_LAGS];
} sketch;

/* Scratch memory for one shape of draws. Of very long chains it takes `length` draws: the first for
 * the autocorrelations, and one in every `skip` for the rest. One pass over the draws takes those
 * of several columns into a panel. */
typedef struct sketcher {
    draws_view draws;
    size_t length, skip;
    const series_loops *loops;
    const size_t *columns; /* In the order in which they are sketched. */
    size_t column_count;
    size_t first, end, width; /* The places in that order that the panel holds, and the most. */
    double *spaced, *early;   /* The panel: a series for each place. One array if `skip` is 1. */
    const double *values;     /* The spaced draws of the column at hand. */
    double *work, *rank_shares;
    sorter sorter;
    sketch result;
} sketcher;

/* There must be draws. `columns` must outlast the sketcher. */
metro_status sketcher_new(sketcher **made, arena *memory, draws_view draws, const size_t *columns,
                          size_t column_count, metro_error *error);

/* Whether the draws are finite and vary. */
bool has_plots(const metro_statistics *row);

/* Whether a variable is positive, spans a decade, and is less skewed as its log. */
bool suits_logs(const metro_statistics *row);

/* For the column at that place in the order, which has plots. The result lasts until the next call.
 * It is NULL if the draws that were taken are all equal. */
const sketch *sketch_column(sketcher *s, size_t place, const metro_statistics *row, detail most);

#endif
