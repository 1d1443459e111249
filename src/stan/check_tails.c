/* Complements and differences of the library's cumulative functions, as people write them:
 * log_diff_exp(normal_lcdf(b | ...), normal_lcdf(a | ...)), log(Phi(b) - Phi(a)),
 * log1m(gamma_cdf(...)). Far out these cancel to nothing, so each is given a form of the same value
 * that does not. */
#include <string.h>

#include "stan/checker.h"

/* The chance of at most, or of more than, the first of `args`. `family` is NULL for none. */
typedef struct tail {
    const symbol *family;
    stan_exprs args;
    bool is_upper;
} tail;

static bool calls(const stan_expr *expr, const char *name) {
    return expr->kind == STAN_CALL && expr->function && in_library(expr->function->where) &&
           strcmp(expr->name->text, name) == 0;
}

static bool is_difference(const stan_expr *expr) {
    return expr->kind == STAN_BINARY && expr->op == STAN_MINUS;
}

static bool is_number(const stan_expr *expr, double number) {
    return expr->kind == STAN_LITERAL && expr->number == number;
}

static tail complement(tail of) {
    of.is_upper = !of.is_upper;
    return of;
}

static tail tail_of_log(checker *k, const stan_expr *expr);

static tail tail_of_chance(checker *k, const stan_expr *expr) {
    if (calls(expr, "Phi"))
        return (tail){symbol_named(k->program, "std_normal"), expr->args, false};
    if (calls(expr, "exp"))
        return tail_of_log(k, expr->args.at[0]);
    if (is_difference(expr) && is_number(expr->args.at[0], 1))
        return complement(tail_of_chance(k, expr->args.at[1]));
    return (tail){0};
}

static tail tail_of_log(checker *k, const stan_expr *expr) {
    if (calls(expr, "log"))
        return tail_of_chance(k, expr->args.at[0]);
    if (calls(expr, "log1m"))
        return complement(tail_of_chance(k, expr->args.at[0]));
    if (calls(expr, "log1m_exp") || (calls(expr, "log_diff_exp") && is_number(expr->args.at[0], 0)))
        return complement(tail_of_log(k, expr->args.at[expr->args.count - 1]));
    if (expr->kind != STAN_CALL || !expr->function || !sums_over_arguments(expr->function) ||
        is_density_name(expr->name->text) || has_container(expr->args))
        return (tail){0};
    bool is_upper = has_suffix(expr->name->text, "_lccdf");
    return (tail){with_ending(k, expr->name, strlen(is_upper ? "_lccdf" : "_lcdf"), ""), expr->args,
                  is_upper};
}

static bool has_effects(const stan_expr *expr) {
    const char *name = expr->kind == STAN_CALL ? expr->name->text : "";
    return has_suffix(name, "_rng") || has_suffix(name, "_lp") || has_suffix(name, "_jacobian");
}

static bool same_value(const stan_expr *a, const stan_expr *b) {
    if (!a || !b)
        return a == b;
    bool same = a->kind == b->kind && a->op == b->op && a->number == b->number &&
                same_type(a->type, b->type) && a->name == b->name && a->function == b->function &&
                a->drops_constants == b->drops_constants && a->args.count == b->args.count &&
                !has_effects(a);
    for (int i = 0; same && i < a->args.count; i++)
        same = same_value(a->args.at[i], b->args.at[i]);
    return same;
}

static stan_expr *log_difference(checker *k, place where, tail from, tail less) {
    bool alike = from.family && from.family == less.family && from.is_upper == less.is_upper;
    for (int i = 1; alike && i < from.args.count; i++)
        alike = same_value(from.args.at[i], less.args.at[i]);
    if (!alike)
        return NULL;
    symbol *name = with_ending(k, from.family, 0, "_lpdf");
    if (!name->functions.count || !in_library(name->functions.at[0]->where))
        name = with_ending(k, from.family, 0, "_lpmf");
    return log_mass_between(k, new_call(k, where, name, from.args),
                            (from.is_upper ? from : less).args.at[0],
                            (from.is_upper ? less : from).args.at[0]);
}

static stan_expr *log_of_tail(checker *k, place where, tail of) {
    symbol *name = with_ending(k, of.family, 0, of.is_upper ? "_lccdf" : "_lcdf");
    stan_expr *call = new_call(k, where, name, of.args);
    call->is_builtin = true;
    check_expr(k, call);
    return call;
}

static stan_expr *log_Phi_between(checker *k, place where, stan_expr *low, stan_expr *high) {
    stan_expr *call = new_call(k, where, symbol_named(k->program, "log_Phi_between__"),
                               (stan_exprs){(stan_expr *[]){low, high}, 2});
    call->type = resolve_overload(k, call);
    return call;
}

stan_expr *form_without_cancellation(checker *k, const stan_expr *call, stan_type type) {
    if (!call->function || in_library(call->where) || !is_scalar(type) ||
        sums_over_arguments(call->function))
        return NULL;
    stan_expr **args = call->args.at;
    tail single = tail_of_log(k, call);
    if (single.family)
        return log_of_tail(k, call->where, single);
    if (calls(call, "log_diff_exp"))
        return log_difference(k, call->where, tail_of_log(k, args[0]), tail_of_log(k, args[1]));
    if (!calls(call, "log") || !is_difference(args[0]))
        return NULL;
    const stan_expr *from = args[0]->args.at[0], *less = args[0]->args.at[1];
    if (calls(from, "Phi") && calls(less, "Phi"))
        return log_Phi_between(k, call->where, less->args.at[0], from->args.at[0]);
    return log_difference(k, call->where, tail_of_chance(k, from), tail_of_chance(k, less));
}
