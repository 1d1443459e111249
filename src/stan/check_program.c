#include "stan/checker.h"
#include "stan/parser.h"

/* The ways in which statements can end, other than by a return, a rejection or a new pass. */
enum { GOES_ON = 1, BREAKS = 2 };

static int endings_of(stan_stmts statements, bool trusts_loops);

/* Like stanc, we trust a loop to have a pass that runs to the end of its body. */
static int endings_of_loop(const stan_stmt *loop, bool trusts_loops) {
    int endings = endings_of(loop->body, trusts_loops);
    bool is_endless = loop->kind == STAN_WHILE && loop->args.at[0]->number != 0;
    bool can_be_left = !is_endless && (!trusts_loops || (endings & GOES_ON));
    return can_be_left || (endings & BREAKS) ? GOES_ON : 0;
}

static int endings_of_one(const stan_stmt *s, bool trusts_loops) {
    switch (s->kind) {
    case STAN_RETURN:
    case STAN_CONTINUE:
    case STAN_REJECT:
    case STAN_FATAL_ERROR: return 0;
    case STAN_BREAK: return BREAKS;
    case STAN_BLOCK: return endings_of(s->body, trusts_loops);
    case STAN_IF: return endings_of(s->body, trusts_loops) | endings_of(s->otherwise, trusts_loops);
    case STAN_FOR:
    case STAN_WHILE: return endings_of_loop(s, trusts_loops);
    default: return GOES_ON;
    }
}

static int endings_of(stan_stmts statements, bool trusts_loops) {
    int endings = GOES_ON;
    for (int i = 0; i < statements.count && (endings & GOES_ON); i++)
        endings = (endings & ~GOES_ON) | endings_of_one(statements.at[i], trusts_loops);
    return endings;
}

/* Where that trust is misplaced, the run ends. */
static void check_ending(compilation *c, stan_function *function) {
    const char *name = function->name->text;
    if (endings_of(function->body, true) & GOES_ON) {
        report(c, function->where, "'%s' can reach its end without returning a value", name);
    } else if (endings_of(function->body, false) & GOES_ON) {
        stan_stmt *fault = ARENA_NEW(&c->pool, stan_stmt);
        stan_expr *message = new_expr(c, STAN_LITERAL, function->where);
        message->type.base = STAN_STRING;
        message->string =
            arena_format(&c->pool, "'%s' has reached its end without returning a value", name);
        *fault = (stan_stmt){.kind = STAN_FATAL_ERROR, .where = function->where};
        LIST_PUSH(&c->pool, fault->args, message);
        LIST_PUSH(&c->pool, function->body, fault);
    }
}

static void check_function(stan_program *program, stan_function *function) {
    checker k = {.program = program,
                 .c = program->c,
                 .function = function,
                 .variable_count = &function->variable_count};
    for (int i = 0; i < function->formals.count; i++) {
        stan_variable *formal = function->formals.at[i];
        formal->fixed_as = "an argument";
        bring_into_scope(&k, formal);
    }
    check_scope(&k, function->body);
    leave_scope(&k, 0);
    if (function->result.base != STAN_VOID && !program->has_gaps)
        check_ending(k.c, function);
    function->is_checked = true;
}

void check_library_function(stan_program *program, stan_function *function) {
    if (function->is_checked)
        return;
    parse_library_body(program, function);
    check_function(program, function);
    compilation *c = program->c;
    if (c->error_count && program->user_call && function->is_copy && !function->callback) {
        c->report.length = 0; /* It would speak of the library's insides. */
        c->error_count = 0;
        report(c, program->user_call->where, "'%s' does not take (%s)",
               program->user_call->name->text, argument_types(c, program->user_call));
    }
    stop_if_reported(c);
}

static const stan_function *definition_like(const stan_function *function) {
    for (int f = 0; f < function->name->functions.count; f++) {
        const stan_function *other = function->name->functions.at[f];
        if (!in_library(other->where) && same_formals(function, other))
            return other;
    }
    return NULL;
}

static void define_function(compilation *c, stan_function *function) {
    const char *name = function->name->text;
    if (definition_like(function))
        report(c, function->where, "'%s' is defined already with these arguments", name);
    if (is_density_name(name) &&
        (!same_type(function->result, (stan_type){STAN_REAL, 0}) || !function->formals.count))
        report(c, function->where, "'%s' must take an outcome and return a real", name);
    if (has_suffix(name, "_lupdf") || has_suffix(name, "_lupmf"))
        report(c, function->where, "define the _lpdf or _lpmf function, and '%s' comes with it",
               name);
    LIST_PUSH(&c->pool, function->name->functions, function);
}

static void check_functions(stan_program *program) {
    for (int f = 0; f < program->functions.count; f++) {
        if (program->functions.at[f]->has_body)
            define_function(program->c, program->functions.at[f]);
    }
    for (int f = 0; f < program->functions.count; f++) {
        stan_function *function = program->functions.at[f];
        if (function->has_body)
            check_function(program, function);
        else if (!definition_like(function))
            report(program->c, function->where, "'%s' is declared but never defined",
                   function->name->text);
    }
}

static void note_final_values(checker *k, stan_stmts statements) {
    for (int i = 0; i < statements.count; i++) {
        stan_variable *variable = statements.at[i]->variable;
        if (statements.at[i]->kind == STAN_DECLARE && variable->structure)
            variable->final_value = with_known_values(
                k, known_value(k, &(stan_expr){.kind = STAN_NAME, .variable = variable}));
    }
}

void check_program(stan_program *program) {
    checker k = {.program = program, .c = program->c, .variable_count = &program->variable_count};
    check_functions(program);
    for (k.block = BLOCK_DATA; k.block < BLOCK_COUNT; k.block++) {
        stan_stmts statements = program->blocks[k.block];
        if (k.block == BLOCK_MODEL)
            check_scope(&k, statements);
        for (int i = 0; k.block != BLOCK_MODEL && i < statements.count; i++)
            check_statement(&k, statements.at[i]);
        if (k.block == BLOCK_TRANSFORMED_PARAMETERS)
            note_final_values(&k, statements);
    }
    leave_scope(&k, 0);
    stop_if_reported(program->c);
}
