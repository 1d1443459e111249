/* A variable with one value for each group, such as vector[J] u, must line up with the groups'
 * codes. So it takes its rows by a column of its table that names the groups: the table may be that
 * of the observations, with u repeated, or one of the groups in any order. */
#include <math.h>
#include <string.h>

#include "io/csv/records.h"
#include "io/data/planning.h"

static bool shares_a_word(const level_group *group, const data_table *table,
                          const data_column *column) {
    for (size_t r = 0; column->is_text && r < table->rows; r++) {
        if (!isnan(column->values[r]) &&
            name_find(&group->words, column_word(column, r)) != NO_NAME)
            return true;
    }
    return false;
}

/* A column that fills no variable may be there to name the groups. */
static bool is_spare(const data_plan *plan, const data_column *column) {
    EACH_NEED(k, plan) {
        for (size_t c = 0; c < plan->sources[k].width; c++) {
            if (plan->sources[k].columns[c] == column)
                return false;
        }
    }
    return !column->fault && !csv_heads_row_names(column->name);
}

/* Numbers meet by chance more often than words, so one in common is not enough, nor is 1..J. */
static bool has_every_level(data_plan *plan, const level_group *group, const data_table *table,
                            const data_column *column) {
    if (column->is_text || table->rows < group->words.count)
        return false;
    bool *seen = ARENA_ARRAY(&plan->pool, bool, group->words.count);
    size_t count = 0;
    for (size_t r = 0; r < table->rows && !isnan(column->values[r]); r++) {
        char spare[WORD_CHARS];
        size_t number = name_find(&group->words, cell_word(column, r, spare));
        if (number != NO_NAME && !seen[number]) {
            seen[number] = true;
            count++;
        }
    }
    return count == group->words.count &&
           !numbers_rows(plan, column, table->rows, (double)table->rows);
}

/* Whether need m has the codes 1..size. An array of the size N whose numbers count to N, such as
 * each row's parent, names no groups. */
static bool names_groups(const data_plan *plan, int m, int size) {
    const data_need *need = &plan->needs[m];
    const data_source *supply = &plan->sources[m];
    if (need->counter != size || need->rank != 1 || !supply->is_given)
        return false;
    if (plan->sources[size].levels)
        return supply->levels;
    return need->is_code && need->sizes[0] != size;
}

static const data_column *key_among(data_plan *plan, const data_table *table, int size) {
    const level_group *group = plan->sources[size].levels;
    const double *given = plan->sources[size].values;
    const data_column *alike = NULL;
    EACH_NEED(m, plan) {
        const data_source *codes = &plan->sources[m];
        if (!names_groups(plan, m, size))
            continue;
        if (codes->table == table)
            return !group && given && *given == (double)table->rows ? NULL : codes->columns[0];
        const char *name = codes->table ? column_label(codes->columns[0]) : plan->needs[m].name;
        for (size_t c = 0; !alike && c < table->column_count; c++) {
            if (names_are_alike(table->columns[c].name, name) &&
                (group || !table->columns[c].is_text))
                alike = &table->columns[c];
        }
    }
    for (size_t c = 0; group && !alike && c < table->column_count; c++) {
        if (shares_a_word(group, table, &table->columns[c]))
            alike = &table->columns[c];
    }
    for (size_t c = 0; group && !alike && c < table->column_count; c++) {
        const data_column *column = &table->columns[c];
        if (has_every_level(plan, group, table, column) && is_spare(plan, column))
            alike = column;
    }
    return alike;
}

static bool is_shuffled(data_plan *plan, const data_column *column, size_t rows) {
    size_t r = 0;
    while (r < rows && column->values[r] == (double)r + 1)
        r++;
    return r < rows && numbers_rows(plan, column, rows, (double)rows);
}

/* With no key the rows are taken in order. 1..J in another order may be codes, or else ranks. */
static void refuse_hidden_key(data_plan *plan, int k, int size) {
    const data_table *table = plan->sources[k].table;
    EACH_NEED(m, plan) {
        if (!names_groups(plan, m, size) || plan->sources[m].table == table)
            continue;
        const data_source *codes = &plan->sources[m];
        for (size_t c = 0; c < table->column_count; c++) {
            const data_column *column = &table->columns[c];
            if (is_shuffled(plan, column, table->rows) && is_spare(plan, column)) {
                add_fault(plan, k,
                          "%s: the column '%s' may number the groups, in another order than the "
                          "rows; if so name it '%s', and if not remove it",
                          table->name, column->name,
                          codes->table ? column_label(codes->columns[0]) : plan->needs[m].name);
                return;
            }
        }
    }
}

void find_key(data_plan *plan, int k) {
    data_source *supply = &plan->sources[k];
    int size = plan->needs[k].sizes[0];
    if (!supply->table || supply->table->variable || supply->is_transposed || size == NO_NEED)
        return;
    supply->key = key_among(plan, supply->table, size);
    bool is_checked = false;
    EACH_NEED(m, plan) {
        const data_source *other = &plan->sources[m];
        is_checked |= other->table && other->columns[0] == supply->key;
        is_checked |= m < k && other->key == supply->key;
    }
    if (!supply->key) {
        refuse_hidden_key(plan, k, size);
        return;
    }
    if (supply->key->fault)
        add_fault(plan, k, "%s", supply->key->fault);
    else if (!is_checked)
        refuse_missing(plan, k, supply->key);
    if (plan->sources[size].levels && !supply->key->fault)
        gather_words(plan, k, plan->sources[size].levels, supply->key);
}

static bool rows_agree(const data_source *supply, size_t a, size_t b) {
    for (size_t c = 0; c < supply->width; c++) {
        if (cell_value(supply->levels, supply->columns[c], a) !=
            cell_value(supply->levels, supply->columns[c], b))
            return false;
    }
    return true;
}

/* rows[j] comes to hold the first row of group j + 1, counted from 1. */
static void find_first_rows(data_plan *plan, int k, size_t *rows, size_t count) {
    const data_source *supply = &plan->sources[k];
    const data_need *need = &plan->needs[k], *size = &plan->needs[need->sizes[0]];
    const data_table *table = supply->table;
    char spare[WORD_CHARS];
    for (size_t r = 0; r < table->rows && !supply->fault; r++) {
        double code = cell_value(plan->sources[need->sizes[0]].levels, supply->key, r);
        if (isnan(code))
            continue;
        if (code < 1 || code > (double)count || code != floor(code)) {
            add_fault(plan, k, "%s: row %zu of column '%s' is %g, but must count from 1 to %s",
                      table_place(&plan->pool, table, r), r + 1, supply->key->name, code,
                      size->name);
            return;
        }
        size_t *first = &rows[(size_t)code - 1];
        if (!*first)
            *first = r + 1;
        else if (!rows_agree(supply, *first - 1, r))
            add_fault(plan, k,
                      "%s: '%s' has the size %s, so one value for each '%s', but rows %zu and %zu "
                      "give '%.60s' two",
                      table_place(&plan->pool, table, r), need->name, size->name, supply->key->name,
                      *first, r + 1, cell_word(supply->key, r, spare));
    }
}

void pick_rows(data_plan *plan, int k) {
    data_source *supply = &plan->sources[k];
    const data_source *size = &plan->sources[plan->needs[k].sizes[0]];
    const level_group *group = size->levels;
    if (size->fault || size->count != 1 || !(*size->values >= 0)) {
        supply->key = NULL;
        return;
    }
    if (*size->values > (double)supply->table->rows && !group) {
        add_fault(plan, k,
                  "%s: '%s' needs a row for each '%s' from 1 to %g; if these numbers are labels, "
                  "say --factor %s",
                  supply->origin, plan->needs[k].name, supply->key->name, *size->values,
                  supply->key->name);
        return;
    }
    size_t count = (size_t)*size->values, *rows = ARENA_ARRAY(&plan->pool, size_t, count);
    find_first_rows(plan, k, rows, count);
    for (size_t j = 0; j < count && !supply->fault; j++) {
        if (rows[j]-- == 0)
            add_fault(plan, k, "%s: '%s' has no row whose '%s' is '%.60s'", supply->origin,
                      plan->needs[k].name, supply->key->name,
                      group ? group->labels[j] : arena_format(&plan->pool, "%zu", j + 1));
    }
    supply->rows = rows;
    supply->shape[0] = count;
    supply->count = count * supply->width;
}
