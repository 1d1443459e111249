/* Deals a program's blocks out to the four bodies of an array program. */
#include <math.h>

#include "stan/translator.h"

#define EACH_DECLARED(v, t, which)                                                                 \
    for (int at_ = 0; at_ < (t)->program->blocks[which].count; at_++)                              \
        for (const stan_variable *v = declared_at(t, which, at_); v; v = NULL)

/* Also makes the variable the current place. */
static const stan_variable *declared_at(translator *t, stan_block which, int at) {
    const stan_stmt *statement = t->program->blocks[which].at[at];
    t->b.where = statement->where;
    return statement->kind == STAN_DECLARE ? statement->variable : NULL;
}

static array_expr *value_of(translator *t, const stan_variable *variable) {
    return array_use(&t->b, t->variables[variable->index]);
}

static array_stmt *about(translator *t, stmt_kind kind, int declaration_number, expr_list sizes) {
    array_stmt *statement = array_statement(&t->b, kind, NULL);
    statement->number = declaration_number;
    statement->args = sizes;
    return statement;
}

static declaration declaration_of(const stan_variable *variable) {
    static const declaration_role roles[BLOCK_COUNT] = {
        [BLOCK_DATA] = ROLE_DATA,
        [BLOCK_PARAMETERS] = ROLE_PARAMETER,
        [BLOCK_TRANSFORMED_PARAMETERS] = ROLE_DERIVED,
        [BLOCK_GENERATED_QUANTITIES] = ROLE_GENERATED};
    return (declaration){.name = variable->name->text,
                         .where = variable->where,
                         .role = roles[variable->block],
                         .type = element_type(variable->type),
                         .rank = type_rank(variable->type)};
}

static int add_declaration(translator *t, declaration added) {
    LIST_PUSH(&t->b.c->pool, t->b.program->declarations, added);
    return t->b.program->declarations.count - 1;
}

void describe_variable(translator *t, declaration described, expr_list sizes) {
    about(t, STMT_DESCRIBE, add_declaration(t, described), sizes);
}

static void translate_checked_block(translator *t, stan_block which) {
    translate_statements(t, t->program->blocks[which]);
    EACH_DECLARED(variable, t, which) {
        translate_checks(t, variable, value_of(t, variable));
    }
}

static array_expr *moved_on(translator *t, array_expr *offset, array_expr *count) {
    return array_let(&t->b, "offset", MAP(&t->b, ADD, offset, count));
}

void translate_data(translator *t) {
    EACH_DECLARED(variable, t, BLOCK_DATA) {
        expr_list sizes = translate_sizes(t, variable);
        about(t, STMT_READ, add_declaration(t, declaration_of(variable)), sizes)->variable =
            new_variable(t, variable);
        translate_checks(t, variable, value_of(t, variable));
    }
    about(t, STMT_DESCRIBE, END_OF_DATA, (expr_list){0});
    translate_checked_block(t, BLOCK_TRANSFORMED_DATA);
}

void set_dim(translator *t, array_expr *dim) {
    array_variable *total = array_new_variable(&t->b, "dim", TYPE_INT, 0);
    total->global = GLOBAL_DIM;
    array_statement(&t->b, STMT_DECLARE, dim)->variable = total;
}

static void translate_setup(translator *t) {
    array_expr *dim = array_int(&t->b, 0);
    translate_data(t);
    for (stan_block which = BLOCK_PARAMETERS; which < BLOCK_COUNT; which++) {
        EACH_DECLARED(variable, t, which) {
            if (!variable->is_top_level)
                continue;
            expr_list sizes = translate_sizes(t, variable);
            describe_variable(t, declaration_of(variable), sizes);
            if (which == BLOCK_PARAMETERS)
                dim = moved_on(t, dim, count_free(t, variable, sizes));
        }
    }
    set_dim(t, dim);
}

static void translate_parameters(translator *t) {
    array_expr *offset = array_int(&t->b, 0);
    EACH_DECLARED(variable, t, BLOCK_PARAMETERS) {
        expr_list sizes = translate_sizes(t, variable);
        array_expr *value = constrain(t, variable, sizes, offset);
        array_statement(&t->b, STMT_DECLARE, value)->variable = new_variable(t, variable);
        offset = moved_on(t, offset, count_free(t, variable, sizes));
    }
}

void output_at(translator *t, array_expr *value, array_expr *offset) {
    array_stmt *statement = array_statement(&t->b, STMT_OUTPUT, value);
    LIST_PUSH(&t->b.c->pool, statement->args, offset);
}

/* Later statements go into a branch, which runs if the host wants this. */
static void open_if_wanted(translator *t, int number) {
    array_expr *question = array_node(&t->b, EXPR_IS_WANTED, TYPE_INT, 0);
    question->number = number;
    t->b.into = &array_statement(&t->b, STMT_IF, question)->body;
}

/* Columns go with the first index fastest. `number` is that of the next declaration. */
static array_expr *output_block(translator *t, stan_block which, int *number, array_expr *offset) {
    array_builder *b = &t->b;
    stmt_list *outer = b->into;
    EACH_DECLARED(variable, t, which) {
        array_expr *value = value_of(t, variable);
        open_if_wanted(t, (*number)++);
        output_at(t, array_as(b, TYPE_REAL, array_reverse_axes(b, value, value->rank)), offset);
        b->into = outer;
        offset = moved_on(t, offset, array_size(b, value, ALL_DIMENSIONS));
    }
    return offset;
}

/* As in Stan, nothing is a parameter here, so `~` adds nothing to what target() gives. */
static void translate_write(translator *t) {
    int number = t->program->blocks[BLOCK_DATA].count;
    t->drops_constants = true;
    translate_parameters(t);
    array_expr *offset = output_block(t, BLOCK_PARAMETERS, &number, array_int(&t->b, 0));
    open_if_wanted(t, WRITE_DERIVED);
    translate_checked_block(t, BLOCK_TRANSFORMED_PARAMETERS);
    t->drops_constants = false;
    offset = output_block(t, BLOCK_TRANSFORMED_PARAMETERS, &number, offset);
    open_if_wanted(t, WRITE_GENERATED);
    translate_checked_block(t, BLOCK_GENERATED_QUANTITIES);
    output_block(t, BLOCK_GENERATED_QUANTITIES, &number, offset);
}

/* A parameter that is not given comes from the point, since later bounds may need it. */
static void translate_unconstrain(translator *t) {
    array_builder *b = &t->b;
    array_expr *offset = array_int(b, 0);
    int number = t->program->blocks[BLOCK_DATA].count;
    EACH_DECLARED(variable, t, BLOCK_PARAMETERS) {
        expr_list sizes = translate_sizes(t, variable);
        output_at(t, array_real(b, number), array_int(b, GIVEN_DECLARATION));
        output_at(t, array_real(b, INFINITY), array_int(b, GIVEN_EXCESS));
        about(t, STMT_DECLARE, 0, sizes)->variable = new_variable(t, variable);
        array_stmt *branch = array_statement(b, STMT_IF, array_node(b, EXPR_IS_GIVEN, TYPE_INT, 0));
        branch->value->number = number;
        b->into = &branch->body;
        array_variable *given = array_new_variable(b, variable->name->text, TYPE_REAL, sizes.count);
        about(t, STMT_READ, number++, sizes)->variable = given;
        output_at(t, bounds_excess(t, variable, array_use(b, given)), array_int(b, GIVEN_EXCESS));
        translate_checks(t, variable, array_use(b, given));
        output_at(t, unconstrain(t, variable, sizes, array_use(b, given)),
                  MAP(b, ADD, offset, array_int(b, GIVEN_COORDINATES)));
        array_assign(b, STMT_ASSIGN, value_of(t, variable), array_use(b, given));
        b->into = &branch->otherwise;
        output_at(t, bounds_excess(t, variable, NULL), array_int(b, GIVEN_EXCESS));
        array_assign(b, STMT_ASSIGN, value_of(t, variable), constrain(t, variable, sizes, offset));
        b->into = &b->program->unconstrain;
        offset = moved_on(t, offset, count_free(t, variable, sizes));
    }
}

translator new_translator(const array_builder *b, stan_program *program) {
    translator t = {.program = program, .b = *b};
    t.variables = ARENA_ARRAY(&b->c->pool, array_variable *, program->variable_count);
    t.b.into = &b->program->setup;
    return t;
}

void translate_program(array_builder *b, stan_program *program) {
    translator t = new_translator(b, program);
    translate_setup(&t);
    t.b.into = &b->program->write;
    translate_write(&t);
    t.b.into = &b->program->unconstrain;
    translate_unconstrain(&t);
    t.b.into = &b->program->density;
    t.locals_on_parameter = true;
    t.drops_constants = !program->keeps_constants;
    translate_parameters(&t);
    translate_checked_block(&t, BLOCK_TRANSFORMED_PARAMETERS);
    translate_statements(&t, program->blocks[BLOCK_MODEL]);
}
