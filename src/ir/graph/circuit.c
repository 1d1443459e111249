#include "ir/graph/circuit.h"

#include "ir/loop/passes.h"

/* An operation on stand-in arguments, and its derivatives in the IR. */
typedef struct derivative_rule {
    instr *operation, *slopes[3];
} derivative_rule;

typedef struct circuit_maker {
    graph *g;
    module scratch;
    derivative_rule rules[OP_CONSTANT];
    LIST(circuit_edge) edges; /* Between nodes. */
    const bool *is_swept;
    int node_count;      /* Before any slopes. */
    bool *is_inlined;    /* By node: it is a part of one sum, and of nothing else. */
    circuit_term *terms; /* Of the latest sum, between nodes. */
} circuit_maker;

static const derivative_rule *rule_for(circuit_maker *m, opcode op) {
    derivative_rule *rule = &m->rules[op];
    builder b = {.m = &m->scratch};
    if (rule->operation)
        return rule;
    instr *arguments[3];
    for (int k = 0; k < 3; k++) {
        arguments[k] = ir_add(&b, OP_LOAD, TYPE_REAL);
        arguments[k]->number = k;
    }
    rule->operation = ir_apply(&b, op, arguments);
    for (int k = 0; k < op_arity(op); k++)
        rule->slopes[k] = partial_derivative(&b, rule->operation, k);
    return rule;
}

static multiple instantiate(graph *g, const instr *formula, const multiple *arguments) {
    if (formula->op == OP_CONSTANT)
        return graph_constant(formula->number);
    if (formula->op == OP_LOAD)
        return arguments[(int)formula->number];
    multiple inner[3];
    for (int k = 0; k < formula->args.count; k++)
        inner[k] = instantiate(g, formula->args.at[k], arguments);
    return graph_apply(g, formula->op, inner);
}

static void add_edge(circuit_maker *m, int from, int to, multiple slope) {
    if (to > NODE_ONE && slope.factor != 0 && (!m->is_swept || m->is_swept[to]))
        LIST_PUSH(m->g->pool, m->edges, ((circuit_edge){from, to, slope.node, slope.factor}));
}

static void find_inlined(circuit_maker *m, const bool *is_needed, const bool *is_output) {
    const graph_node *nodes = m->g->nodes.at;
    int *uses = ARENA_ARRAY(m->g->pool, int, m->node_count), inlined = 0;
    m->is_inlined = ARENA_ARRAY(m->g->pool, bool, m->node_count);
    for (int at = m->node_count - 1; at >= NODE_COORDINATES; at--) {
        const graph_node *n = &nodes[at];
        if (!is_needed[at])
            continue;
        inlined += m->is_inlined[at] = uses[at] == 1 && !is_output[at] &&
                                       (n->op == OP_ADD || n->op == OP_MUL || n->op == OP_SQUARE);
        const int weight = n->op == OP_ADD ? 1 : 2;
        uses[n->a] += weight;
        uses[n->b] += weight;
        uses[n->c] += weight;
    }
    m->terms = ARENA_ARRAY(m->g->pool, circuit_term, inlined + 2);
}

/* Writes out a sum, with the parts that are inlined in it. Returns how many terms it has. */
static int list_terms(const circuit_maker *m, int sum) {
    int count = 1;
    m->terms[0] = (circuit_term){1, sum, NODE_ONE};
    for (int k = 0; k < count;) {
        const circuit_term t = m->terms[k];
        const graph_node *n = &m->g->nodes.at[t.left];
        if (t.right != NODE_ONE ||
            (t.left != sum && (t.left >= m->node_count || !m->is_inlined[t.left]))) {
            k++;
        } else if (n->op == OP_ADD) {
            m->terms[k] = (circuit_term){t.factor * n->p, n->a, NODE_ONE};
            m->terms[count++] = (circuit_term){t.factor * n->q, n->b, NODE_ONE};
        } else {
            m->terms[k++] = (circuit_term){t.factor, n->a, n->op == OP_MUL ? n->b : n->a};
        }
    }
    return count;
}

static void add_edges(circuit_maker *m, int from) {
    const graph_node n = m->g->nodes.at[from];
    const int to[] = {n.a, n.b, n.c};
    if (n.op == OP_ADD) {
        for (int k = list_terms(m, from); k--;) {
            const circuit_term t = m->terms[k];
            add_edge(m, from, t.left, (multiple){t.factor, t.right});
            add_edge(m, from, t.right, (multiple){t.factor, t.left});
        }
        return;
    }
    const derivative_rule *rule = rule_for(m, n.op);
    const multiple arguments[] = {graph_whole(n.a), graph_whole(n.b), graph_whole(n.c)};
    for (int k = 0; k < 3; k++) {
        if (rule->slopes[k] && to[k] > NODE_ONE)
            add_edge(m, from, to[k], instantiate(m->g, rule->slopes[k], arguments));
    }
}

static int *mark_outputs(const graph *g, const bool *is_output, int count) {
    int *marks = ARENA_ARRAY(g->pool, int, g->nodes.count);
    for (int n = 0; n < count; n++)
        marks[n] = is_output[n] || n <= NODE_ONE;
    return marks;
}

/* Marks what the marked gates need. Returns how many terms they have. */
static size_t mark_gates(const circuit_maker *m, int *marks) {
    size_t terms = 0;
    for (int n = m->g->nodes.count - 1; n >= 0; n--) {
        const graph_node *each = &m->g->nodes.at[n];
        if (marks[n] && each->op != OP_ADD)
            marks[each->a] = marks[each->b] = marks[each->c] = true;
        for (int k = marks[n] && each->op == OP_ADD ? list_terms(m, n) : 0; k--; terms++)
            marks[m->terms[k].left] = marks[m->terms[k].right] = true;
    }
    return terms;
}

static void lay_out(circuit *out, arena *kept, const circuit_maker *m, int *gate_of) {
    const graph *g = m->g;
    int count = 0, terms = 0;
    out->terms = ARENA_ARRAY(kept, circuit_term, mark_gates(m, gate_of));
    for (int n = 0; n < g->nodes.count; n++)
        count += gate_of[n];
    out->gates = ARENA_ARRAY(kept, graph_node, count);
    for (int n = 0; n < g->nodes.count; n++) {
        if (!gate_of[n])
            continue;
        graph_node gate = g->nodes.at[n];
        gate_of[n] = out->gate_count;
        if (gate.op == OP_ADD) {
            gate.a = terms;
            for (int k = list_terms(m, n); k--;)
                out->terms[terms++] = (circuit_term){m->terms[k].factor, gate_of[m->terms[k].left],
                                                     gate_of[m->terms[k].right]};
            gate.b = terms;
        } else {
            gate.a = gate.op == OP_LOAD ? n - NODE_COORDINATES : gate_of[gate.a];
            gate.b = gate_of[gate.b];
            gate.c = gate_of[gate.c];
        }
        out->gates[out->gate_count++] = gate;
        out->cost += 4 + op_cost(gate.op);
    }
    out->cost += 2.0 * terms;
}

const int *circuit_build(circuit *out, arena *kept, graph *g, const bool *is_output,
                         const bool *is_swept) {
    const int count = g->nodes.count;
    circuit_maker m = {g, .scratch.pool = g->pool, .is_swept = is_swept, .node_count = count};
    bool *is_needed = arena_copy(g->pool, is_output, (size_t)count);
    graph_mark_arguments(g, is_needed, count, NULL);
    find_inlined(&m, is_needed, is_output);
    for (int n = count - 1; n >= NODE_COORDINATES + g->dim; n--) {
        if (is_needed[n] && !m.is_inlined[n] && (!is_swept || is_swept[n]))
            add_edges(&m, n);
    }
    int *gate_of = mark_outputs(g, is_output, count);
    for (int e = 0; e < m.edges.count; e++)
        gate_of[m.edges.at[e].slope] = true;
    *out = (circuit){.edges = ARENA_ARRAY(kept, circuit_edge, m.edges.count),
                     .edge_count = m.edges.count,
                     .cost = 3.0 * m.edges.count};
    lay_out(out, kept, &m, gate_of);
    for (int e = 0; e < m.edges.count; e++) {
        circuit_edge edge = m.edges.at[e];
        out->edges[e] =
            (circuit_edge){gate_of[edge.from], gate_of[edge.to], gate_of[edge.slope], edge.factor};
    }
    return gate_of;
}

static void build_outputs(circuit *out, arena *kept, graph *g, const multiple *outputs, int count,
                          const bool *is_swept) {
    bool *is_output = ARENA_ARRAY(g->pool, bool, g->nodes.count);
    for (int k = 0; k < count; k++)
        is_output[outputs[k].node] = true;
    const int *gate_of = circuit_build(out, kept, g, is_output, is_swept);
    out->outputs = ARENA_ARRAY(kept, gate_multiple, count);
    for (int k = 0; k < count; k++)
        out->outputs[k] = (gate_multiple){outputs[k].factor, gate_of[outputs[k].node]};
}

void circuit_of_outputs(circuit *out, arena *kept, graph *g, const multiple *outputs, int count,
                        bool is_differentiated) {
    build_outputs(out, kept, g, outputs, count,
                  is_differentiated ? NULL : ARENA_ARRAY(g->pool, bool, g->nodes.count));
}

/* The part that it needs is copied to a graph with more coordinates. */
void circuit_from_nodes(circuit *out, arena *kept, graph *g, multiple output, const int *inputs,
                        int count) {
    int *copies = ARENA_ARRAY(g->pool, int, g->nodes.count);
    bool *is_needed = ARENA_ARRAY(g->pool, bool, 2 * (size_t)g->nodes.count);
    bool *is_input = is_needed + g->nodes.count;
    const int first = NODE_COORDINATES + g->dim;
    graph part;
    graph_open(&part, g->pool, g->dim + count);
    for (int n = 0; n < first; n++)
        copies[n] = n;
    bool *is_swept = ARENA_ARRAY(g->pool, bool, (size_t)g->nodes.count + (size_t)count);
    for (int k = 0; k < count; k++)
        is_input[inputs[k]] = is_swept[copies[inputs[k]] = first + k] = true;
    is_needed[output.node] = true;
    graph_mark_arguments(g, is_needed, g->nodes.count, is_input);
    for (int n = first; n <= output.node; n++) {
        graph_node each = g->nodes.at[n];
        if (!is_needed[n] || copies[n])
            continue;
        each =
            (graph_node){each.op, copies[each.a], copies[each.b], copies[each.c], each.p, each.q};
        is_swept[copies[n] = part.nodes.count] =
            is_swept[each.a] || is_swept[each.b] || is_swept[each.c];
        LIST_PUSH(g->pool, part.nodes, each);
    }
    output.node = copies[output.node];
    build_outputs(out, kept, &part, &output, 1, is_swept);
}
