#include "ir/gaussian/forms.h"

#include <math.h>
#include <stdlib.h>

/* A coordinate keeps a few coefficients apart, since rows may share them though not their sum. */
enum { MOST_APART = 6, MOST_MONOMIALS = 1 << 24 };
enum { IS_ROOT = 2, LONG_RECURSION = 16 };

typedef struct pending_part {
    multiple scale;
    int node;
} pending_part;

typedef struct pending_product {
    multiple weight;
    int left, right;
} pending_product;

typedef struct form_finder {
    graph *g;
    const gaussian_block *block;
    unsigned char *uses; /* By node, up to IS_ROOT. A node with that many keeps its form. */
    bool *is_in_remainder;
    linear_form **forms;
    LIST(pending_product) products;
    LIST(pending_part) stack; /* These two count their room, and are used again for each form. */
    LIST(monomial) found;
    int depth, found_count;
    long monomials;
    /* By coordinate. Until the end, the state that takes the place of coordinate i is dim + i. */
    bool *is_in_recursion;
    linear_form *innovations;
} form_finder;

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
        } else {
            f->is_in_remainder[at] = true;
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

static void add_monomial(form_finder *f, multiple coefficient, int coordinate) {
    if (++f->monomials > MOST_MONOMIALS)
        graph_give_up(f->g);
    if (f->found_count == f->found.count)
        LIST_PUSH(f->g->pool, f->found, (monomial){0});
    if (coefficient.factor != 0)
        f->found.at[f->found_count++] =
            (monomial){coefficient.factor, coefficient.node, coordinate};
}

static void push(form_finder *f, multiple scale, int node) {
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
        for (const monomial *m = f->forms[at]->at; m < f->forms[at]->at + f->forms[at]->count; m++)
            add_monomial(f, graph_multiply(g, scale, (multiple){m->factor, m->node}),
                         m->coordinate);
    } else if (n.op == OP_ADD && (d[at] || n.a <= NODE_ONE || n.b <= NODE_ONE)) {
        push(f, graph_scaled(scale, n.p), n.a);
        push(f, graph_scaled(scale, n.q), n.b);
    } else if (!d[at]) {
        add_monomial(f, graph_multiply(g, scale, graph_whole(at)), OFFSET);
    } else if (n.op == OP_MUL) {
        push(f, graph_multiply(g, scale, graph_whole(d[n.a] ? n.b : n.a)), d[n.a] ? n.a : n.b);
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

static linear_form gather_found(form_finder *f) {
    monomial *m = f->found.at;
    if (f->found_count > 1)
        qsort(m, (size_t)f->found_count, sizeof *m, compare_monomials);
    int count = join_many(f->g, m, join_like(m, f->found_count));
    graph_spend(f->g, f->found_count);
    f->found_count = 0;
    return (linear_form){arena_copy(f->g->pool, m, (size_t)count * sizeof *m), count};
}

static void make_form(form_finder *f, int root) {
    for (push(f, graph_constant(1), root); f->depth;) {
        pending_part part = f->stack.at[--f->depth];
        expand_part(f, part.scale, part.node);
    }
    f->forms[root] = ARENA_NEW(f->g->pool, linear_form);
    *f->forms[root] = gather_found(f);
}

/* By node, whether it holds something that can be 0 over a whole range of the parameters. */
static const bool *find_piecewise(const form_finder *f) {
    bool *is_piecewise = ARENA_ARRAY(f->g->pool, bool, f->block->node_count);
    for (int at = 0; at < f->block->node_count; at++) {
        const graph_node *n = &f->g->nodes.at[at];
        is_piecewise[at] = (n->op >= OP_ABS && n->op < OP_FIRST_COSTLY) ||
                           (n->op >= OP_floor && n->op <= OP_trunc) || is_piecewise[n->a] ||
                           is_piecewise[n->b] || is_piecewise[n->c];
    }
    return is_piecewise;
}

/* By node, whether it keeps its form, and many such nodes build one on another through it. A state
 * must determine its innovation, so that one's coefficient may not vanish. */
static const bool *find_recursions(const form_finder *f) {
    const int count = f->block->node_count;
    const graph_node *nodes = f->g->nodes.at;
    int *below = ARENA_ARRAY(f->g->pool, int, 2 * (size_t)count), *above = below + count;
    const bool *is_piecewise = find_piecewise(f);
    bool *is_state = ARENA_ARRAY(f->g->pool, bool, count);
    for (int at = NODE_COORDINATES + f->g->dim; at < count; at++) {
        int a = below[nodes[at].a], b = below[nodes[at].b];
        is_state[at] = f->uses[at] == IS_ROOT && f->block->degrees[at] == DEGREE_AFFINE;
        below[at] = f->block->degrees[at] == DEGREE_AFFINE ? (a > b ? a : b) + is_state[at] : 0;
    }
    for (int at = count - 1; at >= NODE_COORDINATES; at--) {
        int length = f->block->degrees[at] == DEGREE_AFFINE ? above[at] + is_state[at] : 0;
        above[nodes[at].a] = length > above[nodes[at].a] ? length : above[nodes[at].a];
        above[nodes[at].b] = length > above[nodes[at].b] ? length : above[nodes[at].b];
        is_state[at] &= below[at] + above[at] > LONG_RECURSION && !is_piecewise[at];
    }
    return is_state;
}

static bool is_replaced(const form_finder *f, int coordinate) {
    return coordinate < f->g->dim && f->innovations[coordinate].at;
}

/* Adds scale * m to what is found, with any innovation written in states. */
static void add_in_states(form_finder *f, multiple scale, const monomial *m) {
    scale = graph_multiply(f->g, scale, (multiple){m->factor, m->node});
    if (!is_replaced(f, m->coordinate)) {
        add_monomial(f, scale, m->coordinate);
        return;
    }
    const linear_form form = f->innovations[m->coordinate];
    for (const monomial *part = form.at; part < form.at + form.count; part++)
        add_in_states(f, scale, part);
}

/* The last coordinate that no earlier state has, if it has one coefficient; or NULL. */
static const monomial *find_innovation(const form_finder *f, linear_form form) {
    const monomial *found = NULL;
    for (const monomial *m = form.at; m < form.at + form.count && m->coordinate < f->g->dim; m++) {
        bool is_alone = (m == form.at || m[-1].coordinate != m->coordinate) &&
                        (m + 1 == form.at + form.count || m[1].coordinate != m->coordinate);
        if (!f->is_in_recursion[m->coordinate] && is_alone && m->factor != 0)
            found = m;
    }
    return found;
}

static void make_state(form_finder *f, int node, density_forms *out) {
    const linear_form form = *f->forms[node];
    const monomial *own = find_innovation(f, form);
    if (!own)
        return;
    const multiple coefficient = {own->factor, own->node};
    const multiple inverse = graph_apply(f->g, OP_INV, &coefficient);
    add_monomial(f, inverse, f->g->dim + own->coordinate);
    for (const monomial *m = form.at; m < form.at + form.count; m++) {
        if (m->coordinate < f->g->dim)
            f->is_in_recursion[m->coordinate] = true;
        if (m != own)
            add_in_states(f, graph_scaled(inverse, -1), m);
    }
    f->innovations[own->coordinate] = gather_found(f);
    add_monomial(f, graph_constant(1), f->g->dim + own->coordinate);
    *f->forms[node] = gather_found(f);
    LIST_PUSH(f->g->pool, out->states,
              ((recursion_state){node, own->coordinate, .coefficient = coefficient}));
}

/* Writes it in states, which take their coordinates' numbers. */
static linear_form finish_form(form_finder *f, linear_form form) {
    for (const monomial *m = form.at; m < form.at + form.count; m++)
        add_in_states(f, graph_constant(1), m);
    for (monomial *m = f->found.at; m < f->found.at + f->found_count; m++)
        m->coordinate -= m->coordinate != OFFSET && m->coordinate >= f->g->dim ? f->g->dim : 0;
    return gather_found(f);
}

static void finish_forms(form_finder *f, density_forms *out) {
    for (int at = NODE_COORDINATES; at < f->block->node_count; at++) {
        if (f->forms[at])
            *f->forms[at] = finish_form(f, *f->forms[at]);
    }
    for (recursion_state *s = out->states.at; s < out->states.at + out->states.count; s++)
        s->innovation = finish_form(f, f->innovations[s->coordinate]);
}

density_forms find_forms(graph *g, const gaussian_block *block, double most_pairs) {
    const int count = block->node_count;
    density_forms out = {.remainder = graph_constant(0)};
    form_finder f = {g, block, ARENA_ARRAY(g->pool, unsigned char, count),
                     ARENA_ARRAY(g->pool, bool, count),
                     .forms = ARENA_ARRAY(g->pool, linear_form *, count)};
    split_terms(&f, &out);
    out.exact_count = f.products.count;
    find_predictors(&f, &out);
    count_uses(&f);
    bool *is_squared = ARENA_ARRAY(g->pool, bool, count);
    for (const pending_product *p = f.products.at; p < f.products.at + f.products.count; p++)
        is_squared[p->left] |= p->left == p->right;
    const bool *is_state = find_recursions(&f);
    f.is_in_recursion = ARENA_ARRAY(g->pool, bool, g->dim);
    f.innovations = ARENA_ARRAY(g->pool, linear_form, g->dim);
    make_form(&f, NODE_ONE);
    for (int at = NODE_COORDINATES; at < count; at++) {
        if (f.uses[at] == IS_ROOT && block->degrees[at])
            make_form(&f, at);
        if (is_state[at])
            make_state(&f, at, &out);
        if (is_squared[at] && (most_pairs -= pow(f.forms[at]->count, 2) / 2) < 0)
            graph_give_up(g);
    }
    if (out.states.count)
        finish_forms(&f, &out);
    out.products.at = ARENA_ARRAY(g->pool, form_product, f.products.count);
    for (const pending_product *p = f.products.at; p < f.products.at + f.products.count; p++)
        out.products.at[out.products.count++] =
            (form_product){p->weight, *f.forms[p->left], *f.forms[p->right]};
    return out;
}
