#include "ir/graph/graph.h"

#include <string.h>

#include "base/cutoff.h"
#include "ir/graph/circuit.h"

enum {
    MOST_NODES = 1 << 22,
    MOST_WORK = 1 << 28,
    WORK_BETWEEN_LOOKS = 1 << 16,
    FIRST_PLACES = 256
};

void graph_give_up(const graph *g) {
    longjmp(*g->pool->escape, GRAPH_GIVEN_UP);
}

void graph_spend(graph *g, long steps) {
    bool looks = g->work % WORK_BETWEEN_LOOKS + steps >= WORK_BETWEEN_LOOKS;
    if ((g->work += steps) > MOST_WORK || (looks && cutoff_is_due()))
        graph_give_up(g);
}

static int append(graph *g, graph_node fresh) {
    graph_spend(g, 1);
    if (g->nodes.count >= g->most_nodes)
        graph_give_up(g);
    LIST_PUSH(g->pool, g->nodes, fresh);
    return g->nodes.count - 1;
}

void graph_open(graph *g, arena *pool, int dim) {
    *g = (graph){.pool = pool, .dim = dim, .most_nodes = MOST_NODES};
    append(g, (graph_node){OP_CONSTANT, .p = 0});
    append(g, (graph_node){OP_CONSTANT, .p = 1});
    for (int i = 0; i < dim; i++)
        append(g, (graph_node){.op = OP_LOAD});
}

static void enlarge(arena *pool, index_table *table) {
    const index_table old = *table;
    table->size = old.size ? 4 * old.size : FIRST_PLACES;
    table->places = ARENA_ARRAY(pool, struct index_place, table->size);
    for (size_t k = 0; k < old.size; k++) {
        size_t at = old.places[k].hash & (table->size - 1);
        while (old.places[k].item && table->places[at].item)
            at = (at + 1) & (table->size - 1);
        if (old.places[k].item)
            table->places[at] = old.places[k];
    }
}

struct index_place *index_next(arena *pool, index_table *table, uint32_t hash,
                               struct index_place *previous) {
    if (!previous && 3 * table->count >= 2 * table->size)
        enlarge(pool, table);
    size_t at = previous ? (size_t)(previous - table->places) + 1 : hash;
    for (;; at++) {
        struct index_place *found = &table->places[at & (table->size - 1)];
        if (!found->item || found->hash == hash)
            return found;
    }
}

static multiple share(graph *g, graph_node wanted) {
    uint64_t words[4];
    _Static_assert(sizeof words == sizeof wanted, "a node has no padding");
    memcpy(words, &wanted, sizeof words);
    uint32_t hash = index_hash(index_hash(words[2], words[3]) + words[0], words[1]);
    struct index_place *found = NULL;
    while ((found = index_next(g->pool, &g->known, hash, found))->item) {
        uint64_t old[4]; /* By their bits, so that a NaN equals itself. */
        if (!memcmp(memcpy(old, &g->nodes.at[found->item - 1], sizeof old), words, sizeof old))
            return graph_whole(found->item - 1);
    }
    int node = append(g, wanted);
    index_fill(&g->known, found, hash, node);
    return graph_whole(node);
}

static bool adds_without_node(multiple x, multiple y, multiple *sum) {
    *sum = x.node == y.node ? graph_scaled(graph_whole(x.node), x.factor + y.factor)
           : x.factor == 0  ? y
                            : x;
    return x.node == y.node || x.factor == 0 || y.factor == 0;
}

static graph_node sum_of(multiple x, multiple y) {
    return (graph_node){OP_ADD, x.node, y.node, .p = x.factor, .q = y.factor};
}

multiple graph_add(graph *g, multiple x, multiple y) {
    multiple sum;
    return adds_without_node(x, y, &sum) ? sum
                                         : share(g, x.node < y.node ? sum_of(x, y) : sum_of(y, x));
}

multiple graph_add_unshared(graph *g, multiple x, multiple y) {
    multiple sum;
    return adds_without_node(x, y, &sum) ? sum : graph_whole(append(g, sum_of(x, y)));
}

multiple graph_multiply(graph *g, multiple x, multiple y) {
    if (x.node == NODE_ONE || y.node == NODE_ONE)
        return x.node == NODE_ONE ? graph_scaled(y, x.factor) : graph_scaled(x, y.factor);
    graph_node product = x.node == y.node  ? (graph_node){OP_SQUARE, .a = x.node}
                         : x.node < y.node ? (graph_node){OP_MUL, x.node, .b = y.node}
                                           : (graph_node){OP_MUL, y.node, .b = x.node};
    return graph_scaled(share(g, product), x.factor * y.factor);
}

static multiple inverse(graph *g, multiple x) {
    if (x.node == NODE_ONE)
        return graph_constant(1 / x.factor);
    const graph_node inner = g->nodes.at[x.node];
    multiple whole =
        inner.op == OP_INV ? graph_whole(inner.a) : share(g, (graph_node){OP_INV, .a = x.node});
    return graph_scaled(whole, 1 / x.factor);
}

static int node_of(graph *g, multiple x) {
    return x.factor == 1   ? x.node
           : x.factor == 0 ? NODE_ZERO
                           : share(g, sum_of(x, (multiple){0, NODE_ZERO})).node;
}

static multiple apply_function(graph *g, opcode op, const multiple *arguments) {
    int nodes[3] = {0}, arity = op_arity(op);
    double numbers[3] = {0};
    bool is_constant = true;
    for (int k = 0; k < arity; k++) {
        is_constant &= arguments[k].node == NODE_ONE;
        numbers[k] = arguments[k].factor;
    }
    if (is_constant)
        return graph_constant(apply_to_numbers(op, numbers));
    for (int k = 0; k < arity; k++)
        nodes[k] = node_of(g, arguments[k]);
    if (op == OP_log && g->nodes.at[nodes[0]].op == OP_exp)
        return graph_whole(g->nodes.at[nodes[0]].a);
    return share(g, (graph_node){op, nodes[0], nodes[1], .c = nodes[2]});
}

multiple graph_apply(graph *g, opcode op, const multiple *arguments) {
    const multiple *x = arguments;
    switch (op) {
    case OP_TANGENT: return graph_constant(0);
    case OP_DETACH: /* What it hides has the same slope as the tangent that goes with it. */
    case OP_ROUNDED:
    case OP_FROM_BOOL:
    case OP_TO_REAL: return x[0];
    case OP_NEG: return graph_scaled(x[0], -1);
    case OP_ADD: return graph_add(g, x[0], x[1]);
    case OP_SUB: return graph_add(g, x[0], graph_scaled(x[1], -1));
    case OP_MUL: return graph_multiply(g, x[0], x[1]);
    case OP_SQUARE: return graph_multiply(g, x[0], x[0]);
    case OP_INV: return inverse(g, x[0]);
    case OP_DIV: return graph_multiply(g, x[0], inverse(g, x[1]));
    case OP_fma: return graph_add(g, graph_multiply(g, x[0], x[1]), x[2]);
    default: return apply_function(g, op, arguments);
    }
}

void graph_mark_arguments(const graph *g, bool *marks, int count, const bool *ends) {
    for (int at = count - 1; at >= NODE_COORDINATES + g->dim; at--) {
        const graph_node *n = &g->nodes.at[at];
        if (marks[at] && !(ends && ends[at]))
            marks[n->a] = marks[n->b] = marks[n->c] = true;
    }
}

void graph_prune(graph *g) {
    bool *is_used = ARENA_ARRAY(g->pool, bool, g->nodes.count);
    for (int k = 0; k < g->terms.count; k++)
        is_used[g->terms.at[k].node] = true;
    graph_mark_arguments(g, is_used, g->nodes.count, NULL);
    for (int at = NODE_COORDINATES + g->dim; at < g->nodes.count; at++)
        g->nodes.at[at] = is_used[at] ? g->nodes.at[at] : (graph_node){.op = OP_CONSTANT};
}
