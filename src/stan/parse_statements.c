#include "stan/parser.h"
#include "target/data.h"

static void parse_statement(parser *p, stan_stmts *into);

static void push_expression(parser *p, stan_stmt *statement) {
    LIST_PUSH(&p->c->pool, statement->args, parse_expression(p));
}

/* Nothing is added unless the whole statement is sound. */
static void parse_whole_statement(parser *p, void *into) {
    stan_stmts parsed = {0}, *statements = into;
    parse_statement(p, &parsed);
    for (int i = 0; i < parsed.count; i++)
        LIST_PUSH(&p->c->pool, *statements, parsed.at[i]);
}

/* braced = "{" {statement} "}" */
void parse_braced(parser *p, stan_stmts *into) {
    place opening = p->now.where;
    expect(p, "{");
    while (!take(p, "}")) {
        if (p->now.kind == TOKEN_END)
            report_fatal(p->c, opening, "this '{' is never closed");
        parse_or_skip(p, parse_whole_statement, into);
    }
}

/* if = "if" "(" expression ")" statement ["else" statement], and likewise "while" */
static void parse_conditional(parser *p, stan_stmt *statement) {
    expect(p, "(");
    push_expression(p, statement);
    expect(p, ")");
    parse_statement(p, &statement->body);
    if (statement->kind == STAN_IF && take(p, "else"))
        parse_statement(p, &statement->otherwise);
}

/* for = "for" "(" name "in" expression [":" expression] ")" statement */
static void parse_for(parser *p, stan_stmt *statement) {
    expect(p, "(");
    statement->variable = parse_new_name(p);
    expect(p, "in");
    push_expression(p, statement);
    if (take(p, ":"))
        push_expression(p, statement);
    expect(p, ")");
    parse_statement(p, &statement->body);
}

static void parse_jump(parser *p, stan_stmt *statement) {
    if (statement->kind == STAN_RETURN && !at(p, ";"))
        push_expression(p, statement);
    expect(p, ";");
}

static void parse_message(parser *p, stan_stmt *statement) {
    expect(p, "(");
    parse_list(p, ")", &statement->args);
    expect(p, ";");
}

static void parse_increment(parser *p, stan_stmt *statement) {
    expect(p, "+=");
    push_expression(p, statement);
    expect(p, ";");
}

/* A profile is a plain block. */
static void parse_profile(parser *p, stan_stmt *statement) {
    stan_exprs name = {0};
    expect(p, "(");
    parse_list(p, ")", &name);
    parse_braced(p, &statement->body);
}

/* "y ~ family(args)" is "target += family_lupdf(y | args)". The checker finds the suffix. */
static void parse_tilde(parser *p, stan_stmt *statement, stan_expr *variate) {
    stan_expr *call = new_expr(p->c, STAN_CALL, p->now.where);
    call->name = expect_name(p, "a distribution");
    LIST_PUSH(&p->c->pool, call->args, variate);
    expect(p, "(");
    parse_list(p, ")", &call->args);
    if (take(p, "T")) {
        expect(p, "[");
        statement->lower = at(p, ",") ? NULL : parse_expression(p);
        expect(p, ",");
        statement->upper = at(p, "]") ? NULL : parse_expression(p);
        expect(p, "]");
    }
    statement->kind = STAN_TARGET;
    statement->is_tilde = true;
    LIST_PUSH(&p->c->pool, statement->args, call);
}

static bool take_assignment(parser *p, stan_operator *op) {
    static const struct {
        const char *spelling;
        stan_operator op;
    } assignments[] = {{"=", STAN_NO_OPERATOR},  {"+=", STAN_PLUS},   {"-=", STAN_MINUS},
                       {"*=", STAN_TIMES},       {"/=", STAN_DIVIDE}, {".*=", STAN_EACH_TIMES},
                       {"./=", STAN_EACH_DIVIDE}};
    for (size_t k = 0; k < COUNT_OF(assignments); k++) {
        if (take(p, assignments[k].spelling)) {
            *op = assignments[k].op;
            return true;
        }
    }
    return false;
}

/* simple = expression ("~" name "(" list | assignment expression | ) ";" */
static void parse_simple(parser *p, stan_stmt *statement) {
    stan_expr *first = parse_expression(p);
    if (take(p, "~")) {
        parse_tilde(p, statement, first);
    } else if (take_assignment(p, &statement->op)) {
        statement->kind = STAN_ASSIGN;
        LIST_PUSH(&p->c->pool, statement->args, first);
        push_expression(p, statement);
    } else if (first->kind == STAN_CALL) {
        LIST_PUSH(&p->c->pool, statement->args, first);
    } else if (first->op == STAN_LT && first->where.file->text[first->where.offset + 1] == '-') {
        report_and_stop(p->c, first->where, "assignment is written '=' now, not '<-'");
    } else if (first->kind == STAN_NAME && (p->now.kind == TOKEN_WORD || at(p, "{"))) {
        report_and_stop(p->c, first->where, "'%s' is not a type; or is a '}' missing before it?",
                        first->name->text);
    } else {
        unexpected(p, "'=' or '~'");
    }
    expect(p, ";");
}

/* `followed_by` tells a keyword from a variable of the same name. */
static const struct {
    const char *word, *followed_by;
    stan_stmt_kind kind;
    void (*parse)(parser *p, stan_stmt *statement);
} keywords[] = {
    {"if", NULL, STAN_IF, parse_conditional},
    {"while", NULL, STAN_WHILE, parse_conditional},
    {"for", NULL, STAN_FOR, parse_for},
    {"break", NULL, STAN_BREAK, parse_jump},
    {"continue", NULL, STAN_CONTINUE, parse_jump},
    {"return", NULL, STAN_RETURN, parse_jump},
    {"reject", NULL, STAN_REJECT, parse_message},
    {"fatal_error", NULL, STAN_FATAL_ERROR, parse_message},
    {"print", NULL, STAN_PRINT, parse_message},
    {"rely__", NULL, STAN_RELY, parse_message},
    {"require__", NULL, STAN_REQUIRE, parse_message},
    {"target", NULL, STAN_TARGET, parse_increment},
    {"jacobian", "+=", STAN_JACOBIAN, parse_increment},
    {"profile", "(", STAN_BLOCK, parse_profile},
};

static bool parse_keyword_statement(parser *p, stan_stmts *into) {
    for (size_t k = 0; k < COUNT_OF(keywords); k++) {
        if (!at(p, keywords[k].word) ||
            ((keywords[k].kind == STAN_REQUIRE || keywords[k].kind == STAN_RELY) &&
             !in_library(p->now.where)))
            continue;
        token next = peek(p);
        if (!keywords[k].followed_by || token_is(&next, keywords[k].followed_by)) {
            keywords[k].parse(p, new_statement(p, keywords[k].kind, advance(p).where, into));
            return true;
        }
    }
    return false;
}

/* Whether a brace opens the array in "{1, 2} ~ ...", and not a block. */
static bool at_array_outcome(parser ahead) {
    for (int depth = 0; depth <= MAX_RANK && ahead.now.kind != TOKEN_END && !at(&ahead, ";");) {
        depth += at(&ahead, "{") - at(&ahead, "}");
        advance(&ahead);
        if (depth == 0)
            return at(&ahead, "~");
    }
    return false;
}

static void parse_statement(parser *p, stan_stmts *into) {
    nest_block(p->c, p->now.where);
    if (at(p, "{") && !at_array_outcome(*p))
        parse_braced(p, &new_statement(p, STAN_BLOCK, p->now.where, into)->body);
    else if (starts_type(p))
        parse_declaration(p, into);
    else if (!take(p, ";") && !parse_keyword_statement(p, into))
        parse_simple(p, new_statement(p, STAN_EVALUATE, p->now.where, into));
    unnest_block(p->c);
}
