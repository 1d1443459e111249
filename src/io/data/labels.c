/* Labels the dimensions that levels, the columns of a matrix or the user's labels stand behind. */
#include <stdlib.h>

#include "io/data/planning.h"
#include "io/source.h"

static metro_labels labels_of_columns(data_plan *plan, int k) {
    const data_source *supply = &plan->sources[k];
    const char **names = ARENA_ARRAY(&plan->pool, const char *, supply->width);
    for (size_t c = 0; c < supply->width; c++) {
        if (!is_utf8(names[c] = column_label(supply->columns[c])))
            return (metro_labels){0};
    }
    return (metro_labels){plan->needs[k].name, names, supply->width};
}

/* From a column that the user has given as labels, in the table that fills need k. */
static metro_labels labels_of_rows(data_plan *plan, int k) {
    const data_source *supply = &plan->sources[k];
    const data_table *table = supply->table;
    const data_column *column = table->columns, *end = column + table->column_count;
    while (column < end && !rule_on(plan->data->labels, table, column))
        column++;
    size_t count = column < end && is_utf8(column->name) ? supply->count / supply->width : 0;
    const char **names = ARENA_ARRAY(&plan->pool, const char *, count);
    for (size_t i = 0; i < count; i++) {
        char spare[WORD_CHARS];
        const char *word = cell_word(column, supply->rows ? supply->rows[i] : i, spare);
        names[i] = arena_string(&plan->pool, word, strlen(word));
        if (!is_utf8(word)) {
            add_fault(plan, k, "%s: the column '%s' is not UTF-8 text; save the file as UTF-8",
                      table->name, column->name);
            return (metro_labels){0};
        }
    }
    return (metro_labels){count && *column->name ? column->name : "row", names, count};
}

static metro_labels labels_of_size(data_plan *plan, int size) {
    metro_labels labels = {0};
    EACH_NEED(k, plan) {
        const data_source *supply = &plan->sources[k];
        const int *sizes = plan->needs[k].sizes;
        if (supply->is_named && sizes[!supply->is_transposed] == size && !labels.count &&
            !plan->sources[size].levels)
            labels = labels_of_columns(plan, k);
        if (has_columns(plan, k) && sizes[supply->is_transposed] == size) {
            metro_labels asked = labels_of_rows(plan, k);
            if (asked.count)
                return asked;
        }
    }
    return labels;
}

static void require(data_plan *plan, bool has_memory) {
    if (!has_memory)
        longjmp(*plan->pool.escape, METRO_ERROR_MEMORY);
}

/* Returns its number, counted from 1. */
static int add_list(data_plan *plan, metro_labels labels) {
    if (!*plan->levels)
        require(plan, (*plan->levels = calloc(1, sizeof **plan->levels)));
    require(plan, levels_add_list(*plan->levels, labels));
    return (*plan->levels)->list_count;
}

static void add_index(data_plan *plan, int k, int dimension, int list) {
    labelled_index index = {plan->needs[k].name, dimension, list - 1};
    require(plan, levels_add_index(*plan->levels, index));
}

void label_indexes(data_plan *plan) {
    int *lists = ARENA_ARRAY(&plan->pool, int, plan->count); /* By size. */
    bool *is_settled = ARENA_ARRAY(&plan->pool, bool, plan->count);
    for (const level_group *group = plan->groups; group; group = group->next) {
        int list = add_list(plan, (metro_labels){plan->needs[group->first].name, group->labels,
                                                 group->words.count});
        EACH_NEED(k, plan) {
            if (plan->sources[k].levels == group && plan->sources[k].table)
                add_index(plan, k, CODED_VALUES, list);
            else if (plan->sources[k].levels == group)
                lists[k] = list;
        }
    }
    EACH_NEED(k, plan) {
        for (int d = 0; !plan->needs[k].is_data && d < plan->needs[k].rank; d++) {
            int size = plan->needs[k].sizes[d];
            if (size != NO_NEED && !is_settled[size]) {
                metro_labels labels = labels_of_size(plan, size);
                lists[size] = labels.count ? add_list(plan, labels) : lists[size];
                is_settled[size] = true;
            }
            if (size != NO_NEED && lists[size])
                add_index(plan, k, d, lists[size]);
        }
    }
}
