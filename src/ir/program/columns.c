/* Names a model's columns as CmdStan does: beta.1, L.2.1, with the first index fastest. */
#include <string.h>

#include "ir/program/host.h"

enum { MAX_COLUMNS = 50000000 };

size_t element_count(const declaration *variable, const size_t *shape) {
    size_t count = variable->role != ROLE_DATA;
    for (int d = 0; d < variable->rank; d++)
        count *= shape[d];
    return count;
}

/* Writes a dot and the number, and returns their length. For many columns printf would take longer
 * than a short run. */
static size_t put_index(char *to, size_t index) {
    size_t length = 1;
    for (size_t rest = index; rest; rest /= 10)
        length++;
    to[0] = '.';
    for (char *digit = to + length - 1; index; index /= 10)
        *digit-- = (char)('0' + index % 10);
    return length;
}

static const char *name_element(arena *pool, const declaration *variable, const size_t *shape,
                                size_t flat) {
    char suffix[12 * MAX_RANK + 1];
    size_t length = 0, stem = strlen(variable->name);
    for (int d = 0; d < variable->rank; flat /= shape[d++])
        length += put_index(suffix + length, flat % shape[d] + 1);
    char *name = arena_alloc(pool, stem + length + 1, 1);
    if (name)
        memcpy((char *)memcpy(name, variable->name, stem) + stem, suffix, length);
    return name;
}

metro_status name_columns(bound_model *model, metro_error *error) {
    const array_program *ir = program_ir(model->program);
    metro_target *target = &model->base;
    for (int k = 0; k < ir->declarations.count; k++) {
        target->column_count += element_count(&ir->declarations.at[k], model->shapes[k]);
        if (ir->declarations.at[k].role == ROLE_PARAMETER)
            target->parameter_column_count = target->column_count;
    }
    if (target->column_count > MAX_COLUMNS)
        return fail(error, METRO_ERROR_MODEL,
                    "a draw of this model has %zu values, over the limit of %d",
                    target->column_count, MAX_COLUMNS);
    const char **names = ARENA_ARRAY(&model->kept, const char *, target->column_count);
    target->column_names = names;
    for (int k = 0; names && k < ir->declarations.count; k++) {
        size_t count = element_count(&ir->declarations.at[k], model->shapes[k]);
        for (size_t flat = 0; flat < count; flat++) {
            *names = name_element(&model->kept, &ir->declarations.at[k], model->shapes[k], flat);
            if (!*names++)
                return fail_memory(error);
        }
    }
    return names ? METRO_OK : fail_memory(error);
}
