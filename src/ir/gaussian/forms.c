#include <stdlib.h>

#include "ir/gaussian/finder.h"

/* A coordinate keeps a few coefficients apart, since rows may share them though not their sum. */
enum { MOST_APART = 6, MOST_MONOMIALS = 1 << 24 };

static void add_weight(graph *g, multiple *to, multiple weight) {
    *to = to->node ? graph_add(g, *to, weight) : weight;
}

static void add_product(form_finder *f, multiple weight, int left, int right) {
    LIST_PUSH(f->g->pool, f->products, ((pending_product){weight, left, right}));
    f->uses[left] = f->uses[right] = IS_ROOT;
}

/* Hands each node's weight in the log density on to its parts. */
static void split_terms(form_finder *f, density_forms *out) {
    graph *g = f->g;
    const unsigned char *d = f->block->degrees;
    multiple *weights = ARENA_ARRAY(g->pool, multiple, f->block->node_count);
    for (int k = 0; k < g->terms.count; k++)
        add_weight(g, &weights[g->terms.at[k].node], graph_constant(g->terms.at[k].factor));
    for (int at = f->block->node_count - 1; at >= NODE_COORDINATES; at--) {
        const graph_node n = g->nodes.at[at];
        const multiple weight = weights[at];
        if (!d[at] || weight.factor == 0)
            continue;
        if (d[at] == DEGREE_AFFINE) {
            add_product(f, weight, at, NODE_ONE);
        } else if (n.op == OP_ADD) {
            add_weight(g, &weights[n.a], d[n.a] ? graph_scaled(weight, n.p) : (multiple){0});
            add_weight(g, &weights[n.b], d[n.b] ? graph_scaled(weight, n.q) : (multiple){0});
        } else if (n.op == OP_MUL && !(d[n.a] && d[n.b])) {
            add_weight(g, &weights[d[n.a] ? n.a : n.b],
                       graph_multiply(g, weight, graph_whole(d[n.a] ? n.b : n.a)));
        } else if (d[at] == DEGREE_SQUARE) {
            add_product(f, weight, n.a, n.op == OP_SQUARE ? n.a : n.b);
        } else if (n.op == OP_ABS && d[n.a] == DEGREE_AFFINE && weight.node != NODE_ONE) {
            /* For -|x| / b, the normal of the same variance stands in. */
            add_product(f, graph_scaled(graph_multiply(g, weight, weight), -0.25), n.a, n.a);
            out->is_inexact = true;
        } else {
            f->is_in_remainder[at] = true;
            LIST_PUSH(g->pool, out->other_terms, at);
            out->remainder =
                graph_add_unshared(g, out->remainder, graph_multiply(g, weight, graph_whole(at)));
        }
    }
}

static void find_predictors(form_finder *f, density_forms *out) {
    const unsigned char *d = f->block->degrees;
    bool *is_reached = f->is_in_remainder;
    for (int at = f->block->node_count - 1; at >= NODE_COORDINATES; at--) {
        const graph_node *n = &f->g->nodes.at[at];
        if (is_reached[at] && d[at] == DEGREE_AFFINE) {
            LIST_PUSH(f->g->pool, out->predictors, at);
            add_product(f, graph_constant(1), at, NODE_ONE);
            add_product(f, graph_constant(1), at, at);
        } else if (is_reached[at] && d[at]) {
            is_reached[n->a] = is_reached[n->b] = is_reached[n->c] = true;
        }
    }
}

static void count_uses(form_finder *f) {
    for (int at = f->block->node_count - 1; at >= NODE_COORDINATES; at--) {
        const graph_node *n = &f->g->nodes.at[at];
        if (f->uses[at] && f->block->degrees[at]) {
            f->uses[n->a] += f->uses[n->a] < IS_ROOT;
            f->uses[n->b] += f->uses[n->b] < IS_ROOT;
        }
    }
}

void add_monomial(form_finder *f, multiple coefficient, int coordinate) {
    if (++f->monomials > MOST_MONOMIALS)
        graph_give_up(f->g);
    if (f->found_count == f->found.count)
        LIST_PUSH(f->g->pool, f->found, (monomial){0});
    if (coefficient.factor != 0)
        f->found.at[f->found_count++] =
            (monomial){coefficient.factor, coefficient.node, coordinate};
}

void push_part(form_finder *f, multiple scale, int node) {
    if (f->depth == f->stack.count)
        LIST_PUSH(f->g->pool, f->stack, (pending_part){0});
    f->stack.at[f->depth++] = (pending_part){scale, node};
}

/* A constant is taken out of an offset, so that rows share what remains. */
static void expand_part(form_finder *f, multiple scale, int at) {
    graph *g = f->g;
    const graph_node n = g->nodes.at[at];
    const unsigned char *d = f->block->degrees;
    if (f->forms[at]) {
        FOR_MONOMIALS (m, *f->forms[at])
            add_monomial(f, graph_multiply(g, scale, (multiple){m->factor, m->node}),
                         m->coordinate);
    } else if (n.op == OP_ADD && (d[at] || n.a <= NODE_ONE || n.b <= NODE_ONE)) {
        push_part(f, graph_scaled(scale, n.p), n.a);
        push_part(f, graph_scaled(scale, n.q), n.b);
    } else if (!d[at]) {
        add_monomial(f, graph_multiply(g, scale, graph_whole(at)), OFFSET);
    } else if (n.op == OP_MUL) {
        push_part(f, graph_multiply(g, scale, graph_whole(d[n.a] ? n.b : n.a)), d[n.a] ? n.a : n.b);
    } else {
        add_monomial(f, scale, at - NODE_COORDINATES);
    }
}

static int compare_monomials(const void *first, const void *second) {
    const monomial *x = first, *y = second;
    return x->coordinate != y->coordinate ? (x->coordinate < y->coordinate ? -1 : 1)
           : x->node != y->node           ? x->node - y->node
                                          : (x->factor > y->factor) - (x->factor < y->factor);
}

/* Leaves one monomial for each node, and returns how many there are. */
static int join_like(monomial *m, int count) {
    int kept = 0;
    for (int k = 0; k < count; k++) {
        if (kept && m[kept - 1].coordinate == m[k].coordinate && m[kept - 1].node == m[k].node)
            m[kept - 1].factor += m[k].factor;
        else
            m[kept++] = m[k];
    }
    return kept;
}

static int join_many(graph *g, monomial *m, int count) {
    int kept = 0;
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && m[end].coordinate == m[first].coordinate)
            end++;
        multiple sum = graph_constant(0);
        for (int k = first; k < end; k++) {
            if (end - first > MOST_APART)
                sum = graph_add(g, sum, (multiple){m[k].factor, m[k].node});
            else
                m[kept++] = m[k];
        }
        if (end - first > MOST_APART)
            m[kept++] = (monomial){sum.factor, sum.node, m[first].coordinate};
    }
    return kept;
}

linear_form gather_found(form_finder *f) {
    monomial *m = f->found.at;
    if (f->found_count > 1)
        qsort(m, (size_t)f->found_count, sizeof *m, compare_monomials);
    int count = join_many(f->g, m, join_like(m, f->found_count));
    graph_spend(f->g, f->found_count);
    f->found_count = 0;
    return (linear_form){arena_copy(f->g->pool, m, (size_t)count * sizeof *m), count};
}

static void make_form(form_finder *f, int root) {
    for (push_part(f, graph_constant(1), root); f->depth;) {
        pending_part part = f->stack.at[--f->depth];
        expand_part(f, part.scale, part.node);
    }
    f->forms[root] = ARENA_NEW(f->g->pool, linear_form);
    *f->forms[root] = gather_found(f);
}

/* Products that share a node share its form. */
static void finish_products(form_finder *f, double most_pairs) {
    bool *is_finished = ARENA_ARRAY(f->g->pool, bool, f->block->node_count);
    density_forms *out = &f->out;
    choose_long_sums(f);
    out->exact_count += out->long_sum_count;
    out->products.at =
        ARENA_ARRAY(f->g->pool, form_product, f->products.count + out->long_sum_count);
    for (int k = 0; k < out->long_sum_count; k++)
        out->products.at[out->products.count++] = constraint_on_sum(f, k);
    for (int k = 0; k < f->products.count; k++) {
        const pending_product *p = &f->products.at[k];
        for (int side = 0, node = p->left; side < 2; side++, node = p->right) {
            *f->forms[node] = is_finished[node] ? *f->forms[node] : finish_form(f, *f->forms[node]);
            is_finished[node] = true;
        }
        const form_product whole = {p->weight, *f->forms[p->left], *f->forms[p->right]};
        out->products.at[out->products.count++] = whole;
        if ((most_pairs -= product_pairs(&whole)) < 0)
            graph_give_up(f->g);
    }
    finish_states(f);
}

density_forms find_forms(graph *g, const gaussian_block *block, double most_pairs,
                         double most_exact_pairs) {
    const int count = block->node_count;
    form_finder f = {g,
                     block,
                     {.remainder = graph_constant(0)},
                     ARENA_ARRAY(g->pool, unsigned char, count),
                     ARENA_ARRAY(g->pool, bool, count),
                     .forms = ARENA_ARRAY(g->pool, linear_form *, count)};
    split_terms(&f, &f.out);
    f.out.exact_count = f.products.count;
    find_predictors(&f, &f.out);
    count_uses(&f);
    substitution_open(&f);
    make_form(&f, NODE_ONE);
    for (int at = NODE_COORDINATES; at < count; at++) {
        if (f.uses[at] == IS_ROOT && block->degrees[at]) {
            make_form(&f, at);
            substitute_for(&f, at);
        }
    }
    finish_products(&f, forms_are_exact(&f.out) ? most_exact_pairs : most_pairs);
    return f.out;
}
