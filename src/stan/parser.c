#include "stan/parser.h"

#include <string.h>

parser parser_at(stan_program *program, place start) {
    return (parser){.program = program,
                    .c = program->c,
                    .now = scan_token(program->c, start),
                    .previous_end = start};
}

token peek(const parser *p) {
    return scan_token(p->c, token_end(&p->now));
}

token advance(parser *p) {
    token taken = p->now;
    p->previous_end = token_end(&taken);
    p->now = peek(p);
    return taken;
}

bool at(const parser *p, const char *spelling) {
    return token_is(&p->now, spelling);
}

bool take(parser *p, const char *spelling) {
    return at(p, spelling) && (advance(p), true);
}

static _Noreturn void unexpected_at(const parser *p, place where, const char *wanted) {
    if (p->now.kind == TOKEN_END)
        report_and_stop(p->c, p->previous_end, "expected %s, but the text ends", wanted);
    report_and_stop(p->c, where, "expected %s before '%.*s'", wanted,
                    p->now.length < 40 ? p->now.length : 40, token_chars(&p->now));
}

void unexpected(const parser *p, const char *wanted) {
    unexpected_at(p, p->now.where, wanted);
}

/* A missing semicolon belongs to the line before the token that shows it. */
void expect(parser *p, const char *spelling) {
    if (!take(p, spelling))
        unexpected_at(p, strcmp(spelling, ";") == 0 ? p->previous_end : p->now.where,
                      arena_format(&p->c->pool, "'%s'", spelling));
}

symbol *expect_name(parser *p, const char *purpose) {
    if (p->now.kind != TOKEN_WORD)
        unexpected(p, purpose);
    token name = advance(p);
    return intern(p->program, token_chars(&name), (size_t)name.length);
}

stan_stmt *new_statement(parser *p, stan_stmt_kind kind, place where, stan_stmts *into) {
    stan_stmt *statement = ARENA_NEW(&p->c->pool, stan_stmt);
    statement->kind = kind;
    statement->where = where;
    LIST_PUSH(&p->c->pool, *into, statement);
    return statement;
}

typedef struct item {
    parser *p;
    item_parser *parse;
    void *into;
} item;

static void parse_item(compilation *c, void *argument) {
    (void)c;
    const item *job = argument;
    job->parse(job->p, job->into);
}

/* Up to the semicolon or the closing brace that ends it. Its names may have lost their
 * declarations. */
static void skip_item(parser *p) {
    for (int depth = 0; depth > 0 || !at(p, "}");) {
        if (p->now.kind == TOKEN_END)
            stop_if_reported(p->c);
        if (p->now.kind == TOKEN_WORD)
            intern(p->program, token_chars(&p->now), (size_t)p->now.length)->was_skipped = true;
        depth += at(p, "{") - at(p, "}");
        bool ends = depth == 0 && (at(p, ";") || at(p, "}"));
        advance(p);
        if (ends && !at(p, "else") && (p->now.kind != TOKEN_MARK || at(p, "{") || at(p, "}")))
            return;
    }
}

void parse_or_skip(parser *p, item_parser *parse, void *into) {
    const parser start = *p;
    if (!attempt(p->c, parse_item, &(item){p, parse, into})) {
        *p = start;
        p->program->has_gaps = true;
        skip_item(p);
    }
}
