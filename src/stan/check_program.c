#include "stan/checker.h"
#include "stan/parser.h"

static bool breaks_out(stan_stmts statements) {
    for (int i = 0; i < statements.count; i++) {
        const stan_stmt *s = statements.at[i];
        if (s->kind == STAN_BREAK || (s->kind != STAN_FOR && s->kind != STAN_WHILE &&
                                      (breaks_out(s->body) || breaks_out(s->otherwise))))
            return true;
    }
    return false;
}

static bool always_returns(stan_stmts statements) {
    for (int i = 0; i < statements.count; i++) {
        const stan_stmt *s = statements.at[i];
        if (s->kind == STAN_RETURN || s->kind == STAN_REJECT || s->kind == STAN_FATAL_ERROR ||
            (s->kind == STAN_BLOCK && always_returns(s->body)) ||
            (s->kind == STAN_IF && always_returns(s->body) && always_returns(s->otherwise)) ||
            (s->kind == STAN_WHILE && s->args.at[0]->number != 0 && !breaks_out(s->body)))
            return true;
    }
    return false;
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
    if (function->result.base != STAN_VOID && !always_returns(function->body) && !program->has_gaps)
        report(k.c, function->where, "'%s' can reach its end without returning a value",
               function->name->text);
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

void check_program(stan_program *program) {
    checker k = {.program = program, .c = program->c, .variable_count = &program->variable_count};
    check_functions(program);
    for (k.block = BLOCK_DATA; k.block < BLOCK_COUNT; k.block++) {
        stan_stmts statements = program->blocks[k.block];
        if (k.block == BLOCK_MODEL)
            check_scope(&k, statements);
        for (int i = 0; k.block != BLOCK_MODEL && i < statements.count; i++)
            check_statement(&k, statements.at[i]);
    }
    leave_scope(&k, 0);
    stop_if_reported(program->c);
}
