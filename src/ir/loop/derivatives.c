/* The derivative of each primitive. Everything else is differentiated through these. */
#include <math.h>

#include "ir/loop/passes.h"

/* Equal infinities differ by 0 here, so that log_sum_exp(-inf, -inf) is -inf. */
static instr *difference(builder *b, instr *x, instr *y) {
    instr *plain = IR(b, SUB, x, y);
    if ((x->op == OP_CONSTANT && isfinite(x->number)) ||
        (y->op == OP_CONSTANT && isfinite(y->number)))
        return plain;
    return IR(b, SELECT, IR(b, NE, x, y), plain, ir_real(b, 0));
}

logistic_parts logistic_parts_of(builder *b, const instr *i) {
    instr *x = i->op == OP_INV_LOGIT ? i->args.at[0] : difference(b, i->args.at[0], i->args.at[1]);
    logistic_parts parts = {.positive = IR(b, LT, ir_real(b, 0), x)};
    parts.decay = IR(b, DECAY, x);
    parts.larger = IR(b, INV, IR(b, ADD, parts.decay, ir_real(b, 1)));
    parts.smaller = IR(b, MUL, parts.decay, parts.larger);
    return parts;
}

static instr *logistic_derivative(builder *b, const instr *i, int k) {
    logistic_parts parts = logistic_parts_of(b, i);
    if (i->op == OP_INV_LOGIT)
        return IR(b, MUL, parts.larger, parts.smaller);
    return k == 0 ? IR(b, SELECT, parts.positive, parts.larger, parts.smaller)
                  : IR(b, SELECT, parts.positive, parts.smaller, parts.larger);
}

static instr *times(builder *b, double factor, instr *x) {
    return IR(b, MUL, x, ir_real(b, factor));
}

/* offset + sign x^2 */
static instr *quadratic(builder *b, double offset, double sign, instr *x) {
    return IR(b, ADD, times(b, sign, IR(b, SQUARE, x)), ir_real(b, offset));
}

static instr *inverse_root(builder *b, instr *x) {
    return IR(b, INV, IR(b, SQRT, x));
}

static instr *chosen(builder *b, instr *condition, bool wanted) {
    return wanted ? condition : IR(b, NOT, condition);
}

static instr *sign_of(builder *b, instr *x) {
    instr *zero = ir_real(b, 0), *below = IR(b, SELECT, IR(b, LT, x, zero), ir_real(b, -1), zero);
    return IR(b, SELECT, IR(b, LT, zero, x), ir_real(b, 1), below);
}

/* 0 at 0, as in Stan: the root of something that underflowed has no slope to speak of. */
static instr *root_derivative(builder *b, instr *root) {
    instr *zero = ir_real(b, 0);
    return IR(b, SELECT, IR(b, NE, root, zero), times(b, 0.5, IR(b, INV, root)), zero);
}

/* At a base of 0 both slopes are 0, as in Stan, unless the power is 1. */
static instr *power_derivative(builder *b, instr *power, int k) {
    instr *x = power->args.at[0], *y = power->args.at[1], *zero = ir_real(b, 0);
    instr *one = ir_real(b, 1), *slope = NULL;
    if (k == 1)
        slope = IR(b, MUL, power, power->op == OP_pow ? IR(b, log, x) : power->args.at[2]);
    else if (power->op == OP_pow)
        slope = IR(b, MUL, y, IR(b, pow, x, IR(b, SUB, y, one)));
    else
        slope = IR(b, MUL, y, IR(b, DIV, power, x));
    instr *at_zero = k == 0 ? IR(b, SELECT, IR(b, EQ, y, one), one, zero) : zero;
    return IR(b, SELECT, IR(b, NE, x, zero), slope, at_zero);
}

static instr *two_argument_derivative(builder *b, instr *i, int k) {
    instr *x = i->args.at[0], *y = i->args.at[1];
    switch (i->op) {
    case OP_ADD: return ir_real(b, 1);
    case OP_SUB: return ir_real(b, k == 0 ? 1 : -1);
    case OP_MUL: return k == 0 ? y : x;
    case OP_DIV: return k == 0 ? IR(b, INV, y) : IR(b, NEG, IR(b, MUL, i, IR(b, INV, y)));
    case OP_GREATER: return chosen(b, IR(b, LT, y, x), k == 0);
    case OP_LESSER: return chosen(b, IR(b, LT, x, y), k == 0);
    case OP_LOG_SUM_EXP: return logistic_derivative(b, i, k);
    case OP_ldexp: return k == 0 ? IR(b, exp2, y) : NULL;
    case OP_hypot: return IR(b, DIV, k == 0 ? x : y, i);
    case OP_fmod: return k == 0 ? ir_real(b, 1) : IR(b, round, IR(b, DIV, IR(b, SUB, i, x), y));
    case OP_atan2: {
        instr *radius_squared = IR(b, ADD, IR(b, SQUARE, x), IR(b, SQUARE, y));
        return IR(b, DIV, k == 0 ? y : IR(b, NEG, x), radius_squared);
    }
    default: return NULL;
    }
}

static instr *one_argument_derivative(builder *b, instr *i) {
    instr *x = i->args.at[0];
    switch (i->op) {
    case OP_ONCE:
    case OP_ROUNDED:
    case OP_TANGENT: return ir_real(b, 1);
    case OP_NEG: return ir_real(b, -1);
    case OP_SQUARE: return times(b, 2, x);
    case OP_ABS: return sign_of(b, x);
    case OP_INV: return IR(b, NEG, IR(b, SQUARE, i));
    case OP_SQRT: return root_derivative(b, i);
    case OP_INV_LOGIT: return logistic_derivative(b, i, 0);
    case OP_exp: return i;
    case OP_expm1: return IR(b, exp, x);
    case OP_exp2: return times(b, M_LN2, i);
    case OP_log: return IR(b, INV, x);
    case OP_log2: return times(b, M_LOG2E, IR(b, INV, x));
    case OP_log10: return times(b, M_LOG10E, IR(b, INV, x));
    case OP_log1p: return IR(b, INV, IR(b, ADD, x, ir_real(b, 1)));
    case OP_cbrt: return IR(b, INV, times(b, 3, IR(b, SQUARE, i)));
    case OP_sin: return IR(b, cos, x);
    case OP_cos: return IR(b, NEG, IR(b, sin, x));
    case OP_tan: return quadratic(b, 1, 1, i);
    case OP_asin: return inverse_root(b, quadratic(b, 1, -1, x));
    case OP_acos: return IR(b, NEG, inverse_root(b, quadratic(b, 1, -1, x)));
    case OP_atan: return IR(b, INV, quadratic(b, 1, 1, x));
    case OP_sinh: return IR(b, cosh, x);
    case OP_cosh: return IR(b, sinh, x);
    case OP_tanh: return quadratic(b, 1, -1, i);
    case OP_asinh: return inverse_root(b, quadratic(b, 1, 1, x));
    case OP_acosh: return inverse_root(b, quadratic(b, -1, 1, x));
    case OP_atanh: return IR(b, INV, quadratic(b, 1, -1, x));
    case OP_erf: return times(b, M_2_SQRTPI, IR(b, exp, quadratic(b, 0, -1, x)));
    case OP_erfc: return times(b, -M_2_SQRTPI, IR(b, exp, quadratic(b, 0, -1, x)));
    case OP_lgamma: return IR(b, digamma, x);
    case OP_digamma: return IR(b, trigamma, x);
    case OP_trigamma: return IR(b, tetragamma, x);
    case OP_tgamma: return IR(b, MUL, i, IR(b, digamma, x));
    default: return NULL;
    }
}

#define IS_SPECIAL(op, name, arity) || (op) == OP_##name

instr *partial_derivative(builder *b, instr *i, int k) {
    if (false SPECIAL_FUNCTIONS(IS_SPECIAL, i->op))
        return ir_apply(b, (opcode)((int)i->op + 1 + k), i->args.at);
    if (i->op == OP_SELECT)
        return chosen(b, i->args.at[0], k == 1);
    if (i->op == OP_pow || i->op == OP_pow_by_log)
        return k < 2 ? power_derivative(b, i, k) : NULL;
    if (i->op == OP_fma)
        return k == 2 ? ir_real(b, 1) : i->args.at[1 - k];
    return i->args.count == 2 ? two_argument_derivative(b, i, k) : one_argument_derivative(b, i);
}
