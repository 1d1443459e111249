#include "ir/gaussian/entries.h"

/* Q may be definite only under the constraints on long sums, so its diagonal is then raised by this
 * share. The factor keeps about seven digits. */
static const double RIDGE = 1e-9;

typedef struct gatherer {
    graph *g;
    double ridge;
    entry_list list;
    index_table known;
} gatherer;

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
    double factor = w.factor * (wanted.row == OFFSET ? 1 : i == j ? -2 * (1 + all->ridge) : -1);
    int entry = entry_at(all, wanted);
    if (coefficient < 0)
        all->list.entries.at[entry].exact += factor;
    else
        all->list.shares[all->list.share_count++] = (entry_share){coefficient, entry, factor};
}

static void add_product(gatherer *all, const form_product *p, int coefficient) {
    FOR_MONOMIALS (x, p->left) {
        graph_spend(all->g, p->right.count);
        multiple weight = graph_multiply(all->g, p->weight, (multiple){x->factor, x->node});
        for (const monomial *y = product_is_square(p) ? x : p->right.at;
             y < p->right.at + p->right.count; y++) {
            if (x->coordinate == OFFSET && y->coordinate == OFFSET)
                continue;
            multiple other = {product_is_square(p) && x != y ? 2 * y->factor : y->factor, y->node};
            add_pair(all, graph_multiply(all->g, weight, other), x->coordinate, y->coordinate,
                     coefficient);
        }
    }
}

entry_list gather_entries(graph *g, const density_forms *forms, arena *kept) {
    double pairs = 0;
    for (int k = forms->exact_count; k < forms->products.count; k++)
        pairs += product_pairs(&forms->products.at[k]);
    gatherer all = {g, forms->long_sum_count ? RIDGE : 0,
                    .list = {.shares = ARENA_ARRAY(kept, entry_share, pairs),
                             .border_size = 2 * forms->long_sum_count}};
    for (int i = 0; i < all.list.border_size; i++) {
        for (int j = 0; j < i; j++) /* The border is dense. */
            entry_at(&all, (matrix_entry){g->dim + i, g->dim + j, .node = NODE_ONE});
    }
    for (int k = 0; k < forms->products.count; k++)
        add_product(&all, &forms->products.at[k], k - forms->exact_count);
    return all.list;
}
