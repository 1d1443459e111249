/* Follows a call into its function. */
#include <string.h>

#include "ir/symmetry/prover.h"

enum { MOST_STEPS = 2000000, MOST_CALL_DEPTH = 100 };

/* Library functions, by the starts of their names, that treat all elements alike but compute their
 * result in an order, which no such proof can see through. */
static const char *const SYMMETRIC[] = {"simplex_",
                                        "sum_to_zero_",
                                        "stochastic_",
                                        "corr_matrix_",
                                        "cov_matrix_",
                                        "lkj_corr_lpdf",
                                        "multi_normal_l",
                                        "multi_normal_r",
                                        "multi_normal_p",
                                        "multi_student_t_l",
                                        "multi_student_t_r",
                                        "categorical_rng",
                                        "categorical_logit_rng",
                                        "multinomial_rng",
                                        "multinomial_logit_rng",
                                        "dirichlet_rng",
                                        "dirichlet_multinomial_rng",
                                        "quantile",
                                        "max",
                                        "min"};

static bool is_symmetric(const array_function *function) {
    bool is_listed = false;
    for (size_t i = 0; function->is_library && function->name && i < COUNT_OF(SYMMETRIC); i++)
        is_listed |= strncmp(function->name, SYMMETRIC[i], strlen(SYMMETRIC[i])) == 0;
    return is_listed && function->formals.count && function->formals.at[0]->rank;
}

static value_form run_function(prover *p, const array_function *function) {
    call_frame frame = {.loops_outside = p->loops}, *caller = p->frame;
    bool was_in_check = p->is_in_check;
    p->frame = &frame;
    p->is_in_check = false;
    p->is_running[function->id] = true;
    p->call_depth++;
    prove_statements(p, function->body);
    p->call_depth--;
    p->is_running[function->id] = false;
    p->is_in_check = was_in_check;
    p->frame = caller;
    return frame.has_result ? frame.result : unknown_form(p, function->rank);
}

/* The result goes with the first argument's elements: it has one for each, or is drawn from among
 * them. The largest member of a set is its size. */
static value_form run_symmetric(prover *p, const array_function *function, value_form first) {
    if (first.member_of && function->type == TYPE_INT && strcmp(function->name, "max") == 0)
        return (value_form){.count_of = first.member_of};
    order_set(p, first.member_of);
    bool was_trusted = p->is_trusted;
    p->is_trusted = true;
    value_form result = as_numbers(p, run_function(p, function));
    if (result.rank == first.rank)
        overlay_axes(p, &result, &first, first.rank);
    else if (function->type == TYPE_INT && strstr(function->name, "_rng"))
        result.member_of = first.axes[first.rank - 1];
    p->is_trusted = was_trusted;
    return result;
}

void declare_form(prover *p, const array_variable *variable, value_form form, bool has_value) {
    if (variable->is_reassigned) {
        int set = new_index_set(p, 0);
        if (has_value)
            unify_sets(p, set, form.member_of);
        form.member_of = set;
        form.count_of = form.literal = form.pass_of = 0;
    }
    p->variables[variable->id] = (variable_state){.form = form, .serial = p->serial};
}

value_form form_of_call(prover *p, const array_expr *call) {
    const array_function *function = call->function;
    value_form mapped = {0}, *args = ARENA_ARRAY(p->pool, value_form, call->args.count);
    bool is_plain = function->rank == 0;
    for (int k = 0; k < call->args.count; k++) {
        args[k] = form_of(p, call->args.at[k]);
        note_user_place(p, call->where);
        int extra = args[k].rank - function->formals.at[k]->rank;
        overlay_axes(p, &mapped, &args[k], extra);
        args[k].rank -= extra;
        memmove(args[k].axes, args[k].axes + extra, (size_t)args[k].rank * sizeof(int));
        is_plain &= !args[k].rank && !args[k].member_of && !args[k].count_of;
    }
    value_form result;
    if (is_plain || p->is_running[function->id] || p->steps > MOST_STEPS ||
        p->call_depth > MOST_CALL_DEPTH) {
        for (int k = 0; k < call->args.count; k++)
            order_form(p, args[k]);
        result = unknown_form(p, function->rank);
    } else {
        for (int k = 0; k < call->args.count; k++)
            declare_form(p, function->formals.at[k], args[k], true);
        result = is_symmetric(function) ? run_symmetric(p, function, args[0])
                                        : run_function(p, function);
    }
    mapped.member_of = result.member_of;
    if (call->kind == EXPR_DENSITY)
        return as_numbers(p, (value_form){.member_of = result.member_of});
    return mapped.rank ? mapped : result;
}
