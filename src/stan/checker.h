/* The type checker. It reports as many errors as it can in one go. */
#ifndef METRO_STAN_CHECKER_H
#define METRO_STAN_CHECKER_H

#include "stan/ast.h"

typedef struct checker {
    stan_program *program;
    compilation *c;
    stan_block block;
    stan_function *function;
    int *variable_count;
    int loop_depth, scope_depth;
    bool needs_data; /* In the size of a variable that is laid out before sampling. */
    LIST(stan_variable *) in_scope;
    LIST(stan_variable *) valued; /* Those that the open scopes have given a `value`. */
} checker;

/* check_program.c */

void check_program(stan_program *program);
void check_library_function(stan_program *program, stan_function *function);

/* check_statements.c */

bool is_size_of_variable(const stan_expr *expr);
void check_statement(checker *k, stan_stmt *statement);
void check_scope(checker *k, stan_stmts statements);
void bring_into_scope(checker *k, stan_variable *variable);
void leave_scope(checker *k, int count_outside);
bool in_function_ending(const checker *k, const char *suffix);

/* check_expressions.c */

stan_type check_expr(checker *k, stan_expr *expr);

/* Reports unless the expression's type can be assigned to `wanted`. `role` names it. */
void check_expr_as(checker *k, stan_expr *expr, stan_type wanted, const char *role);

/* check_calls.c */

stan_type check_call(checker *k, stan_expr *call);
void bind_callback(checker *k, stan_expr *call);

/* Turns the family of a ~ statement into the name of its density. False if it has none. */
bool name_density(checker *k, stan_expr *call);
symbol *with_ending(checker *k, const symbol *name, size_t cut, const char *ending);
stan_expr *new_call(checker *k, place where, symbol *name, stan_exprs args);

/* check_truncation.c */

void check_truncation(checker *k, stan_stmt *statement);
bool has_container(stan_exprs args);

/* In a library function whose callback is a density, gives f_lcdf and the like their meaning. */
void bind_family(checker *k, stan_expr *call);

/* The log chance of (low, high] under a density of scalars. */
stan_expr *log_mass_between(checker *k, const stan_expr *density, stan_expr *low, stan_expr *high);

/* check_values.c */

bool has_effects(const stan_expr *expr);
bool mentions(const stan_expr *expr, const stan_variable *variable);
int assignments_to_variables_of(const stan_expr *expr);
void note_value(checker *k, stan_variable *variable, stan_expr *value);
void forget_values(checker *k, int count_outside);

/* Counts the assignments in a loop ahead of it, since they come before its next pass. */
void foresee_assignments(const stan_stmt *statement);

/* An expression that has, here and now, the value of this name or call; or NULL. */
stan_expr *known_value(checker *k, const stan_expr *expr);

/* A copy in which the names of vectors and matrices have their `known` values of here and now. */
stan_expr *with_known_values(checker *k, stan_expr *expr);

/* check_tails.c: for a checked call of this type, or NULL if it needs none. */

stan_expr *form_without_cancellation(checker *k, const stan_expr *call, stan_type type);

/* overloads.c */

/* Sets call->function from the types of the arguments, and returns the result's. */
stan_type resolve_overload(checker *k, stan_expr *call);
bool has_overload_for(const stan_expr *call);
const char *argument_types(compilation *c, const stan_expr *call);
bool same_formals(const stan_function *a, const stan_function *b);
bool takes_callback(const stan_function *function);
bool is_density_name(const char *name);

/* Whether a call to it adds up the results over its containers. */
bool sums_over_arguments(const stan_function *function);

#endif
