/* What generated code of width 1 may ask of the library. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cutoff.h"
#include "ir/program/host.h"
#include "runtime/draws.h"

enum { MOST_PRINTED_BYTES = 1 << 24 }; /* By one lane, in one call. */
static const double LEAST_GRACE_SECONDS = 1, LONG_GRACE_SECONDS = 10, GRACE_FACTOR = 10;

static void *keep(model_frame *frame, long count) {
    bound_model *model = ((workspace *)frame)->being_built;
    double *values = arena_alloc(&model->arrays, (size_t)count, sizeof *values);
    if (values && model->first_array_count < FIRST_ARRAYS)
        model->first_arrays[model->first_array_count++] = (kept_array){values, (size_t)count};
    return values;
}

static int is_given(model_frame *frame, long number) {
    const workspace *w = (workspace *)frame;
    return number <= w->last_given &&
           data_find(w->values, program_ir(w->model->program)->declarations.at[number].name);
}

static int describe(model_frame *frame, long number, const long *shape) {
    workspace *w = (workspace *)frame;
    bound_model *model = w->being_built;
    if (number == END_OF_DATA)
        return !w->complaints.length && !w->complaints.failed;
    for (int d = 0; d < program_ir(model->program)->declarations.at[number].rank; d++)
        model->shapes[number][d] = (size_t)shape[d];
    return is_worth_reading(w, number, model->shapes[number]);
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

static void add_row(model_frame *frame, long table, const row_shape *shape, const double *row) {
    row_table_add(&((workspace *)frame)->being_built->tables[table], shape, row);
}

static void note_pass(model_frame *frame, long table, long event, double value) {
    pass_table_note(&((workspace *)frame)->being_built->passes[table], (pass_event)event, value);
}

static double condense(model_frame *frame, long number) {
    pass_table *passes = &((workspace *)frame)->being_built->passes[number];
    if (passes->capacity) {
        double count = pass_table_finish(passes);
        frame->globals[GLOBAL_TABLES + number].buffer = passes->classes;
        return count;
    }
    row_table *table = &((workspace *)frame)->being_built->tables[number];
    row_table_finish(table);
    frame->globals[GLOBAL_TABLES + number].buffer = table->rows;
    return table->gave_up ? INFINITY : (double)table->count;
}

static int is_wanted(model_frame *frame, long number) {
    workspace *w = (workspace *)frame;
    for (int k = 0; number >= 0 && k < w->running->width; k++) {
        if (frame->faults[0][k] == 0)
            w->last_written[w->first_lane + k] = (int)number;
    }
    return !w->choice || choice_wants(w->choice, number);
}

static bool make_room_for_streams(draw_streams *all, size_t count) {
    if (count > all->room) {
        void *grown = realloc(all->at, 2 * count * sizeof *all->at);
        if (!grown)
            return false;
        all->at = grown;
        all->room = 2 * count;
    }
    memset(all->at + all->count, 0, (count - all->count) * sizeof *all->at);
    all->count = count;
    return true;
}

static double draw(model_frame *frame, long number, int lane, double a, double b) {
    workspace *w = (workspace *)frame;
    draw_streams *all = &w->streams;
    const draw_kind kind = (draw_kind)(number % DRAW_KINDS);
    const size_t site = (size_t)number / DRAW_KINDS; /* From 1; or 0 in set-up. */
    if (!site)
        return draw_variate(w->random, kind, a, b);
    if (site > all->count && !make_room_for_streams(all, site)) {
        w->complaints.failed = true;
        return 1;
    }
    stream *source = &all->at[site - 1][lane];
    if (!source->position)
        *source = stream_open(all->keys[w->first_lane + lane], STREAM_GENERATED_QUANTITIES,
                              (uint32_t)site);
    return draw_variate(source, kind, a, b);
}

/* A memo gives back a copy of a site for each time that the code checks it. */
static bool is_same_site(const fault_site *a, const fault_site *b) {
    return b && a->where.file == b->where.file && a->where.offset == b->where.offset &&
           strcmp(a->message, b->message) == 0;
}

/* One complaint for each check is enough, and a variable that could not be read needs none. */
static void note_fault(workspace *w, const fault_site *site, const double *values) {
    if (!is_same_site(site, w->last_complaint) && !w->last_read_failed) {
        text_append(&w->complaints, "\n", w->complaints.length > 0);
        describe_fault(&w->complaints, site, values);
    }
    w->last_complaint = site;
}

static int fault(model_frame *frame, int number, int count, ...) {
    workspace *w = (workspace *)frame;
    const fault_site *site = w->running->sites[number - 1];
    double values[MODEL_FAULT_VALUES] = {0};
    va_list arguments;
    va_start(arguments, count);
    for (int k = 0; k < count; k++)
        frame->faults[k + 1][0] = values[k] = va_arg(arguments, double);
    va_end(arguments);
    if (site->can_wait || w->complaints.length) {
        note_fault(w, site, values);
        return site->can_wait;
    }
    frame->faulted = true;
    frame->faults[0][0] = number;
    return false;
}

static void print(model_frame *frame, int number, unsigned bits, const double *values) {
    workspace *w = (workspace *)frame;
    if (w->is_tentative)
        return;
    w->has_printed = true;
    for (int k = 0; k < w->running->width; k++) {
        text *out = &w->printed[w->first_lane + k];
        if (!(bits >> k & 1) || out->length > MOST_PRINTED_BYTES)
            continue;
        fill_message(out, w->running->sites[number - 1], values + k);
        if (out->length > MOST_PRINTED_BYTES)
            text_format(out, "\n(the rest of this output is left out)\n");
    }
}

/* A run can end in order only between calls, so one is cut short only if it looks endless. A
 * counted loop is not, so a time limit waits for it. */
static int attend(model_frame *frame, int site) {
    double now = seconds_now();
    frame->granted += PATIENCE - frame->patience;
    frame->patience = PATIENCE;
    frame->busy_since = frame->busy_since ? frame->busy_since : now;
    double grace = fmax(LEAST_GRACE_SECONDS, GRACE_FACTOR * frame->longest_seconds);
    if (!cutoff_is_interrupted())
        grace = fmax(grace, fmin(LONG_GRACE_SECONDS, GRACE_FACTOR * cutoff_now().allowed_seconds));
    if (now - frame->busy_since > grace && (site < 0 ? cutoff_is_interrupted() : cutoff_is_due()))
        frame->stopped_at = abs(site);
    return !frame->stopped_at && !is_overworked(frame);
}

const model_host host_services = {.keep = keep,
                                  .is_given = is_given,
                                  .read = read_declared,
                                  .describe = describe,
                                  .record = record,
                                  .add_row = add_row,
                                  .note_pass = note_pass,
                                  .condense = condense,
                                  .is_wanted = is_wanted,
                                  .draw = draw,
                                  .fault = fault,
                                  .print = print,
                                  .attend = attend,
                                  .run_loop = run_loop};
