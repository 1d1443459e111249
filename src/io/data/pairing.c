/* Tables that fill variables of one size are paired row by row. So they must not show that their
 * rows are in different orders, by columns that name the same things in different places. */
#include <math.h>

#include "io/data/planning.h"

typedef struct column_digest {
    const data_column *column;
    uint64_t as_set, in_order; /* Hashes of its cells. */
    bool is_whole;             /* It holds text or whole numbers, as ids do. */
    bool counts_up;            /* From 0 or 1, as row numbers do. */
    bool is_measured;          /* It holds numbers that the model uses. */
} column_digest;

typedef LIST(column_digest) digest_list;

static uint64_t hash_cell(const data_column *column, size_t row) {
    uint64_t hash = 0;
    if (!isnan(column->values[row]) && !column->is_text)
        memcpy(&hash, &column->values[row], sizeof hash);
    else if (!isnan(column->values[row]))
        for (const char *at = column_word(column, row); *at; at++)
            hash = (hash ^ (unsigned char)*at) * 0x100000001B3U;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

static digest_list digest_table(data_plan *plan, const data_table *table) {
    digest_list all = {0};
    const int *users = users_of_columns(plan, table);
    for (size_t c = 0; c < table->column_count; c++) {
        const data_column *column = &table->columns[c];
        column_digest d = {
            column, 0, 0, true, !column->is_text, users[c] != NO_NEED && !column->is_text};
        if (d.is_measured && !plan->needs[users[c]].is_integer)
            continue;
        for (size_t r = 0; r < table->rows; r++) {
            uint64_t hash = hash_cell(column, r);
            d.as_set += hash;
            d.in_order = 31 * d.in_order + hash;
            d.counts_up &= column->values[r] == (column->values[0] != 0) + (double)r;
            d.is_whole &= !(column->values[r] > floor(column->values[r]));
        }
        LIST_PUSH(&plan->pool, all, d);
    }
    return all;
}

/* The first row in which two columns differ, if they name the same things; or else `rows`. Under
 * one heading they do if they have the same cells, or are ids with any in common. Under two
 * headings they must be ids, all in common. */
static size_t first_mismatch(data_plan *plan, const column_digest *a, const column_digest *b,
                             size_t rows) {
    bool is_reordered = a->as_set == b->as_set;
    bool is_namesake = names_are_alike(a->column->name, b->column->name);
    if (a->in_order == b->in_order ||
        (is_namesake ? (a->is_measured && b->is_measured) || !(is_reordered || a->is_whole)
                     : a->is_measured || b->is_measured || !is_reordered))
        return rows;
    const data_column *id = tells_rows_apart(plan, a->column, rows) ? a->column : b->column;
    const data_column *other = id == a->column ? b->column : a->column;
    bool is_id = id == a->column || tells_rows_apart(plan, id, rows);
    bool is_same = is_namesake && is_reordered;
    size_t first = rows;
    for (size_t r = rows; r-- > 0;) {
        char spare[2][WORD_CHARS];
        const char *word = cell_word(other, r, spare[0]);
        is_same |= is_id && name_find(&plan->scratch, word) != NO_NAME;
        first = strcmp(word, cell_word(id, r, spare[1])) ? r : first;
    }
    return is_same ? first : rows;
}

/* Ids that agree under one heading settle it, unless they only count the rows. */
static void compare_tables(data_plan *plan, int k, int m, const digest_list *digests) {
    const data_table *own = plan->sources[k].table, *other = plan->sources[m].table;
    const data_column *left = NULL, *right = NULL;
    size_t row = own->rows;
    for (int i = 0; i < digests[k].count; i++) {
        for (int j = 0; j < digests[m].count; j++) {
            const column_digest *a = &digests[k].at[i], *b = &digests[m].at[j];
            if (a->in_order == b->in_order && !a->counts_up && !heads_row_names(a->column->name) &&
                names_are_alike(a->column->name, b->column->name) &&
                tells_rows_apart(plan, a->column, own->rows))
                return;
            if (!left && (row = first_mismatch(plan, a, b, own->rows)) < own->rows)
                left = a->column, right = b->column;
        }
    }
    if (left)
        add_fault(plan, plan->is_partial ? NO_NEED : k,
                  "'%s' and '%s' are paired row by row, but their rows are in different orders: "
                  "%s in %s and %s in %s differ in row %zu; sort them alike, or join them in one "
                  "table",
                  plan->needs[m].name, plan->needs[k].name, column_title(plan, right),
                  table_place(&plan->pool, other, row), column_title(plan, left),
                  table_place(&plan->pool, own, row), row + 1);
}

/* Whether need k is the first to take its table's rows, as they come, along `size`. */
static bool leads_table(const data_plan *plan, int k, int *size) {
    const data_source *supply = &plan->sources[k];
    *size = size_of_rows(plan, k);
    for (int m = 0; m < k; m++) {
        if (plan->sources[m].table == supply->table && size_of_rows(plan, m) == *size)
            return false;
    }
    return has_columns(plan, k) && !supply->key && supply->rank > 0;
}

/* A size that has no name, as in a model in C, goes with any of as many rows. */
void check_pairing(data_plan *plan) {
    digest_list *digests = ARENA_ARRAY(&plan->pool, digest_list, plan->count);
    EACH_NEED(k, plan) {
        int size, other_size;
        for (int m = leads_table(plan, k, &size) ? k : 0; m-- > 0 && has_columns(plan, k);) {
            const data_table *own = plan->sources[k].table, *other = plan->sources[m].table;
            if (!other || other == own || other->rows != own->rows ||
                !leads_table(plan, m, &other_size) ||
                (size != other_size && size != NO_NEED && other_size != NO_NEED))
                continue;
            digests[k] = digests[k].at ? digests[k] : digest_table(plan, own);
            digests[m] = digests[m].at ? digests[m] : digest_table(plan, other);
            compare_tables(plan, k, m, digests);
        }
    }
}
