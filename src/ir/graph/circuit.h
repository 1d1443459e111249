/* A part of a graph, laid out to be evaluated and differentiated on lanes. */
#ifndef METRO_IR_GRAPH_CIRCUIT_H
#define METRO_IR_GRAPH_CIRCUIT_H

#include "ir/graph/graph.h"
#include "lanes/ops.h"

/* adjoint[to] += factor * value[slope] * adjoint[from] */
typedef struct circuit_edge {
    int from, to, slope;
    double factor;
} circuit_edge;

typedef struct gate_multiple {
    double factor;
    int gate;
} gate_multiple;

/* factor * value[left] * value[right] */
typedef struct circuit_term {
    double factor;
    int left, right;
} circuit_term;

/* Gates are nodes whose arguments are other gates. An OP_LOAD's `a` is its coordinate, and an
 * OP_ADD is the sum of the terms from `a` to before `b`. */
typedef struct circuit {
    graph_node *gates;
    circuit_term *terms;
    circuit_edge *edges;    /* In the order of the reverse sweep. */
    gate_multiple *outputs; /* Only from circuit_of_outputs. */
    int gate_count, edge_count;
    double cost; /* Of both sweeps, in operations. */
} circuit;

/* Computes the nodes that `is_output` marks, and differentiates back through those that
 * `is_swept` marks, or through all if that is NULL. Both cover the graph as it is now. Returns the
 * gate of each node, in the graph's arena. */
const int *circuit_build(circuit *out, arena *kept, graph *g, const bool *is_output,
                         const bool *is_swept);

/* Computes a list of outputs. After a forward sweep one can be read, or added to a total; and
 * before a reverse one its adjoint is seeded. */
void circuit_of_outputs(circuit *out, arena *kept, graph *g, const multiple *outputs, int count,
                        bool is_differentiated);

/* Computes one output, with some nodes taken as given: those are inputs after the coordinates, and
 * it differentiates in them alone. */
void circuit_from_nodes(circuit *out, arena *kept, graph *g, multiple output, const int *inputs,
                        int count);

static inline size_t gates_of_either(const circuit *one, const circuit *other) {
    return (size_t)(one->gate_count > other->gate_count ? one->gate_count : other->gate_count);
}

static inline void circuit_get(const circuit *c, int output, const lanes *values, lanes *to) {
    const gate_multiple m = c->outputs[output];
    const lanes value = values[m.gate];
    FOR_LANES (k)
        to->at[k] = m.factor * value.at[k];
}

static inline void circuit_add_to(const circuit *c, int output, const lanes *values, lanes *total) {
    FOR_LANES (k)
        total->at[k] += c->outputs[output].factor * values[c->outputs[output].gate].at[k];
}

static inline void circuit_seed(const circuit *c, int output, const lanes *adjoint,
                                lanes *adjoints) {
    const gate_multiple m = c->outputs[output];
    const lanes value = *adjoint;
    FOR_LANES (k)
        adjoints[m.gate].at[k] += m.factor * value.at[k];
}

typedef struct circuit_ops {
    void (*forward)(const circuit *c, const lanes *x, lanes *values);
    /* Adds to the adjoints what follows from those that are set, and then those of the coordinates
     * to the gradient, unless that is NULL. */
    void (*backward)(const circuit *c, const lanes *values, lanes *adjoints, lanes *gradient);
    double (*apply)(opcode op, const double arguments[3]);
} circuit_ops;

SIMD_DECLARE(circuit_ops, circuit_op_table);

/* A pure operation. Integers and truth values are held as reals. */
static inline double apply_to_numbers(opcode op, const double arguments[3]) {
    return circuit_op_table_scalar.apply(op, arguments);
}

#endif
