#include <string.h>

#include "stan/parser.h"

/* formal = ["data"] unsized name */
static void parse_formals(parser *p, stan_function *function) {
    expect(p, "(");
    while (!take(p, ")")) {
        if (function->formals.count && !take(p, ","))
            unexpected(p, "',' or ')'");
        take(p, "data");
        if (at(p, "void"))
            unexpected(p, "a type");
        bool is_callback = in_library(p->now.where) && take(p, "function");
        stan_type type = is_callback ? (stan_type){STAN_FUNCTION, 0} : parse_unsized_type(p);
        stan_variable *formal = parse_new_name(p);
        formal->type = type;
        LIST_PUSH(&p->c->pool, function->formals, formal);
    }
}

/* The library has no brace in a string or a comment. */
static void skip_body(parser *p) {
    const char *start = p->now.where.file->text, *end = token_chars(&p->now);
    int depth = 0;
    do {
        end += strcspn(end, "{}");
        depth += *end++ == '{' ? 1 : -1;
    } while (depth);
    *p = parser_at(p->program, (place){p->now.where.file, (int)(end - start)});
}

/* function = unsized name "(" [formal {"," formal}] ")" (braced | ";") */
static stan_function *parse_function(parser *p) {
    stan_function *function = ARENA_NEW(&p->c->pool, stan_function);
    function->result = parse_unsized_type(p);
    const stan_variable *named = parse_new_name(p);
    function->name = named->name;
    function->where = named->where;
    parse_formals(p, function);
    function->has_body = !take(p, ";");
    function->body_start = p->now.where;
    if (function->has_body && in_library(function->where))
        skip_body(p);
    else if (function->has_body)
        parse_braced(p, &function->body);
    return function;
}

static void parse_user_function(parser *p, void *unused) {
    (void)unused;
    LIST_PUSH(&p->c->pool, p->program->functions, parse_function(p));
}

void parse_library(stan_program *program, const source_file *source) {
    parser p = parser_at(program, (place){source, 0});
    while (p.now.kind != TOKEN_END) {
        stan_function *function = parse_function(&p);
        LIST_PUSH(&p.c->pool, function->name->functions, function);
    }
}

void parse_library_body(stan_program *program, stan_function *function) {
    parser p = parser_at(program, function->body_start);
    parse_braced(&p, &function->body);
}

static bool take_block_name(parser *p, const char *name) {
    const char *space = strchr(name, ' ');
    if (!space)
        return take(p, name);
    token second = peek(p);
    if (!at(p, arena_string(&p->c->pool, name, (size_t)(space - name))) ||
        !token_is(&second, space + 1))
        return false;
    advance(p);
    advance(p);
    return true;
}

static stan_block parse_block_name(parser *p) {
    for (stan_block kind = 0; kind < BLOCK_COUNT; kind++) {
        if (take_block_name(p, block_names[kind]))
            return kind;
    }
    unexpected(p, "a block such as 'data', 'parameters' or 'model'");
}

/* program = the blocks, each optional, in the order of block_names */
void parse_program(stan_program *program, const source_file *source) {
    parser p = parser_at(program, (place){source, 0});
    if (p.now.kind == TOKEN_END)
        report_and_stop(p.c, (place){0}, "%s: the program is empty", source->name);
    for (stan_block next = 0; p.now.kind != TOKEN_END;) {
        place where = p.now.where;
        stan_block kind = parse_block_name(&p);
        if (kind + 1 == next)
            report_and_stop(p.c, where, "there is a '%s' block already", block_names[kind]);
        if (kind < next)
            report_and_stop(p.c, where, "the '%s' block must come before the '%s' block",
                            block_names[kind], block_names[next - 1]);
        next = kind + 1;
        if (kind != BLOCK_FUNCTIONS) {
            parse_braced(&p, &program->blocks[kind]);
            continue;
        }
        expect(&p, "{");
        while (!take(&p, "}"))
            parse_or_skip(&p, parse_user_function, NULL);
    }
}
