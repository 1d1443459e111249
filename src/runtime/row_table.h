/* The rows of a likelihood, condensed as they come. Rows with the same key become one whose values
 * are their sums. If the values are the coefficients of a squared linear form, they become the
 * triangle R of their QR factorisation, whose few rows have the same sum of squares. */
#ifndef METRO_RUNTIME_ROW_TABLE_H
#define METRO_RUNTIME_ROW_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "runtime/frame.h"

/* A condensed row costs more than a plain one, so there must be at most this share of them. */
#define ROW_TABLE_WORTHWHILE 0.6

/* Starts as {0}. It gives up, and holds nothing, if it grows large and saves too little, if a value
 * is not finite, or if memory runs out. */
typedef struct row_table {
    row_shape shape;
    double *rows;
    size_t count, capacity, seen;
    bool gave_up;
} row_table;

void row_table_add(row_table *table, const row_shape *shape, const double *row);
void row_table_finish(row_table *table);
void row_table_free(row_table *table);

#endif
