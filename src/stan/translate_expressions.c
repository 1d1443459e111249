#include "stan/translator.h"

value_type element_type(stan_type type) {
    return type.base == STAN_VOID ? TYPE_VOID : type.base == STAN_INT ? TYPE_INT : TYPE_REAL;
}

static array_expr *translate_unary(translator *t, const stan_expr *expr) {
    array_expr *x = translate_expr(t, expr->args.at[0]);
    switch (expr->op) {
    case STAN_MINUS: return MAP(&t->b, NEG, x);
    case STAN_NOT: return MAP(&t->b, NOT, x);
    case STAN_TRANSPOSE: return array_reverse_axes(&t->b, x, x->rank);
    default: return x;
    }
}

static array_expr *as_one_row(array_builder *b, array_expr *x) {
    return array_with(b, array_node(b, EXPR_STACK, x->type, 2), x);
}

static array_expr *translate_product(array_builder *b, const stan_expr *expr, array_expr *x,
                                     array_expr *y) {
    if (x->rank == 0 || y->rank == 0)
        return MAP(b, MUL, x, y);
    if (expr->args.at[0]->type.base == STAN_VECTOR) {
        x = array_reverse_axes(b, as_one_row(b, x), 2);
        y = as_one_row(b, y);
    }
    array_expr *product = array_node(b, EXPR_PRODUCT, TYPE_REAL, type_rank(expr->type));
    return array_with(b, array_with(b, product, x), y);
}

static array_expr *truth_of(array_builder *b, array_expr *x) {
    return array_is_truth_value(x) ? x : MAP(b, NE, x, array_int(b, 0));
}

static array_expr *translate_binary(translator *t, const stan_expr *expr) {
    array_builder *b = &t->b;
    array_expr *x = translate_expr(t, expr->args.at[0]), *y = translate_expr(t, expr->args.at[1]);
    switch (expr->op) {
    case STAN_OR: return array_choose(b, x, array_int(b, 1), truth_of(b, y));
    case STAN_AND: return array_choose(b, x, truth_of(b, y), array_int(b, 0));
    case STAN_EQ: return MAP(b, EQ, x, y);
    case STAN_NE: return MAP(b, NE, x, y);
    case STAN_LT: return MAP(b, LT, x, y);
    case STAN_LE: return MAP(b, LE, x, y);
    case STAN_GT: return MAP(b, LT, y, x);
    case STAN_GE: return MAP(b, LE, y, x);
    case STAN_PLUS: return MAP(b, ADD, x, y);
    case STAN_MINUS: return MAP(b, SUB, x, y);
    case STAN_TIMES: return translate_product(b, expr, x, y);
    case STAN_EACH_TIMES: return MAP(b, MUL, x, y);
    case STAN_MODULO: return call_library(t, "modulus__", (expr_list){(array_expr *[]){x, y}, 2});
    case STAN_POWER:
    case STAN_EACH_POWER: return MAP(b, pow, x, y);
    default: return expr->type.base == STAN_INT ? MAP(b, QUOTIENT, x, y) : MAP(b, DIV, x, y);
    }
}

static array_expr *translate_optional(translator *t, const stan_expr *expr) {
    return expr ? translate_expr(t, expr) : NULL;
}

static array_expr *translate_indexed(translator *t, const stan_expr *expr) {
    array_expr *array = translate_expr(t, expr->args.at[0]);
    array_expr *indexed =
        array_with(&t->b, array_node(&t->b, EXPR_INDEX, array->type, type_rank(expr->type)), array);
    for (int i = 1; i < expr->args.count; i++) {
        const stan_expr *written = expr->args.at[i];
        subscript next = {0};
        if (written->kind == STAN_RANGE) {
            next.from = translate_optional(t, written->args.at[0]);
            next.to = translate_optional(t, written->args.at[1]);
        } else {
            next.at = translate_expr(t, written);
        }
        LIST_PUSH(&t->b.c->pool, indexed->subscripts, next);
    }
    return indexed;
}

static array_expr *translate_list(translator *t, const stan_expr *expr) {
    if (expr->args.count == 0)
        return call_library(
            t, "rep_vector",
            (expr_list){(array_expr *[]){array_real(&t->b, 0), array_int(&t->b, 0)}, 2});
    array_expr *stack =
        array_node(&t->b, EXPR_STACK, element_type(expr->type), type_rank(expr->type));
    for (int i = 0; i < expr->args.count; i++)
        array_with(&t->b, stack, array_as(&t->b, stack->type, translate_expr(t, expr->args.at[i])));
    return stack;
}

static array_expr *translate_by_kind(translator *t, const stan_expr *expr) {
    switch (expr->kind) {
    case STAN_LITERAL:
        return (expr->type.base == STAN_INT ? array_int : array_real)(&t->b, expr->number);
    case STAN_NAME: return array_use(&t->b, t->variables[expr->variable->index]);
    case STAN_CALL: return translate_call(t, expr);
    case STAN_UNARY: return translate_unary(t, expr);
    case STAN_BINARY: return translate_binary(t, expr);
    case STAN_CONDITIONAL: {
        array_expr *condition = translate_expr(t, expr->args.at[0]),
                   *yes = translate_expr(t, expr->args.at[1]);
        return array_choose(&t->b, condition, yes, translate_expr(t, expr->args.at[2]));
    }
    case STAN_INDEXED: return translate_indexed(t, expr);
    default: return translate_list(t, expr);
    }
}

array_expr *translate_expr(translator *t, const stan_expr *expr) {
    if (expr->pinned)
        return expr->pinned;
    place outer = t->b.where;
    t->b.where = expr->where;
    nest(t->b.c, expr->where);
    array_expr *result = translate_by_kind(t, expr);
    unnest(t->b.c);
    count_size(t, 1);
    t->b.where = outer;
    return result;
}
