/* Finds the function that a call means. The library's functions are broadcast by rule:
 * - one whose arguments are all scalars applies to each element of containers of one type;
 * - a density, a cumulative function or an _rng takes any sequence in place of a scalar, and an
 * array of vectors in place of a vector. */
#include <string.h>

#include "stan/checker.h"
#include "stan/parser.h"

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
    if (formal.base < STAN_SEQUENCE || !is_numeric(actual) ||
        (formal.base == STAN_SEQUENCE && type_rank(actual) != 1))
        return NO_MATCH;
    if (!m->generic.base)
        m->generic = actual;
    if (formal.base == STAN_SEQUENCE && m->generic.base == STAN_INT)
        m->generic.base = STAN_REAL;
    return formal.base == STAN_SEQUENCE ? COST_GENERIC : 2 * COST_GENERIC;
}

static int broadcast_cost(match *m, stan_type formal, stan_type actual) {
    const stan_function *function = m->function;
    stan_type element = {actual.base, actual.dims - 1};
    if (!in_library(function->where) || !is_numeric(actual) || !is_scalar(function->result))
        return NO_MATCH;
    if (is_scalar(formal))
        element = (stan_type){actual.base == STAN_INT ? STAN_INT : STAN_REAL, 0};
    if (sums_over_arguments(function) || has_suffix(function->name->text, "_rng")) {
        if (type_rank(actual) != type_rank(formal) + 1 || element.dims < 0 || formal.dims)
            return NO_MATCH;
        m->mapped = (stan_type){STAN_REAL, 1};
    } else {
        m->mapped = m->mapped.base ? common_type(m->mapped, actual) : actual;
        if (!m->mapped.base || !takes_only_scalars(function))
            return NO_MATCH;
    }
    return COST_BROADCAST + direct_cost(m, formal, element);
}

static match try_function(stan_function *function, stan_exprs args) {
    match m = {.function = function, .cost = in_library(function->where)};
    if (function->formals.count != args.count)
        m.cost = NO_MATCH;
    for (int i = 0; i < args.count && m.cost < NO_MATCH; i++) {
        stan_type formal = function->formals.at[i]->type, actual = args.at[i]->type;
        int cost = direct_cost(&m, formal, actual);
        m.cost += cost < NO_MATCH ? cost : broadcast_cost(&m, formal, actual);
    }
    return m;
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

static void report_mismatch(checker *k, const stan_expr *call, const symbol *name) {
    const char *given = "", *known = "";
    for (int i = 0; i < call->args.count; i++)
        given = join_type(k->c, given, call->args.at[i]->type);
    for (int f = 0; f < name->functions.count && f < 4; f++) {
        const char *formals = "";
        for (int i = 0; i < name->functions.at[f]->formals.count; i++)
            formals = join_type(k->c, formals, name->functions.at[f]->formals.at[i]->type);
        known = arena_format(&k->c->pool, "%s%s(%s)", known, f ? " or " : "", formals);
    }
    report(k->c, call->where, "'%s' does not take (%s); it takes %s", name->text, given, known);
}

static bool is_allowed(const checker *k, const stan_expr *call, const char *name,
                       const char **rule) {
    if (has_suffix(name, "_rng")) {
        *rule = "in transformed data, in generated quantities and in _rng functions";
        return !k->needs_data &&
               (k->block == BLOCK_TRANSFORMED_DATA || k->block == BLOCK_GENERATED_QUANTITIES ||
                in_function_ending(k, "_rng"));
    }
    if (has_suffix(name, "_lp")) {
        *rule = "in transformed parameters, in the model and in _lp functions";
        return k->block == BLOCK_TRANSFORMED_PARAMETERS || k->block == BLOCK_MODEL ||
               in_function_ending(k, "_lp");
    }
    if (has_suffix(name, "_jacobian")) {
        *rule = "in transformed parameters and in _jacobian functions";
        return k->block == BLOCK_TRANSFORMED_PARAMETERS || in_function_ending(k, "_jacobian");
    }
    *rule = "without its constants in the model and in _lp, _lpdf and _lpmf functions";
    return !call->drops_constants || k->block == BLOCK_MODEL || in_function_ending(k, "_lp") ||
           in_function_ending(k, "_lpdf") || in_function_ending(k, "_lpmf");
}

static symbol *with_ending(checker *k, const symbol *name, size_t cut, const char *ending) {
    return symbol_named(
        k->program,
        arena_format(&k->c->pool, "%.*s%s", (int)(strlen(name->text) - cut), name->text, ending));
}

/* family_glm(y | x, alpha, beta, rest) is family(y | alpha + x * beta, rest). */
static symbol *glm_family(checker *k, const symbol *name) {
    static const char *const forms[][2] = {
        {"bernoulli_logit_glm_lpmf", "bernoulli_logit_lpmf"},
        {"poisson_log_glm_lpmf", "poisson_log_lpmf"},
        {"neg_binomial_2_log_glm_lpmf", "neg_binomial_2_log_lpmf"},
        {"normal_id_glm_lpdf", "normal_lpdf"}};
    for (size_t i = 0; i < COUNT_OF(forms) && !name->functions.count; i++) {
        if (strcmp(name->text, forms[i][0]) == 0)
            return symbol_named(k->program, forms[i][1]);
    }
    return NULL;
}

static void expand_glm(checker *k, stan_expr *call) {
    symbol *family = glm_family(k, call->name);
    if (!family)
        return;
    stan_expr **args = call->args.at;
    int wanted = family->functions.at[0]->formals.count + 2;
    if (call->args.count != wanted)
        report_and_stop(k->c, call->where, "'%s' takes %d arguments with its outcome, not %d",
                        call->name->text, wanted, call->args.count);
    stan_expr *product = new_binary(k->c, STAN_TIMES, args[3]->where, args[1], args[3]);
    args[1] = new_binary(k->c, STAN_PLUS, args[2]->where, args[2], product);
    call->args.count -= 2;
    for (int i = 2; i < call->args.count; i++)
        args[i] = args[i + 2];
    call->name = family;
}

bool name_density(checker *k, stan_expr *call) {
    const char *family = call->name->text;
    for (int discrete = 0; discrete < 2; discrete++) {
        symbol *density = with_ending(k, call->name, 0, discrete ? "_lpmf" : "_lpdf");
        if (density->functions.count || glm_family(k, density)) {
            call->name = density;
            call->drops_constants = true;
            return true;
        }
    }
    if (is_density_name(family))
        report(k->c, call->where, "after '~', leave out the ending of '%s'", family);
    else
        report(k->c, call->where, "the distribution '%s' is unknown, or not supported yet%s",
               family, suggest(k->program, with_ending(k, call->name, 0, "_lpdf")->text, true));
    return false;
}

static stan_type resolve(checker *k, stan_expr *call) {
    const symbol *name = call->name;
    match best = {.cost = NO_MATCH};
    bool is_tied = false;
    for (int f = 0; f < name->functions.count; f++) {
        match candidate = try_function(name->functions.at[f], call->args);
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
    call->function = best.function;
    return result_of(&best);
}

stan_type check_call(checker *k, stan_expr *call) {
    const char *written = call->name->text, *rule;
    if (has_suffix(written, "_lupdf") || has_suffix(written, "_lupmf")) {
        call->name = with_ending(k, call->name, 4, has_suffix(written, "df") ? "pdf" : "pmf");
        call->drops_constants = true;
    }
    expand_glm(k, call);
    if (!call->name->functions.count || (has_suffix(written, "__") && !in_library(call->where))) {
        if (strcmp(written, "print") == 0 || strcmp(written, "target") == 0)
            report(k->c, call->where, "'%s()' is not supported yet", written);
        else
            report(k->c, call->where, "the function '%s' is unknown, or not supported yet%s",
                   written, suggest(k->program, written, true));
        return (stan_type){0};
    }
    if (!is_allowed(k, call, written, &rule))
        report(k->c, call->where, "'%s' can be used %s only", written, rule);
    bool is_known = true;
    for (int i = 0; i < call->args.count; i++)
        is_known &= check_expr(k, call->args.at[i]).base != STAN_UNKNOWN;
    return is_known ? resolve(k, call) : (stan_type){0};
}
