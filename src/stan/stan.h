/* The Stan front end: from source to the array IR. */
#ifndef METRO_STAN_STAN_H
#define METRO_STAN_STAN_H

#include "ir/array/ir.h"
#include "stan/ast.h"

typedef struct stan_input {
    const char *name, *chars; /* Without `chars`, `name` is a file to read. */
    text *whole;              /* If given, it gets one text that needs no included file. */
} stan_input;

/* Gives the source_file of a stan_input. */
const void *read_stan(compilation *c, const void *input);

void compile_stan(array_builder *b, const source_file *source);

/* The same, but `~` and _lupdf drop nothing. */
void compile_stan_with_constants(array_builder *b, const source_file *source);

/* A program whose point is the parameter columns of a draw, and whose own columns are the log
 * likelihoods of the observations. */
void compile_stan_pointwise(array_builder *b, const source_file *source);

/* The data block alone, whatever errors the others have. */
void compile_stan_data_block(array_builder *b, const source_file *source);

/* Its steps, for a front end that builds a tree of its own. A new program knows the library. */
stan_program *new_stan_program(compilation *c);
void check_and_translate(array_builder *b, stan_program *program);

#endif
