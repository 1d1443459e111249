/* Recursive descent, with one token of lookahead. A syntax error loses its statement or function.
 */
#ifndef METRO_STAN_PARSER_H
#define METRO_STAN_PARSER_H

#include "stan/ast.h"
#include "stan/lexer.h"

typedef struct parser {
    stan_program *program;
    compilation *c;
    token now;
    place previous_end;
} parser;

/* parse_program.c */

void parse_program(stan_program *program, const source_file *source);
void parse_library(stan_program *program, const source_file *source);
void parse_library_body(stan_program *program, stan_function *function);

/* parse_statements.c */

void parse_braced(parser *p, stan_stmts *into);

/* parse_types.c */

bool starts_type(const parser *p);
stan_type parse_unsized_type(parser *p);
void parse_declaration(parser *p, stan_stmts *into);
stan_variable *parse_new_name(parser *p);

/* parse_expressions.c */

stan_expr *parse_expression(parser *p);
stan_expr *parse_sum(parser *p); /* Stops before comparisons, as a bound must. */
void parse_list(parser *p, const char *closer, stan_exprs *into);
stan_expr *new_expr(compilation *c, stan_expr_kind kind, place where);
stan_expr *new_binary(compilation *c, stan_operator op, place where, stan_expr *left,
                      stan_expr *right);

/* parser.c */

parser parser_at(stan_program *program, place start);
token advance(parser *p);
token peek(const parser *p);
bool at(const parser *p, const char *spelling);
bool take(parser *p, const char *spelling);
void expect(parser *p, const char *spelling);
symbol *expect_name(parser *p, const char *purpose);

/* Parses one statement or function with `parse`, or skips it after an error. */
typedef void item_parser(parser *p, void *into);
void parse_or_skip(parser *p, item_parser *parse, void *into);

_Noreturn void unexpected(const parser *p, const char *wanted);
stan_stmt *new_statement(parser *p, stan_stmt_kind kind, place where, stan_stmts *into);

#endif
