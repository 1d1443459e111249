/* Stan's JSON data: one object, whose members are numbers and rectangular arrays. */
#include <string.h>

#include "io/json_array.h"
#include "io/source.h"

enum { MOST_VARIABLES = 10000 };

typedef struct data_reader {
    metro_data *data;
    const char *path;
    char *name;
    json_array array;
} data_reader;

static metro_status start_variable(data_reader *reader, const json_event *key, metro_error *error) {
    if (memchr(key->chars, '\0', key->length))
        return fail(error, METRO_ERROR_DATA, "a variable's name contains \\u0000");
    if (data_count(reader->data) >= MOST_VARIABLES)
        return fail(error, METRO_ERROR_DATA, "more than the limit of %d variables", MOST_VARIABLES);
    reader->array.name = reader->name = strndup(key->chars, key->length);
    if (!reader->name)
        return fail_memory(error);
    const data_variable *earlier = data_find(reader->data, reader->name);
    if (!earlier)
        return METRO_OK;
    bool elsewhere = earlier->origin && strcmp(earlier->origin, reader->path) != 0;
    return fail(error, METRO_ERROR_DATA, "the variable '%s' is given twice%s%s", reader->name,
                elsewhere ? ", here and in " : "", elsewhere ? earlier->origin : "");
}

static metro_status finish_variable(data_reader *reader, metro_error *error) {
    json_array *array = &reader->array;
    data_variable variable = {.name = reader->name, .fault = array->fault.chars};
    if (!variable.fault) {
        variable.rank = array->rank;
        variable.count = array->values.count;
        memcpy(variable.shape, array->shape, sizeof variable.shape);
    }
    double *values = realloc(array->values.at, (variable.count + 1) * sizeof *values);
    if (!values)
        return fail_memory(error);
    variable.values = array->values.at = values;
    variable.origin = strdup(reader->path);
    if (!variable.origin)
        return fail_memory(error);
    reader->name = NULL;
    *array = (json_array){0};
    return data_adopt(reader->data, variable, error);
}

static metro_status take_event(void *context, const json_event *event, metro_error *error) {
    data_reader *reader = context;
    if (event->depth == 0) {
        if (event->kind == JSON_OBJECT || event->kind == JSON_OBJECT_END)
            return METRO_OK;
        return fail(error, METRO_ERROR_DATA,
                    "expected an object that names each variable, such as {\"y\": [1, 2]}");
    }
    if (event->depth == 1 && event->kind == JSON_KEY)
        return start_variable(reader, event, error);
    metro_status status = json_array_take(&reader->array, event, error);
    if (!status && event->depth == 1 && json_ends_value(event))
        status = finish_variable(reader, error);
    return status;
}

metro_status metro_data_read(metro_data *data, const char *path, metro_error *error) {
    data_reader reader = {.data = data, .path = path};
    metro_status status = json_read(path, take_event, &reader, error);
    free(reader.name);
    json_array_free(&reader.array);
    return status;
}
