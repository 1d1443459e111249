#include "target/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/arguments.h"
#include "base/try.h"
#include "target/data.h"

/* IEEE binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

#define TYPES(X)                                                                                   \
    X(f, double, (double))                                                                         \
    X(f, float, (double))                                                                          \
    X(f, uint16_t, from_half)                                                                      \
    X(f, long_double, (double))                                                                    \
    X(i, int8_t, (double))                                                                         \
    X(i, int16_t, (double))                                                                        \
    X(i, int32_t, (double))                                                                        \
    X(i, int64_t, (double))                                                                        \
    X(u, uint8_t, (double))                                                                        \
    X(u, uint16_t, (double))                                                                       \
    X(u, uint32_t, (double))                                                                       \
    X(u, uint64_t, (double))                                                                       \
    X(b, uint8_t, (bool))

typedef long double long_double;

#define CONVERTER(kind, type, to_double)                                                           \
    static void from_##kind##_##type(const char *from, ptrdiff_t step, double *to, size_t count) { \
        for (size_t i = 0; i < count; i++) {                                                       \
            type number;                                                                           \
            memcpy(&number, from + (ptrdiff_t)i * step, sizeof number);                            \
            to[i] = to_double(number);                                                             \
        }                                                                                          \
    }
TYPES(CONVERTER)

#define ROW(kind, type, to_double) {#kind, {sizeof(type), false, from_##kind##_##type}},
static const struct {
    const char *kind;
    number_type type;
} types[] = {TYPES(ROW)};

static const char *describe_kind(char kind) {
    return kind == 'U' || kind == 'S'   ? "text"
           : kind == 'O'                ? "Python objects"
           : kind == 'c'                ? "complex numbers"
           : kind == 'M' || kind == 'm' ? "dates or times"
                                        : "values";
}

metro_status number_type_of(const char *spelling, const char *what, number_type *type,
                            metro_error *error) {
    const char *kind = spelling + (*spelling && strchr("<>|=", *spelling));
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (*kind == *types[i].kind && strtoul(kind + 1, NULL, 10) == types[i].type.size) {
            *type = types[i].type;
            type->is_swapped = *spelling == '>';
            return METRO_OK;
        }
    }
    return fail(error, METRO_ERROR_DATA,
                "'%s' holds %s of the type '%s'; give it floats, integers or truth values", what,
                describe_kind(*kind), spelling);
}

bool is_native_double(const number_type *type) {
    return type->convert == from_f_double && !type->is_swapped;
}

void convert_numbers(const number_type *type, const char *from, ptrdiff_t step, double *to,
                     size_t count) {
    if (!type->is_swapped) {
        type->convert(from, step, to, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        char turned[sizeof(long double)];
        for (size_t k = 0; k < type->size; k++)
            turned[k] = (from + (ptrdiff_t)i * step)[type->size - 1 - k];
        type->convert(turned, 0, to + i, 1);
    }
}

static double *convert_from(const number_type *type, const metro_view *view, int dimension,
                            const char *from, double *to) {
    size_t size = view->shape[dimension];
    ptrdiff_t step = view->strides[dimension];
    if (dimension == view->rank - 1) {
        convert_numbers(type, from, step, to, size);
        return to + size;
    }
    for (size_t i = 0; i < size; i++)
        to = convert_from(type, view, dimension + 1, from + (ptrdiff_t)i * step, to);
    return to;
}

static bool has_no_gaps(const number_type *type, const metro_view *view) {
    size_t step = type->size;
    for (int d = view->rank - 1; view->strides && d >= 0; step *= view->shape[d--]) {
        if (view->shape[d] > 1 && view->strides[d] != (ptrdiff_t)step)
            return false;
    }
    return true;
}

metro_status check_view(const metro_view *view, const char *what, metro_error *error) {
    if (view->rank < 0 || view->rank > MAX_RANK)
        return fail(error, METRO_ERROR_USAGE, "'%s' has %d dimensions; the limit is %d", what,
                    view->rank, MAX_RANK);
    size_t count;
    const char *lack = !view->type                                        ? "no type"
                       : view->rank && !view->shape                       ? "no shape"
                       : !count_elements(view->rank, view->shape, &count) ? "an impossible shape"
                       : count && !view->start                            ? "no values"
                                                                          : NULL;
    return lack ? fail(error, METRO_ERROR_USAGE, "'%s' has %s", what, lack) : METRO_OK;
}

void convert_view(const number_type *type, const metro_view *view, double *to) {
    size_t count;
    if (!count_elements(view->rank, view->shape, &count) || count == 0)
        return;
    if (has_no_gaps(type, view))
        convert_numbers(type, view->start, (ptrdiff_t)type->size, to, count);
    else
        convert_from(type, view, 0, view->start, to);
}

metro_status metro_data_set_view(metro_data *data, const char *name, const metro_view *view,
                                 metro_error *error) {
    TRY(CHECK_GIVEN(error, data, name, view));
    number_type type = {0};
    data_variable variable;
    TRY(check_view(view, name, error));
    TRY(number_type_of(view->type, name, &type, error));
    TRY(data_variable_start(&variable, name, NULL, view->rank, view->shape, error));
    variable.is_borrowed = view->lasts && is_native_double(&type) && has_no_gaps(&type, view) &&
                           view->start && (uintptr_t)view->start % sizeof(double) == 0;
    variable.values = variable.is_borrowed ? (double *)view->start : new_doubles(variable.count);
    if (variable.values && !variable.is_borrowed)
        convert_view(&type, view, variable.values);
    return data_adopt(data, variable, error);
}

metro_status metro_data_set(metro_data *data, const char *name, const double *values, int rank,
                            const size_t *shape, metro_error *error) {
    metro_view view = {.start = values, .type = "=f8", .rank = rank, .shape = shape};
    return metro_data_set_view(data, name, &view, error);
}

metro_status metro_data_set_unusable(metro_data *data, const char *name, const char *why,
                                     metro_error *error) {
    TRY(CHECK_GIVEN(error, data, name, why));
    data_variable variable;
    TRY(data_variable_start(&variable, name, NULL, 1, &(size_t){0}, error));
    variable.fault = strdup(why);
    variable.values = variable.fault ? new_doubles(0) : NULL;
    return data_adopt(data, variable, error);
}
