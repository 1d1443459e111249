#include "ir/graph/circuit.h"
#include "lanes/exp_log.h"
#include "lanes/parts.h"

VEC_INLINE vec truth(vec_mask holds) {
    return vec_keep(holds, vec_splat(1));
}

VEC_INLINE vec call_function(opcode op, vec x, vec y, vec z) {
    model_function *f = PER_LEVEL(model_maths).lanes[op - OP_FIRST_MATHS];
    int arity = op_arity(op);
    return arity == 1   ? ((vec(*)(vec))f)(x)
           : arity == 2 ? ((vec(*)(vec, vec))f)(x, y)
                        : ((vec(*)(vec, vec, vec))f)(x, y, z);
}

VEC_INLINE vec apply_to_vectors(opcode op, vec x, vec y, vec z) {
    switch (op) {
    case OP_NEG: return -x;
    case OP_ADD: return x + y;
    case OP_SUB: return x - y;
    case OP_AND:
    case OP_MUL: return x * y;
    case OP_TANGENT: return vec_splat(0);
    case OP_SQUARE: return x * x;
    case OP_ABS: return vec_abs(x);
    case OP_OR:
    case OP_GREATER: return vec_greater(x, y);
    case OP_LESSER: return vec_lesser(x, y);
    case OP_LT: return truth((vec_mask)(x < y));
    case OP_LE: return truth((vec_mask)(x <= y));
    case OP_EQ: return truth((vec_mask)(x == y));
    case OP_NE: return truth((vec_mask)(x != y));
    case OP_NOT: return 1 - x;
    case OP_SELECT: return vec_select((vec_mask)(x != 0), y, z);
    case OP_QUOTIENT: return vec_keep((vec_mask)(y != 0), call_function(OP_trunc, x / y, y, z));
    case OP_DIV: return x / y;
    case OP_INV: return 1 / x;
    case OP_SQRT: return vec_sqrt(x);
    case OP_LOG_SUM_EXP:
        return vec_greater(x, y) + vec_log1p_unit(vec_decay(vec_keep((vec_mask)(x != y), x - y)));
    case OP_INV_LOGIT: return 1 / (1 + vec_exp(-x));
    case OP_DECAY: return vec_decay(x);
    case OP_LOG1P_UNIT: return vec_log1p_unit(x);
    default: return op < OP_FIRST_MATHS ? x : call_function(op, x, y, z);
    }
}

static double apply(opcode op, const double arguments[3]) {
    return apply_to_vectors(op, vec_splat(arguments[0]), vec_splat(arguments[1]),
                            vec_splat(arguments[2]))[0];
}

static void forward(const circuit *whole, const lanes *x, lanes *values) {
    const circuit c = *whole; /* Vector stores may alias anything that a pointer reaches. */
    for (int n = 0; n < c.gate_count; n++) {
        const graph_node g = c.gates[n];
        if (g.op == OP_ADD) {
            lanes sum = {0};
            for (const circuit_term *t = c.terms + g.a; t < c.terms + g.b; t++) {
                FOR_PARTS (p)
                    PART(sum, p) +=
                        t->factor * PART(values[t->left], p) * PART(values[t->right], p);
            }
            FOR_PARTS (p)
                PART(values[n], p) = PART(sum, p);
        } else if (g.op == OP_MUL) {
            FOR_PARTS (p)
                PART(values[n], p) = PART(values[g.a], p) * PART(values[g.b], p);
        } else if (g.op == OP_LOAD || g.op == OP_CONSTANT) {
            FOR_PARTS (p)
                PART(values[n], p) = g.op == OP_LOAD ? PART(x[g.a], p) : vec_splat(g.p);
        } else {
            for (int p = 0; p < PARTS; p++)
                PART(values[n], p) = apply_to_vectors(g.op, PART(values[g.a], p),
                                                      PART(values[g.b], p), PART(values[g.c], p));
        }
    }
}

/* A zero adjoint times an infinite slope counts as zero, as in the compiled gradient. */
static void backward(const circuit *whole, const lanes *values, lanes *adjoints, lanes *gradient) {
    const circuit c = *whole;
    for (int n = 0; n < c.edge_count; n++) {
        const circuit_edge e = c.edges[n];
        if (e.slope == NODE_ONE) {
            FOR_PARTS (p)
                PART(adjoints[e.to], p) += e.factor * PART(adjoints[e.from], p);
            continue;
        }
        FOR_PARTS (p) {
            vec weight = PART(adjoints[e.from], p);
            PART(adjoints[e.to], p) +=
                vec_keep((vec_mask)(weight != 0), weight * (e.factor * PART(values[e.slope], p)));
        }
    }
    for (int n = NODE_COORDINATES; gradient && n < c.gate_count && c.gates[n].op == OP_LOAD; n++) {
        FOR_PARTS (p)
            PART(gradient[c.gates[n].a], p) += PART(adjoints[n], p);
    }
}

const circuit_ops PER_LEVEL(circuit_op_table) = {forward, backward, apply};
