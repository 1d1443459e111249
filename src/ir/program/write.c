/* From a point to a draw's columns. A domain error keeps the draw, and leaves NaN in the columns of
 * the block that had it and of any later one. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cutoff.h"
#include "base/try.h"
#include "ir/program/host.h"
#include "lanes/ops.h"

enum { COST_OF_UNIFORM = 150 }; /* With what is made of it. */
static const double COST_OF_BUILD = 2e8, COST_OF_BUILDING_INSTRUCTION = 1e5;

typedef struct model_writer {
    draw_writer base;
    workspace *w;
    write_choice choice;
    const size_t *picks;
    size_t count;
    const entry_point *chosen; /* NULL until it is first asked for. */
    double *columns;           /* All of them, each a vector as wide as the entry. */
    size_t *kept_before;       /* For each declaration, and for their end. */
    lane_set too_wide;         /* The lanes that the plain write must finish. */
} model_writer;

/* Fills `reason` with the fault of a lane. The first of a model's is also printed. */
static metro_status explain_failure(const workspace *w, int lane, metro_error *reason) {
    if (explain_fault(w, lane, METRO_ERROR_MODEL, reason) == METRO_ERROR_MEMORY)
        return METRO_ERROR_MEMORY;
    if (atomic_flag_test_and_set(w->model->has_told))
        return METRO_OK;
    char lines[sizeof reason->message + 100];
    format_into(lines, sizeof lines,
                "Some draws have NaN for their generated quantities, because of:\n%s\n",
                reason->message);
    program_print(w->model->program, lines);
    return METRO_OK;
}

static metro_status write_all(workspace *w, const double *x, uint64_t key, double *columns,
                              bool *is_rejected, metro_error *error) {
    w->frame.point = (double *)x;
    w->frame.result = columns;
    w->streams.keys[0] = key;
    return run_scalar(w, ENTRY_WRITE, is_rejected, error);
}

metro_status write_columns(void *space, const double *x, stream *random, double *columns,
                           metro_error *error) {
    workspace *w = space;
    const metro_target *target = &w->model->base;
    bool is_rejected = false;
    for (size_t i = target->parameter_column_count; i < target->column_count; i++)
        columns[i] = NAN;
    TRY(write_all(w, x, random ? stream_bits(random) : 0, columns, &is_rejected, error));
    return is_rejected ? explain_failure(w, 0, error ? error : &(metro_error){0}) : METRO_OK;
}

double write_cost(void *space) {
    const workspace *w = space;
    double uniforms = 0;
    for (size_t k = 0; k < w->streams.count; k++)
        uniforms += (double)w->streams.at[k][0].position;
    return fmax(w->frame.log_density[0], COST_OF_UNIFORM * uniforms);
}

static write_needs measure(draw_writer *base, const lanes *x, lane_set wanted) {
    model_writer *self = (model_writer *)base;
    workspace *w = self->w;
    bool is_rejected = true;
    metro_status status = METRO_OK;
    w->choice = NULL;
    w->is_tentative = true;
    for (; wanted && is_rejected && !status; wanted &= wanted - 1) {
        lane_get(x, __builtin_ctz(wanted), w->model->base.dim, w->point);
        status = write_all(w, w->point, 0, self->columns, &is_rejected, &(metro_error){0});
    }
    w->is_tentative = false;
    w->choice = &self->choice;
    if (status || is_rejected)
        return (write_needs){0};
    return (write_needs){
        .cost = write_cost(w),
        .build_cost = COST_OF_BUILD + COST_OF_BUILDING_INSTRUCTION * (double)w->running->length,
        .bytes = w->scratch.size + w->tape.size + w->model->base.column_count * sizeof(double)};
}

/* A run must not end for want of this build, nor halfway through a draw because it was slow. */
static const entry_point *entry_for(model_writer *self, const write_request *request,
                                    const entry_point *plain) {
    if (!request->uses_build || !(request->on_lanes || self->choice.has_gaps))
        return plain;
    if (!self->chosen) {
        const cutoff saved = cutoff_swap((cutoff){0});
        self->choice.on_lanes = request->on_lanes;
        const entry_point *built =
            program_chosen_write(self->w->model->program, &self->choice, &(metro_error){0});
        cutoff_swap(saved);
        self->chosen = built && (built->width > 1 || self->choice.has_gaps) ? built : plain;
    }
    return self->chosen;
}

/* The vector starts at the lane `first`. Columns go in strips, which stay in the cache. */
static void copy_kept(const model_writer *self, const write_request *request, int first, int width,
                      lane_set done, size_t first_column) {
    enum { STRIP = 256 };
    for (size_t start = first_column; start < self->count; start += STRIP) {
        const size_t end = start + STRIP < self->count ? start + STRIP : self->count;
        FOR_LANES_IN (k, done) {
            const double *from = self->columns + (k - first);
            double *to = request->rows + (size_t)k * request->stride;
            for (size_t j = start; j < end; j++)
                to[j] = from[(self->picks ? self->picks[j] : j) * (size_t)width];
        }
    }
}

/* How many kept columns a lane had when it met a fault. */
static size_t kept_so_far(const model_writer *self, int lane) {
    return self->kept_before[self->w->last_written[lane] + 1];
}

static metro_status note_failure(const model_writer *self, write_request *request, int lane,
                                 metro_error *error) {
    double *row = request->rows + (size_t)lane * request->stride;
    for (size_t j = kept_so_far(self, lane); j < self->count; j++)
        row[j] = NAN;
    metro_error reason;
    if (explain_failure(self->w, lane, &reason) ||
        !(request->failures[lane] = strdup(reason.message)))
        return fail_memory(error);
    return METRO_OK;
}

/* A try that must be repeated for some lanes has finished with those that it rejected. */
static metro_status write_vector(model_writer *self, write_request *request,
                                 const entry_point *entry, int first, size_t first_column,
                                 metro_error *error) {
    workspace *w = self->w;
    const int width = entry->width;
    lane_set pending = request->wanted & ((1U << width) - 1) << first;
    if (!pending)
        return METRO_OK;
    if (width == 1)
        lane_get(request->x, first, w->model->base.dim, w->point);
    w->frame.point = width == 1 ? w->point : (double *)request->x + first;
    const bool is_direct = width == 1 && !self->picks && !first_column;
    w->frame.result = is_direct ? request->rows + (size_t)first * request->stride : self->columns;
    while (pending) {
        w->faulted = 0;
        FOR_LANES_IN (k, pending)
            w->last_written[k] = -1;
        model_outcome outcome = run_once(w, entry, first, pending >> first);
        if (w->complaints.failed)
            return fail_memory(error);
        lane_set done = outcome <= MODEL_REJECTED ? pending
                        : outcome == MODEL_AGAIN  ? w->faulted
                                                  : 0;
        FOR_LANES_IN (k, outcome == MODEL_AGAIN ? pending & ~done : 0)
            w->printed[k].length = 0;
        self->too_wide |= take_too_wide(w, done);
        if (done)
            finish_printing(w, true);
        else
            TRY(recover(w, outcome, error));
        copy_kept(self, request, first, width, is_direct ? 0 : done, first_column);
        FOR_LANES_IN (k, done & w->faulted)
            TRY(note_failure(self, request, k, error));
        pending &= ~done;
    }
    return METRO_OK;
}

static metro_status write_group(draw_writer *base, write_request *request, metro_error *error) {
    model_writer *self = (model_writer *)base;
    const entry_point *plain = workspace_entry(self->w, ENTRY_WRITE, error);
    if (!plain)
        return error->status;
    const entry_point *entry = entry_for(self, request, plain);
    self->too_wide = 0;
    memcpy(self->w->streams.keys, request->keys, sizeof request->keys);
    for (int first = 0; first < LANES; first += entry->width)
        TRY(write_vector(self, request, entry, first, 0, error));
    /* Earlier blocks keep their last bits, as they would if the later ones were not kept. */
    FOR_LANES_IN (k, self->too_wide)
        TRY(write_vector(self, request, plain, k, kept_so_far(self, k), error));
    return METRO_OK;
}

static void close_writer(draw_writer *base) {
    model_writer *self = (model_writer *)base;
    workspace_close(self->w);
    free(self->choice.wanted);
    free(self->columns);
    free(self->kept_before);
    free(self);
}

static write_stage stage_of(const declaration *variable) {
    return variable->role == ROLE_GENERATED ? WRITE_GENERATED
           : variable->role == ROLE_DERIVED ? WRITE_DERIVED
                                            : WRITE_PARAMETERS;
}

/* What a model prints may come from any stage, so then all of them run. */
static void choose_variables(model_writer *self, const bound_model *model) {
    const array_program *ir = program_ir(model->program);
    write_choice *choice = &self->choice;
    choice->last_stage = ir->prints || !self->picks ? WRITE_GENERATED : WRITE_PARAMETERS;
    size_t end = 0, kept = 0;
    for (int k = 0; k < ir->declarations.count; k++) {
        const declaration *variable = &ir->declarations.at[k];
        end += element_count(variable, model->shapes[k]);
        while (kept < self->count && (self->picks ? self->picks[kept] : kept) < end)
            kept++;
        self->kept_before[k + 1] = kept;
        choice->wanted[k] = !self->picks || kept > self->kept_before[k];
        if (choice->wanted[k] && stage_of(variable) < choice->last_stage)
            choice->last_stage = stage_of(variable);
    }
    for (int k = 0; k < ir->declarations.count; k++) {
        write_stage stage = stage_of(&ir->declarations.at[k]);
        choice->has_gaps |=
            !choice->wanted[k] && stage != WRITE_PARAMETERS && stage >= choice->last_stage;
    }
}

draw_writer *new_writer(const metro_target *target, const size_t *picks, size_t count,
                        metro_error *error) {
    static const writer_methods methods = {close_writer, measure, write_group};
    const bound_model *model = (const bound_model *)target;
    const array_program *ir = program_ir(model->program);
    const size_t declarations = (size_t)ir->declarations.count;
    model_writer *self = malloc(sizeof *self);
    if (!self) {
        fail_memory(error);
        return NULL;
    }
    *self = (model_writer){
        .base = {&methods, ir->prints},
        .w = workspace_open(model, error),
        .choice.wanted = calloc(declarations + 1, sizeof(bool)),
        .picks = picks,
        .count = count,
        .columns = aligned_alloc(sizeof(lanes), (target->column_count + 1) * sizeof(lanes)),
        .kept_before = calloc(declarations + 1, sizeof(size_t))};
    if (!self->w || !self->choice.wanted || !self->columns || !self->kept_before) {
        close_writer(&self->base);
        fail_memory(error);
        return NULL;
    }
    choose_variables(self, model);
    self->w->choice = &self->choice;
    return &self->base;
}
