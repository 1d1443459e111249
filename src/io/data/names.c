/* Which columns a name stands for. */
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"
#include "io/data/planning.h"
#include "io/source.h"

enum { LISTED_COLUMNS = 12 };

static const char PARTINGS[] = " ._-[]()";

static bool is_parting(char c) {
    return c && strchr(PARTINGS, c);
}

/* Returns what follows in `a` the part that is like `b`, or NULL. */
static const char *after_alike(const char *a, const char *b) {
    while (*b) {
        if (is_parting(*a) && is_parting(*b)) {
            a += strspn(a, PARTINGS);
            b += strspn(b, PARTINGS);
        } else if (lower_case(*a++) != lower_case(*b++)) {
            return NULL;
        }
    }
    return a;
}

bool names_are_alike(const char *a, const char *b) {
    const char *rest = after_alike(a, b);
    return rest && !*rest;
}

static const data_column *find_exact(const data_table *table, const char *name) {
    size_t number = name_find(&table->names, name);
    return number == NO_NAME ? NULL : table->by_name[number];
}

static bool names_a_need(const data_plan *plan, const char *name) {
    EACH_NEED(k, plan) {
        if (plan->needs[k].is_data && strcmp(plan->needs[k].name, name) == 0)
            return true;
    }
    return false;
}

static const data_column *with_fault(data_plan *plan, const data_column *column,
                                     const char *fault) {
    data_column *copy = arena_copy(&plan->pool, column, sizeof *column);
    copy->fault = fault;
    return copy;
}

/* Two columns that are alike give one whose fault says so. */
static match_kind match_one(data_plan *plan, const data_table *table, const char *name,
                            column_list *found) {
    const data_column *exact = find_exact(table, name), *best = exact;
    for (size_t c = 0; !exact && c < table->column_count; c++) {
        const data_column *column = &table->columns[c];
        if (!names_are_alike(column->name, name) || names_a_need(plan, column->name))
            continue;
        if (best) {
            best = with_fault(plan, best,
                              arena_format(&plan->pool, "%s: '%s' could be the column '%s' or '%s'",
                                           table->name, name, best->name, column->name));
            break;
        }
        best = column;
    }
    if (best)
        LIST_PUSH(&plan->pool, *found, best);
    return exact ? MATCH_EXACT : best ? MATCH_ALIKE : MATCH_NONE;
}

/* The 2 of x2, x_2, x.2 or x[2], or SIZE_MAX. */
static size_t number_after(const char *name, const char *stem) {
    const char *rest = after_alike(name, stem);
    if (!rest)
        return SIZE_MAX;
    rest += is_parting(*rest);
    char *end;
    size_t number = strtoull(rest, &end, 10);
    return is_digit(*rest) && !end[*end == ']'] ? number : SIZE_MAX;
}

/* R reads its own row numbers back as X, and on later trips as X.1, X.2, ... in front of that. The
 * rows may since have been filtered or sorted. A header that is all in capitals is the user's. */
static bool may_be_row_numbers(data_plan *plan, const data_table *table,
                               const data_column *column) {
    const data_column *x = find_exact(table, "X");
    if (!x || column->fault || column > x)
        return false;
    bool has_small_letters = false;
    for (const data_column *at = table->columns; at < table->columns + table->column_count; at++) {
        if (at < x && !at->names_rows && number_after(at->name, "X") == SIZE_MAX)
            return false;
        has_small_letters |= at > x && strpbrk(at->name, "abcdefghijklmnopqrstuvwxyz");
    }
    return has_small_letters && numbers_rows(plan, column, table->rows, 1, INFINITY);
}

static const data_column *as_row_numbers(data_plan *plan, const data_table *table,
                                         const data_column *column, const char *advice) {
    return with_fault(plan, column,
                      arena_format(&plan->pool, "%s: the column '%s' may be R's row numbers; %s",
                                   table->name, column->name, advice));
}

static match_kind match_pattern(data_plan *plan, const data_table *table, const char *pattern,
                                column_list *found) {
    int before = found->count;
    for (size_t c = 0; c < table->column_count; c++) {
        const data_column *column = &table->columns[c];
        if (column->names_rows || fnmatch(pattern, column->name, 0) != 0)
            continue;
        if (strcmp(column->name, "X") == 0 && (table->marks || !table->variable) &&
            may_be_row_numbers(plan, table, column))
            column = as_row_numbers(plan, table, column, "remove it, or rename it if it is data");
        LIST_PUSH(&plan->pool, *found, column);
    }
    return found->count > before ? MATCH_EXACT : MATCH_NONE;
}

/* A name may start with that of its table, as in "test.csv:x". */
static const char *without_table(const data_table *table, const char *name) {
    size_t length = strlen(table->name);
    return strncmp(name, table->name, length) == 0 && name[length] == ':' ? name + length + 1
                                                                          : name;
}

match_kind match_rule_name(data_plan *plan, const data_table *table, const char *name,
                           column_list *found) {
    name = without_table(table, name);
    match_kind kind = match_one(plan, table, name, found);
    if (kind || strcmp(name, "1") != 0)
        return kind ? kind : match_pattern(plan, table, name, found);
    LIST_PUSH(&plan->pool, *found, NULL);
    return MATCH_EXACT;
}

/* The numbers must run from 0 or 1 with no gap, each once. */
static match_kind match_numbered(data_plan *plan, const data_table *table, const char *stem,
                                 column_list *found) {
    size_t count = 0, room = table->column_count + 1;
    const data_column **at = ARENA_ARRAY(&plan->pool, const data_column *, room);
    for (size_t c = 0; c < table->column_count; c++) {
        size_t number = number_after(table->columns[c].name, stem);
        if (number < room)
            at[number] = &table->columns[c];
        count += number != SIZE_MAX;
    }
    at += !at[0];
    for (size_t c = 0; c < count; c++) {
        if (!at[c])
            return MATCH_NONE;
    }
    *found = (column_list){at, (int)count};
    return count ? MATCH_NUMBERED : MATCH_NONE;
}

match_kind match_need(data_plan *plan, const data_table *table, int k, column_list *found) {
    const data_need *need = &plan->needs[k];
    if (table->variable)
        return strcmp(table->variable, need->name) == 0 ? match_pattern(plan, table, "*", found)
                                                        : MATCH_NONE;
    if (need->rank == 0 && need->is_size && !find_exact(table, need->name))
        return MATCH_NONE;
    match_kind kind = match_one(plan, table, need->name, found);
    if (kind && (kind == MATCH_ALIKE || need->rank == 2) &&
        may_be_row_numbers(plan, table, found->at[0])) {
        found->at[0] = as_row_numbers(
            plan, table, found->at[0],
            arena_format(&plan->pool, "if it is '%s', say --columns %s=X", need->name, need->name));
        kind = MATCH_ALIKE;
    }
    if (kind == MATCH_EXACT || (need->rank != 2 && (kind || need->rank != ANY_RANK)))
        return kind;
    column_list numbered = {0};
    if (!match_numbered(plan, table, need->name, &numbered) ||
        may_be_row_numbers(plan, table, numbered.at[0]))
        return kind;
    *found = numbered;
    return MATCH_NUMBERED;
}

const column_rule *rule_on(const column_rule *rule, const data_table *table,
                           const data_column *column) {
    while (rule && !names_are_alike(column->name, without_table(table, rule->name)))
        rule = rule->next;
    return rule;
}

static const char *list_columns(data_plan *plan, const data_table *table) {
    const char *list = arena_format(&plan->pool, "; the columns of %s are", table->name);
    for (size_t c = 0; c < table->column_count && c < LISTED_COLUMNS; c++) {
        const char *name = table->columns[c].name;
        list = arena_format(&plan->pool, "%s%s '%.*s'", list, c ? "," : "",
                            quoted_length(name, strlen(name)), name);
    }
    return table->column_count > LISTED_COLUMNS ? arena_format(&plan->pool, "%s, ...", list) : list;
}

const char *suggest_name(data_plan *plan, const char *name) {
    nearest_word nearest = {.typed = name};
    for (size_t i = 0; i < data_count(plan->data); i++)
        consider_word(&nearest, data_at(plan->data, i)->name);
    const data_table *listed = NULL;
    for (const data_table *table = plan->data->tables; table; table = table->next) {
        for (size_t c = 0; !table->variable && c < table->column_count; c++)
            consider_word(&nearest, table->columns[c].name);
        listed = listed || table->variable ? listed : table;
    }
    if (nearest.best && strcmp(nearest.best, name) != 0)
        return arena_format(&plan->pool,
                            plan->is_partial ? ", but do have '%s'" : ", which do have '%s'",
                            nearest.best);
    return listed ? list_columns(plan, listed) : "";
}
