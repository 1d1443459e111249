#include "ir/program/host.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cutoff.h"
#include "base/memory.h"
#include "base/stack.h"
#include "lanes/ops.h"

enum { FIRST_REGION_BYTES = 1 << 20, REGION_GROWTH = 4 };
enum { STACK_OF_ANY_THREAD = 1 << 16 }; /* An entry whose bound is lower needs no check. */

/* From this many operations, a run is long enough to repay the building of a second entry. That
 * takes time for each instruction, and gains nothing where the work lies in many short loops. */
static const double COST_FOR_PARTS = 1e6, COST_FOR_PARTS_PER_INSTRUCTION = 200;

/* Pages that are never touched cost nothing, so a region can be generous. */
bool region_enlarge(region *r) {
    size_t most = memory_size() / 2 / sizeof(lanes) * sizeof(lanes);
    size_t size = r->size ? r->size * REGION_GROWTH : FIRST_REGION_BYTES;
    if (r->size >= most)
        return false;
    size = size < most ? size : most;
    free(r->start);
    r->start = aligned_alloc(_Alignof(lanes), size);
    r->size = r->start ? size : 0;
    return r->start;
}

workspace *workspace_open(const bound_model *model, metro_error *error) {
    workspace *w = aligned_alloc(_Alignof(workspace), sizeof *w);
    if (w) {
        *w = (workspace){.model = model, .point = calloc(2 * model->base.dim + 1, sizeof(double))};
        w->frame.globals = model->globals;
        w->frame.maths = SIMD_PICK(model_maths, model->base.level);
        w->frame.scalar_maths = SIMD_PICK(model_maths, SIMD_scalar);
        w->frame.host = &host_services;
    }
    if (!w || !w->point || !region_enlarge(&w->scratch) || !region_enlarge(&w->tape)) {
        workspace_close(w);
        fail_memory(error);
        return NULL;
    }
    w->gradient = w->point + model->base.dim;
    return w;
}

void workspace_close(workspace *w) {
    if (!w)
        return;
    crew_close(w->crew);
    free(w->scratch.start);
    free(w->tape.start);
    free(w->point);
    free(w->streams.at);
    free(w->guarded_gradient);
    free(w->lone_gradient);
    free(w->narrow_gradient);
    text_free(&w->complaints);
    for (int lane = 0; lane < LANES; lane++)
        text_free(&w->printed[lane]);
    free(w);
}

static bool is_worth_parts(const bound_model *model) {
    if (model->base.cost < COST_FOR_PARTS)
        return false;
    const entry_point *whole = program_entry(model->program, ENTRY_GRADIENT, FORM_WHOLE, NULL);
    return model->base.cost >= COST_FOR_PARTS_PER_INSTRUCTION * (double)whole->length;
}

void workspace_rest(void *space) {
    workspace *w = space;
    free(w->scratch.start);
    free(w->tape.start);
    w->scratch.start = w->tape.start = NULL;
}

static bool region_is_ready(region *r) {
    if (!r->start && r->size)
        r->start = aligned_alloc(_Alignof(lanes), r->size);
    return r->start;
}

const entry_point *workspace_entry(workspace *w, entry_kind kind, metro_error *error) {
    if (!w->entries[kind])
        w->entries[kind] = program_entry(
            w->model->program, kind, is_worth_parts(w->model) ? FORM_IN_PARTS : FORM_WHOLE, error);
    return w->entries[kind];
}

static void file_faults(workspace *w, const entry_point *entry, int first_lane) {
    model_frame *frame = &w->frame;
    for (int k = 0; k < entry->width; k++) {
        if (frame->faults[0][k] == 0)
            continue;
        fault_record *record = &w->faults[first_lane + k];
        record->site = entry->sites[(int)frame->faults[0][k] - 1];
        for (int row = 0; row < MODEL_FAULT_VALUES; row++)
            record->values[row] = frame->faults[row + 1][k];
        w->faulted |= 1U << (first_lane + k);
        frame->faults[0][k] = 0;
    }
    frame->faulted = 0;
}

void frame_give_room(model_frame *frame, region scratch, region tape) {
    frame->scratch = scratch.start;
    frame->scratch_end = scratch.start + scratch.size;
    frame->tape = tape.start;
    frame->tape_end = tape.start + tape.size;
    frame->stack_end = (uintptr_t)__builtin_frame_address(0) - MODEL_RECURSION_BYTES;
    frame->busy_since = 0;
}

typedef struct entry_call {
    workspace *w;
    model_outcome outcome;
} entry_call;

static model_outcome enter(workspace *w) {
    frame_give_room(&w->frame, w->scratch, w->tape);
    return w->running->run(&w->frame);
}

static void enter_for_call(void *argument) {
    entry_call *call = argument;
    call->outcome = enter(call->w);
}

static model_outcome enter_with_stack(workspace *w) {
    entry_call call = {.w = w, .outcome = MODEL_FAILED};
    (void)call_with_stack(w->running->stack_bytes, enter_for_call, &call);
    return call.outcome;
}

static void note_long_call(workspace *w, model_outcome outcome) {
    model_frame *frame = &w->frame;
    if (outcome == MODEL_DONE)
        frame->longest_seconds = fmax(frame->longest_seconds, seconds_now() - frame->busy_since);
    if (outcome == MODEL_STOPPED && frame->stopped_at)
        w->stopped_at = w->running->sites[frame->stopped_at - 1];
    frame->stopped_at = 0;
}

model_outcome run_once(workspace *w, const entry_point *entry, int first_lane, unsigned alive) {
    model_frame *frame = &w->frame;
    if (!region_is_ready(&w->scratch) || !region_is_ready(&w->tape))
        return MODEL_FAILED;
    memset(frame->log_density, 0, sizeof frame->log_density);
    w->running = entry;
    w->streams.count = 0;
    w->first_lane = first_lane;
    frame->alive = alive;
    frame->granted = frame->patience = PATIENCE;
    frame->constants = w->model->constants;
    model_outcome outcome =
        entry->stack_bytes < STACK_OF_ANY_THREAD ? enter(w) : enter_with_stack(w);
    if (is_overworked(frame) && !frame->stopped_at &&
        (outcome <= MODEL_REJECTED || outcome == MODEL_STOPPED))
        outcome = MODEL_TOO_LONG;
    if (frame->busy_since)
        note_long_call(w, outcome);
    if (frame->faulted)
        file_faults(w, entry, first_lane);
    return outcome;
}

void fill_message(text *out, const fault_site *site, const double *values) {
    const char *rest = site->message;
    for (const char *hole; (hole = strchr(rest, *HOLE)); rest = hole + 1, values++)
        text_format(out, isnan(*values) ? "%.*sNaN" : "%.*s%.10g", (int)(hole - rest), rest,
                    *values);
    text_format(out, "%s", rest);
}

void describe_fault(text *out, const fault_site *site, const double *values) {
    text message = {0};
    fill_message(&message, site, values);
    if (message.failed)
        out->failed = true;
    else
        describe_place(out, site->where, message.chars);
    text_free(&message);
}

metro_status explain_fault(const workspace *w, int lane, metro_status status, metro_error *error) {
    text placed = {0};
    describe_fault(&placed, w->faults[lane].site, w->faults[lane].values);
    if (w->model->nan_datum)
        text_format(&placed, "\nnote: %s in the data", w->model->nan_datum);
    status = placed.failed ? fail_memory(error) : fail(error, status, "%s", placed.chars);
    text_free(&placed);
    return status;
}

lane_set take_too_wide(workspace *w, lane_set among) {
    lane_set found = 0;
    FOR_LANES_IN (k, w->faulted & among) {
        if (w->faults[k].site->meaning == FAULT_OF_WIDTH) {
            found |= 1U << k;
            w->printed[k].length = 0;
        }
    }
    w->faulted &= ~found;
    return found;
}

void finish_printing(workspace *w, bool deliver) {
    for (int lane = 0; w->has_printed && lane < LANES; lane++) {
        if (deliver && w->printed[lane].length)
            program_print(w->model->program, w->printed[lane].chars);
        w->printed[lane].length = 0;
    }
    w->has_printed = false;
}

metro_status recover(workspace *w, model_outcome outcome, metro_error *error) {
    finish_printing(w, outcome == MODEL_FAILED || outcome == MODEL_REJECTED);
    if (outcome == MODEL_AGAIN)
        return METRO_OK;
    if (outcome == MODEL_NEEDS_SCRATCH || outcome == MODEL_NEEDS_TAPE) {
        if (region_enlarge(outcome == MODEL_NEEDS_TAPE ? &w->tape : &w->scratch))
            return METRO_OK;
        return fail(error, METRO_ERROR_MEMORY,
                    "the model needs more memory than there is; look for a very large variable or "
                    "an endless loop");
    }
    if (outcome == MODEL_TOO_DEEP)
        return fail(error, METRO_ERROR_MODEL,
                    "a recursive function went too deep: the limit is %d MiB of stack",
                    MODEL_RECURSION_BYTES >> 20);
    if (outcome == MODEL_STOPPED) {
        w->faults[0].site = w->stopped_at;
        return explain_fault(w, 0, METRO_ERROR_MODEL, error);
    }
    for (int lane = 0; lane < LANES; lane++) {
        if ((w->faulted >> lane & 1) && w->faults[lane].site->is_fatal)
            return explain_fault(w, lane, METRO_ERROR_MODEL, error);
    }
    return outcome == MODEL_REJECTED ? explain_fault(w, 0, METRO_ERROR_DATA, error)
                                     : fail_memory(error);
}
