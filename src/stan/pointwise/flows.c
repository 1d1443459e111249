/* Follows data and parameters through a program's variables. */
#include <string.h>

#include "stan/checker.h"
#include "stan/pointwise/plan.h"

variable_facts *facts_of(const frame *f, const stan_variable *variable) {
    return &f->facts[variable->index];
}

const stan_variable *root_of(const stan_expr *expr) {
    while (expr->kind == STAN_INDEXED)
        expr = expr->args.at[0];
    return expr->variable;
}

bool is_global_data(const frame *f, const stan_variable *variable) {
    return !f->caller && variable->is_top_level && variable->block <= BLOCK_TRANSFORMED_DATA;
}

bool is_whole_density(const stan_expr *expr) {
    return expr->kind == STAN_CALL && is_density_name(expr->function->name->text);
}

bool is_density_call(const stan_expr *expr) {
    const char *name = expr->kind == STAN_CALL ? expr->function->name->text : "";
    return is_whole_density(expr) || has_suffix(name, "_lcdf") || has_suffix(name, "_lccdf");
}

static int flow_of_all(const frame *f, stan_exprs args, int first) {
    int flow = 0;
    for (int k = first; k < args.count; k++)
        flow |= args.at[k] ? flow_of(f, args.at[k]) : 0;
    return flow;
}

/* An index or a condition picks a value, but is no part of it. */
static int as_choice(int flow) {
    return (flow & ~(FLOW_ROWS | FLOW_DENSITY | FLOW_FIXED_OUTCOME)) |
           (flow & FLOW_ROWS ? FLOW_CHOSEN_BY_ROWS : 0);
}

static int flow_of_density(const frame *f, const stan_expr *call) {
    int outcome = call->args.count ? flow_of(f, call->args.at[0]) : 0;
    int flow = outcome | flow_of_all(f, call->args, 1);
    if (!(flow & FLOW_PARAMETER) && !(outcome & FLOW_ROWS))
        return flow & FLOW_RANDOM;
    if (is_whole_density(call))
        flow &= FLOW_PARAMETER | FLOW_TARGET | FLOW_RANDOM;
    return flow | FLOW_DENSITY | (outcome & FLOW_PARAMETER ? 0 : FLOW_FIXED_OUTCOME);
}

static bool is_parameter(const frame *f, const stan_expr *expr) {
    return expr->kind == STAN_NAME && expr->variable && !f->caller &&
           expr->variable->block == BLOCK_PARAMETERS;
}

/* A product of computed values may have a factor for each observation, as the data decide. */
static bool may_join_normalisers(const frame *f, const stan_expr *expr) {
    return expr->kind == STAN_CALL && in_library(expr->function->where) &&
           strcmp(expr->name->text, "prod") == 0 && !is_parameter(f, expr->args.at[0]);
}

int flow_of(const frame *f, const stan_expr *expr) {
    const stan_variable *variable = expr->kind == STAN_NAME ? expr->variable : NULL;
    if (variable && is_global_data(f, variable))
        return FLOW_DATA | (is_scalar(variable->type) ? 0 : FLOW_ROWS);
    if (variable && !f->caller && variable->block == BLOCK_PARAMETERS)
        return FLOW_PARAMETER;
    if (variable)
        return facts_of(f, variable)->flow & ~FLOW_RANDOM;
    if (expr->kind == STAN_INDEXED)
        return flow_of(f, expr->args.at[0]) | as_choice(flow_of_all(f, expr->args, 1));
    if (is_density_call(expr))
        return flow_of_density(f, expr);
    if (is_size_of_variable(expr))
        return FLOW_DATA;
    const char *name = expr->kind == STAN_CALL ? expr->name->text : "";
    if (strcmp(name, "target") == 0)
        return FLOW_PARAMETER | FLOW_TARGET;
    return flow_of_all(f, expr->args, 0) | (has_suffix(name, "_rng") ? FLOW_RANDOM : 0) |
           (may_join_normalisers(f, expr) ? FLOW_DATA : 0);
}

bool is_prior_call(const frame *f, const stan_expr *call) {
    return (flow_of(f, call->args.at[0]) & (FLOW_PARAMETER | FLOW_ROWS)) == FLOW_PARAMETER;
}

/* What decides on the jumps out of these statements; -1 if there is none. */
static int flow_of_jumps(const frame *f, stan_stmts statements) {
    int flow = -1;
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        int ways[] = {s->kind == STAN_BREAK || s->kind == STAN_CONTINUE ? 0 : -1, -1, -1};
        if (s->kind == STAN_IF || s->kind == STAN_BLOCK) {
            ways[1] = flow_of_jumps(f, s->body);
            ways[2] = flow_of_jumps(f, s->otherwise);
        }
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            if (ways[way] >= 0)
                flow = (flow < 0 ? 0 : flow) | ways[way] | flow_of_all(f, s->args, 0);
        }
    }
    return flow;
}

bool jumps_out(const frame *f, stan_stmts statements) {
    return flow_of_jumps(f, statements) >= 0;
}

/* The limits of a loop choose its rows, but are no observations themselves. */
int flow_of_control(const frame *f, const stan_stmt *statement) {
    if (statement->kind == STAN_IF)
        return as_choice(flow_of(f, statement->args.at[0]));
    if (statement->kind != STAN_FOR && statement->kind != STAN_WHILE)
        return 0;
    int jumps = flow_of_jumps(f, statement->body);
    bool is_over_container = statement->kind == STAN_FOR && statement->args.count == 1;
    int limits = is_over_container ? 0 : flow_of_all(f, statement->args, 0) & FLOW_PARAMETER;
    return limits | (jumps < 0 ? 0 : as_choice(jumps));
}

static bool widen(frame *f, const stan_variable *variable, int flow) {
    bool grows = flow & ~facts_of(f, variable)->flow;
    facts_of(f, variable)->flow |= flow;
    return grows;
}

/* A sum or a product over a loop depends on the `limits` of that loop. */
static bool spread(frame *f, stan_stmts statements, int control, int limits) {
    bool changed = false;
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        int inner = control | flow_of_control(f, s), inner_limits = limits;
        if (s->kind == STAN_FOR || s->kind == STAN_WHILE)
            inner_limits |= flow_of_all(f, s->args, 0) & FLOW_DATA;
        if (s->kind == STAN_ASSIGN && s->args.at[0]->kind == STAN_NAME &&
            mentions(s->args.at[1], s->args.at[0]->variable))
            changed |= widen(f, s->args.at[0]->variable, limits);
        if (s->kind == STAN_DECLARE && s->variable->initial)
            changed |= widen(f, s->variable, flow_of(f, s->variable->initial));
        if (s->kind == STAN_ASSIGN)
            changed |= widen(f, root_of(s->args.at[0]), control | flow_of_all(f, s->args, 0));
        if (s->kind == STAN_FOR)
            changed |=
                widen(f, s->variable,
                      s->args.count == 1 ? flow_of(f, s->args.at[0]) : inner & FLOW_PARAMETER);
        changed |= spread(f, s->body, inner, inner_limits);
        changed |= spread(f, s->otherwise, inner, inner_limits);
    }
    return changed;
}

stan_expr *amount_added(const stan_stmt *statement) {
    if (statement->kind != STAN_ASSIGN)
        return NULL;
    const stan_expr *to = statement->args.at[0], *value = statement->args.at[1];
    bool adds = to->kind == STAN_NAME && value->kind == STAN_BINARY &&
                (value->op == STAN_PLUS || value->op == STAN_MINUS) &&
                to->variable == value->args.at[0]->variable;
    return adds ? value->args.at[1] : NULL;
}

static void count_mentions(frame *f, const stan_expr *expr) {
    if (expr && expr->kind == STAN_NAME && expr->variable)
        facts_of(f, expr->variable)->mentions++;
    for (int k = 0; expr && k < expr->args.count; k++)
        count_mentions(f, expr->args.at[k]);
}

static void count_uses(frame *f, stan_stmts statements) {
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        for (int a = 0; s->kind != STAN_PRINT && a < s->args.count; a++)
            count_mentions(f, s->args.at[a]);
        if (s->kind == STAN_DECLARE)
            count_mentions(f, s->variable->initial);
        if (amount_added(s))
            facts_of(f, s->args.at[0]->variable)->additions++;
        count_uses(f, s->body);
        count_uses(f, s->otherwise);
    }
}

void find_flows(frame *f, stan_stmts statements) {
    while (spread(f, statements, 0, 0)) {
    }
    count_uses(f, statements);
}
