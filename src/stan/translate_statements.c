#include "stan/translator.h"

/* A loop takes the C compiler about as long as this many expression nodes. */
enum { LOOP_SIZE = 60 };

array_variable *new_variable(translator *t, const stan_variable *variable) {
    array_variable *made = array_new_variable(
        &t->b, variable->name->text, element_type(variable->type), type_rank(variable->type));
    made->on_parameter = t->locals_on_parameter && made->type == TYPE_REAL;
    if (variable->is_top_level && variable->block <= BLOCK_TRANSFORMED_DATA)
        array_make_global(&t->b, made);
    return t->variables[variable->index] = made;
}

expr_list translate_sizes(translator *t, const stan_variable *variable) {
    expr_list sizes = {0};
    for (int d = 0; d < variable->sizes.count; d++)
        LIST_PUSH(&t->b.c->pool, sizes,
                  array_let(&t->b, "size", translate_expr(t, variable->sizes.at[d])));
    return sizes;
}

static bool is_written_as_zero(const stan_expr *size, bool or_as_a_choice) {
    if (size->kind == STAN_CONDITIONAL && or_as_a_choice)
        return is_written_as_zero(size->args.at[1], true) ||
               is_written_as_zero(size->args.at[2], true);
    return size->kind == STAN_LITERAL && size->number == 0;
}

/* Stan lets an empty container take a value of any size. Sizes that may change cost time, so that
 * is kept to those whose text says 0. What a run saves has fixed sizes in Stan too. */
static bool may_resize(const stan_variable *variable) {
    bool is_empty = false;
    for (int d = 0; d < variable->sizes.count; d++)
        is_empty |= is_written_as_zero(variable->sizes.at[d], !variable->assignment_count);
    return is_empty && !(variable->is_top_level && variable->block >= BLOCK_PARAMETERS);
}

/* A library function's local is a parameter only if its value is, so that constants can be told. */
static void translate_declaration(translator *t, const stan_variable *variable) {
    expr_list sizes = translate_sizes(t, variable);
    bool starts_unset = !variable->initial || variable->is_in_own_value;
    array_expr *value = starts_unset ? NULL : translate_expr(t, variable->initial);
    array_variable *made = new_variable(t, variable);
    made->may_resize = may_resize(variable);
    if (value && in_library(variable->where) && !variable->assignment_count)
        made->on_parameter = value->on_parameter;
    array_stmt *statement =
        array_statement(&t->b, STMT_DECLARE, value ? array_as(&t->b, made->type, value) : NULL);
    statement->variable = made;
    statement->args = sizes;
    if (variable->is_in_own_value)
        array_assign(&t->b, STMT_ASSIGN, array_use(&t->b, made),
                     translate_expr(t, variable->initial));
}

/* A compound assignment names its destination twice, but must compute its indexes once. */
static void pin_subscripts(translator *t, const stan_expr *destination, bool pin) {
    for (; destination->kind == STAN_INDEXED; destination = destination->args.at[0]) {
        for (int i = 1; i < destination->args.count; i++) {
            stan_expr *index = destination->args.at[i];
            if (index->kind != STAN_RANGE)
                index->pinned = pin ? array_let(&t->b, "index", translate_expr(t, index)) : NULL;
        }
    }
}

static void translate_assignment(translator *t, const stan_stmt *statement) {
    const stan_expr *to = statement->args.at[0], *value = statement->args.at[1];
    bool adds = is_scalar(to->type) && value->kind == STAN_BINARY &&
                (value->op == STAN_PLUS || value->op == STAN_MINUS) &&
                (statement->op || (to->variable && to->variable == value->args.at[0]->variable));
    if (adds) {
        array_expr *amount = translate_expr(t, value->args.at[1]);
        array_assign(&t->b, STMT_ADD_TO, translate_expr(t, to),
                     value->op == STAN_PLUS ? amount : MAP(&t->b, NEG, amount));
        return;
    }
    pin_subscripts(t, to, statement->op != STAN_NO_OPERATOR);
    array_assign(&t->b, STMT_ASSIGN, translate_expr(t, to), translate_expr(t, value));
    pin_subscripts(t, to, false);
}

static void translate_into(translator *t, stmt_list *into, stan_stmts statements) {
    stmt_list *outer = t->b.into;
    t->b.into = into;
    translate_statements(t, statements);
    t->b.into = outer;
}

static array_stmt *new_loop(translator *t, array_variable *variable, array_expr *first,
                            array_expr *last) {
    array_stmt *loop = array_statement(&t->b, STMT_FOR, NULL);
    count_size(t, LOOP_SIZE);
    loop->variable = variable;
    LIST_PUSH(&t->b.c->pool, loop->args, first);
    LIST_PUSH(&t->b.c->pool, loop->args, last);
    t->b.into = &loop->body;
    return loop;
}

array_expr *open_counting_loop(translator *t, array_expr *count) {
    array_variable *index = array_new_variable(&t->b, "index", TYPE_INT, 0);
    new_loop(t, index, array_int(&t->b, 1), count);
    return array_use(&t->b, index);
}

/* A loop over a matrix goes by rows, as CmdStan's does, though Stan's manual says by columns. */
static void open_container_loop(translator *t, const stan_stmt *loop) {
    array_builder *b = &t->b;
    array_expr *container = translate_expr(t, loop->args.at[0]);
    if (same_type(loop->args.at[0]->type, (stan_type){STAN_MATRIX, 0}))
        container = array_with(b, array_node(b, EXPR_RESHAPE, TYPE_REAL, 1), container);
    if (container->kind != EXPR_VARIABLE)
        container = array_let(b, "container", container);
    array_expr *index = open_counting_loop(t, array_size(b, container, 0));
    array_statement(b, STMT_DECLARE, array_element(b, container, index))->variable =
        new_variable(t, loop->variable);
}

static void translate_for(translator *t, const stan_stmt *loop) {
    stmt_list *outer = t->b.into;
    if (loop->args.count == 1) {
        open_container_loop(t, loop);
    } else {
        array_expr *first = translate_expr(t, loop->args.at[0]),
                   *last = translate_expr(t, loop->args.at[1]);
        new_loop(t, new_variable(t, loop->variable), first, last)->limit_moves = loop->limit_moves;
    }
    translate_statements(t, loop->body);
    t->b.into = outer;
}

static array_stmt *add_to_target(array_builder *b, array_expr *increment) {
    return array_statement(b, STMT_TARGET, array_as(b, TYPE_REAL, array_sum(b, increment)));
}

static void translate_statement(translator *t, const stan_stmt *statement) {
    static const stmt_kind kinds[] = {[STAN_EVALUATE] = STMT_EVALUATE, [STAN_IF] = STMT_IF,
                                      [STAN_WHILE] = STMT_WHILE,       [STAN_BREAK] = STMT_BREAK,
                                      [STAN_CONTINUE] = STMT_CONTINUE, [STAN_RETURN] = STMT_RETURN};
    array_builder *b = &t->b;
    switch (statement->kind) {
    case STAN_DECLARE: translate_declaration(t, statement->variable); break;
    case STAN_ASSIGN: translate_assignment(t, statement); break;
    case STAN_TARGET:
    case STAN_JACOBIAN:
        add_to_target(b, translate_expr(t, statement->args.at[0]))->is_jacobian =
            statement->kind == STAN_JACOBIAN;
        if (statement->range_check)
            add_to_target(b, MAP(b, NEG, total_log_mass(t, statement)));
        break;
    case STAN_PRINT: translate_print(t, statement); break;
    case STAN_FOR: translate_for(t, statement); break;
    case STAN_BLOCK: translate_statements(t, statement->body); break;
    case STAN_REJECT:
    case STAN_FATAL_ERROR:
    case STAN_RELY:
    case STAN_REQUIRE: translate_fault(t, statement); break;
    default: {
        array_expr *value = statement->args.count ? translate_expr(t, statement->args.at[0]) : NULL;
        if (value && statement->kind == STAN_RETURN)
            value = array_as(b, t->instance->function->type, value);
        array_stmt *made = array_statement(b, kinds[statement->kind], value);
        translate_into(t, &made->body, statement->body);
        translate_into(t, &made->otherwise, statement->otherwise);
    }
    }
}

void translate_statements(translator *t, stan_stmts statements) {
    place outer = t->b.where;
    nest_block(t->b.c, outer);
    for (int i = 0; i < statements.count; i++) {
        t->b.where = statements.at[i]->where;
        if (!t->intercept || !t->intercept(t, statements.at[i]))
            translate_statement(t, statements.at[i]);
    }
    unnest_block(t->b.c);
    t->b.where = outer;
}
