/* Follows data and parameters through the transformed parameters and the model block. */
#include <string.h>

#include "stan/checker.h"
#include "stan/observations.h"

bool is_whole_density(const stan_expr *expr) {
    return expr->kind == STAN_CALL && is_density_name(expr->function->name->text);
}

bool is_density_call(const stan_expr *expr) {
    const char *name = expr->kind == STAN_CALL ? expr->function->name->text : "";
    return is_whole_density(expr) || has_suffix(name, "_lcdf") || has_suffix(name, "_lccdf");
}

static const stan_variable *root_of(const stan_expr *expr) {
    while (expr->kind == STAN_INDEXED)
        expr = expr->args.at[0];
    return expr->variable;
}

static int flow_of_all(const flows *known, stan_exprs args, int first) {
    int flow = 0;
    for (int k = first; k < args.count; k++)
        flow |= args.at[k] ? flow_of(known, args.at[k]) : 0;
    return flow;
}

/* A user's density may have observations among its other arguments. So may a constant be one. */
static int flow_of_density(const flows *known, const stan_expr *call) {
    const stan_variable *root = root_of(call->args.at[0]);
    bool is_parameter = root && root->block == BLOCK_PARAMETERS;
    int outcome = is_parameter ? FLOW_PARAMETER : flow_of(known, call->args.at[0]);
    int rest = flow_of_all(known, call->args, 1);
    if (outcome & FLOW_PARAMETER) {
        rest &= in_library(call->function->where) ? ~FLOW_ROWS : ~0;
        return ((outcome | rest) & ~FLOW_DATA) | ((outcome | rest) & FLOW_ROWS ? FLOW_MIXED : 0) |
               (is_whole_density(call) ? FLOW_PRIOR : 0);
    }
    if (!(rest & FLOW_PARAMETER) && !(outcome & FLOW_ROWS))
        return (outcome | rest) & ~FLOW_DATA;
    return outcome | rest | (outcome & FLOW_DATA ? FLOW_SCORE : FLOW_ROWS);
}

int flow_of(const flows *known, const stan_expr *expr) {
    const stan_variable *variable = expr->kind == STAN_NAME ? expr->variable : NULL;
    if (variable && variable->block <= BLOCK_TRANSFORMED_DATA)
        return FLOW_DATA | (is_scalar(variable->type) ? 0 : FLOW_ROWS);
    if (variable)
        return variable->block == BLOCK_PARAMETERS ? FLOW_PARAMETER
                                                   : known->of_variable[variable->index];
    if (is_density_call(expr))
        return flow_of_density(known, expr);
    if (is_size_of_variable(expr))
        return flow_of(known, expr->args.at[0]) & FLOW_DATA;
    bool reads_target = expr->kind == STAN_CALL && strcmp(expr->name->text, "target") == 0;
    return reads_target ? FLOW_PARAMETER | FLOW_MIXED : flow_of_all(known, expr->args, 0);
}

/* What decides on the jumps out of these statements; -1 if there is none. */
static int flow_of_jumps(const flows *known, stan_stmts statements) {
    int flow = -1;
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        int ways[] = {s->kind == STAN_BREAK || s->kind == STAN_CONTINUE ? 0 : -1, -1, -1};
        if (s->kind == STAN_IF || s->kind == STAN_BLOCK) {
            ways[1] = flow_of_jumps(known, s->body);
            ways[2] = flow_of_jumps(known, s->otherwise);
        }
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            if (ways[way] >= 0)
                flow = (flow < 0 ? 0 : flow) | ways[way] | flow_of_all(known, s->args, 0);
        }
    }
    return flow;
}

/* The limits of a loop choose its rows, but are no observations themselves. */
int flow_of_control(const flows *known, const stan_stmt *statement) {
    if (statement->kind == STAN_IF)
        return flow_of(known, statement->args.at[0]);
    if (statement->kind != STAN_FOR && statement->kind != STAN_WHILE)
        return 0;
    int jumps = flow_of_jumps(known, statement->body);
    bool is_over_container = statement->kind == STAN_FOR && statement->args.count == 1;
    int limits = is_over_container ? 0 : flow_of_all(known, statement->args, 0) & FLOW_PARAMETER;
    return limits | (jumps < 0 ? 0 : jumps);
}

static bool widen(flows *known, const stan_variable *variable, int flow) {
    bool grows = flow & ~known->of_variable[variable->index];
    known->of_variable[variable->index] |= flow;
    return grows;
}

static bool spread(flows *known, stan_stmts statements, int control) {
    bool changed = false;
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        int inner = control | flow_of_control(known, s);
        if (s->kind == STAN_DECLARE && s->variable->initial)
            changed |= widen(known, s->variable, flow_of(known, s->variable->initial));
        if (s->kind == STAN_ASSIGN)
            changed |=
                widen(known, root_of(s->args.at[0]), control | flow_of_all(known, s->args, 0));
        if (s->kind == STAN_FOR)
            changed |=
                widen(known, s->variable,
                      s->args.count == 1 ? flow_of(known, s->args.at[0]) : inner & FLOW_PARAMETER);
        changed |= spread(known, s->body, inner);
        changed |= spread(known, s->otherwise, inner);
    }
    return changed;
}

flows find_flows(stan_program *program) {
    flows known = {ARENA_ARRAY(&program->c->pool, int, program->variable_count)};
    for (stan_block which = BLOCK_TRANSFORMED_PARAMETERS; which <= BLOCK_MODEL; which++) {
        for (bool changed = true; changed;)
            changed = spread(&known, program->blocks[which], 0);
    }
    return known;
}
