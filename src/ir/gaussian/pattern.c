/* The symbolic analysis follows Davis (2006), Direct Methods for Sparse Linear Systems, ch. 4. */
#include "ir/gaussian/pattern.h"

#include <string.h>
#include <suitesparse/amd.h>

static const double MOST_FILL = 5e7;

static bool is_coupling(const matrix_entry *e) {
    return e->row != OFFSET && e->row != e->column;
}

/* Fills in the rows of Q for the present positions. They may have repeats, in any order. */
static void list_rows(elimination *plan, const entry_list *list) {
    int *next = memset(plan->starts, 0, ((size_t)plan->size + 2) * sizeof(int));
    for (int pass = 0; pass < 2; pass++) {
        for (int n = 0; n < list->entries.count; n++) {
            const matrix_entry *e = &list->entries.at[n];
            if (!is_coupling(e))
                continue;
            int i = plan->positions[e->row], j = plan->positions[e->column];
            if (pass)
                plan->columns[next[(i > j ? i : j) + 1]++] = i > j ? j : i;
            else
                next[(i > j ? i : j) + 2]++;
        }
        for (int i = 0; !pass && i < plan->size; i++)
            next[i + 2] += next[i + 1];
    }
}

static void choose_order(graph *g, elimination *plan) {
    int *order = ARENA_ARRAY(g->pool, int, plan->size);
    double facts[AMD_INFO];
    int outcome = amd_order(plan->block_size, plan->starts, plan->columns, order, NULL, facts);
    if (outcome == AMD_OUT_OF_MEMORY)
        longjmp(*g->pool->escape, METRO_ERROR_MEMORY);
    if (outcome < AMD_OK || facts[AMD_LNZ] > MOST_FILL)
        graph_give_up(g);
    for (int k = 0; k < plan->size; k++) {
        order[k] = plan->coordinates[k < plan->block_size ? order[k] : k];
        plan->positions[order[k]] = k;
    }
    plan->coordinates = order;
}

/* Row i of L has an entry in each column on the tree's paths up from those of Q's row. This counts
 * them, grows the tree, and with `rows` writes them from where the counts began. */
static void walk_rows(const elimination *plan, int *seen, int *counts, int *rows) {
    for (int i = 0; i < plan->size; i++) {
        seen[i] = i;
        for (int at = plan->starts[i]; at < plan->starts[i + 1]; at++) {
            for (int j = plan->columns[at]; seen[j] != i; j = plan->parents[j]) {
                plan->parents[j] = plan->parents[j] ? plan->parents[j] : i;
                seen[j] = i;
                if (rows)
                    rows[counts[j]] = i;
                counts[j]++;
            }
        }
    }
}

elimination plan_elimination(graph *g, const gaussian_block *block, const entry_list *list) {
    arena *pool = g->pool;
    const int size = block->size + list->border_size, variables = g->dim + list->border_size;
    elimination plan = {.block_size = block->size,
                        .coordinates = ARENA_ARRAY(pool, int, size),
                        .positions = ARENA_ARRAY(pool, int, variables),
                        .starts = ARENA_ARRAY(pool, int, size + 2),
                        .columns = ARENA_ARRAY(pool, int, list->entries.count),
                        .parents = ARENA_ARRAY(pool, int, size),
                        .counts = ARENA_ARRAY(pool, int, size)};
    for (int i = 0; i < variables; i++) {
        plan.positions[i] = plan.size;
        if (i >= g->dim || block->is_member[i])
            plan.coordinates[plan.size++] = i;
    }
    list_rows(&plan, list);
    choose_order(g, &plan);
    list_rows(&plan, list);
    walk_rows(&plan, ARENA_ARRAY(pool, int, plan.size), plan.counts, NULL);
    return plan;
}

int pattern_place(const sparse_pattern *pattern, int i, int j) {
    if (i == j)
        return i;
    int row = i > j ? i : j, column = i + j - row;
    int low = pattern->starts[column], high = pattern->starts[column + 1] - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (pattern->rows[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * pattern->size + low;
}

static int common_tail(const sparse_pattern *p, int last) {
    for (int length = 0;; length++) {
        for (int k = last; k > last - PANEL; k--) {
            const int at = p->starts[k + 1] - 1 - length;
            if (at < p->starts[k] || p->rows[at] != p->rows[p->starts[last + 1] - 1 - length])
                return length;
        }
    }
}

/* From the last column back, since columns lengthen that way. The tail must be most of the work. */
static void find_panels(sparse_pattern *p) {
    for (int last = p->block_size - 1; last >= PANEL - 1; last--) {
        const int tail = common_tail(p, last);
        if (tail >= LEAST_TAIL && 3 * tail >= 2 * (p->starts[last + 1] - p->starts[last])) {
            p->tails[last] = tail;
            last -= PANEL - 1;
        }
    }
}

sparse_pattern fill_pattern(const elimination *plan, arena *scratch, arena *kept) {
    const size_t size = (size_t)plan->size;
    sparse_pattern p = {plan->size, plan->block_size,
                        arena_copy(kept, plan->coordinates, size * sizeof(int)),
                        .starts = ARENA_ARRAY(kept, int, size + 1)};
    for (size_t k = 0; k < size; k++) {
        p.starts[k + 1] = p.starts[k] + plan->counts[k];
        if (k < (size_t)p.block_size)
            p.update_count += (size_t)((long)plan->counts[k] * (plan->counts[k] - 1) / 2);
    }
    p.rows = ARENA_ARRAY(kept, int, p.starts[size]);
    walk_rows(plan, ARENA_ARRAY(scratch, int, size),
              arena_copy(scratch, p.starts, size * sizeof(int)), p.rows);
    int *update = p.updates = ARENA_ARRAY(kept, int, p.update_count);
    for (int k = 0; k < p.block_size; k++) {
        for (int j = p.starts[k]; j < p.starts[k + 1]; j++) {
            for (int i = j + 1; i < p.starts[k + 1]; i++)
                *update++ = pattern_place(&p, p.rows[i], p.rows[j]);
        }
    }
    p.tails = ARENA_ARRAY(kept, int, size + PANEL);
    find_panels(&p);
    return p;
}
