#include <string.h>

#include "stan/checker.h"
#include "stan/parser.h"

static const stan_type integer = {STAN_INT, 0}, real = {STAN_REAL, 0};

bool in_function_ending(const checker *k, const char *suffix) {
    return k->function && has_suffix(k->function->name->text, suffix);
}

void bring_into_scope(checker *k, stan_variable *variable) {
    variable->block = k->block;
    variable->index = (*k->variable_count)++;
    if (variable->name->variable) {
        report(k->c, variable->where, "'%s' is declared already", variable->name->text);
        return;
    }
    variable->name->variable = variable;
    LIST_PUSH(&k->c->pool, k->in_scope, variable);
}

void leave_scope(checker *k, int count_outside) {
    while (k->in_scope.count > count_outside)
        k->in_scope.at[--k->in_scope.count]->name->variable = NULL;
}

void check_scope(checker *k, stan_stmts statements) {
    int count_outside = k->in_scope.count, valued_outside = k->valued.count;
    k->scope_depth++;
    for (int i = 0; i < statements.count; i++)
        check_statement(k, statements.at[i]);
    k->scope_depth--;
    forget_values(k, valued_outside);
    leave_scope(k, count_outside);
}

static void check_constraints(checker *k, const stan_variable *variable) {
    stan_expr *limits[] = {variable->lower, variable->upper, variable->offset,
                           variable->multiplier};
    bool is_constrained = variable->structure;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (!limits[i])
            continue;
        is_constrained = true;
        stan_type scalar = variable->type.base == STAN_INT ? integer : real;
        bool is_whole = type_rank(check_expr(k, limits[i])) > 0;
        check_expr_as(k, limits[i], is_whole ? variable->type : scalar, "this constraint");
    }
    if (is_constrained && !variable->is_top_level)
        report(k->c, variable->where, "'%s' is a local variable, which takes no constraints",
               variable->name->text);
}

static void check_declaration(checker *k, stan_variable *variable) {
    const char *name = variable->name->text;
    variable->is_top_level = k->scope_depth == 0;
    if (variable->type.base == STAN_ANY)
        variable->type = check_expr(k, variable->initial);
    k->needs_data = variable->is_top_level && k->block >= BLOCK_PARAMETERS;
    for (int d = 0; d < variable->sizes.count; d++)
        check_expr_as(k, variable->sizes.at[d], integer, "a size");
    k->needs_data = false;
    check_constraints(k, variable);
    if (variable->type.base == STAN_INT && variable->is_top_level &&
        (k->block == BLOCK_PARAMETERS || k->block == BLOCK_TRANSFORMED_PARAMETERS))
        report(k->c, variable->where, "'%s' is an int, but %s must be real", name,
               block_names[k->block]);
    bring_into_scope(k, variable);
    if (variable->initial && (k->block == BLOCK_DATA || k->block == BLOCK_PARAMETERS))
        report(k->c, variable->initial->where, "'%s' cannot be given a value in the %s block", name,
               block_names[k->block]);
    else if (variable->initial)
        check_expr_as(k, variable->initial, variable->type,
                      arena_format(&k->c->pool, "the value of '%s'", name));
    variable->is_in_own_value = variable->initial && mentions(variable->initial, variable);
    if (variable->initial)
        note_value(k, variable, variable->initial);
}

static bool picks_several(const stan_expr *indexed) {
    for (int i = 1; i < indexed->args.count; i++) {
        if (indexed->args.at[i]->type.dims)
            return true;
    }
    return false;
}

static void check_destination(checker *k, const stan_expr *destination) {
    const stan_expr *root = destination;
    for (; root->kind == STAN_INDEXED; root = root->args.at[0]) {
        if (root != destination && picks_several(root))
            report(k->c, root->where, "an assignment's index array must be in its last brackets");
    }
    stan_variable *variable = root->variable;
    if (root->kind != STAN_NAME)
        report(k->c, root->where, "only a variable, or a part of one, can be assigned to");
    else if (variable && variable->fixed_as)
        report(k->c, root->where, "'%s' is %s, and cannot be assigned to", root->name->text,
               variable->fixed_as);
    else if (variable && variable->block != k->block)
        report(k->c, root->where, "'%s' is from the %s block, and cannot be assigned to here",
               root->name->text, block_names[variable->block]);
    else if (variable)
        variable->assignment_count++;
}

/* "x op= y" becomes "x = x op y", and keeps its `op`. */
static void check_assignment(checker *k, stan_stmt *statement) {
    stan_expr **args = statement->args.at;
    stan_type wanted = check_expr(k, args[0]);
    check_destination(k, args[0]);
    if (statement->op)
        args[1] = new_binary(k->c, statement->op, args[1]->where, args[0], args[1]);
    check_expr_as(k, args[1], wanted, "the assigned value");
    if (args[0]->kind == STAN_NAME && args[0]->variable)
        note_value(k, args[0]->variable, args[1]);
}

static void check_increment(checker *k, stan_stmt *statement) {
    stan_expr *increment = statement->args.at[0];
    if (statement->kind == STAN_JACOBIAN) {
        if (k->block != BLOCK_TRANSFORMED_PARAMETERS && !in_function_ending(k, "_jacobian"))
            report(k->c, statement->where,
                   "'jacobian +=' belongs in transformed parameters or a _jacobian function");
    } else if (k->block != BLOCK_MODEL && !in_function_ending(k, "_lp")) {
        report(k->c, statement->where, "'%s' belongs in the model block or an _lp function",
               statement->is_tilde ? "~" : "target +=");
        return;
    }
    if (statement->is_tilde && !name_density(k, increment))
        return;
    if (check_expr(k, increment).base && !is_numeric(increment->type))
        report(k->c, increment->where, "the type %s cannot be added to the log density",
               type_text(k->c, increment->type));
    else if (increment->type.base && (statement->lower || statement->upper))
        check_truncation(k, statement);
}

static void check_loop_body(checker *k, stan_stmts body) {
    k->loop_depth++;
    check_scope(k, body);
    k->loop_depth--;
}

bool is_size_of_variable(const stan_expr *expr) {
    static const char *const measures[] = {"size", "rows", "cols", "num_elements"};
    if (!expr->function || !in_library(expr->function->where) || expr->args.count != 1)
        return false;
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        if (strcmp(expr->name->text, measures[i]) == 0)
            return expr->args.at[0]->variable;
    }
    return false;
}

static stan_type check_container(checker *k, stan_expr *container) {
    stan_type type = check_expr(k, container);
    if (type.base && type_rank(type) == 0)
        report(k->c, container->where,
               "a loop needs a range such as 1:N or a container, not the type %s",
               type_text(k->c, type));
    return type.dims ? (stan_type){type.base, type.dims - 1} : type.base ? real : type;
}

static void check_for(checker *k, stan_stmt *loop) {
    stan_expr *last = loop->args.at[loop->args.count - 1];
    loop->variable->type = loop->args.count == 1 ? check_container(k, last) : integer;
    loop->variable->fixed_as = "a loop's variable";
    for (int i = 0; loop->args.count == 2 && i < 2; i++)
        check_expr_as(k, loop->args.at[i], integer, "a loop's limit");
    int count_outside = k->in_scope.count, before = assignments_to_variables_of(last);
    bring_into_scope(k, loop->variable);
    check_loop_body(k, loop->body);
    leave_scope(k, count_outside);
    loop->limit_moves = assignments_to_variables_of(last) != before;
}

static void check_return(checker *k, const stan_stmt *statement) {
    if (!k->function)
        report(k->c, statement->where, "'return' belongs in a function");
    else if ((k->function->result.base == STAN_VOID) != (statement->args.count == 0))
        report(k->c, statement->where, "'%s' returns %s", k->function->name->text,
               type_text(k->c, k->function->result));
    else if (statement->args.count)
        check_expr_as(k, statement->args.at[0], k->function->result, "the returned value");
}

static void check_message(checker *k, const stan_stmt *statement) {
    for (int i = 0; i < statement->args.count; i++) {
        if (check_expr(k, statement->args.at[i]).base == STAN_VOID)
            report(k->c, statement->args.at[i]->where, "this function returns nothing to show");
    }
}

void check_statement(checker *k, stan_stmt *statement) {
    if (statement->kind != STAN_DECLARE &&
        (k->block == BLOCK_DATA || k->block == BLOCK_PARAMETERS)) {
        report(k->c, statement->where, "the %s block takes only declarations",
               block_names[k->block]);
        return;
    }
    if (statement->kind == STAN_FOR || statement->kind == STAN_WHILE)
        foresee_assignments(statement);
    switch (statement->kind) {
    case STAN_DECLARE: check_declaration(k, statement->variable); break;
    case STAN_ASSIGN: check_assignment(k, statement); break;
    case STAN_TARGET:
    case STAN_JACOBIAN: check_increment(k, statement); break;
    case STAN_EVALUATE:
        if (check_expr(k, statement->args.at[0]).base > STAN_VOID)
            report(k->c, statement->where, "the result of '%s' is not used",
                   statement->args.at[0]->name->text);
        break;
    case STAN_IF:
    case STAN_WHILE:
        check_expr_as(k, statement->args.at[0], real, "a condition");
        (statement->kind == STAN_IF ? check_scope : check_loop_body)(k, statement->body);
        check_scope(k, statement->otherwise);
        break;
    case STAN_FOR: check_for(k, statement); break;
    case STAN_BLOCK: check_scope(k, statement->body); break;
    case STAN_BREAK:
    case STAN_CONTINUE:
        if (!k->loop_depth)
            report(k->c, statement->where, "this belongs in a loop");
        break;
    case STAN_RETURN: check_return(k, statement); break;
    default: check_message(k, statement);
    }
}
