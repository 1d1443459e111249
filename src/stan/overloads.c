/* Finds the function that a call means. A library function whose formals are all scalars applies to
 * each element of containers of one type; if it is a density, a cumulative function or an _rng, of
 * any sequences. One whose first formal is a `function` takes further arguments for that callback.
 */
#include <string.h>

#include "stan/checker.h"

enum { NO_MATCH = 1 << 20, COST_PROMOTION = 2, COST_GENERIC = 16, COST_BROADCAST = 256 };

typedef struct match {
    stan_function *function;
    int cost;
    stan_type mapped;  /* The container that is broadcast over. */
    stan_type generic; /* What `sequence` or `any` stands for. */
} match;

bool is_density_name(const char *name) {
    return has_suffix(name, "_lpdf") || has_suffix(name, "_lpmf");
}

bool sums_over_arguments(const stan_function *function) {
    const char *name = function->name->text;
    return in_library(function->where) &&
           (is_density_name(name) || has_suffix(name, "_lcdf") || has_suffix(name, "_lccdf"));
}

bool takes_callback(const stan_function *function) {
    return function->formals.count && function->formals.at[0]->type.base == STAN_FUNCTION;
}

bool same_formals(const stan_function *a, const stan_function *b) {
    bool same = a->formals.count == b->formals.count;
    for (int i = 0; same && i < a->formals.count; i++)
        same = same_type(a->formals.at[i]->type, b->formals.at[i]->type);
    return same;
}

static bool takes_only_scalars(const stan_function *function) {
    for (int i = 0; i < function->formals.count; i++) {
        stan_type formal = function->formals.at[i]->type;
        if (!is_scalar(formal) || formal.base == STAN_ANY)
            return false;
    }
    return true;
}

static int direct_cost(match *m, stan_type formal, stan_type actual) {
    if (same_type(formal, actual))
        return 0;
    if (can_assign(formal, actual))
        return COST_PROMOTION;
    if (formal.base < STAN_SEQUENCE || !is_numeric(actual) || actual.dims < formal.dims ||
        (formal.base == STAN_SEQUENCE && type_rank(actual) != 1 + formal.dims))
        return NO_MATCH;
    actual.dims -= formal.dims;
    if (formal.base == STAN_SEQUENCE && actual.base == STAN_INT)
        actual.base = STAN_REAL;
    stan_type common = common_type(m->generic, actual);
    m->generic = common.base ? common : m->generic.base ? m->generic : actual;
    return formal.base == STAN_SEQUENCE ? COST_GENERIC : 2 * COST_GENERIC;
}

/* An array of integers goes with any container of its rank. */
static stan_type shared_container(stan_type a, stan_type b) {
    if (type_rank(a) == type_rank(b) && (a.base == STAN_INT || b.base == STAN_INT))
        return a.base == STAN_INT ? b : a;
    return common_type(a, b);
}

static int broadcast_cost(match *m, stan_type formal, stan_type actual) {
    const stan_function *function = m->function;
    if (!in_library(function->where) || !is_numeric(actual) || !is_scalar(function->result) ||
        !takes_only_scalars(function))
        return NO_MATCH;
    if (sums_over_arguments(function) || has_suffix(function->name->text, "_rng"))
        m->mapped = (stan_type){type_rank(actual) == 1 ? STAN_REAL : STAN_UNKNOWN, 1};
    else
        m->mapped = m->mapped.base ? shared_container(m->mapped, actual) : actual;
    stan_type element = {actual.base == STAN_INT ? STAN_INT : STAN_REAL, 0};
    return m->mapped.base ? COST_BROADCAST + direct_cost(m, formal, element) : NO_MATCH;
}

/* The old solvers have fixed arguments for their callback, and are overloaded on the rest. */
static bool takes_extras(const stan_function *function) {
    return takes_callback(function) && !strstr(function->name->text, "integrate_ode");
}

/* A user's function changes nothing in the library. */
static bool is_visible(const stan_function *function, const stan_expr *call) {
    return in_library(function->where) || call->is_callback ||
           !(call->is_builtin || in_library(call->where));
}

static match try_function(stan_function *function, const stan_expr *call) {
    stan_exprs args = call->args;
    match m = {.function = function,
               .cost = is_visible(function, call) ? in_library(function->where) : NO_MATCH};
    int extra = args.count - function->formals.count;
    m.cost += extra == 0 ? 0 : extra > 0 && takes_extras(function) ? COST_BROADCAST : NO_MATCH;
    for (int i = 0; i < function->formals.count && m.cost < NO_MATCH; i++) {
        stan_type formal = function->formals.at[i]->type, actual = args.at[i]->type;
        int cost = direct_cost(&m, formal, actual);
        m.cost += cost < NO_MATCH ? cost : broadcast_cost(&m, formal, actual);
    }
    return m;
}

bool has_overload_for(const stan_expr *call) {
    for (int f = 0; f < call->name->functions.count; f++) {
        if (try_function(call->name->functions.at[f], call).cost < NO_MATCH)
            return true;
    }
    return false;
}

static stan_type result_of(const match *m) {
    stan_type result = m->function->result;
    if (result.base >= STAN_SEQUENCE)
        return (stan_type){m->generic.base, m->generic.dims + result.dims};
    if (!m->mapped.base || sums_over_arguments(m->function))
        return result;
    return (stan_type){base_rank(m->mapped.base) ? m->mapped.base : result.base, m->mapped.dims};
}

static const char *join_type(compilation *c, const char *list, stan_type type) {
    return strlen(list) > 300
               ? list
               : arena_format(&c->pool, "%s%s%s", list, *list ? ", " : "", type_text(c, type));
}

const char *argument_types(compilation *c, const stan_expr *call) {
    const char *given = "";
    for (int i = 0; i < call->args.count; i++)
        given = join_type(c, given, call->args.at[i]->type);
    return given;
}

static void report_mismatch(checker *k, const stan_expr *call, const symbol *name) {
    const char *given = argument_types(k->c, call), *known = "";
    for (int f = 0; f < name->functions.count && f < 4; f++) {
        const char *formals = "";
        for (int i = 0; i < name->functions.at[f]->formals.count; i++)
            formals = join_type(k->c, formals, name->functions.at[f]->formals.at[i]->type);
        known = arena_format(&k->c->pool, "%s%s(%s)", known, f ? " or " : "", formals);
    }
    report(k->c, call->where, "'%s' does not take (%s); it takes %s", name->text, given, known);
}

static bool is_generic(const stan_function *function) {
    bool generic = takes_callback(function);
    for (int i = 0; i < function->formals.count; i++)
        generic |= function->formals.at[i]->type.base == STAN_ANY;
    return generic && function->has_body;
}

static stan_type formal_type(const match *m, int i, stan_type actual) {
    if (i >= m->function->formals.count)
        return actual;
    stan_type formal = m->function->formals.at[i]->type;
    stan_type promoted = {m->generic.base, m->generic.dims + formal.dims};
    return formal.base != STAN_ANY ? formal : can_assign(promoted, actual) ? promoted : actual;
}

/* A copy of a generic function for this call's types. A callback is built in, and its extra
 * arguments become formals. The body is parsed again, so each copy has a tree of its own. */
static stan_function *specialise(checker *k, const match *m, stan_expr *call) {
    arena *pool = &k->c->pool;
    stan_function *generic = m->function, *copy = arena_copy(pool, generic, sizeof *generic);
    int first = takes_callback(generic);
    copy->is_copy = true;
    copy->formals.at = NULL;
    copy->formals.count = 0;
    copy->result = generic->result.base == STAN_ANY ? result_of(m) : generic->result;
    copy->callback = first ? call->args.at[0]->name : NULL;
    copy->callback_name = first ? generic->formals.at[0]->name : NULL;
    copy->extra_count = call->args.count - generic->formals.count;
    for (int i = first; i < call->args.count; i++) {
        stan_variable *formal = ARENA_NEW(pool, stan_variable);
        formal->name = i < generic->formals.count
                           ? generic->formals.at[i]->name
                           : symbol_named(k->program, arena_format(pool, "extra%d__", i));
        formal->where = generic->where;
        formal->type = formal_type(m, i, call->args.at[i]->type);
        LIST_PUSH(pool, copy->formals, formal);
    }
    call->args = (stan_exprs){call->args.at + first, call->args.count - first};
    for (int i = 0; i < generic->copies.count; i++) {
        if (generic->copies.at[i]->callback == copy->callback &&
            same_formals(generic->copies.at[i], copy))
            return generic->copies.at[i];
    }
    LIST_PUSH(pool, generic->copies, copy);
    return copy;
}

stan_type resolve_overload(checker *k, stan_expr *call) {
    const symbol *name = call->name;
    match best = {.cost = NO_MATCH};
    bool is_tied = false;
    for (int f = 0; f < name->functions.count; f++) {
        match candidate = try_function(name->functions.at[f], call);
        is_tied = candidate.cost == best.cost || (is_tied && candidate.cost > best.cost);
        best = candidate.cost < best.cost ? candidate : best;
    }
    if (!best.function) {
        report_mismatch(k, call, name);
        return (stan_type){0};
    }
    if (is_tied && !in_library(best.function->where))
        report(k->c, call->where, "this call fits several definitions of '%s' equally well",
               name->text);
    call->function = is_generic(best.function) ? specialise(k, &best, call) : best.function;
    return result_of(&best);
}
