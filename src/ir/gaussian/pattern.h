/* The order of elimination for Q = L D L', and where L is not zero. All lanes share them. */
#ifndef METRO_IR_GAUSSIAN_PATTERN_H
#define METRO_IR_GAUSSIAN_PATTERN_H

#include "ir/gaussian/entries.h"

/* A panel is so many columns in a row that end in the same rows, their tail. They update those
 * rows together, which saves most of the loads and stores. */
enum { PANEL = 4, LEAST_TAIL = 4 };

/* The numbers lie in one array of places: the diagonal, r, and then what is below the diagonal,
 * column by column. */
typedef struct sparse_pattern {
    int size, block_size; /* The rest is the border (border.h), which is not eliminated. */
    int *coordinates;     /* In the order of elimination. */
    int *starts, *rows;   /* Of the columns below the diagonal. Rows ascend. */
    int *updates; /* For each column and each pair i > j of its rows, the place of (i, j). */
    size_t update_count;
    int *tails; /* For the last column of a panel, the length of that; else 0. */
} sparse_pattern;

/* What is known before the pattern is filled in. */
typedef struct elimination {
    int size, block_size;
    int *coordinates, *positions; /* Each is the other's inverse. */
    int *starts, *columns;        /* Of the rows of Q left of the diagonal. */
    int *parents, *counts;        /* The elimination tree, and the columns' entries in L. */
} elimination;

elimination plan_elimination(graph *g, const gaussian_block *block, const entry_list *list);

/* Of factorising a column with this many entries, solving with it, and the adjoints of both. */
static inline double column_cost(int count) {
    return 60 + count * (18 + 4.0 * count);
}

sparse_pattern fill_pattern(const elimination *plan, arena *scratch, arena *kept);

/* Of an entry of Q, by positions in the order. */
int pattern_place(const sparse_pattern *pattern, int i, int j);

static inline int pattern_sum_count(const sparse_pattern *pattern) {
    return (pattern->size - pattern->block_size) / 2;
}

static inline size_t pattern_place_count(const sparse_pattern *pattern) {
    return 2 * (size_t)pattern->size + (size_t)pattern->starts[pattern->size];
}

#endif
