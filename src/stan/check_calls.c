/* Calls: where they may stand, and the names that stand for other functions. */
#include <string.h>

#include "stan/checker.h"
#include "stan/parser.h"

static bool is_allowed(const checker *k, const stan_expr *call, const char *name,
                       const char **rule) {
    bool is_random = has_suffix(name, "_rng"),
         uses_target = has_suffix(name, "_lp") || strcmp(name, "target") == 0;
    *rule = "outside the sizes of what a run saves";
    if (k->needs_data && (is_random || uses_target || has_suffix(name, "_jacobian")))
        return false;
    if (is_random) {
        *rule = "in transformed data, in generated quantities and in _rng functions";
        return k->block == BLOCK_TRANSFORMED_DATA || k->block == BLOCK_GENERATED_QUANTITIES ||
               in_function_ending(k, "_rng");
    }
    if (uses_target) {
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

symbol *with_ending(checker *k, const symbol *name, size_t cut, const char *ending) {
    return symbol_named(
        k->program,
        arena_format(&k->c->pool, "%.*s%s", (int)(strlen(name->text) - cut), name->text, ending));
}

/* family_glm(y | x, alpha, beta, rest) is family(y | alpha + x * beta, rest). */
static symbol *glm_family(checker *k, const symbol *name) {
    static const char *const forms[][2] = {
        {"bernoulli_logit_glm_lpmf", "bernoulli_logit_lpmf"},
        {"binomial_logit_glm_lpmf", "binomial_logit_lpmf"},
        {"poisson_log_glm_lpmf", "poisson_log_lpmf"},
        {"neg_binomial_2_log_glm_lpmf", "neg_binomial_2_log_lpmf"},
        {"normal_id_glm_lpdf", "normal_lpdf"}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(name->text, forms[i][0]) == 0)
            return symbol_named(k->program, forms[i][1]);
    }
    return NULL;
}

/* Whether a function of the user's takes a call that would else be rewritten. */
static bool is_users_own(checker *k, const stan_expr *call) {
    for (int i = 0; i < call->args.count && call->name->functions.count; i++)
        check_expr(k, call->args.at[i]);
    return has_overload_for(call);
}

static void expand_glm(checker *k, stan_expr *call) {
    symbol *family = glm_family(k, call->name);
    if (!family || is_users_own(k, call))
        return;
    int first = strcmp(family->text, "binomial_logit_lpmf") == 0 ? 2 : 1;
    int wanted = family->functions.at[0]->formals.count + 2;
    if (call->args.count != wanted) {
        report(k->c, call->where, "'%s' takes %d arguments with its outcome, not %d",
               call->name->text, wanted, call->args.count);
        call->args = (stan_exprs){0};
        LIST_PUSH(&k->c->pool, call->args, new_expr(k->c, STAN_LITERAL, call->where));
    } else {
        stan_expr **args = call->args.at + first;
        stan_expr *product = new_binary(k->c, STAN_TIMES, args[2]->where, args[0], args[2]);
        args[0] = new_binary(k->c, STAN_PLUS, args[1]->where, args[1], product);
        call->args.count -= 2;
        if (call->args.count > first + 1)
            args[1] = args[3];
    }
    call->name = family;
    call->is_builtin = true;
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

stan_expr *new_call(checker *k, place where, symbol *name, stan_exprs args) {
    stan_expr *call = new_expr(k->c, STAN_CALL, where);
    call->name = name;
    for (int i = 0; i < args.count; i++)
        LIST_PUSH(&k->c->pool, call->args, args.at[i]);
    return call;
}

/* The library's family_cdf(...) is exp(family_lcdf(...)). */
static void expand_cdf(checker *k, stan_expr *call) {
    if (!has_suffix(call->name->text, "_cdf") || is_users_own(k, call))
        return;
    symbol *name = with_ending(k, call->name, 3, "lcdf");
    if (name->functions.count && in_library(name->functions.at[0]->where)) {
        stan_expr *inner = new_call(k, call->where, name, call->args);
        *call = *new_call(k, call->where, symbol_named(k->program, "exp"), (stan_exprs){&inner, 1});
        call->is_builtin = inner->is_builtin = true;
    }
}

/* Where a generic function calls its callback or passes it on, its extra arguments go along. */
void bind_callback(checker *k, stan_expr *call) {
    const stan_function *outer = k->function;
    if (!outer || !outer->callback)
        return;
    stan_expr *use = call->args.count && call->args.at[0]->name == outer->callback_name
                         ? call->args.at[0]
                         : call;
    if (use->name != outer->callback_name)
        return;
    use->name = outer->callback;
    use->is_callback = true;
    for (int i = outer->formals.count - outer->extra_count; i < outer->formals.count; i++) {
        stan_expr *extra = new_expr(k->c, STAN_NAME, call->where);
        extra->name = outer->formals.at[i]->name;
        LIST_PUSH(&k->c->pool, call->args, extra);
    }
}

static symbol *normalised_name(checker *k, symbol *name) {
    if (!has_suffix(name->text, "_lupdf") && !has_suffix(name->text, "_lupmf"))
        return name;
    return with_ending(k, name, 4, has_suffix(name->text, "df") ? "pdf" : "pmf");
}

static void check_callback(checker *k, stan_expr *argument) {
    argument->is_checked = true;
    if (argument->kind == STAN_NAME && normalised_name(k, argument->name)->functions.count)
        argument->type.base = STAN_FUNCTION;
    else
        report(k->c, argument->where, "this must be the name of a function");
}

static void note_known_arguments(checker *k, stan_expr *call) {
    if (!call->function || in_library(call->where) || !in_library(call->function->where))
        return;
    bool has_matrix = false;
    for (int i = 0; i < call->args.count; i++)
        has_matrix |= call->args.at[i]->type.base == STAN_MATRIX;
    for (int i = 0; has_matrix && i < call->args.count; i++)
        LIST_PUSH(&k->c->pool, call->known_args, with_known_values(k, call->args.at[i]));
}

stan_type check_call(checker *k, stan_expr *call) {
    bind_family(k, call);
    bind_callback(k, call);
    const char *written = call->name->text, *rule;
    symbol *name = normalised_name(k, call->name);
    call->drops_constants |= name != call->name;
    call->name = name;
    expand_glm(k, call);
    expand_cdf(k, call);
    if (!call->name->functions.count || (has_suffix(written, "__") && !in_library(call->where))) {
        if (!call->name->was_skipped || !k->c->error_count)
            report(k->c, call->where, "the function '%s' is unknown, or not supported yet%s",
                   written, suggest(k->program, written, true));
        return (stan_type){0};
    }
    bool is_plain_density = call->is_callback && is_density_name(name->text);
    if (!is_plain_density && !is_allowed(k, call, written, &rule))
        report(k->c, call->where, "'%s' can be used %s only", written, rule);
    if (call->args.count && takes_callback(call->name->functions.at[0]))
        check_callback(k, call->args.at[0]);
    bool is_known = true;
    for (int i = 0; i < call->args.count; i++)
        is_known &= check_expr(k, call->args.at[i]).base != STAN_UNKNOWN;
    stan_type type = is_known ? resolve_overload(k, call) : (stan_type){0};
    note_known_arguments(k, call);
    call->computed_as = form_without_cancellation(k, call, type);
    return type;
}
