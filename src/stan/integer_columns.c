#include "stan/integer_columns.h"

#include <string.h>

#include "stan/parser.h"
#include "stan/stan.h"

typedef struct marking {
    const char *source, *const *columns;
    size_t count;
    bool *is_integer;
} marking;

/* Only generated quantities can be integers. */
static void mark(compilation *c, void *argument) {
    const marking *job = argument;
    stan_program *program = new_stan_program(c);
    parse_program(program, source_new(c, "model", job->source));
    stan_stmts block = program->blocks[BLOCK_GENERATED_QUANTITIES];
    for (int k = 0; k < block.count; k++) {
        if (block.at[k]->kind == STAN_DECLARE)
            block.at[k]->variable->name->variable = block.at[k]->variable;
    }
    for (size_t j = 0; j < job->count; j++) {
        const char *column = job->columns[j];
        const stan_variable *variable = intern(program, column, strcspn(column, "."))->variable;
        job->is_integer[j] |= variable && variable->type.base == STAN_INT;
    }
}

metro_status mark_integer_columns(const char *source, const char *const *columns, size_t count,
                                  bool *is_integer, metro_error *error) {
    compilation c = {0};
    metro_status status =
        compilation_run_deep(&c, mark, &(marking){source, columns, count, is_integer}, error);
    arena_free(&c.pool);
    return status;
}
