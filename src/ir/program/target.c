/* A compiled model with its data, as a target. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/try.h"
#include "ir/gaussian/map.h"
#include "ir/program/host.h"
#include "lanes/ops.h"

/* A reverse sweep about doubles the work of the forward one. */
enum { GRADIENT_COST_FACTOR = 2 };

static void free_tables(bound_model *model) {
    for (int k = 0; k < MAX_TABLES; k++) {
        row_table_free(&model->tables[k]);
        pass_table_free(&model->passes[k]);
    }
}

static void destroy(metro_target *target) {
    bound_model *model = (bound_model *)target;
    program_release(model->program);
    arena_free(&model->kept);
    arena_free(&model->arrays);
    free_tables(model);
    free(model->constants);
    free(model);
}

static void *open_workspace(const metro_target *target, metro_error *error) {
    return workspace_open((const bound_model *)target, error);
}

static void close_workspace(void *w) {
    workspace_close(w);
}

static model_outcome run_one_lane(workspace *w, const entry_point *entry, const lanes *x, int lane,
                                  lanes *gradient) {
    size_t dim = w->model->base.dim;
    for (size_t i = 0; i < dim; i++) {
        w->point[i] = x[i].at[lane];
        w->gradient[i] = 0;
    }
    w->frame.point = w->point;
    w->frame.result = w->gradient;
    model_outcome outcome = run_once(w, entry, lane, 1);
    for (size_t i = 0; gradient && i < dim; i++)
        gradient[i].at[lane] = w->gradient[i];
    return outcome;
}

bool run_next_vector(workspace *w) {
    group_call *call = &w->call;
    if (!call->pending || call->outcome)
        return false;
    const int width = call->entry->width, first = __builtin_ctz(call->pending) & -width;
    unsigned alive = call->pending >> first & ((1U << width) - 1);
    call->pending &= ~(alive << first);
    w->frame.point = (double *)call->x + first;
    w->frame.result = call->gradient ? (double *)call->gradient + first : NULL;
    model_outcome outcome = width == 1
                                ? run_one_lane(w, call->entry, call->x, first, call->gradient)
                                : run_once(w, call->entry, first, alive);
    if (outcome > MODEL_REJECTED && call->outcome != MODEL_FAILED)
        call->outcome = outcome;
    if (work_done(&w->frame) > call->work)
        call->work = work_done(&w->frame);
    for (int k = 0; k < width; k++)
        call->log_density->at[first + k] = w->frame.log_density[k] + w->model->constant_term;
    return true;
}

model_outcome run_group(workspace *w, lane_set wanted) {
    group_call *call = &w->call;
    if (call->gradient)
        memset(call->gradient, 0, w->model->base.dim * sizeof *call->gradient);
    call->pending = wanted;
    call->outcome = MODEL_DONE;
    call->work = 0;
    while (run_next_vector(w)) {
    }
    return call->outcome;
}

static metro_status run_to_end(workspace *w, lane_set wanted, metro_error *error) {
    if (w->is_tentative)
        return run_tentatively(w, wanted, error);
    for (model_outcome outcome; (outcome = run_group(w, wanted & ~w->faulted));)
        TRY(recover(w, outcome, error));
    return METRO_OK;
}

/* A lane whose integers outgrow it runs again at width 1, and the others keep their results. */
static metro_status run_call(workspace *w, entry_kind kind, lane_set wanted, metro_error *error) {
    const metro_target *target = &w->model->base;
    const bool prints = kind != ENTRY_GUARDED_GRADIENT;
    TRY(run_to_end(w, wanted, error));
    const lane_set too_wide = take_too_wide(w, wanted);
    finish_printing(w, prints);
    if (!too_wide)
        return METRO_OK;
    if (!w->narrow_gradient && !(w->narrow_gradient = lanes_alloc(target->dim + 1)))
        return fail_memory(error);
    const entry_point *entry = program_entry(w->model->program, kind, FORM_NARROW, error);
    if (!entry)
        return error ? error->status : METRO_ERROR_COMPILER;
    lanes *gradient = w->call.gradient;
    const long work = w->call.work;
    w->call.entry = entry;
    w->call.gradient = gradient ? w->narrow_gradient : NULL;
    TRY(run_to_end(w, too_wide, error));
    finish_printing(w, prints);
    w->call.gradient = gradient;
    w->call.work = work > w->call.work ? work : w->call.work;
    if (gradient)
        SIMD_PICK(lane_op_table, target->level)
            ->copy_where(target->dim, too_wide, w->narrow_gradient, gradient);
    return METRO_OK;
}

static bool has_nan(const lanes *x, size_t dim, int lane) {
    for (size_t i = 0; i < dim; i++) {
        if (isnan(x[i].at[lane]))
            return true;
    }
    return false;
}

/* A gradient that is NaN at a finite log density is computed again, with every slope guarded. That
 * takes another build, which a tentative point alone is not worth. */
static metro_status mend_gradients(workspace *w, lane_set suspects, metro_error *error) {
    const size_t dim = w->model->base.dim;
    lanes *gradient = w->call.gradient, unused;
    lane_set lost = 0;
    FOR_LANES_IN (k, suspects)
        lost |= (lane_set)(isfinite(w->call.log_density->at[k]) && has_nan(gradient, dim, k)) << k;
    w->usually_mends |= lost && !w->is_tentative;
    if (!lost || !w->usually_mends)
        return METRO_OK;
    if (!w->guarded_gradient && !(w->guarded_gradient = lanes_alloc(dim)))
        return fail_memory(error);
    const entry_point *entry = workspace_entry(w, ENTRY_GUARDED_GRADIENT, error);
    if (!entry)
        return error ? error->status : METRO_ERROR_COMPILER;
    w->call = (group_call){
        .entry = entry, .x = w->call.x, .log_density = &unused, .gradient = w->guarded_gradient};
    TRY(run_call(w, ENTRY_GUARDED_GRADIENT, lost, error));
    SIMD_PICK(lane_op_table, w->model->base.level)
        ->copy_where(dim, lost & ~w->given_up, w->guarded_gradient, gradient);
    return METRO_OK;
}

static metro_status evaluate(void *space, const lanes *x, lane_set wanted, lanes *log_density,
                             lanes *gradient, metro_error *error) {
    workspace *w = space;
    const size_t dim = w->model->base.dim;
    const lane_ops *ops = SIMD_PICK(lane_op_table, w->model->base.level);
    const entry_kind kind = gradient ? ENTRY_GRADIENT : ENTRY_DENSITY;
    const entry_point *entry = workspace_entry(w, kind, error);
    if (!entry)
        return error ? error->status : METRO_ERROR_COMPILER;
    lane_set usable = entry->needs_finite_point ? wanted & ops->finite(dim, x) : wanted;
    w->faulted = w->given_up = 0;
    w->not_finite = wanted & ~usable;
    w->call =
        (group_call){.entry = entry, .x = x, .log_density = log_density, .gradient = gradient};
    TRY(run_call(w, kind, usable, error));
    if (!w->is_tentative) {
        w->usual_work = w->call.work;
        w->usually_mends = false;
    }
    FOR_LANES_IN (k, w->faulted)
        log_density->at[k] = is_failed_computation(&w->faults[k]) ? NAN : -INFINITY;
    FOR_LANES_IN (k, w->given_up | w->not_finite)
        log_density->at[k] = NAN;
    lane_set suspects = gradient ? wanted & ~ops->finite(dim, gradient) : 0;
    return suspects ? mend_gradients(w, suspects, error) : METRO_OK;
}

static void set_tentative(void *space, bool tentative) {
    ((workspace *)space)->is_tentative = tentative;
}

static void use_threads(void *space, size_t most) {
    workspace *w = space;
    crew_rest(w->crew);
    w->threads = most;
}

static bool explain(void *space, int lane, metro_error *reason) {
    const workspace *w = space;
    if (w->faulted >> lane & 1)
        explain_fault(w, lane, METRO_ERROR_MODEL, reason);
    else if (lane_in(w->given_up, lane))
        fail(reason, METRO_ERROR_MODEL, "the point takes far more work or memory than others do");
    else if (lane_in(w->not_finite, lane))
        fail(reason, METRO_ERROR_MODEL, "a coordinate is not finite");
    else if (w->model->nan_datum)
        fail(reason, METRO_ERROR_DATA, "%s in the data", w->model->nan_datum);
    return lane_in(w->faulted | w->given_up | w->not_finite, lane) || w->model->nan_datum;
}

static void forget_partial_work(bound_model *model, entry_kind kind) {
    free_tables(model);
    model->constant_count = 0;
    model->globals[GLOBAL_COST].integer = 0;
    if (kind == ENTRY_SETUP) {
        arena_free(&model->arrays);
        model->first_array_count = 0;
    }
}

/* Each try starts from the same state. */
metro_status run_scalar(workspace *w, entry_kind kind, bool *is_rejected, metro_error *error) {
    const entry_point *entry = workspace_entry(w, kind, error);
    if (!entry)
        return error ? error->status : METRO_ERROR_COMPILER;
    const stream start = w->random ? *w->random : (stream){0};
    for (;;) {
        w->faulted = 0;
        w->complaints.length = 0;
        w->last_complaint = NULL;
        model_outcome outcome = run_once(w, entry, 0, 1);
        if (w->complaints.length || w->complaints.failed) {
            if (kind == ENTRY_SETUP)
                complain_of_missing_data(w);
            return w->complaints.failed ? fail_memory(error)
                                        : fail(error, METRO_ERROR_DATA, "%s", w->complaints.chars);
        }
        if (is_rejected)
            *is_rejected = outcome == MODEL_REJECTED;
        if (outcome == MODEL_DONE || (is_rejected && *is_rejected)) {
            finish_printing(w, true);
            return METRO_OK;
        }
        metro_status status = recover(w, outcome, error);
        if (status)
            return status;
        if (w->random)
            *w->random = start;
        if (w->being_built)
            forget_partial_work(w->being_built, kind);
    }
}

static const target_methods methods = {.destroy = destroy,
                                       .open = open_workspace,
                                       .close = close_workspace,
                                       .evaluate = evaluate,
                                       .set_tentative = set_tentative,
                                       .use_threads = use_threads,
                                       .rest = workspace_rest,
                                       .explain = explain,
                                       .write = write_columns,
                                       .write_cost = write_cost,
                                       .unconstrain = unconstrain_given};

static metro_status make_map(const metro_target *target, const double *x, map_budget budget,
                             coordinate_map **map, metro_error *error) {
    const bound_model *model = (const bound_model *)target;
    const entry_point *entry = program_entry(model->program, ENTRY_GRADIENT, FORM_WHOLE, error);
    if (!entry)
        return error->status;
    return gaussian_map_new(target, &entry->density,
                            (trace_input){model->globals, model->constants, x}, budget, map, error);
}

static metro_status run_setup(workspace *w, metro_error *error) {
    return run_scalar(w, ENTRY_SETUP, NULL, error);
}

static metro_status set_up(bound_model *model, const metro_data *data, uint64_t seed,
                           metro_error *error) {
    workspace *w = workspace_open(model, error);
    if (!w)
        return METRO_ERROR_MEMORY;
    stream random = stream_open(seed, STREAM_TRANSFORMED_DATA, 0);
    w->being_built = model;
    w->random = &random;
    metro_status status = feed_data(w, data, run_setup, error);
    if (!status)
        status = name_columns(model, error);
    model->base.dim = (size_t)model->globals[GLOBAL_DIM].integer;
    if (!status)
        status = run_scalar(w, ENTRY_PREPARE, NULL, error);
    model->constant_term = w->frame.log_density[0];
    model->base.cost = GRADIENT_COST_FACTOR * (double)model->globals[GLOBAL_COST].integer;
    workspace_close(w);
    return status ? status : find_landmarks(model, error);
}

metro_target *program_target(program *p, const metro_data *data, uint64_t seed,
                             metro_error *error) {
    const array_program *ir = program_ir(p);
    bound_model *model = calloc(1, sizeof *model);
    if (!model) {
        fail_memory(error);
        return NULL;
    }
    model->base = (metro_target){.methods = &methods,
                                 .level = program_level(p),
                                 .has_gradient = true,
                                 .thread_safe = true,
                                 .make_map = make_map,
                                 .new_writer = new_writer};
    model->program = program_retain(p);
    model->has_told = ARENA_NEW(&model->kept, atomic_flag);
    model->globals = ARENA_ARRAY(&model->kept, model_global, ir->global_count + 1);
    model->shapes =
        arena_alloc(&model->kept, (size_t)ir->declarations.count, sizeof *model->shapes);
    if (model->globals && model->shapes && model->has_told ? set_up(model, data, seed, error)
                                                           : fail_memory(error)) {
        metro_target_free(&model->base);
        return NULL;
    }
    return &model->base;
}
