#include "io/json/points.h"

#include <math.h>
#include <string.h>

#include "io/json/array.h"
#include "io/json/out.h"

enum { FILE_DEPTH, MEMBER_DEPTH, POINT_DEPTH, FIELD_DEPTH };

#define FORM "{\"points\": [{\"unconstrained\": [...]}]}"

/* Other members, at either level, are passed over. */
typedef struct points_reader {
    points *list;
    json_array array;
    bool in_points, in_coordinates, has_points, has_coordinates;
} points_reader;

static metro_status finish_coordinates(points_reader *reader, metro_error *error) {
    points *list = reader->list;
    const json_array *array = &reader->array;
    if (array->fault.length)
        return fail(error, METRO_ERROR_DATA, "point %zu: %s", list->count + 1, array->fault.chars);
    if (array->rank != 1)
        return fail(error, METRO_ERROR_DATA, "point %zu: expected a flat array of numbers",
                    list->count + 1);
    if (array->values.count != list->dim)
        return fail(error, METRO_ERROR_DATA,
                    "point %zu has %zu unconstrained coordinates, but the model has %zu",
                    list->count + 1, array->values.count, list->dim);
    double *place = reals_extend(&list->coordinates, list->dim);
    if (!place)
        return fail_memory(error);
    if (list->dim)
        memcpy(place, array->values.at, list->dim * sizeof *place);
    json_array_free(&reader->array);
    return METRO_OK;
}

/* Notes whether a key is the wanted one, which may come only once. */
static metro_status take_key(const json_event *event, const char *wanted, bool *inside, bool *seen,
                             metro_error *error) {
    *inside = json_is_key(event, wanted);
    if (*inside && *seen)
        return fail(error, METRO_ERROR_DATA, "\"%s\" is given twice", wanted);
    *seen |= *inside;
    return METRO_OK;
}

static metro_status take_field(points_reader *reader, const json_event *event, metro_error *error) {
    if (event->depth == FIELD_DEPTH && event->kind == JSON_KEY)
        return take_key(event, "unconstrained", &reader->in_coordinates, &reader->has_coordinates,
                        error);
    if (!reader->in_coordinates)
        return METRO_OK;
    reader->array.name = "unconstrained";
    metro_status status = json_array_take(&reader->array, event, error);
    if (!status && event->depth == FIELD_DEPTH && json_ends_value(event))
        status = finish_coordinates(reader, error);
    return status;
}

static metro_status take_event(void *context, const json_event *event, metro_error *error) {
    points_reader *reader = context;
    json_kind kind = event->kind;
    bool expected;
    if (event->depth == FILE_DEPTH) {
        expected = kind == JSON_OBJECT || (kind == JSON_OBJECT_END && reader->has_points);
    } else if (event->depth == MEMBER_DEPTH && kind == JSON_KEY) {
        return take_key(event, "points", &reader->in_points, &reader->has_points, error);
    } else if (!reader->in_points) {
        return METRO_OK;
    } else if (event->depth == MEMBER_DEPTH) {
        expected = kind == JSON_ARRAY || kind == JSON_ARRAY_END;
    } else if (event->depth == POINT_DEPTH) {
        expected = kind == JSON_OBJECT || (kind == JSON_OBJECT_END && reader->has_coordinates);
        reader->list->count += kind == JSON_OBJECT_END;
        reader->has_coordinates = false;
    } else {
        return take_field(reader, event, error);
    }
    return expected ? METRO_OK : fail(error, METRO_ERROR_DATA, "expected the form " FORM);
}

metro_status points_read(points *list, const char *path, metro_error *error) {
    points_reader reader = {.list = list};
    metro_status status = json_read(path, take_event, &reader, error);
    json_array_free(&reader.array);
    return status;
}

/* JSON has no such numbers, so they are spelt as in Stan's data files. */
static void write_number(json_out *out, double value) {
    if (isfinite(value))
        json_real(out, value);
    else
        json_text(out, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
}

static void write_numbers(json_out *out, const double *values, size_t count) {
    json_bracket(out, '[');
    for (size_t i = 0; i < count; i++)
        write_number(out, values[i]);
    json_bracket(out, ']');
}

char *points_to_json(const points *list, const double *log_densities, const double *gradients,
                     metro_error *error) {
    json_out out;
    json_start(&out, false);
    json_bracket(&out, '{');
    json_text(&out, "points");
    json_bracket(&out, '[');
    for (size_t i = 0; i < list->count; i++) {
        json_bracket(&out, '{');
        json_text(&out, "unconstrained");
        write_numbers(&out, list->coordinates.at + i * list->dim, list->dim);
        json_text(&out, "log_density");
        write_number(&out, log_densities[i]);
        json_text(&out, "gradient");
        if (gradients && log_densities[i] > -INFINITY)
            write_numbers(&out, gradients + i * list->dim, list->dim);
        else
            json_real(&out, NAN);
        json_bracket(&out, '}');
    }
    json_bracket(&out, ']');
    json_bracket(&out, '}');
    return json_finish(&out, error);
}
