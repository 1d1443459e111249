#include "ir/ops.h"

#define ROW(name, arity, result) {arity, TYPE_##result},
#define MATHS_ROW(name, arity, accuracy) {arity, TYPE_REAL},

static const struct {
    int arity;
    value_type result;
} pure_ops[OP_CONSTANT] = {CHEAP_OPS(ROW) COSTLY_OPS(ROW) MATHS_FUNCTIONS(MATHS_ROW)};

int op_arity(opcode pure) {
    return pure_ops[pure].arity;
}

value_type op_result(opcode pure, value_type last_argument) {
    return pure_ops[pure].result ? pure_ops[pure].result : last_argument;
}
