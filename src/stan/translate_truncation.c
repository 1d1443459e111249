/* The normalisers of a truncated distribution, one for each outcome. */
#include "stan/translator.h"

static array_expr *slice_at(array_builder *b, array_expr *container, array_expr *index) {
    array_expr *slice = array_node(b, EXPR_INDEX, container->type, container->rank);
    LIST_PUSH(&b->c->pool, slice->subscripts, ((subscript){.from = index, .to = index}));
    return array_with(b, slice, container);
}

/* Whether the call's function takes containers that are parts of its arguments. */
static bool takes_parts(const stan_stmt *statement) {
    const stan_function *function = statement->log_mass->function;
    bool takes_container = false;
    for (int k = 0; k < function->formals.count; k++)
        takes_container |= !is_scalar(function->formals.at[k]->type);
    return takes_container && statement->mass_arguments != MASS_OF_WHOLE;
}

/* The log masses, by a call for each element or slice of the containers. */
static array_expr *masses_of_parts(translator *t, const stan_stmt *statement) {
    array_builder *b = &t->b;
    const stan_expr *call = statement->log_mass;
    array_expr *outcome = translate_expr(t, statement->args.at[0]->args.at[0]);
    array_expr *count = outcome->rank ? array_size(b, outcome, 0) : NULL;
    expr_list args = {0};
    for (int k = 0; k < call->args.count; k++) {
        array_expr *arg = array_let(b, "argument", translate_expr(t, call->args.at[k]));
        LIST_PUSH(&b->c->pool, args, arg);
        if (arg->rank && count)
            count = call_library(t, "same_count__",
                                 (expr_list){(array_expr *[]){count, array_size(b, arg, 0)}, 2});
        else if (arg->rank)
            count = array_size(b, arg, 0);
    }
    count = array_let(b, "count", count);
    array_expr *zeros = array_with(b, array_node(b, EXPR_REPEAT, TYPE_REAL, 1), array_real(b, 0));
    array_expr *masses = array_let(b, "masses", array_with(b, zeros, count));
    stmt_list *outer = b->into;
    array_expr *index = open_counting_loop(t, count);
    for (int k = 0; k < args.count; k++) {
        array_expr *arg = args.at[k];
        call->args.at[k]->pinned = !arg->rank ? arg
                                   : arg->rank > type_rank(call->function->formals.at[k]->type)
                                       ? array_element(b, arg, index)
                                       : slice_at(b, arg, index);
    }
    array_assign(b, STMT_ASSIGN, array_element(b, masses, index), translate_mapped_call(t, call));
    for (int k = 0; k < args.count; k++)
        call->args.at[k]->pinned = NULL;
    b->into = outer;
    return masses;
}

/* Where one of the library's distributions has no mass the point is impossible. Where a user's has
 * none it is more likely lost to rounding, and is left to show as a numerical failure. */
array_expr *log_mass(translator *t, const stan_stmt *statement) {
    array_builder *b = &t->b;
    array_statement(b, STMT_EVALUATE,
                    array_sum(b, translate_mapped_call(t, statement->range_check)));
    array_expr *mass = takes_parts(statement) ? masses_of_parts(t, statement)
                                              : translate_mapped_call(t, statement->log_mass);
    if (in_library(statement->args.at[0]->function->where))
        mass = call_library(t, "some_mass__", (expr_list){&mass, 1});
    return mass;
}

array_expr *total_log_mass(translator *t, const stan_stmt *statement) {
    array_builder *b = &t->b;
    array_expr *mass = log_mass(t, statement);
    if (mass->rank == 0 && statement->mass_arguments != MASS_OF_WHOLE) {
        array_expr *outcomes = translate_expr(t, statement->args.at[0]->args.at[0]);
        mass = MAP(b, MUL, mass, array_size(b, outcomes, ALL_DIMENSIONS));
    }
    return array_sum(b, mass);
}
