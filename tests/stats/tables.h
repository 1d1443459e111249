/* Draws with known properties. */
#ifndef METRO_TESTS_STATS_TABLES_H
#define METRO_TESTS_STATS_TABLES_H

#include <math.h>
#include <stdlib.h>

#include "lanes/stream.h"
#include "stats/summary.h"
#include "support/check.h"

typedef struct table {
    double *values;
    size_t draws, chains, columns;
} table;

static inline table table_new(size_t draws, size_t chains, size_t columns) {
    table t = {calloc(draws * chains * columns + 1, sizeof(double)), draws, chains, columns};
    assert_non_null(t.values);
    return t;
}

static inline double *cell(table t, size_t draw, size_t chain, size_t column) {
    return &t.values[(draw * t.chains + chain) * t.columns + column];
}

/* Stationary AR(1) chains of unit variance, whose tau is (1 + phi) / (1 - phi). */
static inline void fill_autoregressive(table t, size_t column, double phi, uint64_t seed) {
    for (size_t c = 0; c < t.chains; c++) {
        stream noise = stream_open(seed, STREAM_KERNEL, (uint32_t)c);
        double x = stream_normal(&noise);
        for (size_t i = 0; i < t.draws; i++)
            *cell(t, i, c, column) = x = phi * x + sqrt(1 - phi * phi) * stream_normal(&noise);
    }
}

static inline metro_summary *summarise(table t) {
    static const char *const names[] = {"a", "b", "c", "d"};
    assert_true(t.columns <= 4);
    metro_summary *s = metro_summary_of_array(t.values, t.draws, t.chains, t.columns, names, NULL);
    assert_non_null(s);
    return s;
}

/* Of the first column. */
static inline metro_statistics statistics_of(table t) {
    metro_summary *summary = summarise(t);
    metro_statistics row = *metro_summary_row(summary, 0);
    metro_summary_free(summary);
    row.name = NULL;
    return row;
}

#endif
