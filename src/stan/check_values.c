/* The expression that a variable or a call stands for, where the text makes that certain. */
#include <string.h>

#include "stan/checker.h"

bool has_effects(const stan_expr *expr) {
    const char *name = expr && expr->kind == STAN_CALL ? expr->name->text : "";
    bool has = has_suffix(name, "_rng") || has_suffix(name, "_lp") ||
               has_suffix(name, "_jacobian") || strcmp(name, "target") == 0;
    for (int i = 0; expr && !has && i < expr->args.count; i++)
        has = has_effects(expr->args.at[i]);
    return has;
}

bool mentions(const stan_expr *expr, const stan_variable *variable) {
    bool found = expr->variable == variable;
    for (int i = 0; !found && i < expr->args.count; i++)
        found = expr->args.at[i] && mentions(expr->args.at[i], variable);
    return found;
}

/* No assignment changes a size. */
int assignments_to_variables_of(const stan_expr *expr) {
    if ((!expr->is_checked && expr->kind != STAN_RANGE) || is_size_of_variable(expr))
        return 0;
    int count = expr->variable ? expr->variable->assignment_count : 0;
    for (int i = 0; i < expr->args.count; i++)
        count += expr->args.at[i] ? assignments_to_variables_of(expr->args.at[i]) : 0;
    return count;
}

void note_value(checker *k, stan_variable *variable, stan_expr *value) {
    if (!same_type(variable->type, value->type) || mentions(value, variable) || has_effects(value))
        return;
    variable->value = value;
    variable->assignments_at_value =
        variable->assignment_count + assignments_to_variables_of(value);
    LIST_PUSH(&k->c->pool, k->valued, variable);
}

void forget_values(checker *k, int count_outside) {
    while (k->valued.count > count_outside)
        k->valued.at[--k->valued.count]->value = NULL;
}

void foresee_assignments(const stan_stmt *statement) {
    const stan_expr *root = statement->kind == STAN_ASSIGN ? statement->args.at[0] : NULL;
    while (root && root->kind == STAN_INDEXED)
        root = root->args.at[0];
    if (root && root->kind == STAN_NAME && root->name->variable)
        root->name->variable->assignment_count++;
    for (int i = 0; i < statement->body.count; i++)
        foresee_assignments(statement->body.at[i]);
    for (int i = 0; i < statement->otherwise.count; i++)
        foresee_assignments(statement->otherwise.at[i]);
}

/* A copy with `values`, by index, for the function's variables; NULL if one of those is. */
static stan_expr *substituted(arena *pool, const stan_expr *expr, stan_expr *const *values) {
    if (expr->kind == STAN_NAME && expr->variable)
        return values[expr->variable->index];
    stan_expr *copy = arena_copy(pool, expr, sizeof *expr);
    copy->args = (stan_exprs){0};
    copy->computed_as = NULL;
    copy->known_args = (stan_exprs){0};
    for (int i = 0; i < expr->args.count; i++) {
        stan_expr *arg = expr->args.at[i] ? substituted(pool, expr->args.at[i], values) : NULL;
        if (expr->args.at[i] && !arg)
            return NULL;
        LIST_PUSH(pool, copy->args, arg);
    }
    return copy;
}

/* An integer in the place of a real could change the meaning of an operator. */
static stan_expr *as_type(arena *pool, stan_expr *value, stan_type type) {
    if (!value || same_type(value->type, type))
        return value;
    if (value->kind != STAN_LITERAL)
        return NULL;
    stan_expr *promoted = arena_copy(pool, value, sizeof *value);
    promoted->type = type;
    return promoted;
}

/* For a user's function that only declares a few values and returns one. */
static stan_expr *value_of_call(arena *pool, const stan_expr *call) {
    enum { MOST_STATEMENTS = 4 }; /* Each may double the size of the result. */
    const stan_function *function = call->function;
    if (!function || in_library(function->where) || !function->is_checked ||
        function->body.count > MOST_STATEMENTS || is_density_name(function->name->text) ||
        has_effects(call))
        return NULL;
    stan_expr **values = ARENA_ARRAY(pool, stan_expr *, function->variable_count);
    for (int i = 0; i < call->args.count; i++) {
        const stan_variable *formal = function->formals.at[i];
        values[formal->index] = as_type(pool, call->args.at[i], formal->type);
    }
    for (int i = 0; i < function->body.count; i++) {
        const stan_stmt *s = function->body.at[i];
        if (s->kind == STAN_RETURN && s->args.count)
            return as_type(pool, substituted(pool, s->args.at[0], values), function->result);
        if (s->kind != STAN_DECLARE || !s->variable->initial)
            break;
        values[s->variable->index] =
            as_type(pool, substituted(pool, s->variable->initial, values), s->variable->type);
    }
    return NULL;
}

stan_expr *known_value(checker *k, const stan_expr *expr) {
    if (expr->kind == STAN_CALL)
        return value_of_call(&k->c->pool, expr);
    const stan_variable *variable = expr->kind == STAN_NAME ? expr->variable : NULL;
    bool holds = variable && variable->value &&
                 variable->assignments_at_value ==
                     variable->assignment_count + assignments_to_variables_of(variable->value);
    return holds ? variable->value : NULL;
}

static stan_expr *linked(checker *k, stan_expr *expr, int *budget) {
    if (!expr || !expr->is_checked || is_scalar(expr->type) || --*budget < 0)
        return expr;
    stan_expr *copy = arena_copy(&k->c->pool, expr, sizeof *expr);
    copy->known = expr->kind == STAN_NAME ? linked(k, known_value(k, expr), budget) : NULL;
    copy->args = (stan_exprs){0};
    for (int i = 0; i < expr->args.count; i++) {
        stan_expr *arg = linked(k, expr->args.at[i], budget);
        LIST_PUSH(&k->c->pool, copy->args, arg);
    }
    return copy;
}

stan_expr *with_known_values(checker *k, stan_expr *expr) {
    int budget = 100; /* In nodes. */
    return linked(k, expr, &budget);
}
