#include "formula/formula.h"

#include <string.h>

#include "stan/parser.h"
#include "stan/stan.h"

/* Each variable is in scope from its first use until the checker starts. */
static stan_variable *find_variable(stan_program *program, const char *name) {
    return symbol_named(program, name)->variable;
}

static void set_scope(const stan_program *program, bool is_open) {
    const stan_stmts *declared = &program->blocks[BLOCK_PARAMETERS];
    for (int k = 0; k < declared->count; k++)
        declared->at[k]->variable->name->variable = is_open ? declared->at[k]->variable : NULL;
}

static void declare(parser *p, const stan_expr *use) {
    if (has_suffix(use->name->text, "__"))
        report_and_stop(p->c, use->where, "a name that ends in '__' is reserved");
    stan_variable *variable = ARENA_NEW(&p->c->pool, stan_variable);
    *variable = (stan_variable){.name = use->name, .where = use->where, .type = {STAN_REAL, 0}};
    new_statement(p, STAN_DECLARE, use->where, &p->program->blocks[BLOCK_PARAMETERS])->variable =
        variable;
    use->name->variable = variable;
}

static stan_expr *real_at(compilation *c, place where, double value) {
    stan_expr *literal = new_expr(c, STAN_LITERAL, where);
    literal->type.base = STAN_REAL;
    literal->number = value;
    return literal;
}

static symbol *stan_name(stan_program *program, const stan_expr *call) {
    static const char *const names[][2] = {{"ln", "log"}, {"max", "fmax"}, {"min", "fmin"}};
    for (size_t k = 0; k < COUNT_OF(names); k++) {
        if (strcmp(call->name->text, names[k][0]) == 0 && call->args.count == 1 + (k > 0))
            return symbol_named(program, names[k][1]);
    }
    return call->name;
}

/* Also makes pi and e the constants, and every division real. */
static void declare_free_names(parser *p, stan_expr *expr) {
    if (expr->is_scanned)
        return;
    expr->is_scanned = true;
    nest(p->c, expr->where);
    const char *name = expr->kind == STAN_NAME || expr->kind == STAN_CALL ? expr->name->text : "";
    if (expr->kind == STAN_INDEXED)
        report_and_stop(p->c, expr->where,
                        "a formula's variables are single numbers, with no index");
    if (expr->kind == STAN_NAME && (strcmp(name, "pi") == 0 || strcmp(name, "e") == 0))
        expr->kind = STAN_CALL;
    if (expr->kind == STAN_CALL)
        expr->name = stan_name(p->program, expr);
    if (expr->kind == STAN_NAME && !find_variable(p->program, name))
        declare(p, expr);
    for (int k = 0; k < expr->args.count; k++)
        declare_free_names(p, expr->args.at[k]);
    if (expr->op == STAN_DIVIDE)
        expr->args.at[0] = new_binary(p->c, STAN_TIMES, expr->where, expr->args.at[0],
                                      real_at(p->c, expr->where, 1));
    unnest(p->c);
}

static void apply_bound(stan_program *program, const metro_bound *bound) {
    compilation *c = program->c;
    stan_variable *variable = find_variable(program, bound->name);
    if (!variable)
        report_and_stop(c, (place){0},
                        "there is a bound on '%s', which is not a variable of the formula",
                        bound->name);
    if (variable->lower)
        report_and_stop(c, (place){0}, "the bounds of '%s' are given twice", bound->name);
    if (!(bound->lower < bound->upper))
        report_and_stop(c, (place){0},
                        "the lower bound of '%s', %g, is not below its upper bound, %g",
                        bound->name, bound->lower, bound->upper);
    variable->lower = real_at(c, variable->where, bound->lower);
    variable->upper = real_at(c, variable->where, bound->upper);
}

/* The density's last statement is the formula, and its named declarations are the variables. */
static void take_log(array_builder *b, stan_program *program) {
    set_scope(program, true);
    stmt_list *density = b->into = &b->program->density;
    expr_list variables = {0};
    for (int k = 0; k < density->count; k++) {
        array_variable *declared = density->at[k]->variable;
        if (declared && declared->type == TYPE_REAL && find_variable(program, declared->name))
            LIST_PUSH(&b->c->pool, variables, array_use(b, declared));
    }
    const array_stmt *last = density->at[--density->count];
    b->where = last->where;
    add_log_of(b, last->value, variables);
}

const void *read_formula(compilation *c, const void *input) {
    const formula_input *given = input;
    source_file *source = source_new(c, "formula", given->text);
    source->is_formula = true;
    source_new(c, "form", given->is_log ? "log" : "plain");
    metro_bound *bounds = ARENA_ARRAY(&c->pool, metro_bound, given->bound_count);
    for (size_t k = 0; k < given->bound_count; k++) {
        metro_bound bound = given->bounds[k];
        const char *range = arena_format(&c->pool, "%a %a", bound.lower, bound.upper);
        bound.name = source_new(c, bound.name, range)->name;
        bounds[k] = bound;
    }
    formula_input *copy = ARENA_NEW(&c->pool, formula_input);
    *copy = (formula_input){source->text, given->is_log, bounds, given->bound_count};
    return copy;
}

void compile_formula(array_builder *b, const formula_input *input) {
    stan_program *program = new_stan_program(b->c);
    parser p = parser_at(program, (place){b->c->sources.at[0], 0});
    stan_stmt *statement =
        new_statement(&p, STAN_TARGET, p.now.where, &program->blocks[BLOCK_MODEL]);
    LIST_PUSH(&b->c->pool, statement->args, parse_expression(&p));
    if (p.now.kind != TOKEN_END)
        unexpected(&p, "an operator such as '*'");
    declare_free_names(&p, statement->args.at[0]);
    if (!program->blocks[BLOCK_PARAMETERS].count)
        report_and_stop(b->c, statement->where, "the formula has no variable");
    for (size_t k = 0; k < input->bound_count; k++)
        apply_bound(program, &input->bounds[k]);
    set_scope(program, false);
    check_and_translate(b, program);
    if (!input->is_log)
        take_log(b, program);
}
