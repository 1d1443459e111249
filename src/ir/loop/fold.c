/* Algebra on single instructions. Rules for reals keep NaN, and all but those for log(exp(x)) and
 * powers are exact. */
#include <math.h>

#include "ir/loop/passes.h"

static bool is_constant(const instr *value) {
    return value->op == OP_CONSTANT;
}

static bool evaluate(opcode op, double x, double y, double *result) {
    switch (op) {
    case OP_NEG: *result = -x; break;
    case OP_ADD: *result = x + y; break;
    case OP_SUB: *result = x - y; break;
    case OP_MUL: *result = x * y; break;
    case OP_SQUARE: *result = x * x; break;
    case OP_ABS: *result = fabs(x); break;
    case OP_GREATER: *result = x > y ? x : y; break;
    case OP_LESSER: *result = x < y ? x : y; break;
    case OP_LT: *result = x < y; break;
    case OP_LE: *result = x <= y; break;
    case OP_EQ: *result = x == y; break;
    case OP_NE: *result = x != y; break;
    case OP_NOT: *result = x == 0; break;
    case OP_FROM_BOOL:
    case OP_TO_REAL: *result = x + 0.0; break; /* An integer has no sign at zero. */
    case OP_TO_INT: *result = x; break;
    case OP_QUOTIENT: *result = trunc(x / y); break;
    case OP_DIV: *result = x / y; break;
    case OP_INV: *result = 1 / x; break;
    case OP_SQRT: *result = sqrt(x); break;
    case OP_exp: *result = exp(x); break;
    case OP_log: *result = log(x); break;
    default: return false;
    }
    return true;
}

static instr *fold_constants(module *m, const instr *i) {
    for (int k = 0; k < i->args.count; k++) {
        if (!is_constant(i->args.at[k]))
            return NULL;
    }
    double result, last = i->args.at[i->args.count - 1]->number;
    if (!evaluate(i->op, i->args.at[0]->number, last, &result))
        return NULL;
    if (i->type == TYPE_REAL)
        return ir_constant(m, i->type, result);
    return fabs(result) < 0x1p53 ? ir_constant(m, i->type, result + 0.0) : NULL;
}

static bool is_power_of_two(const instr *value) {
    int exponent;
    return is_constant(value) && fabs(frexp(value->number, &exponent)) == 0.5 && exponent > -32 &&
           exponent < 32;
}

static bool has_constant(const instr *value, opcode op) {
    return value->op == op && is_constant(value->args.at[1]);
}

static instr *fold_add(builder *b, instr *x, instr *y) {
    if (ir_equals(y, 0))
        return x;
    if (y->op == OP_NEG)
        return IR(b, SUB, x, y->args.at[0]);
    if (x->op == OP_NEG)
        return IR(b, SUB, y, x->args.at[0]);
    if (x->type == TYPE_INT && has_constant(x, OP_ADD) && is_constant(y))
        return IR(b, ADD, x->args.at[0], IR(b, ADD, x->args.at[1], y));
    return NULL;
}

static instr *fold_subtract(builder *b, instr *x, instr *y) {
    if (is_constant(y))
        return IR(b, ADD, x, IR(b, NEG, y));
    if (ir_equals(x, 0))
        return IR(b, NEG, y);
    if (y->op == OP_NEG)
        return IR(b, ADD, x, y->args.at[0]);
    if (x->type != TYPE_INT)
        return NULL;
    if (x == y)
        return ir_int(b, 0);
    if (has_constant(x, OP_ADD))
        return IR(b, ADD, IR(b, SUB, x->args.at[0], y), x->args.at[1]);
    return NULL;
}

/* Signs go to the outside, where a sum takes them up. */
static instr *fold_multiply(builder *b, instr *x, instr *y) {
    if (ir_equals(y, 1))
        return x;
    if (ir_equals(y, -1))
        return IR(b, NEG, x);
    if (ir_equals(y, 0) && x->type == TYPE_INT)
        return y;
    if (x == y && x->type == TYPE_REAL)
        return IR(b, SQUARE, x);
    if (x->op == OP_NEG)
        return IR(b, NEG, IR(b, MUL, x->args.at[0], y));
    if (y->op == OP_NEG)
        return IR(b, NEG, IR(b, MUL, x, y->args.at[0]));
    if (x->op == OP_MUL && is_power_of_two(x->args.at[1]) && is_power_of_two(y))
        return IR(b, MUL, x->args.at[0], IR(b, MUL, x->args.at[1], y));
    return NULL;
}

static instr *fold_power(builder *b, instr *x, const instr *y) {
    if (ir_equals(y, 1))
        return x;
    if (ir_equals(y, 2))
        return IR(b, SQUARE, x);
    if (ir_equals(y, 3))
        return IR(b, MUL, IR(b, SQUARE, x), x);
    if (ir_equals(y, 4))
        return IR(b, SQUARE, IR(b, SQUARE, x));
    if (ir_equals(y, 0.5))
        return IR(b, SQRT, x);
    if (ir_equals(y, -1) || ir_equals(y, -2) || ir_equals(y, -0.5))
        return IR(b, INV, IR(b, pow, x, ir_real(b, -y->number)));
    return ir_equals(y, 0) ? ir_real(b, 1) : NULL;
}

/* c ? k : 0, for a constant k that is not 0: the adjoint of one side of a choice. */
static bool is_indicator(const instr *value) {
    return value->op == OP_SELECT && is_constant(value->args.at[1]) &&
           value->args.at[1]->number != 0 && ir_equals(value->args.at[2], 0);
}

static instr *fold_select(builder *b, instr *const *args) {
    if (is_constant(args[0]) || args[1] == args[2])
        return args[ir_equals(args[0], 0) ? 2 : 1];
    for (int k = 0; k < 2 && args[1]->op == OP_MUL; k++) {
        const instr *factor = args[1]->args.at[k];
        if (is_indicator(factor) && factor->args.at[0] == args[0])
            return IR(b, SELECT, args[0], IR(b, MUL, args[1]->args.at[1 - k], factor->args.at[1]),
                      args[2]);
    }
    return NULL;
}

static instr *fold_comparison(builder *b, opcode op, instr *x, instr *y) {
    if (x == y && x->type == TYPE_INT)
        return ir_bool(b, op == OP_EQ || op == OP_LE);
    if ((x->op == OP_FROM_BOOL || is_indicator(x)) && ir_equals(y, 0) &&
        (op == OP_NE || op == OP_EQ))
        return op == OP_NE ? x->args.at[0] : IR(b, NOT, x->args.at[0]);
    if (op == OP_LT && ir_equals(x, 0) && y->op == OP_SQRT)
        return IR(b, LT, x, y->args.at[0]);
    if (op == OP_LE && ir_equals(x, 0) && y->op == OP_FOR)
        return ir_bool(b, true);
    if (op == OP_LT && x->op == OP_FOR && x->args.at[0] == y)
        return ir_bool(b, true);
    return NULL;
}

static bool commutes(opcode op) {
    return op == OP_ADD || op == OP_MUL || op == OP_AND || op == OP_OR || op == OP_EQ ||
           op == OP_NE;
}

instr *fold(module *m, instr *i) {
    builder *b = &(builder){.m = m};
    instr *constant = fold_constants(m, i);
    if (constant)
        return constant;
    instr *x = i->args.at[0], *y = i->args.at[i->args.count > 1];
    if (commutes(i->op) && is_constant(x) && !is_constant(y))
        return ir_apply(b, i->op, (instr *const[]){y, x, NULL});
    switch (i->op) {
    case OP_NEG:
    case OP_NOT: return x->op == i->op ? x->args.at[0] : NULL;
    case OP_ADD: return fold_add(b, x, y);
    case OP_SUB: return fold_subtract(b, x, y);
    case OP_MUL: return fold_multiply(b, x, y);
    case OP_DIV: return is_power_of_two(y) ? IR(b, MUL, x, IR(b, INV, y)) : NULL;
    case OP_SQUARE:
    case OP_ABS: return x->op == OP_NEG ? ir_apply(b, i->op, x->args.at) : NULL;
    case OP_LT:
    case OP_LE:
    case OP_EQ:
    case OP_NE: return fold_comparison(b, i->op, x, y);
    case OP_AND: return is_constant(y) ? (y->number ? x : y) : NULL;
    case OP_OR: return is_constant(y) ? (y->number ? y : x) : NULL;
    case OP_SELECT: return fold_select(b, i->args.at);
    case OP_ROUNDED: return is_constant(x) ? x : NULL;
    case OP_log: return x->op == OP_exp ? x->args.at[0] : NULL;
    case OP_pow: return fold_power(b, x, y);
    default: return NULL;
    }
}
