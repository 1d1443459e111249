/* The mass that a truncation leaves, as a call to one of the functions of library/statements.stan.
 */
#include <math.h>
#include <string.h>

#include "stan/checker.h"
#include "stan/parser.h"

static const stan_type integer = {STAN_INT, 0}, real = {STAN_REAL, 0};

/* An argument that serves only to choose an overload. */
static stan_expr *stand_in(checker *k, place where, stan_type type) {
    stan_expr *expr = new_expr(k->c, STAN_LITERAL, where);
    expr->type = type;
    expr->is_checked = true;
    return expr;
}

static stan_expr *real_at(checker *k, place where, double number) {
    stan_expr *literal = stand_in(k, where, real);
    literal->number = number;
    return literal;
}

static stan_type element_of(stan_type type) {
    if (type.dims || is_scalar(type))
        return (stan_type){type.base, type.dims ? type.dims - 1 : 0};
    return type.base == STAN_MATRIX ? (stan_type){STAN_ROW_VECTOR, 0} : real;
}

/* A call to the library's function of scalars, which the translator maps over any containers. */
static stan_expr *mapped_call(checker *k, place where, symbol *name, stan_exprs args) {
    stan_expr *call = new_call(k, where, name, args);
    call->function = name->functions.at[0];
    call->args.count = call->function->formals.count;
    call->type = call->function->result;
    call->is_checked = true;
    return call;
}

static symbol *of_family(checker *k, const symbol *density, const char *ending) {
    return with_ending(k, density, strlen("lpdf"), ending);
}

/* Where the user has defined one tail only, the other is its complement. */
void bind_family(checker *k, stan_expr *call) {
    const stan_function *outer = k->function;
    const char *written = call->name->text;
    if (!outer || !outer->callback || call->is_callback || strncmp(written, "f_l", 3) != 0)
        return;
    bool is_lower = has_suffix(written, "_lcdf"), is_density = is_density_name(written);
    call->name = outer->callback_name;
    bind_callback(k, call);
    for (int i = 0; i < call->args.count; i++)
        check_expr(k, call->args.at[i]);
    if (!is_density)
        call->name = of_family(k, outer->callback, is_lower ? "lcdf" : "lccdf");
    if (has_overload_for(call))
        return;
    stan_expr *other = arena_copy(&k->c->pool, call, sizeof *call);
    other->name = of_family(k, outer->callback, is_lower ? "lccdf" : "lcdf");
    *call = *new_call(k, call->where,
                      symbol_named(k->program, is_density ? "not_a_number" : "log1m_exp"),
                      (stan_exprs){&other, !is_density});
}

/* The density's call with one scalar outcome, and perhaps an element of each container. */
static stan_expr *for_one_outcome(checker *k, const stan_expr *density, bool by_element) {
    stan_expr *call = new_call(k, density->where, density->name, density->args);
    call->args.at[0] =
        stand_in(k, call->where, has_suffix(call->name->text, "mf") ? integer : real);
    for (int i = 1; by_element && i < call->args.count; i++)
        call->args.at[i] = stand_in(k, call->where, element_of(call->args.at[i]->type));
    return call;
}

static bool has_function(checker *k, const stan_expr *density, const char *ending) {
    stan_expr call = *density;
    call.name = of_family(k, density->name, ending);
    return has_overload_for(&call);
}

static bool has_a_tail(checker *k, const stan_expr *density) {
    return has_function(k, density, "lcdf") || has_function(k, density, "lccdf");
}

static stan_exprs after_outcome(const stan_expr *call) {
    return (stan_exprs){call->args.at + 1, call->args.count - 1};
}

/* One of the bounds may be NULL. The library's function is made for the types of `pattern`, and
 * given the density's own arguments. */
static stan_expr *log_mass_call(checker *k, const stan_expr *density, const stan_expr *pattern,
                                stan_expr *low, stan_expr *high) {
    arena *pool = &k->c->pool;
    stan_expr *is_users = stand_in(k, density->where, integer), *leading[] = {low, high, is_users};
    is_users->number = density->function && !in_library(density->function->where);
    const char *name = !low    ? "log_mass_below__"
                       : !high ? "log_mass_above__"
                               : "log_mass_between__";
    stan_expr *call = new_call(k, density->where, symbol_named(k->program, name), (stan_exprs){0});
    stan_exprs actual = {0};
    LIST_PUSH(pool, call->args, stand_in(k, call->where, (stan_type){STAN_FUNCTION, 0}));
    call->args.at[0]->name = density->name;
    for (int i = 0; i < 3; i++) {
        if (!leading[i])
            continue;
        LIST_PUSH(pool, call->args, i < 2 ? pattern->args.at[0] : is_users);
        LIST_PUSH(pool, actual, leading[i]);
    }
    for (int i = 1; i < density->args.count; i++) {
        LIST_PUSH(pool, call->args, pattern->args.at[i]);
        LIST_PUSH(pool, actual, density->args.at[i]);
    }
    call->type = resolve_overload(k, call);
    call->is_checked = true;
    call->args = actual;
    return call;
}

stan_expr *log_mass_between(checker *k, const stan_expr *density, stan_expr *low, stan_expr *high) {
    return log_mass_call(k, density, for_one_outcome(k, density, false), low, high);
}

/* The library names an end of a family's support if its cumulative functions refuse what lies
 * beyond. */
static stan_expr *within_support(checker *k, const stan_expr *density, stan_expr *bound) {
    if (!bound || !in_library(density->function->where))
        return bound;
    stan_expr *args[] = {bound, real_at(k, bound->where, -INFINITY),
                         real_at(k, bound->where, INFINITY)};
    bool has_end = false;
    for (int i = 1; i <= 2; i++) {
        symbol *end = of_family(k, density->name, i == 1 ? "least__" : "most__");
        if (end->functions.count)
            args[i] = mapped_call(k, bound->where, end, after_outcome(density));
        has_end |= end->functions.count > 0;
    }
    return has_end ? mapped_call(k, bound->where, symbol_named(k->program, "clamped__"),
                                 (stan_exprs){args, 3})
                   : bound;
}

bool has_container(stan_exprs args) {
    for (int i = 0; i < args.count; i++) {
        if (args.at[i] && !is_scalar(args.at[i]->type))
            return true;
    }
    return false;
}

static bool is_mapped(const stan_expr *density) {
    bool mapped = in_library(density->function->where);
    for (int i = 0; i < density->function->formals.count; i++)
        mapped &= is_scalar(density->function->formals.at[i]->type);
    return mapped;
}

/* As in stanc3, cumulative functions that take containers are sums over the outcomes. One call
 * then serves for one bound, but a difference must be taken for each outcome. */
static mass_arguments choose_arguments(checker *k, const stan_stmt *statement) {
    const stan_expr *density = statement->args.at[0], *whole = for_one_outcome(k, density, false);
    stan_expr *bounds[] = {statement->lower, statement->upper};
    if (!has_container(after_outcome(density)))
        return MASS_OF_ELEMENTS;
    bool may_be_whole = !is_mapped(density) && !has_container((stan_exprs){bounds, 2});
    if (may_be_whole && !(bounds[0] && bounds[1]) &&
        has_function(k, whole, bounds[0] ? "lccdf" : "lcdf"))
        return MASS_OF_WHOLE;
    if (has_a_tail(k, for_one_outcome(k, density, true)))
        return MASS_OF_ELEMENTS;
    return may_be_whole && is_scalar(density->args.at[0]->type) ? MASS_OF_WHOLE : MASS_OF_SLICES;
}

static void check_bound(checker *k, const stan_expr *density, stan_expr *bound) {
    stan_type type = check_expr(k, bound);
    stan_type scalar = has_suffix(density->name->text, "_lpmf") ? integer : real;
    bool is_for_each = type_rank(type) == 1 && type_rank(density->args.at[0]->type) == 1;
    if (!is_for_each || !can_assign(scalar, element_of(type)))
        check_expr_as(k, bound, scalar, "a truncation's bound");
}

/* A discrete distribution keeps its lower bound, so the mass cut off ends at the integer before. */
void check_truncation(checker *k, stan_stmt *statement) {
    const stan_expr *density = statement->args.at[0];
    stan_expr *outcome = density->args.at[0], *lower = statement->lower, *upper = statement->upper;
    int errors = k->c->error_count;
    if (lower)
        check_bound(k, density, lower);
    if (upper)
        check_bound(k, density, upper);
    if (k->c->error_count > errors || !density->function)
        return;
    stan_expr *range[] = {outcome, lower ? lower : real_at(k, density->where, -INFINITY),
                          upper ? upper : real_at(k, density->where, INFINITY)};
    statement->mass_arguments = choose_arguments(k, statement);
    stan_expr *pattern = for_one_outcome(k, density, statement->mass_arguments == MASS_OF_ELEMENTS);
    if (!has_a_tail(k, pattern)) {
        pattern->name = of_family(k, density->name, upper ? "lcdf" : "lccdf");
        pattern->where = range[lower ? 1 : 2]->where;
        check_expr(k, pattern); /* To report what is missing. */
        return;
    }
    statement->range_check = mapped_call(
        k, outcome->where, symbol_named(k->program, "truncation__"), (stan_exprs){range, 3});
    if (lower && has_suffix(density->name->text, "_lpmf"))
        lower = mapped_call(k, lower->where, symbol_named(k->program, "previous__"),
                            (stan_exprs){&lower, 1});
    statement->log_mass = log_mass_call(k, density, pattern, within_support(k, density, lower),
                                        within_support(k, density, upper));
}
