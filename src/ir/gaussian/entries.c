#include "ir/gaussian/entries.h"

typedef struct gatherer {
    graph *g;
    entry_list list;
    index_table known;
} gatherer;

static bool is_square(const form_product *p) {
    return p->left.at == p->right.at;
}

static double pairs_from(const density_forms *forms, int first) {
    double pairs = 0;
    for (int k = first; k < forms->products.count; k++) {
        const form_product *p = &forms->products.at[k];
        pairs += p->left.count * (is_square(p) ? (p->left.count + 1) / 2.0 : p->right.count);
    }
    return pairs;
}

double count_pairs(const density_forms *forms) {
    return pairs_from(forms, 0);
}

static int entry_at(gatherer *all, matrix_entry wanted) {
    uint32_t hash = index_hash((uint64_t)wanted.row * 0x10001 + (uint64_t)wanted.node * 0x3779b1,
                               (uint64_t)wanted.column);
    struct index_place *found = NULL;
    while ((found = index_next(all->g->pool, &all->known, hash, found))->item) {
        const matrix_entry *old = &all->list.entries.at[found->item - 1];
        if (old->row == wanted.row && old->column == wanted.column && old->node == wanted.node)
            return found->item - 1;
    }
    index_fill(&all->known, found, hash, all->list.entries.count);
    LIST_PUSH(all->g->pool, all->list.entries, wanted);
    return all->list.entries.count - 1;
}

/* For a term w u_i u_j. `coefficient` is the stand-in's that multiplies it, or negative. */
static void add_pair(gatherer *all, multiple w, int i, int j, int coefficient) {
    matrix_entry wanted = {i > j ? i : j, i > j ? j : i, .node = w.node};
    double factor = w.factor * (wanted.row == OFFSET ? 1 : i == j ? -2 : -1);
    int entry = entry_at(all, wanted);
    if (coefficient < 0)
        all->list.entries.at[entry].exact += factor;
    else
        all->list.shares[all->list.share_count++] = (entry_share){coefficient, entry, factor};
}

static void add_product(gatherer *all, const form_product *p, int coefficient) {
    for (const monomial *x = p->left.at; x < p->left.at + p->left.count; x++) {
        graph_spend(all->g, p->right.count);
        multiple weight = graph_multiply(all->g, p->weight, (multiple){x->factor, x->node});
        for (const monomial *y = is_square(p) ? x : p->right.at; y < p->right.at + p->right.count;
             y++) {
            if (x->coordinate == OFFSET && y->coordinate == OFFSET)
                continue;
            multiple other = {is_square(p) && x != y ? 2 * y->factor : y->factor, y->node};
            add_pair(all, graph_multiply(all->g, weight, other), x->coordinate, y->coordinate,
                     coefficient);
        }
    }
}

entry_list gather_entries(graph *g, const density_forms *forms, arena *kept) {
    gatherer all = {g, .list.shares =
                           ARENA_ARRAY(kept, entry_share, pairs_from(forms, forms->exact_count))};
    for (int k = 0; k < forms->products.count; k++)
        add_product(&all, &forms->products.at[k], k - forms->exact_count);
    return all.list;
}
