/* From a checked tree to the array IR. */
#ifndef METRO_STAN_TRANSLATOR_H
#define METRO_STAN_TRANSLATOR_H

#include "ir/array/ir.h"
#include "stan/ast.h"

/* Like Stan, we make a copy of a function for each set of arguments that are parameters, because
 * that decides which terms are constants. */
typedef struct instance {
    array_function *function;
    bool drops_constants, is_finished;
    bool is_inlined; /* It is for a translator that `inlines`. */
    int size, call_count;
} instance;

typedef struct translator {
    stan_program *program;
    array_builder b;
    array_variable **variables; /* By index. */
    instance *instance;         /* NULL outside functions. */
    int size;                   /* Outside functions. */
    bool locals_on_parameter, drops_constants;
    bool inlines; /* What it calls, whatever the size. Only then can a function's data part move. */
    /* Optional. Sees each statement outside functions first, and may take it over. */
    bool (*intercept)(struct translator *t, const stan_stmt *statement);
} translator;

/* translate_program.c */

void translate_program(array_builder *b, stan_program *program);

/* Its steps. A new translator writes into set-up. */
translator new_translator(const array_builder *b, stan_program *program);
void translate_data(translator *t);
void set_dim(translator *t, array_expr *dim);
void describe_variable(translator *t, declaration described, expr_list sizes);
void output_at(translator *t, array_expr *value, array_expr *offset);

/* pointwise/translate.c */

void translate_pointwise(array_builder *from, stan_program *program);

/* translate_constraints.c. `sizes` has one value for each of the variable's dimensions. */

array_expr *count_of_sizes(translator *t, expr_list sizes);
array_expr *count_free(translator *t, const stan_variable *variable, expr_list sizes);
void translate_checks(translator *t, const stan_variable *variable, array_expr *value);

/* By how much in all the value lies beyond its bounds; or, with no value, the bounds cross. */
array_expr *bounds_excess(translator *t, const stan_variable *variable, array_expr *value);

/* The parameter's value from the point at `offset`, with its Jacobian added; and the way back. */
array_expr *constrain(translator *t, const stan_variable *variable, expr_list sizes,
                      array_expr *offset);
array_expr *unconstrain(translator *t, const stan_variable *variable, expr_list sizes,
                        array_expr *value);

/* translate_statements.c */

void translate_statements(translator *t, stan_stmts statements);
array_variable *new_variable(translator *t, const stan_variable *variable);
expr_list translate_sizes(translator *t, const stan_variable *variable);

/* Opens a loop over 1..count, and returns its variable. The caller restores t->b.into. */
array_expr *open_counting_loop(translator *t, array_expr *count);

/* translate_truncation.c */

/* The log of the mass that a truncation leaves: for each outcome or for any, and for all together.
 */
array_expr *log_mass(translator *t, const stan_stmt *statement);
array_expr *total_log_mass(translator *t, const stan_stmt *statement);

/* translate_messages.c */

void translate_fault(translator *t, const stan_stmt *statement);
void translate_print(translator *t, const stan_stmt *statement);

/* translate_expressions.c */

value_type element_type(stan_type type);
array_expr *translate_expr(translator *t, const stan_expr *expr);

/* translate_calls.c */
/* Adds to the size of the function or the program at hand, which has a limit. */
void count_size(translator *t, int nodes);

array_expr *translate_call(translator *t, const stan_expr *call);

/* The same, but a density's terms are not added up. */
array_expr *translate_mapped_call(translator *t, const stan_expr *call);

/* Calls the library's one function of this name, with as many of `args` as it takes. */
array_expr *call_library(translator *t, const char *name, expr_list args);

array_expr *call_function(translator *t, stan_function *source, expr_list args,
                          bool drops_constants);

/* translate_scaled.c: a quicker form of the library's function on these known_args, or NULL. */

array_expr *translate_scaled(translator *t, const char *name, stan_exprs args,
                             bool drops_constants);

/* intrinsics.c: the library functions that have no body. */

array_expr *translate_intrinsic(translator *t, const stan_function *function, expr_list args);

#endif
