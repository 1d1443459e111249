#include "stan/checker.h"

static const stan_type unknown = {0}, integer = {STAN_INT, 0}, real = {STAN_REAL, 0};

/* The library may pass between containers of the same rank, as to_vector does. */
static bool fits(const stan_expr *expr, stan_type wanted) {
    return can_assign(wanted, expr->type) ||
           (in_library(expr->where) && wanted.base != STAN_INT && is_numeric(expr->type) &&
            type_rank(wanted) == type_rank(expr->type));
}

void check_expr_as(checker *k, stan_expr *expr, stan_type wanted, const char *role) {
    check_expr(k, expr);
    if (!fits(expr, wanted))
        report(k->c, expr->where, "%s must be of type %s, but is of type %s", role,
               type_text(k->c, wanted), type_text(k->c, expr->type));
}

static stan_type check_name(checker *k, stan_expr *expr) {
    const char *name = expr->name->text;
    stan_variable *variable = expr->variable = expr->name->variable;
    if (!variable) {
        if (expr->name->was_skipped && k->c->error_count)
            return unknown;
        if (expr->name->functions.count)
            report(k->c, expr->where, "'%s' is not declared, except as a function", name);
        else
            report(k->c, expr->where, "'%s' is not declared%s", name,
                   suggest(k->program, name, false));
        return unknown;
    }
    if (k->needs_data && variable->block > BLOCK_TRANSFORMED_DATA)
        report(k->c, expr->where,
               "this size must depend on data alone, but '%s' is from the %s block", name,
               block_names[variable->block]);
    return variable->type.base == STAN_SEQUENCE ? (stan_type){STAN_VECTOR, 0} : variable->type;
}

static stan_type check_unary(checker *k, const stan_expr *expr) {
    stan_type type = check_expr(k, expr->args.at[0]);
    if (!type.base)
        return unknown;
    if (expr->op == STAN_NOT && is_scalar(type))
        return integer;
    if (expr->op == STAN_TRANSPOSE && !type.dims && base_rank(type.base)) {
        type.base = type.base == STAN_MATRIX   ? STAN_MATRIX
                    : type.base == STAN_VECTOR ? STAN_ROW_VECTOR
                                               : STAN_VECTOR;
        return type;
    }
    if ((expr->op == STAN_MINUS || expr->op == STAN_PLUS) && is_numeric(type))
        return type;
    report(k->c, expr->where, "the operator %s does not apply to the type %s",
           operator_spellings[expr->op], type_text(k->c, type));
    return unknown;
}

static const char *operator_hint(stan_operator op, stan_type left, stan_type right) {
    if (left.dims || right.dims)
        return "; arithmetic needs vectors, which to_vector makes from arrays";
    if (op == STAN_TIMES || op == STAN_DIVIDE)
        return "; to work element by element, put a '.' before the operator";
    return "";
}

static stan_type check_binary(checker *k, stan_expr *expr) {
    stan_operator op = expr->op;
    stan_type left = check_expr(k, expr->args.at[0]), right = check_expr(k, expr->args.at[1]);
    stan_type result = binary_type(op, left, right);
    if (!result.base && left.base && right.base)
        report(k->c, expr->where, "the operator %s does not apply to the types %s and %s%s",
               operator_spellings[op], type_text(k->c, left), type_text(k->c, right),
               operator_hint(op, left, right));
    bool is_division = op == STAN_DIVIDE || op == STAN_LEFT_DIVIDE;
    if (!result.base || !is_division || is_scalar(left) || is_scalar(right))
        return result;
    const char *solver = op == STAN_DIVIDE ? "mdivide_right" : "mdivide_left";
    *expr = *new_call(k, expr->where, symbol_named(k->program, solver), expr->args);
    expr->is_builtin = true;
    return check_call(k, expr);
}

/* The type that the arguments from `first` on all promote to. */
static stan_type check_alike(checker *k, const stan_expr *expr, int first, const char *what) {
    stan_type so_far = unknown;
    bool is_known = true;
    for (int i = first; i < expr->args.count; i++) {
        stan_type type = check_expr(k, expr->args.at[i]);
        stan_type common = common_type(i == first ? type : so_far, type);
        if (is_known && type.base && !common.base)
            report(k->c, expr->args.at[i]->where,
                   "%s must be numbers of one type, but this is of type %s", what,
                   type_text(k->c, type));
        is_known &= common.base != STAN_UNKNOWN;
        so_far = common;
    }
    return is_known ? so_far : unknown;
}

static stan_type check_literal_list(checker *k, const stan_expr *expr) {
    if (expr->args.count == 0) {
        if (expr->kind == STAN_ROW_LITERAL)
            return (stan_type){STAN_ROW_VECTOR, 0};
        report(k->c, expr->where, "an array needs an element to show its type; use rep_array");
        return unknown;
    }
    stan_type item = check_alike(k, expr, 0, "the elements of a list");
    if (!item.base || expr->kind == STAN_ARRAY_LITERAL)
        return (stan_type){item.base, item.dims + 1};
    if (is_scalar(item) || same_type(item, (stan_type){STAN_ROW_VECTOR, 0}))
        return (stan_type){is_scalar(item) ? STAN_ROW_VECTOR : STAN_MATRIX, 0};
    report(k->c, expr->where, "[...] takes numbers or row vectors, not the type %s",
           type_text(k->c, item));
    return unknown;
}

/* Returns whether the subscript keeps its dimension. */
static bool check_subscript(checker *k, stan_expr *subscript) {
    if (subscript->kind == STAN_RANGE) {
        for (int end = 0; end < 2; end++) {
            if (subscript->args.at[end])
                check_expr_as(k, subscript->args.at[end], integer, "the end of a range");
        }
        return true;
    }
    stan_type type = check_expr(k, subscript);
    if (type.base && (type.base != STAN_INT || type.dims > 1))
        report(k->c, subscript->where,
               "an index must be an int or an array of them, but is of type %s",
               type_text(k->c, type));
    return type.dims == 1;
}

static stan_type check_indexed(checker *k, const stan_expr *expr) {
    stan_type array = check_expr(k, expr->args.at[0]), result = array;
    bool keeps[2] = {true, true};
    int count = expr->args.count - 1;
    for (int d = 0; d < count; d++) {
        bool kept = check_subscript(k, expr->args.at[d + 1]);
        if (d < array.dims)
            result.dims -= !kept;
        else if (d < type_rank(array))
            keeps[d - array.dims] = kept;
    }
    if (array.base && count > type_rank(array)) {
        report(k->c, expr->where, "the type %s takes at most %d indexes, not %d",
               type_text(k->c, array), type_rank(array), count);
        return unknown;
    }
    if (array.base == STAN_MATRIX)
        result.base = keeps[0] ? (keeps[1] ? STAN_MATRIX : STAN_VECTOR)
                               : (keeps[1] ? STAN_ROW_VECTOR : STAN_REAL);
    else if (!keeps[0])
        result.base = STAN_REAL;
    return result;
}

static stan_type check_by_kind(checker *k, stan_expr *expr) {
    switch (expr->kind) {
    case STAN_NAME: return check_name(k, expr);
    case STAN_CALL: return check_call(k, expr);
    case STAN_UNARY: return check_unary(k, expr);
    case STAN_BINARY: return check_binary(k, expr);
    case STAN_CONDITIONAL:
        check_expr_as(k, expr->args.at[0], real, "a condition");
        return check_alike(k, expr, 1, "the two results of ?:");
    case STAN_INDEXED: return check_indexed(k, expr);
    case STAN_ARRAY_LITERAL:
    case STAN_ROW_LITERAL: return check_literal_list(k, expr);
    default: return expr->type;
    }
}

/* Declarations that share a type share its expressions, which are checked once. */
stan_type check_expr(checker *k, stan_expr *expr) {
    if (!expr->is_checked) {
        nest(k->c, expr->where);
        expr->type = check_by_kind(k, expr);
        expr->is_checked = true;
        unnest(k->c);
    }
    return expr->type;
}
