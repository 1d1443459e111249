/* Products with a matrix whose rows are contiguous.
 *
 * With one load for each multiply-add, loads set the pace. So here a load takes two neighbouring
 * elements of a row into every pair of lanes, and feeds two multiply-adds: one for the first chain
 * of each pair, and one for the second. */
#ifndef METRO_RUNTIME_PAIRED_PRODUCT_H
#define METRO_RUNTIME_PAIRED_PRODUCT_H

#include <stdint.h>

#include "lanes/pairs.h"
#include "runtime/frame.h"

enum { PAIRED_ROWS = 4, MOST_PAIRS = 6, PANEL_COLUMNS = 128 };

/* With fewer columns the shuffles cost what the loads save. */
static inline int is_worth_pairing(const model_product *p) {
    return p->column_stride == 1 && p->columns >= 2 * MOST_PAIRS;
}

/* Walks over data that will soon be needed, and asks for them in the second-level cache. */
typedef struct scout {
    uintptr_t at, stride;
} scout;

VEC_INLINE void scout_on(scout *ahead) {
    __builtin_prefetch((const void *)ahead->at, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
    ahead->at += ahead->stride;
}

/* Each vector of a group makes two products with a tile, and each of those fetches its own share of
 * a later tile, in `steps` steps. So memory is kept busy all the time. */
VEC_INLINE scout scout_for(const model_product *p, int is_back, long steps) {
    const long shares = 2 * MODEL_GROUP / METRO_WIDTH, bytes = 8 * p->rows * p->row_stride;
    scout ahead = {.at = (uintptr_t)p->matrix};
    if (p->frame->tiles_ahead && p->row_stride <= 2 * p->columns && steps) {
        ahead.at += bytes * p->frame->tiles_ahead + bytes * (2 * p->frame->turn + is_back) / shares;
        ahead.stride = (bytes / shares + steps - 1) / steps;
    }
    return ahead;
}

/* The products of `size` rows with x, whose pairs of elements have been interleaved. */
VEC_INLINE void multiply_rows(const int size, const double *row, long stride, const vec *x,
                              long columns, int adds, vec *result, scout *ahead) {
    vec first[PAIRED_ROWS] = {0}, second[PAIRED_ROWS] = {0};
    for (const vec *end = x + (columns & -2); x < end; x += 2, row += 2) {
        scout_on(ahead);
#pragma GCC unroll 8
        for (int j = 0; j < size; j++) {
            vec pair = vec_pair_splat(row + j * stride);
            first[j] += pair * x[0];
            second[j] += pair * x[1];
        }
    }
#pragma GCC unroll 8
    for (int j = 0; j < size; j++) {
        vec sum = vec_firsts(first[j], second[j]) + vec_seconds(first[j], second[j]);
        if (columns & 1)
            sum += row[j * stride] * *x;
        if (adds)
            sum += result[j];
        result[j] = sum;
    }
}

static inline void paired_multiply(const model_product *shape, const vec *x, vec *result) {
    const model_product p = *shape;
    scout ahead = scout_for(&p, 0, p.rows / PAIRED_ROWS * (p.columns / 2));
    for (long from = 0; from < p.columns; from += PANEL_COLUMNS) {
        long count = p.columns - from < PANEL_COLUMNS ? p.columns - from : PANEL_COLUMNS, row = 0;
        vec panel[PANEL_COLUMNS];
        panel[count - 1] = x[(from + count - 1) * p.step];
        for (long k = 1; k < count; k += 2) {
            vec a = x[(from + k - 1) * p.step], b = x[(from + k) * p.step];
            panel[k - 1] = vec_firsts(a, b);
            panel[k] = vec_seconds(a, b);
        }
        for (; row + PAIRED_ROWS <= p.rows; row += PAIRED_ROWS)
            multiply_rows(PAIRED_ROWS, p.matrix + row * p.row_stride + from, p.row_stride, panel,
                          count, from > 0, result + row, &ahead);
        for (; row < p.rows; row++)
            multiply_rows(1, p.matrix + row * p.row_stride + from, 0, panel, count, from > 0,
                          result + row, &ahead);
    }
}

/* The weighted sums of `size` columns, where (size + 1) / 2 is `pairs`. An odd last column pairs
 * with the one before it again. */
VEC_INLINE void sum_columns(const int pairs, long size, const double *row, const model_product *p,
                            const vec *weights, vec *sums, scout *ahead) {
    vec first[MOST_PAIRS] = {0}, second[MOST_PAIRS] = {0};
    for (const vec *end = weights + p->rows; weights < end; weights++, row += p->row_stride) {
        vec firsts = vec_firsts(*weights, *weights), seconds = vec_seconds(*weights, *weights);
        scout_on(ahead);
#pragma GCC unroll 8
        for (int j = 0; j < pairs; j++) {
            vec pair = vec_pair_splat(row + (j + 1 < pairs ? 2 * j : size - 2));
            first[j] += pair * firsts;
            second[j] += pair * seconds;
        }
    }
#pragma GCC unroll 8
    for (int j = 0; j < pairs; j++) {
        sums[2 * j] = vec_firsts(first[j], second[j]);
        sums[j + 1 < pairs ? 2 * j + 1 : size - 1] = vec_seconds(first[j], second[j]);
    }
}

static inline void paired_multiply_back(const model_product *shape, vec *x, const vec *weights,
                                        vec_mask mask) {
    const model_product p = *shape;
    long blocks = (p.columns + 2 * MOST_PAIRS - 1) / (2 * MOST_PAIRS);
    scout ahead = scout_for(&p, 1, blocks * p.rows);
    for (long column = 0; blocks; blocks--) {
        vec sums[2 * MOST_PAIRS];
        long left = p.columns - column, size = blocks > 1 ? (left / blocks + 1) & -2 : left;
#define SUM_COLUMNS(pairs) sum_columns(pairs, size, p.matrix + column, &p, weights, sums, &ahead)
        switch ((size + 1) / 2) {
        case 3: SUM_COLUMNS(3); break;
        case 4: SUM_COLUMNS(4); break;
        case 5: SUM_COLUMNS(5); break;
        default: SUM_COLUMNS(MOST_PAIRS);
        }
        for (long j = 0; j < size; j++, column++)
            x[column * p.step] = vec_select(mask, x[column * p.step] + sums[j], x[column * p.step]);
    }
}

#endif
