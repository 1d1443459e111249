/* A fused multiply-add, or a product with an inverse, rounds differently from what the user wrote.
 * That is harmless in a term of the density, but not where a result must cancel exactly, as in
 * sqrt(1 - x / x) or a * y - max(a * y) <= 0. So whatever reaches the edge of a function's domain,
 * a comparison or a rounding function through a sum keeps the user's own operations. */
#include <math.h>

#include "ir/loop/passes.h"

static void need(int *level, int needed, bool *changed) {
    *changed |= needed > *level;
    *level = needed > *level ? needed : *level;
}

static bool is_scaled_square(const instr *value) {
    return value->op == OP_SQUARE ||
           ((value->op == OP_DIV || value->op == OP_MUL) && value->args.at[0]->op == OP_SQUARE);
}

static bool is_row_datum(const instr *value) {
    return !value->varying && ir_scope(value) && ir_loop_depth(ir_scope(value));
}

/* An fma with a row's datum as a factor may be written out, so that its rows can condense. */
static bool is_linear_predictor(const instr *i) {
    return i->op == OP_fma && i->varying && !i->exactness &&
           (is_row_datum(i->args.at[0]) || is_row_datum(i->args.at[1]));
}

static int needed_of_argument(const instr *i, int k) {
    int own = i->exactness;
    switch (i->op) {
    case OP_LT:
    case OP_LE:
    case OP_EQ:
    case OP_NE:
        if (i->args.at[0] == i->args.at[1])
            return INEXACT; /* A test for NaN. */
        return ir_equals(i->args.at[0], 0) || ir_equals(i->args.at[1], 0) ? EXACT_SIGN
                                                                          : EXACT_VALUE;
    case OP_pow: /* A negative number has only whole powers. */
        return k == 1 || own == EXACT_VALUE ? EXACT_VALUE : EXACT_SIGN;
    case OP_fma: return is_linear_predictor(i) ? INEXACT : EXACT_VALUE;
    case OP_SQRT:
    case OP_lgamma: return own == EXACT_VALUE ? own : EXACT_SIGN;
    case OP_log:
    case OP_log2:
    case OP_log10: return own ? EXACT_VALUE : EXACT_SIGN;
    case OP_log1p: return own || !is_scaled_square(i->args.at[0]) ? EXACT_VALUE : INEXACT;
    case OP_exp:
    case OP_exp2:
    case OP_INV_LOGIT: return own == EXACT_VALUE ? own : INEXACT;
    case OP_NEG:
    case OP_MUL:
    case OP_DIV:
    case OP_INV:
    case OP_SQUARE:
    case OP_ABS:
    case OP_SELECT: return own;
    case OP_ADD:
    case OP_SUB:
    case OP_GREATER:
    case OP_LESSER:
    case OP_LOG_SUM_EXP:
    case OP_sin:
    case OP_cos:
    case OP_tanh: return own ? EXACT_VALUE : INEXACT;
    case OP_DETACH: /* The library detaches only what it computes in its own way. */
    case OP_TANGENT: return INEXACT;
    default: return EXACT_VALUE;
    }
}

static void visit(instr *i, bool *changed) {
    if (op_is_pure(i->op)) {
        for (int k = 0; k < i->args.count; k++)
            need(&i->args.at[k]->exactness, needed_of_argument(i, k), changed);
    } else if (i->op == OP_LOAD) {
        need(&ir_slot(i)->exactness, i->exactness, changed);
    } else if (i->op == OP_STORE || i->op == OP_ADD_TO) {
        int *stored = &ir_slot(i)->exactness;
        need(stored, i->op == OP_ADD_TO && *stored ? EXACT_VALUE : INEXACT, changed);
        need(&i->args.at[0]->exactness, *stored, changed);
    } else if (i->op == OP_DOT) {
        need(&i->reads.at[1]->exactness, i->exactness ? EXACT_VALUE : INEXACT, changed);
    } else if (i->op == OP_CALL) {
        for (int k = 0; k < i->reads.count; k++)
            need(&i->reads.at[k]->exactness, i->callee->inputs.at[k]->exactness, changed);
        for (int k = 0; k < i->writes.count; k++)
            need(&i->callee->outputs.at[k]->exactness, i->writes.at[k]->exactness, changed);
    }
}

static void find_exact(module *m) {
    instr_list all = ir_all(m);
    for (bool changed = true; changed;) {
        changed = false;
        for (int k = all.count - 1; k >= 0; k--)
            visit(all.at[k], &changed);
    }
}

/* The square of a root: its argument, or NaN if that is negative. */
static instr *radicand(builder *b, const instr *root) {
    instr *h = root->args.at[0];
    return IR(b, SELECT, IR(b, LT, h, ir_real(b, 0)), ir_real(b, NAN), h);
}

static bool is_root_in_loop(const instr *value) {
    return value->op == OP_SQRT && value->varying && ir_loop_depth(value->block);
}

/* (a / sqrt(h))^2 = a^2 / h and log(sqrt(h)) = log(h) / 2, so a normal density needs no root. */
static void remove_roots(module *m) {
    EACH_INSTR_SAFE(i, m) {
        if (i->exactness || (i->op != OP_log && i->op != OP_SQUARE))
            continue;
        builder b = ir_before(m, i);
        const instr *x = i->args.at[0];
        if (i->op == OP_log && is_root_in_loop(x))
            ir_replace(i, IR(&b, MUL, IR(&b, log, radicand(&b, x)), ir_real(&b, 0.5)));
        else if (i->op == OP_SQUARE && x->op == OP_DIV && is_root_in_loop(x->args.at[1]))
            ir_replace(i, IR(&b, MUL, IR(&b, SQUARE, x->args.at[0]),
                             IR(&b, INV, radicand(&b, x->args.at[1]))));
    }
}

/* exp(y log x), in which the log is shared with the derivative, and often is data or leaves the
 * loop. A whole power may have a negative base, which would then take both ways. */
static bool is_power_by_log(const instr *i) {
    if (i->op != OP_pow || !i->varying || i->exactness == EXACT_VALUE)
        return false;
    const instr *y = i->args.at[1];
    return y->op != OP_CONSTANT || y->number != floor(y->number);
}

/* exp(a)^y = exp(a y), whose slopes hold where exp(a) overflows or underflows. Any x^0 or 1^y is 1.
 */
static instr *power_of_exp(builder *b, instr *a, instr *y) {
    instr *zero = ir_real(b, 0), *product = IR(b, MUL, a, y);
    instr *has_zero = IR(b, OR, IR(b, EQ, a, zero), IR(b, EQ, y, zero));
    instr *is_lost = IR(b, AND, has_zero, IR(b, NE, product, product));
    return IR(b, exp, IR(b, SELECT, is_lost, zero, product));
}

/* An inverse is shared with the derivative, and often leaves the loop. */
void choose_roundings(module *m) {
    find_varying(m, false);
    find_exact(m);
    remove_roots(m);
    EACH_INSTR_SAFE(i, m) {
        builder b = ir_before(m, i);
        bool is_exact = i->exactness == EXACT_VALUE;
        if (i->op == OP_DIV && i->varying && !is_exact)
            ir_replace(i, IR(&b, MUL, i->args.at[0], IR(&b, INV, i->args.at[1])));
        else if (is_power_by_log(i) && i->args.at[0]->op == OP_exp)
            ir_replace(i, power_of_exp(&b, i->args.at[0]->args.at[0], i->args.at[1]));
        else if (is_power_by_log(i))
            ir_replace(i, IR(&b, pow_by_log, i->args.at[0], i->args.at[1],
                             IR(&b, DETACH, IR(&b, log, i->args.at[0]))));
        else if (is_linear_predictor(i))
            ir_replace(i, IR(&b, ADD, ir_apply(&b, OP_MUL, i->args.at), i->args.at[2]));
        else if ((i->op == OP_MUL || i->op == OP_SQUARE) && i->type == TYPE_REAL && is_exact)
            ir_replace(i, IR(&b, ROUNDED, ir_apply(&b, i->op, i->args.at)));
    }
}
