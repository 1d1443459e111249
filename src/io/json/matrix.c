#include <math.h>

#include "base/arguments.h"
#include "io/json/array.h"
#include "metrolane.h"

static metro_status take_event(void *array, const json_event *event, metro_error *error) {
    return json_array_take(array, event, error);
}

static metro_status check_matrix(const json_array *array, const char *path, size_t dim,
                                 metro_error *error) {
    if (array->fault.length)
        return fail(error, METRO_ERROR_DATA, "%s: %s; the file must hold an array of rows", path,
                    array->fault.chars);
    if (array->rank != 2)
        return fail(error, METRO_ERROR_DATA,
                    "%s: expected an array of rows, such as [[1, 0], [0, 1]]", path);
    if (array->shape[0] != dim || array->shape[1] != dim)
        return fail(error, METRO_ERROR_DATA, "%s: the matrix is %zu x %zu, but must be %zu x %zu",
                    path, array->shape[0], array->shape[1], dim, dim);
    for (size_t i = 0; i < array->values.count; i++) {
        if (!isfinite(array->values.at[i]))
            return fail(error, METRO_ERROR_DATA, "%s: matrix[%zu, %zu] is %g, but must be finite",
                        path, i / dim + 1, i % dim + 1, array->values.at[i]);
    }
    return METRO_OK;
}

double *metro_matrix_read(const char *path, size_t dim, metro_error *error) {
    if (CHECK_GIVEN(error, path))
        return NULL;
    json_array array = {.name = "matrix"};
    if (json_read(path, take_event, &array, error) || check_matrix(&array, path, dim, error)) {
        json_array_free(&array);
        return NULL;
    }
    return array.values.at;
}
