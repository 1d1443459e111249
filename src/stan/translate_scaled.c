/* Factorisations of a real times a matrix of data, as in multi_normal(X * b, square(sigma) * K).
 * Such a call is computed by its counterpart in library/scaled_matrices.stan, which takes the two
 * apart. That is right for any matrix, so what counts as data here decides only the speed. */
#include <string.h>

#include "stan/checker.h"
#include "stan/translator.h"

typedef struct scalable {
    const char *name;
    int matrix;   /* Its place among the arguments, */
    int location; /* and that of a density's location, or 0. */
} scalable;

static const scalable scalables[] = {{"cholesky_decompose", 0, 0},
                                     {"inverse", 0, 0},
                                     {"inverse_spd", 0, 0},
                                     {"log_determinant", 0, 0},
                                     {"log_determinant_spd", 0, 0},
                                     {"mdivide_left", 0, 0},
                                     {"mdivide_left_spd", 0, 0},
                                     {"mdivide_right", 1, 0},
                                     {"mdivide_right_spd", 1, 0},
                                     {"multi_normal_lpdf", 2, 1},
                                     {"multi_normal_cholesky_lpdf", 2, 1},
                                     {"multi_normal_prec_lpdf", 2, 1},
                                     {"multi_student_t_lpdf", 3, 2}};

/* A vector as the sum of coefficients times the rows of `terms`, and `intercept`. Each may be NULL.
 */
typedef struct linear_form {
    array_expr *terms, *coefficients, *intercept;
} linear_form;

static bool is_data(const translator *t, const stan_expr *expr) {
    if (!expr || expr->type.base == STAN_INT)
        return true;
    if (expr->variable && t->variables[expr->variable->index]->on_parameter)
        return expr->known && is_data(t, expr->known);
    for (int k = 0; k < expr->args.count; k++) {
        if (!is_data(t, expr->args.at[k]))
            return false;
    }
    return true;
}

static bool calls_users_function(const stan_expr *expr) {
    if (!expr)
        return false;
    bool calls =
        (expr->function && !in_library(expr->function->where)) || calls_users_function(expr->known);
    for (int k = 0; !calls && k < expr->args.count; k++)
        calls = calls_users_function(expr->args.at[k]);
    return calls;
}

static bool calls_library(const stan_expr *expr, const char *name) {
    return expr->kind == STAN_CALL && in_library(expr->function->where) &&
           strcmp(expr->name->text, name) == 0;
}

static bool is_operation(const stan_expr *expr, stan_operator op, stan_operator or_op) {
    return expr->kind == STAN_BINARY && (expr->op == op || expr->op == or_op);
}

/* Multiplies `scale` by the scalar factors of a container, and returns the rest. */
static const stan_expr *without_scale(translator *t, const stan_expr *expr, array_expr **scale) {
    array_builder *b = &t->b;
    while (!is_scalar(expr->type) && !is_data(t, expr)) {
        stan_expr *const *args = expr->args.at;
        if (expr->known) {
            expr = expr->known;
        } else if (expr->kind == STAN_UNARY && expr->op == STAN_MINUS) {
            *scale = MAP(b, NEG, *scale);
            expr = args[0];
        } else if (is_operation(expr, STAN_TIMES, STAN_EACH_TIMES) &&
                   (is_scalar(args[0]->type) || is_scalar(args[1]->type))) {
            int rest = is_scalar(args[0]->type);
            *scale = MAP(b, MUL, *scale, translate_expr(t, args[1 - rest]));
            expr = args[rest];
        } else if (is_operation(expr, STAN_DIVIDE, STAN_EACH_DIVIDE) && is_scalar(args[1]->type)) {
            *scale = MAP(b, DIV, *scale, translate_expr(t, args[1]));
            expr = args[0];
        } else {
            break;
        }
    }
    return expr;
}

static array_expr *call_on_two(translator *t, const char *name, array_expr *x, array_expr *y) {
    return call_library(t, name, (expr_list){(array_expr *[]){x, y}, 2});
}

static void add_terms(translator *t, linear_form *form, array_expr *terms,
                      array_expr *coefficients) {
    if (form->terms) {
        terms = call_on_two(t, "more_terms__", form->terms, terms);
        coefficients = call_on_two(t, "more_coefficients__", form->coefficients, coefficients);
    }
    form->terms = terms;
    form->coefficients = coefficients;
}

static array_expr *list_of_one(array_builder *b, array_expr *x) {
    return array_with(b, array_node(b, EXPR_STACK, TYPE_REAL, x->rank + 1), x);
}

static void add_term(translator *t, linear_form *form, array_expr *term, array_expr *coefficient) {
    add_terms(t, form, list_of_one(&t->b, term), list_of_one(&t->b, coefficient));
}

static array_expr *ones(array_builder *b, array_expr *count) {
    return array_with(b, array_with(b, array_node(b, EXPR_REPEAT, TYPE_REAL, 1), array_real(b, 1)),
                      count);
}

/* Adds scale times a vector or a scalar. False if that is not linear in vectors of data. */
static bool add_to_form(translator *t, linear_form *form, const stan_expr *expr,
                        array_expr *scale) {
    array_builder *b = &t->b;
    expr = without_scale(t, expr, &scale);
    stan_expr *const *args = expr->args.at;
    if (is_scalar(expr->type)) {
        scale = MAP(b, MUL, scale, translate_expr(t, expr));
        form->intercept = form->intercept ? MAP(b, ADD, form->intercept, scale) : scale;
    } else if (is_data(t, expr)) {
        add_term(t, form, translate_expr(t, expr), scale);
    } else if (calls_library(expr, "rep_vector")) {
        add_term(t, form, ones(b, translate_expr(t, args[1])),
                 MAP(b, MUL, scale, translate_expr(t, args[0])));
    } else if (is_operation(expr, STAN_PLUS, STAN_MINUS)) {
        return add_to_form(t, form, args[0], scale) &&
               add_to_form(t, form, args[1], expr->op == STAN_PLUS ? scale : MAP(b, NEG, scale));
    } else if (is_operation(expr, STAN_TIMES, STAN_TIMES)) {
        const stan_expr *design = without_scale(t, args[0], &scale);
        if (!is_data(t, design))
            return false;
        array_expr *x = translate_expr(t, design);
        array_expr *weights = call_on_two(t, "coefficients_of__", x, translate_expr(t, args[1]));
        add_terms(t, form, array_reverse_axes(b, x, 2), MAP(b, MUL, scale, weights));
    } else {
        return false;
    }
    return true;
}

static bool find_residual(translator *t, linear_form *form, const stan_expr *y,
                          const stan_expr *mu) {
    array_builder *b = &t->b;
    const stan_type vector = {STAN_VECTOR, 0};
    if (!same_type(y->type, vector) || !same_type(mu->type, vector) ||
        !add_to_form(t, form, y, array_real(b, 1)) || !add_to_form(t, form, mu, array_real(b, -1)))
        return false;
    if (form->intercept)
        add_term(t, form, ones(b, array_size(b, form->terms, 1)), form->intercept);
    return true;
}

static stan_expr *translated(translator *t, stan_base base, array_expr *value) {
    stan_expr expr = {.where = t->b.where, .type = {base, 0}, .pinned = value, .is_checked = true};
    return arena_copy(&t->b.c->pool, &expr, sizeof expr);
}

static array_expr *call_scaled(translator *t, const char *name, stan_exprs args,
                               bool drops_constants) {
    arena *pool = &t->b.c->pool;
    checker k = {.program = t->program, .c = t->b.c};
    stan_expr call = {.kind = STAN_CALL,
                      .where = t->b.where,
                      .name = symbol_named(t->program, arena_format(pool, "%s_scaled__", name)),
                      .args = args,
                      .is_builtin = true};
    expr_list values = {0};
    resolve_overload(&k, &call);
    stop_if_reported(k.c);
    for (int n = 0; n < args.count; n++)
        LIST_PUSH(pool, values, translate_expr(t, args.at[n]));
    return call_function(t, call.function, values, drops_constants);
}

static array_expr *split_call(translator *t, scalable f, stan_exprs given, bool drops_constants) {
    const stan_expr *whole = given.at[f.matrix], *value = whole;
    while (value->known)
        value = value->known;
    if (strcmp(f.name, "multi_normal_cholesky_lpdf") == 0 && !is_data(t, value) &&
        calls_library(value, "cholesky_decompose")) {
        f.name = "multi_normal_lpdf";
        whole = value->args.at[0];
    }
    array_expr *scale = array_real(&t->b, 1);
    const stan_expr *fixed = without_scale(t, whole, &scale);
    if (!is_data(t, fixed))
        return NULL;
    linear_form residual = {0};
    bool is_linear = f.location && find_residual(t, &residual, given.at[0], given.at[f.location]);
    if (!scale->on_parameter && !(is_linear && residual.coefficients->on_parameter))
        return NULL;
    stan_exprs args = {0};
    for (int k = 0; k < given.count; k++) {
        stan_expr *arg = given.at[k];
        if (k == f.matrix) {
            LIST_PUSH(&t->b.c->pool, args, translated(t, STAN_REAL, scale));
            arg = translated(t, STAN_MATRIX, translate_expr(t, fixed));
        } else if (is_linear && k == 0) {
            arg = translated(t, STAN_MATRIX, residual.terms);
        } else if (is_linear && k == f.location) {
            arg = translated(t, STAN_VECTOR, residual.coefficients);
        }
        LIST_PUSH(&t->b.c->pool, args, arg);
    }
    return call_scaled(t, f.name, args, drops_constants);
}

array_expr *translate_scaled(translator *t, const char *name, stan_exprs args,
                             bool drops_constants) {
    /* Parts of the arguments may be computed again, or in another order. */
    for (int k = 0; k < args.count; k++) {
        if (has_effects(args.at[k]) || (t->b.program->prints && calls_users_function(args.at[k])))
            return NULL;
    }
    const bool inlined = t->inlines;
    array_expr *call = NULL;
    t->inlines = true;
    for (size_t k = 0; k < COUNT_OF(scalables); k++) {
        const scalable f = scalables[k];
        if (strcmp(name, f.name) == 0 && f.matrix < args.count &&
            same_type(args.at[f.matrix]->type, (stan_type){STAN_MATRIX, 0}))
            call = split_call(t, f, args, drops_constants);
    }
    t->inlines = inlined;
    return call;
}
