/* A word such as NA marks a missing value, unless the user lists it among a factor's levels. The
 * plan then works on a copy of the data, in which that column holds the word. */
#include <math.h>
#include <string.h>

#include "io/data/planning.h"

static bool lists_missing_word(const data_plan *plan, const data_table *table,
                               const data_column *column) {
    const column_rule *rule = *column->missing.word ? factor_rule(plan, table, column) : NULL;
    for (size_t i = 0; rule && i < rule->count; i++) {
        if (strcmp(rule->words[i], column->missing.word) == 0)
            return true;
    }
    return false;
}

static const char *spelling(const data_column *column, size_t row, char spare[WORD_CHARS]) {
    return isnan(column->values[row]) ? column->missing.word : cell_word(column, row, spare);
}

static data_column spelt_out(arena *pool, const data_table *table, const data_column *column) {
    char spare[WORD_CHARS];
    size_t length = 0, other = column->missing.other_row;
    double *offsets = ARENA_ARRAY(pool, double, table->rows);
    for (size_t r = 0; r < table->rows; r++) {
        offsets[r] = (double)length;
        length += strlen(spelling(column, r, spare)) + 1;
    }
    char *words = ARENA_ARRAY(pool, char, length);
    for (size_t r = 0; r < table->rows; r++) {
        const char *word = spelling(column, r, spare);
        memcpy(words + (size_t)offsets[r], word, strlen(word) + 1);
    }
    if (other)
        offsets[other - 1] = NAN; /* One is enough to have the column refused. */
    return (data_column){column->name, offsets, true, {.chars = words}, .fault = column->fault};
}

static data_table *copy_table(data_plan *plan, const data_table *table) {
    arena *pool = &plan->pool;
    data_table *copy = arena_copy(pool, table, sizeof *table);
    copy->columns = ARENA_ARRAY(pool, data_column, table->column_count);
    for (size_t c = 0; c < table->column_count; c++) {
        const data_column *column = &table->columns[c];
        copy->columns[c] =
            lists_missing_word(plan, table, column) ? spelt_out(pool, table, column) : *column;
    }
    copy->by_name = ARENA_ARRAY(pool, data_column *, table->names.count);
    for (size_t n = 0; n < table->names.count; n++)
        copy->by_name[n] = copy->columns + (table->by_name[n] - table->columns);
    return copy;
}

void take_missing_as_levels(data_plan *plan) {
    if (!plan->data->factors)
        return;
    metro_data *copy = arena_copy(&plan->pool, plan->data, sizeof *copy);
    for (data_table **table = &copy->tables; *table; table = &(*table)->next)
        *table = copy_table(plan, *table);
    plan->data = copy;
}
