/* Holds the user's values against a declaration. After a fault it goes on as far as is safe, so
 * that one message can list them all. */
#include <math.h>
#include <string.h>

#include "base/spelling.h"
#include "ir/program/host.h"

enum { SHAPE_TEXT = 24 * MAX_RANK, ELEMENT_TEXT = 128 + SHAPE_TEXT };

static void complain(workspace *w, const declaration *wanted, const char *format, ...)
    PRINTF_LIKE(3, 4);

static void complain(workspace *w, const declaration *wanted, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    text_append(&w->complaints, "\n", w->complaints.length > 0);
    describe_place(&w->complaints, wanted->where, message);
}

static void spell_list(char out[SHAPE_TEXT], int rank, const size_t *numbers) {
    size_t length = 0;
    out[0] = '\0';
    for (int d = 0; d < rank; d++)
        length += format_into(out + length, SHAPE_TEXT - length, "%c%zu%s", d ? ',' : '[',
                              numbers[d], d + 1 < rank ? "" : "]");
}

static void spell_element(char out[ELEMENT_TEXT], const data_variable *given, size_t flat) {
    size_t index[MAX_RANK];
    char list[SHAPE_TEXT];
    for (int d = given->rank - 1; d >= 0; flat /= given->shape[d--])
        index[d] = flat % given->shape[d] + 1;
    spell_list(list, given->rank, index);
    format_into(out, ELEMENT_TEXT, "%.100s%s", given->name, list);
}

static const char *origin_of(const data_variable *given) {
    return given->origin ? given->origin : "the values given";
}

static void complain_of_absence(workspace *w, const declaration *wanted) {
    nearest_word nearest = {.typed = wanted->name};
    for (size_t k = 0; k < data_count(w->values); k++)
        consider_word(&nearest, data_at(w->values, k)->name);
    if (nearest.best)
        complain(w, wanted, "'%s' is missing from the data, which do have '%s'", wanted->name,
                 nearest.best);
    else
        complain(w, wanted, "'%s' is missing%s", wanted->name,
                 data_count(w->values) ? " from the data" : ": no data were given");
}

/* An empty array shows no dimension after its first zero. */
static bool has_shape(const data_variable *given, int rank, const size_t *shape, size_t count) {
    if (count == 0 && given->count == 0)
        return true;
    return given->rank == rank && memcmp(given->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

static void complain_of_shape(workspace *w, const declaration *wanted, const size_t *shape,
                              const data_variable *given) {
    char declared[SHAPE_TEXT], found[SHAPE_TEXT];
    spell_list(declared, wanted->rank, shape);
    spell_list(found, given->rank, given->shape);
    complain(w, wanted, "'%s' must %s%s, but in %s it %s%s", wanted->name,
             wanted->rank ? "have the size " : "be a single number", declared, origin_of(given),
             given->rank ? "has the size " : "is a single number", found);
}

static bool copy_integers(workspace *w, const declaration *wanted, const data_variable *given,
                          long *values) {
    for (size_t k = 0; k < given->count; k++) {
        double value = given->values[k];
        if (!(value >= INT32_MIN && value <= INT32_MAX && value == floor(value))) {
            char element[ELEMENT_TEXT];
            spell_element(element, given, k);
            complain(w, wanted, "%s must be %s, but in %s it is %.15g", element,
                     value == floor(value) ? "an int of at most 32 bits" : "a whole number",
                     origin_of(given), value);
            return false;
        }
        values[k] = (long)value;
    }
    return true;
}

static void copy_reals(workspace *w, const data_variable *given, double *values) {
    expect_filling(values, given->count * sizeof *values);
    memcpy(values, given->values, given->count * sizeof *values);
    for (size_t k = 0; w->being_built && !w->being_built->nan_datum && k < given->count; k++) {
        if (isnan(values[k])) {
            char element[ELEMENT_TEXT];
            spell_element(element, given, k);
            w->being_built->nan_datum = arena_format(&w->being_built->kept, "%s", element);
        }
    }
}

static bool copy_checked(workspace *w, const declaration *wanted, const size_t *shape, size_t count,
                         void *values) {
    const data_variable *given = data_find(w->values, wanted->name);
    if (!given && count)
        complain_of_absence(w, wanted);
    else if (given && given->fault)
        complain(w, wanted, "%s", given->fault);
    else if (given && !has_shape(given, wanted->rank, shape, count))
        complain_of_shape(w, wanted, shape, given);
    else if (given && count && wanted->type == TYPE_INT)
        return copy_integers(w, wanted, given, values);
    else
        return given && count ? (copy_reals(w, given, values), true) : true;
    return false;
}

/* Set-up cannot go on without an integer, which later sizes may need. */
int read_declared(model_frame *frame, long number, const long *shape, void *values) {
    workspace *w = (workspace *)frame;
    const array_program *ir = program_ir(w->model->program);
    const declaration *wanted = &ir->declarations.at[number];
    size_t sizes[MAX_RANK] = {0}, count = 1;
    for (int d = 0; d < wanted->rank; d++)
        count *= sizes[d] = (size_t)shape[d];
    w->last_read = number;
    w->last_read_failed = !copy_checked(w, wanted, sizes, count, values);
    if (w->being_built && !w->last_read_failed)
        remember_datum(w, wanted, sizes, count, values);
    return !w->last_read_failed ||
           (wanted->role == ROLE_DATA && (wanted->type == TYPE_REAL || wanted->rank));
}

void complain_of_missing_data(workspace *w) {
    const array_program *ir = program_ir(w->model->program);
    for (long k = w->last_read + 1; k < ir->declarations.count && data_count(w->values); k++) {
        const declaration *wanted = &ir->declarations.at[k];
        if (wanted->role == ROLE_DATA && !data_find(w->values, wanted->name))
            complain_of_absence(w, wanted);
    }
}
