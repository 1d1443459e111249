#include "io/json/array.h"

#include <string.h>

/* Names the current element, such as y[2, 3]. */
static void name_element(json_array *array) {
    text_format(&array->fault, "%s", array->name);
    for (int d = 0; d < array->open; d++)
        text_format(&array->fault, "%s%zu", d ? ", " : "[", array->index[d] + 1);
    text_format(&array->fault, "%s", array->open ? "] " : " ");
}

static PRINTF_LIKE(2, 3) void find_fault(json_array *array, const char *format, ...) {
    name_element(array);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&array->fault, format, arguments);
    va_end(arguments);
}

static void pass_element(json_array *array) {
    if (array->open)
        array->index[array->open - 1]++;
}

static void settle_rank(json_array *array) {
    if (!array->rank_known)
        array->rank = array->open;
    array->rank_known = true;
}

static void open_array(json_array *array) {
    if (array->rank_known && array->open >= array->rank)
        find_fault(array, "is an array, unlike the elements before it");
    else if (array->open == MAX_RANK)
        text_format(&array->fault, "%s has more than %d dimensions", array->name, MAX_RANK);
    else
        array->index[array->open++] = 0;
}

static void close_array(json_array *array) {
    settle_rank(array);
    int d = --array->open;
    size_t size = array->index[d];
    if (array->size_known[d] && size != array->shape[d])
        find_fault(array, "has %zu element%s, but those before it have %zu", size,
                   size == 1 ? "" : "s", array->shape[d]);
    array->shape[d] = size;
    array->size_known[d] = true;
    pass_element(array);
}

static bool take_numbers(json_array *array, const double *numbers, size_t count) {
    settle_rank(array);
    if (array->open != array->rank)
        find_fault(array, "is a number, but the elements before it are arrays");
    if (array->open)
        array->index[array->open - 1] += count;
    double *place = reals_extend(&array->values, count);
    return place && memcpy(place, numbers, count * sizeof *place);
}

static void refuse(json_array *array, const json_event *event) {
    int shown = quoted_length(event->chars, event->length);
    if (event->kind == JSON_NULL)
        find_fault(array, "is null, and missing values are not supported");
    else if (event->kind == JSON_TEXT)
        find_fault(array, "is the text \"%.*s\", not a number", shown, event->chars);
    else if (event->kind == JSON_HUGE)
        find_fault(array, "is %.*s, which is too large for a double", shown, event->chars);
    else
        find_fault(array, "is an object, not a number or an array");
}

metro_status json_array_take(json_array *array, const json_event *event, metro_error *error) {
    double number;
    if (array->fault.length)
        return METRO_OK;
    if (event->kind == JSON_RUN) {
        if (!take_numbers(array, event->run, event->length))
            return fail_memory(error);
    } else if (json_number(event, &number)) {
        if (!take_numbers(array, &number, 1))
            return fail_memory(error);
    } else if (event->kind == JSON_ARRAY) {
        open_array(array);
    } else if (event->kind == JSON_ARRAY_END) {
        close_array(array);
    } else {
        refuse(array, event);
    }
    return array->fault.failed ? fail_memory(error) : METRO_OK;
}

void json_array_free(json_array *array) {
    free(array->values.at);
    text_free(&array->fault);
    *array = (json_array){0};
}
