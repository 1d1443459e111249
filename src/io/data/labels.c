/* Labels the dimensions that levels, the columns of a matrix or named rows stand behind. */
#include <math.h>
#include <stdlib.h>

#include "io/data/planning.h"
#include "io/source.h"

enum { MOST_NAMED_ROWS = 10000 };

static metro_labels labels_of_group(const data_plan *plan, const level_group *group) {
    return (metro_labels){plan->needs[group->first].name, group->labels, group->words.count};
}

static metro_labels labels_of_columns(data_plan *plan, int k) {
    const data_source *supply = &plan->sources[k];
    const char **names = ARENA_ARRAY(&plan->pool, const char *, supply->width);
    for (size_t c = 0; c < supply->width; c++) {
        if (!is_utf8(names[c] = column_label(supply->columns[c])))
            return (metro_labels){0};
    }
    return (metro_labels){plan->needs[k].name, names, supply->width};
}

/* A column of text that tells all the rows apart, such as the names of schools. */
static metro_labels labels_of_rows(data_plan *plan, const data_table *table) {
    for (size_t c = 0; c < table->column_count && table->rows <= MOST_NAMED_ROWS; c++) {
        const data_column *column = &table->columns[c];
        name_set *names = &plan->scratch;
        name_set_free(names);
        for (size_t r = 0; column->is_text && r < table->rows && names->count == r; r++) {
            if (!isnan(column->values[r]) && is_utf8(column_word(column, r)))
                add_name(plan, names, column_word(column, r));
        }
        if (names->count == table->rows && is_utf8(column->name))
            return (metro_labels){*column->name ? column->name : "row", names->at, names->count};
    }
    return (metro_labels){0};
}

static metro_labels labels_of_size(data_plan *plan, int size) {
    if (plan->sources[size].levels)
        return labels_of_group(plan, plan->sources[size].levels);
    const data_table *rows = NULL;
    bool is_counter = false;
    EACH_NEED(k, plan) {
        const data_source *supply = &plan->sources[k];
        const int *sizes = plan->needs[k].sizes;
        if (supply->is_named && sizes[!supply->is_transposed] == size)
            return labels_of_columns(plan, k);
        if (supply->table && !supply->key && sizes[supply->is_transposed] == size && !rows)
            rows = supply->table;
        is_counter |= plan->needs[k].counter == size && sizes[0] == size;
    }
    return rows && !is_counter ? labels_of_rows(plan, rows) : (metro_labels){0};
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
    int *lists = ARENA_ARRAY(&plan->pool, int, plan->count); /* By size. Negative for none. */
    for (const level_group *group = plan->groups; group; group = group->next) {
        int list = add_list(plan, labels_of_group(plan, group));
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
            if (size != NO_NEED && !lists[size]) {
                metro_labels labels = labels_of_size(plan, size);
                lists[size] = labels.count ? add_list(plan, labels) : -1;
            }
            if (size != NO_NEED && lists[size] > 0)
                add_index(plan, k, d, lists[size]);
        }
    }
}
