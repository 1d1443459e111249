#include "target/data.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

struct metro_data {
    data_variable *variables;
    size_t count, capacity;
};

static void free_variable(data_variable *variable) {
    free(variable->name);
    free(variable->origin);
    free(variable->values);
    free(variable->fault);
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
    for (size_t i = 0; i < data->count; i++)
        free_variable(&data->variables[i]);
    free(data->variables);
    free(data);
}

size_t data_count(const metro_data *data) {
    return data ? data->count : 0;
}

const data_variable *data_at(const metro_data *data, size_t index) {
    return &data->variables[index];
}

const data_variable *data_find(const metro_data *data, const char *name) {
    for (size_t i = 0; i < data_count(data); i++) {
        if (strcmp(data->variables[i].name, name) == 0)
            return &data->variables[i];
    }
    return NULL;
}

static metro_status make_room(metro_data *data, const char *name, metro_error *error) {
    if (data_find(data, name))
        return fail(error, METRO_ERROR_DATA, "the variable '%s' is given twice", name);
    if (data->count == data->capacity) {
        size_t capacity = 2 * data->capacity + 8;
        data_variable *variables = realloc(data->variables, capacity * sizeof *variables);
        if (!variables)
            return fail_memory(error);
        data->variables = variables;
        data->capacity = capacity;
    }
    return METRO_OK;
}

metro_status data_adopt(metro_data *data, data_variable variable, metro_error *error) {
    metro_status status = make_room(data, variable.name, error);
    if (status)
        free_variable(&variable);
    else
        data->variables[data->count++] = variable;
    return status;
}

metro_status metro_data_set(metro_data *data, const char *name, const double *values, int rank,
                            const size_t *shape, metro_error *error) {
    if (rank < 0 || rank > MAX_RANK)
        return fail(error, METRO_ERROR_USAGE, "'%s' has %d dimensions; the limit is %d", name, rank,
                    MAX_RANK);
    data_variable variable = {.rank = rank, .count = 1};
    for (int d = 0; d < rank; d++) {
        variable.shape[d] = shape[d];
        if (__builtin_mul_overflow(variable.count, shape[d], &variable.count))
            return fail_memory(error);
    }
    variable.name = strdup(name);
    variable.values = calloc(variable.count ? variable.count : 1, sizeof(double));
    if (!variable.name || !variable.values) {
        free_variable(&variable);
        return fail_memory(error);
    }
    if (variable.count)
        memcpy(variable.values, values, variable.count * sizeof(double));
    return data_adopt(data, variable, error);
}
