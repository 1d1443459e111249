/* What generated code of width 1 may ask of the library. */
#include <stdlib.h>

#include "ir/program/host.h"
#include "runtime/draws.h"

static void *keep(model_frame *frame, long count) {
    return arena_alloc(&((workspace *)frame)->being_built->arrays, (size_t)count, sizeof(double));
}

static int is_given(model_frame *frame, long number) {
    const workspace *w = (workspace *)frame;
    return data_find(w->values, program_ir(w->model->program)->declarations.at[number].name) !=
           NULL;
}

static int describe(model_frame *frame, long number, const long *shape) {
    bound_model *model = ((workspace *)frame)->being_built;
    for (int d = 0; d < program_ir(model->program)->declarations.at[number].rank; d++)
        model->shapes[number][d] = (size_t)shape[d];
    return true;
}

static int record(model_frame *frame, double constant) {
    bound_model *model = ((workspace *)frame)->being_built;
    if (model->constant_count == model->constant_capacity) {
        size_t capacity = 2 * model->constant_capacity + 512;
        double *constants = realloc(model->constants, capacity * sizeof *constants);
        if (!constants)
            return false;
        model->constants = constants;
        model->constant_capacity = capacity;
    }
    model->constants[model->constant_count++] = constant;
    return true;
}

static double draw(model_frame *frame, long kind, double a, double b) {
    return draw_variate(((workspace *)frame)->random, (draw_kind)kind, a, b);
}

static void fault(model_frame *frame, int site, int count, ...) {
    va_list values;
    va_start(values, count);
    frame->faulted = true;
    frame->faults[0][0] = site;
    for (int row = 1; row <= count; row++)
        frame->faults[row][0] = va_arg(values, double);
    va_end(values);
}

const model_host host_services = {.keep = keep,
                                  .is_given = is_given,
                                  .read = read_declared,
                                  .describe = describe,
                                  .record = record,
                                  .draw = draw,
                                  .fault = fault};
