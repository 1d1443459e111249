#include "runtime/row_table.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/matrix.h"

/* Rows wait in a batch that fits the L2 cache. A table that has grown past the second size must
 * already be paying. A wider triangle than the last would take longer than it saves. */
enum { BATCH_BYTES = 1 << 18, TRIAL_BYTES = 1 << 24, MAX_SQUARED_VALUES = 2000 };

/* Rows with one key are a list through `next`, from a row that `size` counts them in. */
typedef struct grouping {
    uint32_t *next, *size;
    double *work;
} grouping;

static size_t width_of(const row_table *table) {
    return (size_t)(table->shape.keys + table->shape.values);
}

static double *row_at(const row_table *table, size_t row) {
    return table->rows + row * width_of(table);
}

static double *values_at(const row_table *table, size_t row) {
    return row_at(table, row) + table->shape.keys;
}

static void give_up(row_table *table) {
    row_table_free(table);
    table->gave_up = true;
}

static bool find_groups(const row_table *table, const grouping *groups) {
    size_t key_bytes = (size_t)table->shape.keys * sizeof(double), places = 2;
    while (places < 2 * table->count)
        places *= 2;
    uint32_t *first = calloc(places, sizeof *first); /* From 1. */
    for (size_t row = table->count; first && row-- > 0;) {
        const double *key = row_at(table, row);
        size_t at = XXH3_64bits(key, key_bytes) & (places - 1);
        while (first[at] && memcmp(row_at(table, first[at] - 1), key, key_bytes) != 0)
            at = (at + 1) & (places - 1);
        groups->size[row] = 1;
        if (first[at]) {
            groups->next[row] = first[at] - 1;
            groups->size[row] += groups->size[first[at] - 1];
            groups->size[first[at] - 1] = 0;
        }
        first[at] = (uint32_t)row + 1;
    }
    free(first);
    return first;
}

static double *append(row_table *table, const double *row) {
    memcpy(row_at(table, table->count), row, width_of(table) * sizeof *row);
    return values_at(table, table->count++);
}

static void add_up(const row_table *table, const grouping *groups, size_t row, row_table *out) {
    double *sums = append(out, row_at(table, row));
    for (size_t left = groups->size[row] - 1; left; left--) {
        row = groups->next[row];
        for (long j = 0; j < table->shape.values; j++)
            sums[j] += values_at(table, row)[j];
    }
}

/* Takes from each later column its projection on the first, which centres it if that is a column
 * of ones. The sums in QR then carry no large offset, and only R's first row needs it back. */
static void centre(size_t height, size_t width, double *matrix, double *means) {
    for (size_t j = 0; j < width; j++) {
        double *column = matrix + j * height, sum = 0;
        for (size_t i = 0; i < height; i++)
            sum += matrix[i] * column[i];
        means[j] = j ? sum / means[0] : sum;
        for (size_t i = 0; j && i < height; i++)
            column[i] -= means[j] * matrix[i];
    }
}

/* A column of zeros is left out, and so adds no row. */
static void triangulate(const row_table *table, const grouping *groups, size_t first,
                        row_table *out) {
    size_t height = groups->size[first], values = (size_t)table->shape.values, width = 0;
    size_t kept[MAX_SQUARED_VALUES];
    double *means = groups->work + 2 * values, *matrix = means + values;
    for (size_t j = 0; j < values; j++) {
        bool is_zero = true;
        for (size_t i = 0, row = first; i < height; i++, row = groups->next[row])
            is_zero &= (matrix[width * height + i] = values_at(table, row)[j]) == 0;
        kept[width] = j;
        width += !is_zero;
    }
    centre(height, width, matrix, means);
    matrix_triangulate(height, width, matrix, groups->work);
    for (size_t j = 1; j < width; j++)
        matrix[j * height] += means[j] * matrix[0];
    for (size_t i = 0; i < height && i < (width ? width : 1); i++) {
        double *row = memset(append(out, row_at(table, first)), 0, values * sizeof *row);
        for (size_t j = i; j < width; j++)
            row[kept[j]] = matrix[j * height + i];
    }
}

static void condense(row_table *table) {
    size_t count = table->count, values = (size_t)table->shape.values;
    size_t work = table->shape.is_squared ? (count + 3) * values : 0;
    row_table out = {.shape = table->shape};
    grouping groups = {.next = calloc(2 * count + 1, sizeof(uint32_t)),
                       .work = malloc((work + 1) * sizeof(double))};
    out.rows = malloc((count * width_of(table) + 1) * sizeof(double));
    groups.size = groups.next ? groups.next + count : NULL;
    bool has_room = out.rows && groups.next && groups.work && find_groups(table, &groups);
    for (size_t row = 0; has_room && row < count; row++) {
        if (groups.size[row])
            (table->shape.is_squared ? triangulate : add_up)(table, &groups, row, &out);
    }
    free(groups.next);
    free(groups.work);
    double *spent = table->rows;
    table->rows = out.rows;
    table->count = out.count;
    table->capacity = count;
    free(spent);
    if (!has_room)
        give_up(table);
}

static bool is_a_loss(const row_table *table) {
    return table->count * width_of(table) * sizeof(double) > TRIAL_BYTES &&
           (double)table->count > ROW_TABLE_WORTHWHILE * (double)table->seen;
}

static void make_room(row_table *table) {
    size_t row_bytes = width_of(table) * sizeof(double) + 1;
    size_t triangle = table->shape.is_squared ? (size_t)table->shape.values : 1;
    size_t batch = BATCH_BYTES / row_bytes + 4 * triangle;
    if (table->count)
        condense(table);
    table->capacity = table->count + (table->count > batch ? table->count : batch);
    bool goes_on = !table->gave_up && !is_a_loss(table) && triangle <= MAX_SQUARED_VALUES &&
                   table->capacity <= INT32_MAX;
    double *rows = goes_on ? realloc(table->rows, table->capacity * row_bytes) : NULL;
    if (rows)
        table->rows = rows;
    else
        give_up(table);
}

void row_table_add(row_table *table, const row_shape *shape, const double *row) {
    if (table->gave_up)
        return;
    table->shape = *shape;
    if (table->count == table->capacity)
        make_room(table);
    if (!table->gave_up) {
        append(table, row);
        table->seen++;
    }
}

/* The lower rows of a triangle often have none of the values that the key bears on. Under one key,
 * those of all the groups condense together. */
static void pool_unkeyed_rows(row_table *table) {
    const double *key = NULL;
    for (size_t row = 0; row < table->count; row++) {
        bool is_keyed = false;
        for (long j = 0; j < table->shape.keyed_values; j++)
            is_keyed |= values_at(table, row)[j] != 0;
        if (!is_keyed && key)
            memcpy(row_at(table, row), key, (size_t)table->shape.keys * sizeof *key);
        else if (!is_keyed)
            key = row_at(table, row);
    }
    if (key && table->shape.keys)
        condense(table);
}

void row_table_finish(row_table *table) {
    if (table->count)
        condense(table);
    if (table->shape.is_squared)
        pool_unkeyed_rows(table);
    bool is_finite = true;
    for (size_t row = 0; row < table->count; row++) {
        for (long j = 0; j < table->shape.values; j++)
            is_finite &= isfinite(values_at(table, row)[j]) != 0;
    }
    if (!is_finite || is_a_loss(table))
        give_up(table);
}

void row_table_free(row_table *table) {
    double *rows = table->rows;
    memset(table, 0, sizeof *table);
    free(rows);
}
