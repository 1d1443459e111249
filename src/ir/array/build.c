#include "ir/array/ir.h"

array_variable *array_new_variable(array_builder *b, const char *name, value_type type, int rank) {
    array_variable *variable = ARENA_NEW(&b->c->pool, array_variable);
    *variable = (array_variable){
        .name = name, .id = b->program->variable_count++, .type = type, .rank = rank};
    return variable;
}

void array_make_global(array_builder *b, array_variable *variable) {
    variable->global = b->program->global_count + 1;
    b->program->global_count += 1 + variable->rank;
}

array_expr *array_node(array_builder *b, expr_kind kind, value_type type, int rank) {
    if (rank > MAX_RANK)
        report_and_stop(b->c, b->where, "this has more dimensions than the limit of %d", MAX_RANK);
    array_expr *node = ARENA_NEW(&b->c->pool, array_expr);
    *node = (array_expr){.kind = kind, .type = type, .rank = rank, .where = b->where};
    return node;
}

array_expr *array_with(array_builder *b, array_expr *node, array_expr *argument) {
    LIST_PUSH(&b->c->pool, node->args, argument);
    node->on_parameter |= argument->on_parameter && node->type == TYPE_REAL;
    return node;
}

array_expr *array_with_all(array_builder *b, array_expr *node, expr_list arguments) {
    for (int k = 0; k < arguments.count; k++)
        array_with(b, node, arguments.at[k]);
    return node;
}

array_expr *array_real(array_builder *b, double number) {
    array_expr *node = array_node(b, EXPR_CONSTANT, TYPE_REAL, 0);
    node->number = number;
    return node;
}

array_expr *array_int(array_builder *b, double number) {
    array_expr *node = array_real(b, number);
    node->type = TYPE_INT;
    return node;
}

array_expr *array_use(array_builder *b, array_variable *variable) {
    array_expr *node = array_node(b, EXPR_VARIABLE, variable->type, variable->rank);
    node->variable = variable;
    node->on_parameter = variable->on_parameter;
    return node;
}

array_expr *array_as(array_builder *b, value_type type, array_expr *value) {
    return value->type == type ? value : MAP(b, TO_REAL, value);
}

array_expr *array_map(array_builder *b, opcode op, array_expr *const *args) {
    int arity = op_arity(op), rank = 0;
    value_type operands =
        op != OP_TO_REAL && op_result(op, TYPE_INT) == TYPE_REAL ? TYPE_REAL : TYPE_INT;
    for (int k = 0; k < arity; k++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.*): callers give op_arity(op) arguments. */
        rank = args[k]->rank > rank ? args[k]->rank : rank;
        if (args[k]->type == TYPE_REAL && !op_takes_truth_value(op, k))
            operands = TYPE_REAL;
    }
    value_type result = op_result(op, operands);
    array_expr *node = array_node(b, EXPR_MAP, result == TYPE_BOOL ? TYPE_INT : result, rank);
    node->op = op;
    for (int k = 0; k < arity; k++)
        array_with(b, node, op_takes_truth_value(op, k) ? args[k] : array_as(b, operands, args[k]));
    return node;
}

/* Whether it is a small scalar that can neither fail nor have an effect. `budget` counts nodes. */
static bool is_plain(const array_expr *value, int *budget) {
    if (value->rank || --*budget < 0)
        return false;
    if (value->kind == EXPR_CALL) {
        stmt_list body = value->function->body;
        if (value->function->is_called || body.count != 1 || body.at[0]->kind != STMT_RETURN ||
            !is_plain(body.at[0]->value, budget))
            return false;
    } else if (value->kind != EXPR_CONSTANT && value->kind != EXPR_VARIABLE &&
               (value->kind != EXPR_MAP || value->op == OP_QUOTIENT)) {
        return false;
    }
    for (int k = 0; k < value->args.count; k++) {
        if (!is_plain(value->args.at[k], budget))
            return false;
    }
    return true;
}

bool array_is_truth_value(const array_expr *value) {
    return value->kind == EXPR_MAP && op_result(value->op, TYPE_INT) == TYPE_BOOL;
}

static bool is_constant(const array_expr *value, double number) {
    return value->kind == EXPR_CONSTANT && value->type == TYPE_INT && value->number == number;
}

/* Plain alternatives are both computed, which costs less than a branch. */
array_expr *array_choose(array_builder *b, array_expr *condition, array_expr *yes, array_expr *no) {
    int budget = 24;
    if (is_plain(yes, &budget) && is_plain(no, &budget)) {
        if (array_is_truth_value(yes) && is_constant(no, 0))
            return MAP(b, AND, condition, yes);
        if (is_constant(yes, 1) && array_is_truth_value(no))
            return MAP(b, OR, condition, no);
        return MAP(b, SELECT, condition, yes, no);
    }
    value_type type = yes->type == no->type ? yes->type : TYPE_REAL;
    array_expr *node = array_with(b, array_node(b, EXPR_CHOOSE, type, yes->rank), condition);
    return array_with(b, array_with(b, node, array_as(b, type, yes)), array_as(b, type, no));
}

array_expr *array_call(array_builder *b, array_function *function, expr_list args) {
    array_expr *node = array_node(b, EXPR_CALL, function->type, function->rank);
    node->function = function;
    for (int k = 0; k < args.count; k++) {
        const array_variable *formal = function->formals.at[k];
        if (args.at[k]->rank > formal->rank)
            node->rank = args.at[k]->rank;
        array_with(b, node, array_as(b, formal->type, args.at[k]));
    }
    return node;
}

array_expr *array_element(array_builder *b, array_expr *array, array_expr *index) {
    array_expr *node = array_node(b, EXPR_INDEX, array->type, array->rank - 1);
    LIST_PUSH(&b->c->pool, node->subscripts, (subscript){.at = index});
    return array_with(b, node, array);
}

array_expr *array_size(array_builder *b, array_expr *array, int dimension) {
    array_expr *node = array_with(b, array_node(b, EXPR_SIZE, TYPE_INT, 0), array);
    node->number = dimension;
    return node;
}

array_expr *array_reverse_axes(array_builder *b, array_expr *array, int count) {
    if (count < 2)
        return array;
    array_expr *node = array_node(b, EXPR_REVERSE_AXES, array->type, array->rank);
    node->number = count;
    return array_with(b, node, array);
}

array_expr *array_sum(array_builder *b, array_expr *array) {
    return array->rank ? array_with(b, array_node(b, EXPR_SUM, array->type, 0), array) : array;
}

array_stmt *array_statement(array_builder *b, stmt_kind kind, array_expr *value) {
    array_stmt *statement = ARENA_NEW(&b->c->pool, array_stmt);
    *statement = (array_stmt){.kind = kind, .where = b->where, .value = value};
    LIST_PUSH(&b->c->pool, *b->into, statement);
    return statement;
}

array_expr *array_let(array_builder *b, const char *name, array_expr *value) {
    array_variable *variable = array_new_variable(b, name, value->type, value->rank);
    variable->on_parameter = value->on_parameter;
    array_statement(b, STMT_DECLARE, value)->variable = variable;
    return array_use(b, variable);
}

/* The variable under any subscripts, or NULL. */
static array_variable *array_root(const array_expr *value) {
    while (value->kind == EXPR_INDEX)
        value = value->args.at[0];
    return value->variable;
}

void array_assign(array_builder *b, stmt_kind kind, array_expr *destination, array_expr *value) {
    array_statement(b, kind, array_as(b, destination->type, value))->destination = destination;
    array_root(destination)->is_reassigned = true;
}
