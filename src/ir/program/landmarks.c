/* Rows and columns of the data that are as long as a vector of parameters. They may be the centres
 * of a mixture, or estimates without pooling. After them come the centres that the program gives.
 */
#include "ir/gaussian/centres.h"
#include "ir/program/host.h"

enum { MOST_LANDMARKS = 128, MOST_ROWS = 16 };

static void add_for_block(const bound_model *model, size_t first, size_t length, landmark *list,
                          size_t *count) {
    for (const kept_array *array = model->first_arrays;
         array < model->first_arrays + model->first_array_count; array++) {
        size_t rows = array->count / length;
        if (array->count % length || rows > MOST_ROWS)
            continue;
        for (size_t n = 0; n < (rows > 1 ? 2 * rows : rows) && *count < MOST_LANDMARKS; n++) {
            list[(*count)++] = n < rows ? (landmark){first, length, array->values + n * length, 1}
                                        : (landmark){first, length, array->values + n - rows, rows};
        }
    }
}

/* Only if each parameter has one coordinate is it known where a vector's coordinates are. */
metro_status find_landmarks(bound_model *model, metro_error *error) {
    const array_program *ir = program_ir(model->program);
    metro_target *target = &model->base;
    landmark *list = ARENA_ARRAY(&model->kept, landmark, MOST_LANDMARKS + MOST_CENTRES);
    if (!(target->landmarks = list))
        return fail_memory(error);
    size_t first = 0;
    for (int k = 0; target->parameter_column_count == target->dim && k < ir->declarations.count;
         k++) {
        const declaration *variable = &ir->declarations.at[k];
        size_t length =
            variable->role == ROLE_PARAMETER ? element_count(variable, model->shapes[k]) : 0;
        if (length > 1)
            add_for_block(model, first, length, list, &target->landmark_count);
        first += length;
    }
    const entry_point *entry = program_entry(model->program, ENTRY_GRADIENT, FORM_WHOLE, error);
    const trace_input input = {model->globals, .constants = model->constants};
    return entry ? find_centres(target, list, &entry->density, input, &model->kept, error)
                 : METRO_ERROR_COMPILER;
}
