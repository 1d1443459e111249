/* Keeps forms short, and so the precision sparse, by giving some nodes a variable of their own. A
 * state takes the place of a coordinate (states.h). A partial sum is one more name for a form: it
 * is written out in the end, unless it is one of a few long sums (border.h). */
#include <string.h>

#include "ir/gaussian/finder.h"

enum { LONG_RECURSION = 16, LONG_FORM = 16, LONG_SUM_OVER_ROW = 3, MOST_DEPTH = 6 };
enum { IN_RECURSION = 1, IS_BUILT_ON = 2 };

static int first_partial_sum(const form_finder *f) {
    return 2 * f->g->dim;
}

static bool is_partial_sum(const form_finder *f, const monomial *m) {
    return m->coordinate >= first_partial_sum(f) && m->coordinate != OFFSET;
}

static bool is_replaced(const form_finder *f, const monomial *m) {
    return m->coordinate < f->g->dim && f->innovations[m->coordinate].at;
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

/* A node is in a recursion if it keeps its form, and many such nodes build one on another through
 * it. A state must determine its innovation, so that one's coefficient may not vanish. */
static void find_recursions(const form_finder *f) {
    const int count = f->block->node_count;
    const graph_node *nodes = f->g->nodes.at;
    int *below = ARENA_ARRAY(f->g->pool, int, 2 * (size_t)count), *above = below + count;
    const bool *is_piecewise = find_piecewise(f);
    unsigned char *roles = f->recursion_roles;
    for (int at = NODE_COORDINATES + f->g->dim; at < count; at++) {
        int a = below[nodes[at].a], b = below[nodes[at].b];
        roles[at] = f->uses[at] == IS_ROOT && f->block->degrees[at] == DEGREE_AFFINE;
        below[at] = f->block->degrees[at] == DEGREE_AFFINE ? (a > b ? a : b) + roles[at] : 0;
    }
    for (int at = count - 1; at >= NODE_COORDINATES; at--) {
        int length = f->block->degrees[at] == DEGREE_AFFINE ? above[at] + roles[at] : 0;
        above[nodes[at].a] = length > above[nodes[at].a] ? length : above[nodes[at].a];
        above[nodes[at].b] = length > above[nodes[at].b] ? length : above[nodes[at].b];
        if (below[at] + above[at] <= LONG_RECURSION || is_piecewise[at])
            roles[at] = 0;
        else if (roles[at] && above[at])
            roles[at] |= IS_BUILT_ON;
    }
}

void substitution_open(form_finder *f) {
    f->recursion_roles = ARENA_ARRAY(f->g->pool, unsigned char, f->block->node_count);
    f->is_settled = ARENA_ARRAY(f->g->pool, bool, f->g->dim);
    f->innovations = ARENA_ARRAY(f->g->pool, linear_form, f->g->dim);
    find_recursions(f);
}

/* Adds scale * m to what is found, with any innovation written in states. */
static void add_in_states(form_finder *f, multiple scale, const monomial *m) {
    scale = graph_multiply(f->g, scale, (multiple){m->factor, m->node});
    if (!is_replaced(f, m)) {
        add_monomial(f, scale, m->coordinate);
        return;
    }
    FOR_MONOMIALS (part, f->innovations[m->coordinate])
        add_in_states(f, scale, part);
}

/* The last coordinate that is not settled, if it has one coefficient; or NULL. */
static const monomial *find_innovation(const form_finder *f, linear_form form) {
    const monomial *found = NULL;
    for (const monomial *m = form.at; m < form.at + form.count && m->coordinate < f->g->dim; m++) {
        bool is_alone = (m == form.at || m[-1].coordinate != m->coordinate) &&
                        (m + 1 == form.at + form.count || m[1].coordinate != m->coordinate);
        if (!f->is_settled[m->coordinate] && is_alone && m->factor != 0)
            found = m;
    }
    return found;
}

/* Adds scale times the node's form, but for one monomial, and gives the node a variable instead. */
static linear_form replace_form(form_finder *f, int node, multiple scale, const monomial *left_out,
                                int variable) {
    FOR_MONOMIALS (m, *f->forms[node]) {
        if (m->coordinate < f->g->dim)
            f->is_settled[m->coordinate] = true;
        if (m != left_out)
            add_in_states(f, scale, m);
    }
    const linear_form sum = gather_found(f);
    add_monomial(f, graph_constant(1), variable);
    *f->forms[node] = gather_found(f);
    return sum;
}

static void make_state(form_finder *f, int node, const monomial *own) {
    const multiple coefficient = {own->factor, own->node};
    const multiple inverse = graph_apply(f->g, OP_INV, &coefficient);
    const int state = f->g->dim + own->coordinate;
    add_monomial(f, inverse, state);
    f->innovations[own->coordinate] = replace_form(f, node, graph_scaled(inverse, -1), own, state);
    LIST_PUSH(f->g->pool, f->out.states,
              ((recursion_state){node, own->coordinate, .coefficient = coefficient}));
}

/* A running total beside a recursion's states would otherwise grow by one of them at each step. */
static bool is_running_total(const form_finder *f, int node) {
    bool has_innovation = false;
    FOR_MONOMIALS (m, *f->forms[node])
        has_innovation |= is_replaced(f, m);
    return has_innovation && f->recursion_roles[node] & IS_BUILT_ON;
}

void substitute_for(form_finder *f, int node) {
    const monomial *own = f->recursion_roles[node] ? find_innovation(f, *f->forms[node]) : NULL;
    if (own) {
        make_state(f, node, own);
    } else if (f->forms[node]->count >= LONG_FORM || is_running_total(f, node)) {
        const int variable = first_partial_sum(f) + f->out.partial_sums.count;
        const linear_form sum = replace_form(f, node, graph_constant(1), NULL, variable);
        LIST_PUSH(f->g->pool, f->out.partial_sums, sum);
    }
}

static void mark_partial_sums(const form_finder *f, linear_form form, bool *marks) {
    FOR_MONOMIALS (m, form) {
        if (is_partial_sum(f, m))
            marks[m->coordinate - first_partial_sum(f)] = true;
        else if (is_replaced(f, m))
            mark_partial_sums(f, f->innovations[m->coordinate], marks);
    }
}

static bool is_positive(const graph *g, int at, int depth) {
    const graph_node *n = &g->nodes.at[at];
    if (at == NODE_ONE || n->op == OP_exp || n->op == OP_SQUARE || n->op == OP_SQRT ||
        n->op == OP_INV_LOGIT)
        return true;
    if (!depth || (n->op != OP_INV && n->op != OP_MUL && n->op != OP_ADD))
        return false;
    return n->p >= 0 && n->q >= 0 && is_positive(g, n->a, depth - 1) &&
           (n->b == NODE_ZERO || is_positive(g, n->b, depth - 1));
}

/* The border needs a sum to have a precision of its own, so it must be in some square, and in no
 * other product of the block that may take from that. Gives the longest form. */
static int mark_uses(const form_finder *f, bool *is_squared, bool *is_barred) {
    int longest = 0;
    for (int k = 0; k < f->products.count; k++) {
        const pending_product *p = &f->products.at[k];
        if (p->right == NODE_ONE)
            continue;
        const bool adds_precision =
            p->left == p->right &&
            (k >= f->out.exact_count ||
             (p->weight.factor < 0 && is_positive(f->g, p->weight.node, MOST_DEPTH)));
        mark_partial_sums(f, *f->forms[p->left], adds_precision ? is_squared : is_barred);
        mark_partial_sums(f, *f->forms[p->right], adds_precision ? is_squared : is_barred);
        longest = f->forms[p->left]->count > longest ? f->forms[p->left]->count : longest;
    }
    return longest;
}

/* Sums that are many, or not much longer than other forms, are the rows of a dense design. */
void choose_long_sums(form_finder *f) {
    const int count = f->out.partial_sums.count;
    bool *is_squared = ARENA_ARRAY(f->g->pool, bool, 2 * (size_t)count);
    bool *is_barred = is_squared + count;
    int *lengths = ARENA_ARRAY(f->g->pool, int, count), found = 0;
    const int longest_row = count ? mark_uses(f, is_squared, is_barred) : 0;
    for (int k = 0; k < count; k++) {
        FOR_MONOMIALS (m, f->out.partial_sums.at[k]) {
            lengths[k] += is_partial_sum(f, m) ? lengths[m->coordinate - first_partial_sum(f)] : 1;
            lengths[k] = lengths[k] < f->g->dim ? lengths[k] : f->g->dim;
        }
        if (!is_squared[k] || is_barred[k] || lengths[k] < LONG_FORM ||
            lengths[k] < LONG_SUM_OVER_ROW * longest_row)
            continue;
        if (found == MOST_LONG_SUMS)
            return;
        f->long_sums[found++] = first_partial_sum(f) + k;
    }
    f->out.long_sum_count = found;
}

/* Keeps the stack in ascending order, with each partial sum in it once. */
static void put_off(form_finder *f, multiple scale, int variable) {
    int at = f->depth;
    while (at && f->stack.at[at - 1].node > variable)
        at--;
    graph_spend(f->g, f->depth - at);
    if (at && f->stack.at[at - 1].node == variable) {
        f->stack.at[at - 1].scale = graph_add(f->g, f->stack.at[at - 1].scale, scale);
        return;
    }
    push_part(f, scale, variable);
    memmove(f->stack.at + at + 1, f->stack.at + at,
            (size_t)(f->depth - 1 - at) * sizeof(pending_part));
    f->stack.at[at] = (pending_part){scale, variable};
}

static int final_number(const form_finder *f, int variable) {
    return variable == OFFSET || variable < f->g->dim ? variable : variable - f->g->dim;
}

static void add_finished(form_finder *f, multiple scale, linear_form form) {
    FOR_MONOMIALS (m, form) {
        const multiple coefficient = graph_multiply(f->g, scale, (multiple){m->factor, m->node});
        int sum = 0;
        while (sum < f->out.long_sum_count && f->long_sums[sum] != m->coordinate)
            sum++;
        if (sum < f->out.long_sum_count)
            add_monomial(f, coefficient, f->g->dim + sum);
        else if (is_partial_sum(f, m))
            put_off(f, coefficient, m->coordinate);
        else if (is_replaced(f, m))
            add_finished(f, coefficient, f->innovations[m->coordinate]);
        else
            add_monomial(f, coefficient, final_number(f, m->coordinate));
    }
}

/* The latest partial sum goes first, so that each is written out once. */
static linear_form gather_finished(form_finder *f) {
    while (f->depth) {
        const pending_part part = f->stack.at[--f->depth];
        add_finished(f, part.scale, f->out.partial_sums.at[part.node - first_partial_sum(f)]);
    }
    return gather_found(f);
}

linear_form finish_form(form_finder *f, linear_form form) {
    if (!f->out.states.count && !f->out.partial_sums.count)
        return form;
    add_finished(f, graph_constant(1), form);
    return gather_finished(f);
}

form_product constraint_on_sum(form_finder *f, int index) {
    const int sum = f->g->dim + index;
    add_monomial(f, graph_constant(1), sum + f->out.long_sum_count);
    const linear_form multiplier = gather_found(f);
    add_monomial(f, graph_constant(-1), sum);
    add_finished(f, graph_constant(1),
                 f->out.partial_sums.at[f->long_sums[index] - first_partial_sum(f)]);
    return (form_product){graph_constant(1), multiplier, gather_finished(f)};
}

static linear_form renumber(form_finder *f, linear_form form) {
    FOR_MONOMIALS (m, form)
        add_monomial(f, (multiple){m->factor, m->node}, final_number(f, m->coordinate));
    return gather_found(f);
}

void finish_states(form_finder *f) {
    density_forms *out = &f->out;
    for (int k = 0; k < out->states.count; k++)
        out->states.at[k].innovation = renumber(f, f->innovations[out->states.at[k].coordinate]);
    for (int k = 0; out->states.count && k < out->partial_sums.count; k++)
        out->partial_sums.at[k] = renumber(f, out->partial_sums.at[k]);
}
