#include "stan/parser.h"

enum { PRECEDENCE_OF_SUM = 5 };

/* Of the operators that group to the left. */
static const int precedences[STAN_OPERATOR_COUNT] = {
    [STAN_OR] = 1,         [STAN_AND] = 2,         [STAN_EQ] = 3,     [STAN_NE] = 3,
    [STAN_LT] = 4,         [STAN_LE] = 4,          [STAN_GT] = 4,     [STAN_GE] = 4,
    [STAN_PLUS] = 5,       [STAN_MINUS] = 5,       [STAN_TIMES] = 6,  [STAN_DIVIDE] = 6,
    [STAN_EACH_TIMES] = 6, [STAN_EACH_DIVIDE] = 6, [STAN_MODULO] = 6, [STAN_QUOTIENT] = 7,
    [STAN_LEFT_DIVIDE] = 7};

stan_expr *new_expr(compilation *c, stan_expr_kind kind, place where) {
    stan_expr *expr = ARENA_NEW(&c->pool, stan_expr);
    expr->kind = kind;
    expr->where = where;
    return expr;
}

static stan_expr *new_unary(compilation *c, stan_operator op, place where, stan_expr *operand) {
    stan_expr *expr = new_expr(c, STAN_UNARY, where);
    expr->op = op;
    LIST_PUSH(&c->pool, expr->args, operand);
    return expr;
}

stan_expr *new_binary(compilation *c, stan_operator op, place where, stan_expr *left,
                      stan_expr *right) {
    stan_expr *expr = new_unary(c, op, where, left);
    expr->kind = STAN_BINARY;
    LIST_PUSH(&c->pool, expr->args, right);
    return expr;
}

static stan_operator operator_at(const parser *p) {
    for (stan_operator op = STAN_OR; p->now.kind == TOKEN_MARK && op < STAN_OPERATOR_COUNT; op++) {
        if (at(p, operator_spellings[op]))
            return op;
    }
    return STAN_NO_OPERATOR;
}

/* list = [expression {"," expression}] closer. In a call, "|" may follow the first. */
void parse_list(parser *p, const char *closer, stan_exprs *into) {
    for (int count = 0; !take(p, closer); count++) {
        if (count == 1 && *closer == ')' && take(p, "|")) {
            if (at(p, closer))
                continue;
        } else if (count && !take(p, ",")) {
            unexpected(p, arena_format(&p->c->pool, "',' or '%s'", closer));
        }
        LIST_PUSH(&p->c->pool, *into, parse_expression(p));
    }
}

static stan_expr *parse_literal(parser *p) {
    token t = advance(p);
    stan_expr *literal = new_expr(p->c, STAN_LITERAL, t.where);
    literal->number = t.number;
    bool is_large = t.number > 2147483648.0;
    literal->type.base =
        t.kind == TOKEN_INTEGER && !(is_large && t.where.file->is_formula) ? STAN_INT : STAN_REAL;
    if (t.kind == TOKEN_STRING) {
        literal->type.base = STAN_STRING;
        literal->string = arena_string(&p->c->pool, token_chars(&t) + 1, (size_t)t.length - 2);
    }
    if (literal->type.base == STAN_INT && is_large)
        report_and_stop(p->c, t.where, "this is too large for an int; for a real, write %.*s.0",
                        t.length, token_chars(&t));
    return literal;
}

/* primary = literal | name ["(" list] | "(" expression ")" | "{" list | "[" list */
static stan_expr *parse_primary(parser *p) {
    if (p->now.kind == TOKEN_INTEGER || p->now.kind == TOKEN_REAL || p->now.kind == TOKEN_STRING)
        return parse_literal(p);
    if (p->now.kind == TOKEN_IMAGINARY)
        report_and_stop(p->c, p->now.where, "complex numbers are not supported");
    stan_expr *expr = new_expr(p->c, STAN_NAME, p->now.where);
    if (take(p, "(")) {
        expr = parse_expression(p);
        if (at(p, ",") && !p->now.where.file->is_formula)
            report_and_stop(p->c, p->now.where, "tuples are not supported");
        expect(p, ")");
    } else if (at(p, "{") || at(p, "[")) {
        expr->kind = at(p, "{") ? STAN_ARRAY_LITERAL : STAN_ROW_LITERAL;
        advance(p);
        parse_list(p, expr->kind == STAN_ARRAY_LITERAL ? "}" : "]", &expr->args);
    } else {
        expr->name = expect_name(p, "an expression");
        if (take(p, "(")) {
            expr->kind = STAN_CALL;
            parse_list(p, ")", &expr->args);
        }
    }
    return expr;
}

static bool ends_subscript(const parser *p) {
    return at(p, ",") || at(p, "]");
}

/* subscript = expression | [expression] [":" [expression]] */
static stan_expr *parse_subscript(parser *p) {
    stan_expr *range = new_expr(p->c, STAN_RANGE, p->now.where);
    stan_expr *from = at(p, ":") || ends_subscript(p) ? NULL : parse_expression(p);
    if (!take(p, ":") && from)
        return from;
    LIST_PUSH(&p->c->pool, range->args, from);
    LIST_PUSH(&p->c->pool, range->args, ends_subscript(p) ? NULL : parse_expression(p));
    return range;
}

/* postfix = primary {"'" | "[" subscript {"," subscript} "]"} */
static stan_expr *parse_postfix(parser *p) {
    stan_expr *expr = parse_primary(p);
    for (;;) {
        if (at(p, "'")) {
            expr = new_unary(p->c, STAN_TRANSPOSE, advance(p).where, expr);
        } else if (take(p, "[")) {
            expr = new_unary(p->c, STAN_NO_OPERATOR, expr->where, expr);
            expr->kind = STAN_INDEXED;
            do
                LIST_PUSH(&p->c->pool, expr->args, parse_subscript(p));
            while (take(p, ","));
            expect(p, "]");
        } else {
            return expr;
        }
    }
}

static bool at_double_star(const parser *p) {
    return p->now.where.file->is_formula && at(p, "*") && token_chars(&p->now)[1] == '*';
}

/* unary = ("-" | "+" | "!") unary | postfix [("^" | ".^") unary] */
static stan_expr *parse_unary(parser *p) {
    stan_operator op = operator_at(p);
    stan_expr *expr;
    nest(p->c, p->now.where);
    if (op == STAN_MINUS || op == STAN_PLUS || op == STAN_NOT) {
        place where = advance(p).where;
        expr = new_unary(p->c, op, where, parse_unary(p));
    } else {
        expr = parse_postfix(p);
        op = at_double_star(p) ? (advance(p), STAN_POWER) : operator_at(p);
        if (op == STAN_POWER || op == STAN_EACH_POWER) {
            place where = advance(p).where;
            expr = new_binary(p->c, op, where, expr, parse_unary(p));
        }
    }
    unnest(p->c);
    return expr;
}

/* In a formula, a < x < b means what it does in mathematics. */
static stan_expr *parse_binary(parser *p, int least_precedence) {
    stan_expr *left = parse_unary(p), *compared = NULL;
    for (stan_operator op; precedences[op = operator_at(p)] >= least_precedence;) {
        place where = advance(p).where;
        stan_expr *right = parse_binary(p, precedences[op] + 1);
        bool chains = where.file->is_formula && precedences[op] == precedences[STAN_LT];
        if (chains && compared)
            left = new_binary(p->c, STAN_AND, where, left,
                              new_binary(p->c, op, where, compared, right));
        else
            left = new_binary(p->c, op, where, left, right);
        compared = chains ? right : NULL;
    }
    return left;
}

stan_expr *parse_sum(parser *p) {
    return parse_binary(p, PRECEDENCE_OF_SUM);
}

/* expression = binary ["?" expression ":" expression] */
stan_expr *parse_expression(parser *p) {
    stan_expr *condition = parse_binary(p, 1);
    if (!at(p, "?"))
        return condition;
    nest(p->c, p->now.where);
    stan_expr *expr = new_unary(p->c, STAN_NO_OPERATOR, advance(p).where, condition);
    expr->kind = STAN_CONDITIONAL;
    LIST_PUSH(&p->c->pool, expr->args, parse_expression(p));
    expect(p, ":");
    LIST_PUSH(&p->c->pool, expr->args, parse_expression(p));
    unnest(p->c);
    return expr;
}
