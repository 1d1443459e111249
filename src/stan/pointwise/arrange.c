/* Puts observations in the order of their variables and rows. */
#include <stdlib.h>

#include "stan/pointwise/finder.h"

typedef struct entry {
    int group;
    long row, node; /* The row is along the first dimension. */
} entry;

long leader_of(row_set *rows, long at) {
    node *nodes = rows->nodes.at;
    while (nodes[at].leader != at)
        at = nodes[at].leader = nodes[nodes[at].leader].leader;
    return at;
}

static int group_of(const row_set *rows, int variable) {
    while (rows->variables.at[variable].leader != variable)
        variable = rows->variables.at[variable].leader;
    return variable;
}

void join_rows(row_set *rows, long a, long b) {
    node *nodes = rows->nodes.at;
    int x = group_of(rows, nodes[a].variable), y = group_of(rows, nodes[b].variable);
    rows->variables.at[x > y ? x : y].leader = x > y ? y : x;
    nodes[a].is_met = nodes[b].is_met = nodes[a].has_density = nodes[b].has_density = true;
    a = leader_of(rows, a);
    b = leader_of(rows, b);
    nodes[a > b ? a : b].leader = a > b ? b : a;
}

/* The number of elements that share their first `rank` indexes. */
static long cell_size(const data_rows *variable, int rank) {
    long size = 1;
    for (int d = rank; d < variable->rank; d++)
        size *= (long)variable->shape[d];
    return size;
}

static int compare_entries(const void *first, const void *second) {
    const entry *a = first, *b = second;
    long difference = a->group != b->group ? a->group - b->group
                      : a->row != b->row   ? a->row - b->row
                                           : a->node - b->node;
    return (difference > 0) - (difference < 0);
}

static const char *name_group(const row_set *rows, int group) {
    const char *name = rows->variables.at[group].name;
    for (int v = group + 1; v < rows->variables.count; v++) {
        if (group_of(rows, v) == group)
            name = arena_format(&rows->c->pool, "%s,%s", name, rows->variables.at[v].name);
    }
    return name;
}

/* A node of the group's first variable that is joined to another of it; or -1. */
static long joined_row(row_set *rows, const data_rows *variable) {
    for (long at = variable->first; at < variable->first + variable->count; at++) {
        if (rows->nodes.at[at].leader != at)
            return at;
    }
    return -1;
}

/* Numbers the cells that the first `rank` indexes make. False if observations share one. */
static bool find_cells(const data_rows *variable, int rank, const entry *entries, size_t count,
                       size_t *cells) {
    long size = cell_size(variable, rank);
    for (size_t k = 0; k < count; k++) {
        long index = entries[k].node - variable->first;
        if (index >= variable->count || (k && cells[k - 1] == (size_t)(index / size)))
            return false;
        cells[k] = (size_t)(index / size);
    }
    return true;
}

static metro_observed describe_group(row_set *rows, const entry *entries, size_t count) {
    const data_rows *variable = &rows->variables.at[entries->group];
    size_t *cells = ARENA_ARRAY(&rows->c->pool, size_t, count);
    metro_observed made = {.name = name_group(rows, entries->group), .count = count, .rows = cells};
    long joined = joined_row(rows, variable);
    if (count == 1 && joined >= 0 && !(variable->rank > 1 && variable->shape[0] == 1))
        refuse_pointwise(rows->c, (place){rows->source, rows->nodes.at[joined].offset},
                         "this term does not show its observations one by one");
    for (int rank = joined < 0 ? variable->rank : 1; rank && rank <= variable->rank; rank++) {
        if (find_cells(variable, rank, entries, count, cells)) {
            made.rank = (size_t)rank;
            made.shape = variable->shape;
            return made;
        }
    }
    for (size_t k = 0; k < count; k++)
        cells[k] = k;
    made.rank = 1;
    made.shape = arena_copy(&rows->c->pool, &count, sizeof count);
    return made;
}

void arrange_observations(row_set *rows, observation_set *found) {
    LIST(entry) entries = {0};
    for (long at = 0; at < rows->nodes.count; at++) {
        const node *n = &rows->nodes.at[at];
        const data_rows *variable = &rows->variables.at[n->variable];
        if (!n->is_met || n->leader != at)
            continue;
        long row = at < rows->row_count ? (at - variable->first) / cell_size(variable, 1) : at;
        LIST_PUSH(&rows->c->pool, entries, ((entry){group_of(rows, n->variable), row, at}));
    }
    if (!entries.count)
        refuse_pointwise(rows->c, (place){0}, "the model block has no density of data");
    qsort(entries.at, (size_t)entries.count, sizeof *entries.at, compare_entries);
    for (int k = 0; k < entries.count; k++) {
        rows->nodes.at[entries.at[k].node].observation = k;
        if (k + 1 < entries.count && entries.at[k + 1].group == entries.at[k].group)
            continue;
        metro_observed made =
            describe_group(rows, entries.at + found->count, (size_t)k + 1 - found->count);
        made.first = found->count;
        found->count += made.count;
        LIST_PUSH(&rows->c->pool, found->variables, made);
    }
}
