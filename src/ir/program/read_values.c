/* Holds the user's values against a declaration. After a fault it goes on as far as is safe, so
 * that one message can list them all. */
#include <math.h>
#include <string.h>

#include "io/data/plan.h"
#include "ir/program/host.h"

enum { SHAPE_TEXT = 24 * MAX_RANK, ELEMENT_TEXT = 128 + SHAPE_TEXT };
enum { LARGE_COUNT = 1 << 20 };

static void complain(workspace *w, const declaration *wanted, const char *format, ...)
    PRINTF_LIKE(3, 4);

static void complain(workspace *w, const declaration *wanted, const char *format, ...) {
    char message[2560];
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

static void spell_element(char out[ELEMENT_TEXT], const declaration *wanted,
                          const data_source *given, size_t flat) {
    size_t index[MAX_RANK];
    char list[SHAPE_TEXT];
    for (int d = given->rank - 1; d >= 0; flat /= given->shape[d--])
        index[d] = flat % given->shape[d] + 1;
    spell_list(list, given->rank, index);
    format_into(out, ELEMENT_TEXT, "%.100s%s", wanted->name, list);
}

/* An empty array shows no dimension after its first zero. */
static bool has_shape(const data_source *given, int rank, const size_t *shape, size_t count) {
    if (count == 0 && given->count == 0)
        return true;
    return given->rank == rank && memcmp(given->shape, shape, (size_t)rank * sizeof *shape) == 0;
}

static void complain_of_shape(workspace *w, const declaration *wanted, const size_t *shape,
                              const data_source *given) {
    char declared[SHAPE_TEXT], found[SHAPE_TEXT];
    spell_list(declared, wanted->rank, shape);
    spell_list(found, given->rank, given->shape);
    complain(w, wanted, "'%s' must %s%s, but in %s it %s%s", wanted->name,
             wanted->rank ? "have the size " : "be a single number", declared, given->origin,
             given->rank ? "has the size " : "is a single number", found);
}

/* Values from columns pass through the model's own array, which has the room. */
static bool copy_integers(workspace *w, const declaration *wanted, const data_source *given,
                          void *values) {
    _Static_assert(sizeof(long) == sizeof(double), "an integer takes the place of its double");
    if (!given->values)
        source_copy(given, values);
    const double *numbers = given->values ? given->values : values;
    for (size_t k = 0; k < given->count; k++) {
        double value = numbers[k];
        long whole = value >= INT32_MIN && value <= INT32_MAX ? (long)value : 0;
        if ((double)whole != value) {
            char element[ELEMENT_TEXT];
            spell_element(element, wanted, given, k);
            complain(w, wanted, "%s must be %s, but in %s it is %.15g", element,
                     value == floor(value) ? "an int of at most 32 bits" : "a whole number",
                     w->plan ? source_place(&w->plan->pool, given, k) : given->origin, value);
            return false;
        }
        memcpy((long *)values + k, &whole, sizeof whole);
    }
    return true;
}

/* An infinity in JSON is most likely a bound, and one in a column a slip. */
static void copy_reals(workspace *w, const declaration *wanted, const data_source *given,
                       double *values) {
    source_copy(given, values);
    if (!w->being_built || w->being_built->nan_datum)
        return;
    for (size_t k = 0; k < given->count; k++) {
        if (isnan(values[k]) || (given->table && isinf(values[k]))) {
            char element[ELEMENT_TEXT];
            spell_element(element, wanted, given, k);
            w->being_built->nan_datum = arena_format(&w->being_built->kept, "%s is %s", element,
                                                     isnan(values[k]) ? "NaN" : "infinite");
            return;
        }
    }
}

static bool fits(workspace *w, const declaration *wanted, const size_t *shape, size_t count,
                 const data_source *given) {
    if (given->fault || (!given->is_given && count)) {
        complain(w, wanted, "%s", given->fault ? given->fault : given->absence);
        return false;
    }
    if (given->is_given && !has_shape(given, wanted->rank, shape, count)) {
        complain_of_shape(w, wanted, shape, given);
        return false;
    }
    return true;
}

static bool copy_checked(workspace *w, const declaration *wanted, const size_t *shape, size_t count,
                         void *values) {
    data_source given = w->plan ? w->plan->sources[w->last_read]
                                : source_of_variable(data_find(w->values, wanted->name));
    if (!fits(w, wanted, shape, count, &given))
        return false;
    expect_filling(values, count * sizeof(double));
    if (count && wanted->type == TYPE_INT)
        return copy_integers(w, wanted, &given, values);
    if (count)
        copy_reals(w, wanted, &given, values);
    return true;
}

bool is_worth_reading(workspace *w, long number, const size_t *shape) {
    const declaration *wanted = &program_ir(w->model->program)->declarations.at[number];
    size_t count = 1;
    for (int d = 0; d < wanted->rank; d++)
        count *= shape[d];
    if (wanted->role != ROLE_DATA || count < LARGE_COUNT)
        return true;
    w->last_read = number;
    return fits(w, wanted, shape, count, &w->plan->sources[number]);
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
    const metro_data *data = w->plan->data;
    if (!data || (!data_count(data) && !data->tables))
        return;
    for (long k = w->last_read + 1; k < ir->declarations.count; k++) {
        const data_source *supply = &w->plan->sources[k];
        if (supply->fault || supply->absence)
            complain(w, &ir->declarations.at[k], "%s",
                     supply->fault ? supply->fault : supply->absence);
    }
}

/* A wrong size may be one that was inferred, so the message says which were. */
static metro_status add_plans_faults(const data_plan *plan, metro_status status,
                                     metro_error *error) {
    if (plan->faults.length && (!status || status == METRO_ERROR_DATA))
        status = fail(error, METRO_ERROR_DATA, "%s%s%s", plan->faults.chars, status ? "\n" : "",
                      status && error ? error->message : "");
    bool is_explained = plan->faults.length;
    for (int k = 0; k < plan->count; k++)
        is_explained |= plan->sources[k].fault || plan->sources[k].absence;
    if (status == METRO_ERROR_DATA && plan->inferred && !is_explained && error)
        fail(error, status, "%s\nnote: %s", error->message, plan->inferred);
    return status;
}

metro_status feed_data(workspace *w, const metro_data *data,
                       metro_status (*run)(workspace *w, metro_error *error), metro_error *error) {
    const array_program *ir = program_ir(w->model->program);
    metro_levels *levels = NULL;
    data_plan plan = {.data = data, .count = ir->declarations.count, .levels = &levels};
    data_need *needs = ARENA_ARRAY(&plan.pool, data_need, plan.count);
    for (int k = 0; needs && k < plan.count; k++) {
        needs[k] = ir->declarations.at[k].need;
        needs[k].name = ir->declarations.at[k].name;
    }
    plan.needs = needs;
    w->plan = &plan;
    metro_status status = needs ? plan_make(&plan, error) : fail_memory(error);
    if (!status)
        status = add_plans_faults(&plan, run(w, error), error);
    if (!tell_target(&w->being_built->base, &levels, &plan.notes) && !status)
        status = fail_memory(error);
    w->plan = NULL;
    plan_free(&plan);
    return status;
}
