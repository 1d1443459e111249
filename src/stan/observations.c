/* A vectorised density of data is an observation for each element. Otherwise an observation is one
 * pass through a loop that holds a density of data, with all else in that pass that touches rows.
 * Terms that touch no data are the prior. Whatever fits none of these is refused. */
#include "stan/observations.h"

#include <string.h>

typedef struct finder {
    stan_program *program;
    const flows *known;
    const stan_stmt **pass_of; /* By variable: the innermost loop around its declaration. */
    observed_terms terms;
} finder;

/* What a pass holds besides terms of the likelihood. */
typedef struct other_terms {
    const stan_expr *doubtful; /* One that shows neither rows nor a density. */
    bool has_prior;
} other_terms;

typedef struct scope {
    const stan_stmt *pass;
    int control;
    other_terms *others;
} scope;

static const char either_part[] = "this term may be part of the prior or of the likelihood";

_Noreturn static void refuse(const finder *f, place where, const char *reason) {
    report_and_stop(f->program->c, where,
                    "a pointwise log likelihood cannot be derived: %s. Define log_lik in generated "
                    "quantities instead",
                    reason);
}

bool is_mapped_density(const stan_expr *call) {
    return in_library(call->function->where) && is_scalar(call->function->formals.at[0]->type);
}

/* An array of counts is one outcome of a multinomial, but many of these. */
static bool is_of_categories(const char *name) {
    return strstr(name, "categorical") == name || strstr(name, "ordered") == name;
}

static bool has_many_outcomes(const stan_expr *call) {
    stan_type outcome = call->args.at[0]->type;
    if (!in_library(call->function->where) || is_scalar(outcome))
        return false;
    return is_mapped_density(call) || is_of_categories(call->function->name->text) ||
           (outcome.dims && base_rank(outcome.base));
}

static void check_sources(const finder *f, const stan_expr *expr, const stan_stmt *pass) {
    const stan_variable *variable = expr->kind == STAN_NAME ? expr->variable : NULL;
    if (variable && (flow_of(f->known, expr) & FLOW_SCORE) &&
        (!pass || f->pass_of[variable->index] != pass))
        refuse(f, expr->where, "this variable may hold the terms of many observations");
    for (int k = 0; k < expr->args.count; k++) {
        if (expr->args.at[k])
            check_sources(f, expr->args.at[k], pass);
    }
}

static bool has_minus_sign(const stan_expr *value) {
    if (value->kind == STAN_UNARY)
        return (value->op == STAN_MINUS) != has_minus_sign(value->args.at[0]);
    return value->kind == STAN_BINARY && (value->op == STAN_TIMES || value->op == STAN_DIVIDE) &&
           has_minus_sign(value->args.at[0]) != has_minus_sign(value->args.at[1]);
}

/* A density that is taken away only normalises another. */
static bool observes(const finder *f, const observed_term *term) {
    return (flow_of(f->known, term->value) & FLOW_SCORE) &&
           term->is_negated == has_minus_sign(term->value);
}

static void place_in_prior(const finder *f, const stan_expr *value, scope around) {
    int flow = flow_of(f->known, value);
    if ((flow & FLOW_PARAMETER) && (flow & FLOW_DATA))
        refuse(f, value->where, either_part);
    around.others->has_prior |= flow & FLOW_PRIOR;
    if ((flow & FLOW_PARAMETER) && !(is_whole_density(value) && (flow & FLOW_PRIOR)))
        around.others->doubtful = value;
}

static void place_term(finder *f, observed_term term, scope around) {
    const stan_expr *value = term.value;
    int flow = flow_of(f->known, value), control = around.control;
    bool has_rows = flow & (FLOW_ROWS | FLOW_SCORE);
    if ((flow & FLOW_MIXED) || (has_rows && (flow & FLOW_PRIOR)))
        refuse(f, value->where, either_part);
    bool is_beside_score = flow_of(f->known, term.statement->args.at[0]) & FLOW_SCORE;
    if (!has_rows && ((flow & FLOW_PRIOR) || !(is_beside_score || (control & FLOW_ROWS)))) {
        place_in_prior(f, value, around);
        return;
    }
    if (control & FLOW_PARAMETER)
        refuse(f, value->where, "a parameter decides whether this term counts");
    check_sources(f, value, around.pass);
    bool stands_alone = is_density_call(value) && observes(f, &term);
    if (stands_alone && has_many_outcomes(value))
        term.pass = NULL;
    else if (!around.pass && !(stands_alone && is_scalar(value->args.at[0]->type)))
        refuse(f, value->where, "this term does not show its observations one by one");
    LIST_PUSH(&f->program->c->pool, f->terms, term);
}

static void place_sum(finder *f, observed_term sum, scope around) {
    const stan_expr *value = sum.value;
    if (value->kind != STAN_BINARY || (value->op != STAN_PLUS && value->op != STAN_MINUS) ||
        !is_scalar(value->type)) {
        place_term(f, sum, around);
        return;
    }
    for (int k = 0; k < 2; k++) {
        observed_term part = sum;
        part.value = value->args.at[k];
        part.is_negated ^= k && value->op == STAN_MINUS;
        place_sum(f, part, around);
    }
}

static void check_hidden_terms(const finder *f, const stan_expr *expr) {
    if (!expr)
        return;
    if (expr->kind == STAN_CALL && has_suffix(expr->name->text, "_lp") &&
        (flow_of(f->known, expr) & (FLOW_DATA | FLOW_ROWS)))
        refuse(f, expr->where, "this function may add terms about data");
    for (int k = 0; k < expr->args.count; k++)
        check_hidden_terms(f, expr->args.at[k]);
}

/* Whether a term of this pass observes something: in this statement, or in any if that is NULL. */
static bool pass_observes(const finder *f, const stan_stmt *pass, int first_term,
                          const stan_stmt *statement) {
    for (int k = first_term; k < f->terms.count; k++) {
        const observed_term *term = &f->terms.at[k];
        if (term->pass == pass && (!statement || term->statement == statement) && observes(f, term))
            return true;
    }
    return false;
}

/* Beside a prior, a term such as a normaliser must stand with the density that it is for. */
static void check_pass(const finder *f, scope inner, int first_term) {
    bool has_observation = pass_observes(f, inner.pass, first_term, NULL);
    if (has_observation && inner.others->doubtful)
        refuse(f, inner.others->doubtful->where, either_part);
    for (int k = first_term; k < f->terms.count; k++) {
        const observed_term *term = &f->terms.at[k];
        if (term->pass != inner.pass || observes(f, term))
            continue;
        if (!has_observation)
            refuse(f, term->value->where,
                   "this term uses data, but its loop has no density of one row");
        if (inner.others->has_prior && !is_whole_density(term->value) &&
            ((flow_of(f->known, term->statement->args.at[0]) & FLOW_PRIOR) ||
             !pass_observes(f, inner.pass, first_term, term->statement)))
            refuse(f, term->value->where, either_part);
    }
}

static void visit(finder *f, stan_stmts statements, scope around) {
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        bool is_loop = s->kind == STAN_FOR || s->kind == STAN_WHILE;
        other_terms others = {0};
        scope inner = is_loop ? (scope){s, around.control, &others} : around;
        inner.control |= flow_of_control(f->known, s);
        int first_term = f->terms.count;
        if (s->kind == STAN_TARGET)
            place_sum(f, (observed_term){s, around.pass, s->args.at[0], false}, around);
        for (int a = 0; a < s->args.count; a++)
            check_hidden_terms(f, s->args.at[a]);
        if (s->kind == STAN_DECLARE) {
            check_hidden_terms(f, s->variable->initial);
            f->pass_of[s->variable->index] = around.pass;
        }
        visit(f, s->body, inner);
        visit(f, s->otherwise, inner);
        if (is_loop)
            check_pass(f, inner, first_term);
        around.others->has_prior |= others.has_prior;
    }
}

observed_terms find_observations(stan_program *program, const flows *known) {
    finder f = {.program = program, .known = known};
    f.pass_of = ARENA_ARRAY(&program->c->pool, const stan_stmt *, program->variable_count);
    scope outermost = {.others = &(other_terms){0}};
    visit(&f, program->blocks[BLOCK_TRANSFORMED_PARAMETERS], outermost);
    visit(&f, program->blocks[BLOCK_MODEL], outermost);
    if (!f.terms.count)
        refuse(&f, (place){0}, "the model block has no density of data");
    return f.terms;
}
