#include "target/data.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/try.h"
#include "target/table.h"

bool count_elements(int rank, const size_t *shape, size_t *count) {
    bool overflows = false;
    *count = 1;
    for (int d = 0; d < rank; d++)
        overflows |= __builtin_mul_overflow(*count, shape[d], count);
    return !overflows;
}

void expect_filling(void *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
    const size_t huge_page = 2 << 20, lead = -(uintptr_t)block % huge_page;
    if (block && bytes >= 4 * huge_page)
        (void)madvise((char *)block + lead, (bytes - lead) / huge_page * huge_page, MADV_HUGEPAGE);
#else
    (void)block, (void)bytes;
#endif
}

double *new_doubles(size_t count) {
    double *values =
        count < PTRDIFF_MAX / sizeof *values ? malloc((count + 1) * sizeof *values) : NULL;
    expect_filling(values, count * sizeof *values);
    return values;
}

metro_status data_variable_start(data_variable *variable, const char *name, const char *origin,
                                 int rank, const size_t *shape, metro_error *error) {
    *variable = (data_variable){.rank = rank};
    for (int d = 0; d < rank; d++)
        variable->shape[d] = shape[d];
    variable->name = strdup(name);
    variable->origin = origin ? strdup(origin) : NULL;
    if (variable->name && (variable->origin || !origin) &&
        count_elements(rank, shape, &variable->count))
        return METRO_OK;
    data_variable_free(variable);
    return fail_memory(error);
}

void data_variable_free(data_variable *variable) {
    free(variable->name);
    free(variable->origin);
    if (!variable->is_borrowed)
        free(variable->values);
    free(variable->fault);
    *variable = (data_variable){0};
}

metro_data *metro_data_new(metro_error *error) {
    metro_data *data = calloc(1, sizeof *data);
    if (!data)
        fail_memory(error);
    return data;
}

void metro_data_free(metro_data *data) {
    if (!data)
        return;
    for (size_t i = 0; i < data_count(data); i++)
        data_variable_free(data->variables[i]);
    while (data->tables)
        table_withdraw(data);
    arena_free(&data->pool);
    name_set_free(&data->names);
    free(data);
}

size_t data_count(const metro_data *data) {
    return data ? data->names.count : 0;
}

const data_variable *data_at(const metro_data *data, size_t index) {
    return data->variables[index];
}

const data_variable *data_find(const metro_data *data, const char *name) {
    size_t index = data ? name_find(&data->names, name) : NO_NAME;
    return index == NO_NAME ? NULL : data_at(data, index);
}

metro_status data_check_new(const metro_data *data, const char *name, const char *origin,
                            metro_error *error) {
    const data_variable *earlier = data_find(data, name);
    if (!earlier)
        return METRO_OK;
    bool elsewhere = origin && earlier->origin && strcmp(earlier->origin, origin) != 0;
    return fail(error, METRO_ERROR_DATA, "the variable '%s' is given twice%s%s", name,
                elsewhere ? ", here and in " : "", elsewhere ? earlier->origin : "");
}

/* A variable stays where it is while others are added. */
static metro_status add_variable(metro_data *data, const data_variable *variable,
                                 metro_error *error) {
    TRY(data_check_new(data, variable->name, variable->origin, error));
    size_t count = data_count(data);
    data_variable **all = arena_grow(&data->pool, data->variables, (int)count, sizeof *all);
    if (!all)
        return fail_memory(error);
    data->variables = all;
    all[count] = arena_copy(&data->pool, variable, sizeof *variable);
    return all[count] && name_add(&data->names, variable->name) != NO_NAME ? METRO_OK
                                                                           : fail_memory(error);
}

metro_status data_adopt(metro_data *data, data_variable variable, metro_error *error) {
    size_t index = name_find(&data->names, variable.name);
    if (variable.values && variable.overrides && index != NO_NAME) {
        data->names.at[index] = variable.name;
        data_variable_free(data->variables[index]);
        *data->variables[index] = variable;
        return METRO_OK;
    }
    metro_status status =
        variable.values ? add_variable(data, &variable, error) : fail_memory(error);
    if (status)
        data_variable_free(&variable);
    return status;
}
