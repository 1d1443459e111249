/* What only the whole of a table shows to have two readings. */
#include <math.h>
#include <string.h>

#include "io/csv/table.h"

/* The mark that the file as a whole shows, or '\0'. */
static char shown_mark(const table_reader *r) {
    size_t points = 0, commas = 0;
    for (size_t c = 0; c < r->table->column_count; c++) {
        const decimal_mark *seen = &r->states[c].seen;
        if (seen->certain && !r->table->columns[c].is_text)
            *(seen->mark == ',' ? &commas : &points) += 1;
    }
    if (commas > points || (commas && r->file.delimiter == ';'))
        return points && r->file.delimiter == ',' ? '.' : ',';
    return points ? '.' : '\0';
}

bool csv_settle_marks(table_reader *r) {
    char mark = shown_mark(r);
    for (size_t c = 0; c < r->table->column_count; c++) {
        data_column *column = &r->table->columns[c];
        const column_state *state = &r->states[c];
        const decimal_mark *seen = &state->seen;
        if (column->words.failed)
            return false;
        if (column->fault || column->is_text || (column->fault = state->fault) || !seen->mark ||
            seen->mark == mark)
            continue;
        column->fault = arena_format(
            &r->table->pool,
            "%s:%zu: in '%s' of column '%s' the '%c' may be a decimal mark or part thousands%s; "
            "save the file with decimal points and no thousands separators",
            r->table->name, seen->line, seen->example, column->name, seen->mark,
            !mark         ? ""
            : mark == '.' ? ", and other columns have decimal points"
                          : ", and other columns have decimal commas");
        if (!column->fault)
            return false;
    }
    return true;
}

/* Whether the first row counts up from 0, or the whole parts of the first column from 0 or 1. */
static bool counts_up(const data_table *table, bool along_row) {
    size_t count = along_row ? table->column_count : table->rows;
    double first = table->rows ? floor(table->columns[0].values[0]) : -1;
    for (size_t i = 0; table->rows && i < count; i++) {
        const data_column *column = &table->columns[along_row ? i : 0];
        double value = column->values[along_row ? 0 : i];
        if (column->is_text || (along_row ? value : floor(value)) != first + (double)i)
            return false;
    }
    return count > 1 && (first == 0 || (first == 1 && !along_row));
}

/* A label that stands in the first column of text, in the last row alone. */
static const char *total_label(const data_table *table) {
    static const char *const labels[] = {"total", "totals", "grand total",
                                         "sum",   "mean",   "average"};
    const data_column *column = table->columns;
    while (!column->is_text && column + 1 < table->columns + table->column_count)
        column++;
    size_t last = table->rows - 1;
    if (table->rows < 3 || !column->is_text || isnan(column->values[last]))
        return NULL;
    const char *word = column_word(column, last);
    bool is_label = false;
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        is_label |= is_word(word, strcspn(word, ":"), labels[i]);
    for (size_t row = 0; is_label && row < last; row++)
        is_label = isnan(column->values[row]) || strcmp(column_word(column, row), word) != 0;
    return is_label ? word : NULL;
}

metro_status csv_refuse_doubts(const table_reader *r, metro_error *error) {
    data_table *table = r->table;
    const char *total = total_label(table);
    if (total)
        return fail(
            error, METRO_ERROR_DATA,
            "%s:%zu: the last row, '%s', may sum up the others; remove it, or move it up if "
            "it is an observation",
            table->name, table_line(table, table->rows - 1), total);
    if (r->file.delimiter == NO_DELIMITER && r->states[0].seen.mark == ',' &&
        counts_up(table, false))
        return fail(error, METRO_ERROR_DATA,
                    "%s:%zu: in '%s' the ',' may be a decimal mark or follow a row's number; use "
                    "decimal points, or give each column a heading",
                    table->name, r->states[0].seen.line, r->states[0].seen.example);
    if (table->variable && (table->has_header ? r->layout.has_numbers : counts_up(table, true)))
        return fail(error, METRO_ERROR_DATA,
                    "%s:%zu: this row may be data or a header; put names above the data",
                    table->name, r->layout.start.line);
    return METRO_OK;
}
