/* Takes the log of a formula from the inside, so that exp(-(x - 100)^2 / 2) keeps its slope where
 * its value underflows. Each part becomes a sign and the log of its size. */
#include <math.h>

#include "formula/formula.h"

typedef struct signed_log {
    array_expr *sign; /* 1 or -1; NaN where the value is. */
    array_expr *log;
} signed_log;

static signed_log log_form(array_builder *b, array_expr *value);

static signed_log named(array_builder *b, array_expr *sign, array_expr *log) {
    return (signed_log){array_let(b, "sign", sign), array_let(b, "log", log)};
}

static array_expr *sign_of(array_builder *b, array_expr *x) {
    return MAP(b, SELECT, MAP(b, LT, x, array_real(b, 0)), array_real(b, -1), array_real(b, 1));
}

/* A term that is exactly 0 must not bring the infinite slope of its log into a sum. */
static signed_log plain_log(array_builder *b, array_expr *value) {
    array_expr *x = array_let(b, "value", array_as(b, TYPE_REAL, value));
    array_expr *is_zero = MAP(b, EQ, x, array_real(b, 0)), *log = MAP(b, log, MAP(b, ABS, x));
    return named(b, sign_of(b, x), MAP(b, SELECT, is_zero, array_real(b, -INFINITY), log));
}

/* Both terms are scaled by the larger. The scale cancels, so it carries no derivative. */
static signed_log log_of_sum(array_builder *b, signed_log x, signed_log y) {
    array_expr *larger = array_let(b, "larger", MAP(b, DETACH, MAP(b, GREATER, x.log, y.log)));
    array_expr *is_finite = MAP(b, LT, MAP(b, ABS, larger), array_real(b, INFINITY));
    array_expr *scale = array_let(b, "scale", MAP(b, SELECT, is_finite, larger, array_real(b, 0)));
    array_expr *first = MAP(b, MUL, x.sign, MAP(b, exp, MAP(b, SUB, x.log, scale)));
    array_expr *second = MAP(b, MUL, y.sign, MAP(b, exp, MAP(b, SUB, y.log, scale)));
    signed_log rest = plain_log(b, MAP(b, ADD, first, second));
    return named(b, rest.sign, MAP(b, ADD, scale, rest.log));
}

/* A negative base with a fractional power has no value, and its log is NaN. */
static signed_log log_of_power(array_builder *b, signed_log base, array_expr *exponent) {
    array_expr *power = array_let(b, "power", exponent), *zero = array_real(b, 0);
    array_expr *sign = array_let(b, "sign", MAP(b, DETACH, MAP(b, pow, base.sign, power)));
    array_expr *log = MAP(b, SELECT, MAP(b, EQ, power, zero), zero, MAP(b, MUL, power, base.log));
    return named(b, sign, MAP(b, ADD, log, MAP(b, MUL, sign, zero)));
}

static signed_log log_of_choice(array_builder *b, expr_list args) {
    signed_log result = named(b, array_real(b, 1), array_real(b, 0));
    stmt_list *outer = b->into;
    array_stmt *branch = array_statement(b, STMT_IF, args.at[0]);
    nest_block(b->c, b->where);
    for (int k = 1; k <= 2; k++) {
        b->into = k == 1 ? &branch->body : &branch->otherwise;
        signed_log chosen = log_form(b, args.at[k]);
        array_assign(b, STMT_ASSIGN, result.sign, chosen.sign);
        array_assign(b, STMT_ASSIGN, result.log, chosen.log);
    }
    unnest_block(b->c);
    b->into = outer;
    return result;
}

static bool may_leave_range(const array_expr *value) {
    if (value->kind != EXPR_MAP && value->kind != EXPR_CHOOSE)
        return false;
    bool may = value->op == OP_exp;
    if (value->op == OP_pow) {
        const array_expr *exponent = value->args.at[1];
        may = exponent->kind != EXPR_CONSTANT || fabs(exponent->number) > 8;
    }
    for (int k = 0; k < value->args.count; k++)
        may = may || may_leave_range(value->args.at[k]);
    return may;
}

static signed_log negated(array_builder *b, signed_log x) {
    return named(b, MAP(b, NEG, x.sign), x.log);
}

static signed_log log_of_pair(array_builder *b, opcode op, expr_list args) {
    signed_log x = log_form(b, args.at[0]), y = log_form(b, args.at[1]);
    if (op == OP_ADD || op == OP_SUB)
        return log_of_sum(b, x, op == OP_SUB ? negated(b, y) : y);
    return named(b, MAP(b, MUL, x.sign, y.sign),
                 op == OP_MUL ? MAP(b, ADD, x.log, y.log) : MAP(b, SUB, x.log, y.log));
}

static signed_log log_form(array_builder *b, array_expr *value) {
    if (value->type != TYPE_REAL || value->rank || !may_leave_range(value))
        return plain_log(b, value);
    array_expr *const *args = value->args.at;
    switch (value->kind == EXPR_CHOOSE ? OP_SELECT : value->op) {
    case OP_exp: return named(b, array_real(b, 1), args[0]);
    case OP_NEG: return negated(b, log_form(b, args[0]));
    case OP_ABS: return named(b, array_real(b, 1), log_form(b, args[0]).log);
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV: return log_of_pair(b, value->op, value->args);
    case OP_pow: return log_of_power(b, log_form(b, args[0]), args[1]);
    case OP_SQRT: return log_of_power(b, log_form(b, args[0]), array_real(b, 0.5));
    case OP_SQUARE: return log_of_power(b, log_form(b, args[0]), array_real(b, 2));
    case OP_INV: return log_of_power(b, log_form(b, args[0]), array_real(b, -1));
    case OP_SELECT: return log_of_choice(b, value->args);
    default: return plain_log(b, value);
    }
}

void add_log_of(array_builder *b, array_expr *density, expr_list variables) {
    signed_log form = log_form(b, density);
    array_expr *is_negative = MAP(b, AND, MAP(b, LT, form.sign, array_real(b, 0)),
                                  MAP(b, LT, array_real(b, -INFINITY), form.log));
    array_stmt *check = array_statement(b, STMT_REQUIRE, MAP(b, NOT, is_negative));
    const char *message = "the density is negative at";
    for (int k = 0; k < variables.count && k < MODEL_FAULT_VALUES; k++) {
        LIST_PUSH(&b->c->pool, check->args, variables.at[k]);
        message = arena_format(&b->c->pool, "%s%s %s = " HOLE, message, k ? "," : "",
                               variables.at[k]->variable->name);
    }
    check->site = (fault_site){
        .message = arena_format(
            &b->c->pool, "%s; give bounds that leave this point out, or a log density", message),
        .is_fatal = true};
    array_statement(b, STMT_TARGET, form.log);
}
