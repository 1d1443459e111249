/* A variable with one value for each group, such as vector[J] u, must line up with the groups'
 * codes. So it takes its rows by a column of its table that names the groups: the table may be that
 * of the observations, with u repeated, or one of the groups in any order. */
#include <math.h>
#include <string.h>

#include "io/data/planning.h"

/* Whether the column has each of least, least + 1, ... once, as row numbers and ranks do. */
static bool counts_rows(data_plan *plan, const data_table *table, size_t c, double least) {
    return numbers_rows(plan, &table->columns[c], table->rows, least,
                        least + (double)table->rows - 1);
}

static size_t count_levels_in(data_plan *plan, const level_group *group, const data_table *table,
                              const data_column *column) {
    bool *seen = ARENA_ARRAY(&plan->pool, bool, group->words.count);
    size_t count = 0;
    for (size_t r = 0; r < table->rows && count < group->words.count; r++) {
        char spare[WORD_CHARS];
        size_t number = name_find(&group->words, cell_word(column, r, spare));
        if (number != NO_NAME && !seen[number]) {
            seen[number] = true;
            count++;
        }
    }
    return count;
}

/* The column that has most of the levels. Numbers meet by chance, so they must have all of them. */
static const data_column *key_by_levels(data_plan *plan, int k, const level_group *group) {
    const data_table *table = plan->sources[k].table;
    const int *users = users_of_columns(plan, table);
    const data_column *best = NULL, *rival = NULL;
    for (size_t c = 0, most = 1; c < table->column_count; c++) {
        const data_column *column = &table->columns[c];
        if (!column->is_text && users[c] != NO_NEED)
            continue;
        size_t count = count_levels_in(plan, group, table, column);
        if (count < most ||
            (!column->is_text && (count < group->words.count || counts_rows(plan, table, c, 0) ||
                                  counts_rows(plan, table, c, 1))))
            continue;
        rival = count == most ? best : NULL;
        best = column;
        most = count;
    }
    if (rival)
        add_fault(plan, k,
                  "%s: the column '%s' or '%s' may name the groups; give it the heading '%s'",
                  table->name, rival->name, best->name,
                  column_label(plan->sources[group->first].columns[0]));
    return best;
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

static const char *heading_of(const data_plan *plan, int m) {
    return plan->sources[m].table ? column_label(plan->sources[m].columns[0]) : plan->needs[m].name;
}

/* Whether the table of the codes has ids like these beside them, and pairs the two otherwise. */
static bool contradicts_codes(data_plan *plan, const data_table *table, const data_column *column,
                              const data_source *codes) {
    for (size_t c = 0; codes->table && !codes->levels && c < codes->table->column_count; c++) {
        const data_column *ids = &codes->table->columns[c];
        if (column->names_rows || !names_are_alike(ids->name, column->name) ||
            !tells_rows_apart(plan, column, table->rows))
            continue;
        for (size_t r = 0; r < codes->table->rows; r++) {
            char spare[WORD_CHARS];
            size_t row = name_find(&plan->scratch, cell_word(ids, r, spare));
            if (row == NO_NAME || (double)row + 1 != cell_value(NULL, codes->columns[0], r))
                return row != NO_NAME;
        }
    }
    return false;
}

/* With no key the rows are taken in order, unless an unused column may say otherwise. */
static void refuse_hidden_key(data_plan *plan, int k, int codes, const level_group *group) {
    const data_table *table = plan->sources[k].table;
    const int *users = users_of_columns(plan, table);
    double least = !group || name_find(&group->words, "0") == NO_NAME;
    for (size_t c = 0; c < table->column_count; c++) {
        size_t r = 0;
        while (r < table->rows && table->columns[c].values[r] == least + (double)r)
            r++;
        if (users[c] == NO_NEED &&
            ((r < table->rows && counts_rows(plan, table, c, least)) ||
             contradicts_codes(plan, table, &table->columns[c], &plan->sources[codes])))
            add_fault(plan, k,
                      "%s: %s may number the groups or name them, in another order than the "
                      "rows; if so give their codes in a column '%s', and if not remove it",
                      table->name, column_title(plan, &table->columns[c]), heading_of(plan, codes));
    }
}

static const data_column *key_of(data_plan *plan, int k, int size) {
    const data_table *table = plan->sources[k].table;
    const level_group *group = plan->sources[size].levels;
    const double *given = plan->sources[size].values;
    const data_column *key = NULL;
    int codes = NO_NEED;
    EACH_NEED(m, plan) {
        if (!names_groups(plan, m, size))
            continue;
        if (plan->sources[m].table == table) {
            const data_column *own = plan->sources[m].columns[0];
            bool has_row_for_each = !group && given && own && *given == (double)table->rows;
            return has_row_for_each && !numbers_rows(plan, own, table->rows, 1, *given) ? NULL
                                                                                        : own;
        }
        for (size_t c = 0; !key && c < table->column_count; c++) {
            if (names_are_alike(table->columns[c].name, heading_of(plan, m)) &&
                (group || !table->columns[c].is_text))
                key = &table->columns[c];
        }
        codes = codes == NO_NEED ? m : codes;
    }
    key = !key && group ? key_by_levels(plan, k, group) : key;
    if (!key && codes != NO_NEED)
        refuse_hidden_key(plan, k, codes, group);
    return key;
}

void find_key(data_plan *plan, int k) {
    data_source *supply = &plan->sources[k];
    int size = size_of_rows(plan, k);
    if (!supply->table || size == NO_NEED ||
        (supply->table->variable && !supply->table->columns->names_rows) ||
        !(supply->key = key_of(plan, k, size)))
        return;
    bool is_checked = false;
    EACH_NEED(m, plan) {
        const data_source *other = &plan->sources[m];
        is_checked |= other->table && other->columns[0] == supply->key;
        is_checked |= m < k && other->key == supply->key;
    }
    if (supply->key->fault)
        add_fault(plan, k, "%s", supply->key->fault);
    else if (!is_checked)
        refuse_missing(plan, k, supply->key);
    if (plan->sources[size].levels && !supply->key->fault)
        gather_words(plan, k, plan->sources[size].levels, supply->key);
}

/* Columns that are headed by levels, as in a matrix of distances, are put in the levels' order. */
void line_up_columns(data_plan *plan, int k) {
    data_source *supply = &plan->sources[k];
    int size = plan->needs[k].sizes[!supply->is_transposed];
    const level_group *group = size == NO_NEED ? NULL : plan->sources[size].levels;
    if (!group || !supply->table->has_header || supply->width != group->words.count)
        return;
    const data_column **sorted = ARENA_ARRAY(&plan->pool, const data_column *, supply->width);
    const char *stray = NULL;
    bool is_moved = false;
    for (size_t c = 0; c < supply->width; c++) {
        size_t number = name_find(&group->words, column_label(supply->columns[c]));
        if (number == NO_NAME || sorted[group->codes[number] - 1]) {
            stray = column_label(supply->columns[c]);
            continue;
        }
        sorted[group->codes[number] - 1] = supply->columns[c];
        is_moved |= group->codes[number] != c + 1;
    }
    if (stray && is_moved)
        add_fault(plan, k, "%s: columns of '%s' are headed by levels of '%s', but '%s' is none",
                  supply->origin, plan->needs[k].name, plan->needs[group->first].name, stray);
    supply->is_headed_by_levels = !stray;
    supply->columns = stray ? supply->columns : sorted;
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
    const data_need *need = &plan->needs[k], *size = &plan->needs[size_of_rows(plan, k)];
    const data_table *table = supply->table;
    char spare[WORD_CHARS];
    for (size_t r = 0; r < table->rows && !supply->fault; r++) {
        double code = cell_value(plan->sources[size_of_rows(plan, k)].levels, supply->key, r);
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
    const data_source *size = &plan->sources[size_of_rows(plan, k)];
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
    supply->shape[supply->is_transposed] = count;
    supply->count = count * supply->width;
}
