/* The formula front end: one Stan expression, whose free names are the variables. */
#ifndef METRO_FORMULA_FORMULA_H
#define METRO_FORMULA_FORMULA_H

#include "ir/array/ir.h"

typedef struct formula_input {
    const char *text;
    bool is_log;
    const metro_bound *bounds;
    size_t bound_count;
} formula_input;

/* Gives a copy of a formula_input, and makes sources of its text and its settings. */
const void *read_formula(compilation *c, const void *input);

/* `input` is from read_formula. */
void compile_formula(array_builder *b, const formula_input *input);

/* log_form.c: adds the log of a density to the target. A negative density ends the run. */
void add_log_of(array_builder *b, array_expr *density, expr_list variables);

#endif
