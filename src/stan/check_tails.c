/* Complements and differences of the library's cumulative functions, as people write them:
 * log_diff_exp(normal_lcdf(b | ...), normal_lcdf(a | ...)), log(Phi(b) - Phi(a)),
 * log1m(gamma_cdf(...)). Far out these cancel to nothing, so each is given a form of the same value
 * that does not. Their parts may stand in variables, or in short functions. */
#include <string.h>

#include "stan/checker.h"

/* Of the names and calls that are replaced by their values, on the way to one tail. */
enum { MOST_REPLACED = 4 };

/* The chance of at most, or of more than, the first of `args`. With no `family` it is the chance
 * whose log is `log_chance`, or its complement; and with neither it is none. */
typedef struct tail {
    const symbol *family;
    stan_exprs args;
    stan_expr *log_chance;
    int complements; /* Those that the text takes. */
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
    of.complements++;
    return of;
}

static tail tail_of_log(checker *k, stan_expr *expr, int replaced);

static tail tail_of_chance(checker *k, const stan_expr *expr, int replaced) {
    if (calls(expr, "Phi"))
        return (tail){.family = symbol_named(k->program, "std_normal"), .args = expr->args};
    if (calls(expr, "exp"))
        return tail_of_log(k, expr->args.at[0], replaced);
    if (is_difference(expr) && is_number(expr->args.at[0], 1))
        return complement(tail_of_chance(k, expr->args.at[1], replaced));
    const stan_expr *value = replaced < MOST_REPLACED ? known_value(k, expr) : NULL;
    return value ? tail_of_chance(k, value, replaced + 1) : (tail){0};
}

static tail tail_of_call(checker *k, const stan_expr *expr, int replaced) {
    if (calls(expr, "log"))
        return tail_of_chance(k, expr->args.at[0], replaced);
    if (calls(expr, "log1m"))
        return complement(tail_of_chance(k, expr->args.at[0], replaced));
    if (calls(expr, "log1m_exp") || (calls(expr, "log_diff_exp") && is_number(expr->args.at[0], 0)))
        return complement(tail_of_log(k, expr->args.at[expr->args.count - 1], replaced));
    if (expr->kind != STAN_CALL || !expr->function || !sums_over_arguments(expr->function) ||
        is_density_name(expr->name->text) || has_container(expr->args))
        return (tail){0};
    bool is_upper = has_suffix(expr->name->text, "_lccdf");
    return (tail){.family = with_ending(k, expr->name, strlen(is_upper ? "_lccdf" : "_lcdf"), ""),
                  .args = expr->args,
                  .is_upper = is_upper};
}

static tail tail_of_log(checker *k, stan_expr *expr, int replaced) {
    stan_expr *value = replaced < MOST_REPLACED ? known_value(k, expr) : NULL;
    tail found = value ? tail_of_log(k, value, replaced + 1) : tail_of_call(k, expr, replaced);
    bool is_of_use = found.family || (found.log_chance && found.complements);
    return is_of_use ? found : (tail){.log_chance = expr};
}

static bool same_value(const stan_expr *a, const stan_expr *b) {
    if (!a || !b)
        return a == b;
    bool same = a->kind == b->kind && a->op == b->op && a->number == b->number &&
                same_type(a->type, b->type) && a->name == b->name && a->function == b->function &&
                a->drops_constants == b->drops_constants && a->args.count == b->args.count;
    for (int i = 0; same && i < a->args.count; i++)
        same = same_value(a->args.at[i], b->args.at[i]);
    return same;
}

static stan_expr *log_difference(checker *k, place where, tail from, tail less) {
    bool alike = from.family && from.family == less.family && from.is_upper == less.is_upper &&
                 !has_container(from.args) && !has_container(less.args);
    for (int i = 1; alike && i < from.args.count; i++)
        alike = same_value(from.args.at[i], less.args.at[i]) && !has_effects(from.args.at[i]);
    if (!alike)
        return NULL;
    symbol *name = with_ending(k, from.family, 0, "_lpdf");
    if (!name->functions.count || !in_library(name->functions.at[0]->where))
        name = with_ending(k, from.family, 0, "_lpmf");
    return log_mass_between(k, new_call(k, where, name, from.args),
                            (from.is_upper ? from : less).args.at[0],
                            (from.is_upper ? less : from).args.at[0]);
}

static stan_expr *library_call(checker *k, place where, symbol *name, stan_exprs args) {
    stan_expr *call = new_call(k, where, name, args);
    call->is_builtin = call->is_checked = true;
    call->type = resolve_overload(k, call);
    return call;
}

static stan_expr *log_of_tail(checker *k, place where, tail of) {
    const char *name = of.is_upper ? "log_each_upper_Phi__" : "log_each_Phi__";
    return library_call(k, where,
                        has_container(of.args)
                            ? symbol_named(k->program, name)
                            : with_ending(k, of.family, 0, of.is_upper ? "_lccdf" : "_lcdf"),
                        of.args);
}

static stan_expr *log_of_difference(checker *k, place where, const stan_expr *difference) {
    for (int n = 0; difference && !is_difference(difference); n++)
        difference = n < MOST_REPLACED ? known_value(k, difference) : NULL;
    if (!difference)
        return NULL;
    tail from = tail_of_chance(k, difference->args.at[0], 0);
    tail less = tail_of_chance(k, difference->args.at[1], 0);
    const symbol *normal = symbol_named(k->program, "std_normal");
    if (!from.family || from.family != normal || less.family != from.family || from.is_upper ||
        less.is_upper)
        return log_difference(k, where, from, less);
    return library_call(k, where, symbol_named(k->program, "log_Phi_between__"),
                        (stan_exprs){(stan_expr *[]){less.args.at[0], from.args.at[0]}, 2});
}

/* exp(family_lcdf(...)) has no slope where it is 0. A family that can have one gives its _cdf__. */
static stan_expr *product_of_chances(checker *k, const stan_expr *log_chance) {
    if (log_chance->kind != STAN_CALL || !log_chance->function ||
        !sums_over_arguments(log_chance->function) || !has_suffix(log_chance->name->text, "_lcdf"))
        return NULL;
    symbol *name = with_ending(k, log_chance->name, strlen("_lcdf"), "_cdf__");
    if (!name->functions.count)
        return NULL;
    place where = log_chance->where;
    stan_exprs args = {0};
    for (int i = 0; i < log_chance->args.count; i++) {
        stan_expr *arg = log_chance->args.at[i];
        if (!is_scalar(arg->type))
            arg = library_call(k, where, symbol_named(k->program, "to_array_1d"),
                               (stan_exprs){&arg, 1});
        LIST_PUSH(&k->c->pool, args, arg);
    }
    stan_expr *each = library_call(k, where, name, args);
    return has_container(args)
               ? library_call(k, where, symbol_named(k->program, "prod"), (stan_exprs){&each, 1})
               : each;
}

static stan_expr *other_form(checker *k, const stan_expr *call) {
    stan_expr **args = call->args.at;
    if (calls(call, "exp"))
        return product_of_chances(k, args[0]);
    tail single = tail_of_call(k, call, 0);
    if (single.family)
        return log_of_tail(k, call->where, single);
    if (single.log_chance && single.complements && (!single.is_upper || calls(call, "log"))) {
        const char *name = single.is_upper ? "log_of_rest__" : "log_as_chance__";
        return library_call(k, call->where, symbol_named(k->program, name),
                            (stan_exprs){&single.log_chance, 1});
    }
    if (calls(call, "log_diff_exp"))
        return log_difference(k, call->where, tail_of_log(k, args[0], 0),
                              tail_of_log(k, args[1], 0));
    return calls(call, "log") ? log_of_difference(k, call->where, args[0]) : NULL;
}

/* The library's own text is left alone, but not the complement that it takes of a user's tail. */
stan_expr *form_without_cancellation(checker *k, const stan_expr *call, stan_type type) {
    bool is_of_users = call->args.count == 1 && call->args.at[0]->is_callback;
    if (!call->function || k->c->error_count || (in_library(call->where) && !is_of_users) ||
        sums_over_arguments(call->function))
        return NULL;
    stan_expr *form = other_form(k, call);
    return form && same_type(form->type, type) ? form : NULL;
}
