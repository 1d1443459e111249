#include "target/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/arguments.h"
#include "base/try.h"
#include "target/view.h"

static const char *keep(arena *pool, const char *chars) {
    return arena_string(pool, chars, strlen(chars));
}

data_table *table_new(metro_data *data, const char *name, size_t column_count) {
    data_table *table = calloc(1, sizeof *table), **last = &data->tables;
    if (!table)
        return NULL;
    while (*last)
        last = &(*last)->next;
    *last = table;
    table->name = keep(&table->pool, name);
    table->columns = ARENA_ARRAY(&table->pool, data_column, column_count);
    table->by_name = ARENA_ARRAY(&table->pool, data_column *, column_count);
    if (!table->name || !table->columns || !table->by_name) {
        table_withdraw(data);
        return NULL;
    }
    table->column_count = column_count;
    return table;
}

bool heads_row_names(const char *name) {
    static const char PANDAS[] = "Unnamed: 0";
    return !*name || strcmp(name, "...1") == 0 || strncmp(name, PANDAS, strlen(PANDAS)) == 0;
}

bool table_start_column(data_table *table, size_t index, const char *name, size_t rows) {
    data_column *column = &table->columns[index];
    column->name = keep(&table->pool, name);
    column->names_rows = heads_row_names(name);
    column->values = new_doubles(rows);
    size_t number = column->name ? name_add(&table->names, column->name) : NO_NAME;
    if (number == NO_NAME || !column->values)
        return false;
    data_column *first = table->by_name[number];
    if (!first) {
        table->by_name[number] = column;
        return true;
    }
    first->fault = column->fault =
        arena_format(&table->pool, "%s: columns %zu and %zu are both named '%s'", table->name,
                     (size_t)(first - table->columns) + 1, index + 1, name);
    return column->fault;
}

void table_withdraw(metro_data *data) {
    data_table **last = &data->tables;
    while (*last && (*last)->next)
        last = &(*last)->next;
    data_table *table = *last;
    if (!table)
        return;
    for (size_t c = 0; table->columns && c < table->column_count; c++) {
        free(table->columns[c].values);
        text_free(&table->columns[c].words);
    }
    name_set_free(&table->names);
    free(table->marks);
    arena_free(&table->pool);
    free(table);
    *last = NULL;
}

/* An accent may be a character of its own, from U+0300 on, and is then joined to its letter. */
double column_add_word(data_column *column, const char *chars, size_t length) {
    size_t offset = column->words.length;
    bool has_accent = false;
    for (size_t i = 0; i < length; i++)
        has_accent |= (chars[i] & 0xFE) == 0xCC;
    utf8proc_uint8_t *joined = NULL;
    utf8proc_ssize_t size =
        has_accent ? utf8proc_map((const utf8proc_uint8_t *)chars, (utf8proc_ssize_t)length,
                                  &joined, UTF8PROC_STABLE | UTF8PROC_COMPOSE)
                   : -1;
    column->words.failed |= has_accent && size == UTF8PROC_ERROR_NOMEM;
    text_append(&column->words, size < 0 ? chars : (char *)joined,
                size < 0 ? length : (size_t)size);
    column->words.length += !column->words.failed;
    if (has_accent)
        free(joined);
    return (double)offset;
}

/* 0 if the table came from no file. */
static size_t table_line(const data_table *table, size_t row) {
    size_t low = 0, high = table->mark_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->marks[middle].row <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? table->marks[low - 1].line + row - table->marks[low - 1].row : 0;
}

const char *table_place(arena *pool, const data_table *table, size_t row) {
    size_t line = table_line(table, row);
    return line ? arena_format(pool, "%s:%zu", table->name, line) : table->name;
}

/* Turns numbers of labels into the offsets of their words. */
static metro_status take_labels(const metro_column *given, data_column *column, size_t rows,
                                metro_error *error) {
    double *offsets = new_doubles(given->label_count);
    if (!offsets)
        return fail_memory(error);
    for (size_t k = 0; k < given->label_count; k++) {
        const char *label = given->labels[k];
        offsets[k] = label && *label ? column_add_word(column, label, strlen(label)) : NAN;
        column->level_count += given->keep_order && !isnan(offsets[k]);
    }
    column->is_text = true;
    bool fits = true;
    for (double *code = column->values; fits && code < column->values + rows; code++) {
        fits = !(*code >= (double)given->label_count || *code > floor(*code));
        *code = fits && *code >= 0 ? offsets[(size_t)*code] : NAN;
    }
    free(offsets);
    if (!fits)
        return fail(error, METRO_ERROR_USAGE, "a value of the column '%s' counts to no label",
                    given->name);
    return column->words.failed ? fail_memory(error) : METRO_OK;
}

static metro_status take_column(data_table *table, size_t index, const metro_column *given,
                                metro_error *error) {
    data_column *column = &table->columns[index];
    if (!given->name)
        return fail(error, METRO_ERROR_USAGE, "columns[%zu] has no name", index);
    TRY(check_view(&given->values, given->name, error));
    if (given->values.rank != 1 || (index > 0 && given->values.shape[0] != table->rows))
        return fail(error, METRO_ERROR_USAGE, "the column '%s' must have one value for each row",
                    given->name);
    table->rows = given->values.shape[0];
    if (!table_start_column(table, index, given->name, table->rows))
        return fail_memory(error);
    number_type type;
    metro_error refusal;
    if (number_type_of(given->values.type, given->name, &type, &refusal)) {
        memset(column->values, 0, table->rows * sizeof *column->values);
        column->fault = arena_format(&table->pool, "%s: %s", table->name, refusal.message);
        return column->fault ? METRO_OK : fail_memory(error);
    }
    convert_view(&type, &given->values, column->values);
    return given->labels ? take_labels(given, column, table->rows, error) : METRO_OK;
}

static metro_status add_table(metro_data *data, const char *name, const metro_column *columns,
                              size_t count, data_table **added, metro_error *error) {
    if (!(*added = table_new(data, name, count)))
        return fail_memory(error);
    (*added)->has_header = true;
    metro_status status = METRO_OK;
    for (size_t c = 0; c < count && !status; c++)
        status = take_column(*added, c, &columns[c], error);
    if (status)
        table_withdraw(data);
    return status;
}

metro_status metro_data_add_table(metro_data *data, const char *name, const metro_column *columns,
                                  size_t count, metro_error *error) {
    TRY(CHECK_GIVEN(error, data));
    TRY(count ? CHECK_GIVEN(error, columns) : METRO_OK);
    return add_table(data, name ? name : "the table", columns, count, &(data_table *){0}, error);
}

metro_status metro_data_set_indexed(metro_data *data, const char *name, const metro_column *columns,
                                    size_t count, size_t index_count, metro_error *error) {
    TRY(CHECK_GIVEN(error, data, name, columns));
    if (index_count >= count)
        return fail(error, METRO_ERROR_USAGE, "'%s' has no column beside its index", name);
    char title[128];
    format_into(title, sizeof title, "data['%.100s']", name);
    data_table *table;
    TRY(add_table(data, title, columns, count, &table, error));
    for (size_t c = 0; c < count; c++)
        table->columns[c].names_rows = c < index_count;
    if ((table->variable = keep(&table->pool, name)))
        return METRO_OK;
    table_withdraw(data);
    return fail_memory(error);
}

metro_status metro_data_mark_unordered(metro_data *data, size_t column, metro_error *error) {
    TRY(CHECK_GIVEN(error, data));
    data_table *table = data->tables;
    while (table && table->next)
        table = table->next;
    if (!table || column >= table->column_count)
        return fail(error, METRO_ERROR_USAGE, "the latest table has no column %zu", column);
    table->columns[column].is_unordered = true;
    return METRO_OK;
}

static metro_status add_rule(arena *pool, column_rule **rules, const char *name,
                             const char *const *words, size_t count, metro_error *error) {
    for (const column_rule *rule = *rules; rule; rule = rule->next) {
        if (strcmp(rule->name, name) == 0)
            return fail(error, METRO_ERROR_USAGE, "columns or levels are given twice for '%s'",
                        name);
    }
    column_rule *rule = ARENA_NEW(pool, column_rule);
    const char **copies = ARENA_ARRAY(pool, const char *, count);
    bool kept = rule && copies && (name = keep(pool, name));
    for (size_t i = 0; kept && i < count; i++)
        kept = (copies[i] = keep(pool, words[i]));
    if (!kept)
        return fail_memory(error);
    *rule = (column_rule){*rules, name, copies, count};
    *rules = rule;
    return METRO_OK;
}

metro_status metro_data_use_columns(metro_data *data, const char *variable,
                                    const char *const *columns, size_t count, metro_error *error) {
    TRY(CHECK_GIVEN(error, data, variable));
    TRY(CHECK_TEXTS(error, columns, count));
    return count ? add_rule(&data->pool, &data->rules, variable, columns, count, error)
                 : fail(error, METRO_ERROR_USAGE, "no columns are named for '%s'", variable);
}

metro_status metro_data_use_levels(metro_data *data, const char *column, const char *const *levels,
                                   size_t count, metro_error *error) {
    TRY(CHECK_GIVEN(error, data, column));
    TRY(CHECK_TEXTS(error, levels, count));
    return add_rule(&data->pool, &data->factors, column, levels, count, error);
}

metro_status metro_data_use_as_factor(metro_data *data, const char *column, metro_error *error) {
    return metro_data_use_levels(data, column, NULL, 0, error);
}

metro_status metro_data_use_as_labels(metro_data *data, const char *column, metro_error *error) {
    TRY(CHECK_GIVEN(error, data, column));
    return add_rule(&data->pool, &data->labels, column, NULL, 0, error);
}

metro_status metro_data_use_every_row(metro_data *data, metro_error *error) {
    TRY(CHECK_GIVEN(error, data));
    data->has_no_margins = true;
    return METRO_OK;
}
