/* A target made of the user's callbacks. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arguments.h"
#include "base/fibers.h"
#include "base/try.h"
#include "lanes/ops.h"
#include "target/data.h"
#include "target/extras.h"

typedef struct callback_target {
    metro_target target, direct;
    target_extras extras, direct_extras;
    arena pool;
} callback_target;

/* The points of one evaluation that lie within their bounds, end to end. */
typedef struct workspace {
    const metro_target *target;
    bool is_tentative;
    double *points, *gradients, *slopes, *bends, *log_densities, *log_jacobians;
    double storage[];
} workspace;

/* One group's part in an evaluation. */
typedef struct request {
    const lanes *x;
    lane_set wanted;
    lanes *log_density, *gradient;
    metro_error *error;
    metro_status status;
    bool is_tentative;
} request;

static _Thread_local bool asks_tentatively;

bool metro_point_is_tentative(void) {
    return asks_tentatively;
}

static void destroy(metro_target *target) {
    callback_target *whole = (callback_target *)target;
    if (whole->extras.callbacks.release)
        whole->extras.callbacks.release(whole->extras.callbacks.user);
    arena_free(&whole->pool);
    free(whole);
}

static workspace *workspace_for(const metro_target *target, size_t groups) {
    size_t count = groups * LANES, size = count * target->dim;
    workspace *work = calloc(1, sizeof *work + (4 * size + 2 * count) * sizeof(double));
    if (!work)
        return NULL;
    work->target = target;
    work->points = work->storage;
    work->gradients = work->points + size;
    work->slopes = work->gradients + size;
    work->bends = work->slopes + size;
    work->log_densities = work->bends + size;
    work->log_jacobians = work->log_densities + count;
    return work;
}

static void *open_workspace(const metro_target *target, metro_error *error) {
    workspace *work = workspace_for(target, 1);
    if (!work)
        fail_memory(error);
    return work;
}

/* Makes a lane's point the workspace's point number n. False if it is out of bounds. */
static bool take_point(workspace *work, const lanes *x, int lane, size_t n) {
    const target_extras *extras = work->target->extras;
    size_t dim = work->target->dim, first = n * dim;
    double log_jacobian = 0;
    bool inside = true;
    for (size_t i = 0; i < dim; i++) {
        double value = x[i].at[lane];
        if (extras->transformed) {
            mapped own = interval_constrain(extras->support[i], value);
            value = own.value;
            work->slopes[first + i] = own.slope;
            work->bends[first + i] = own.bend;
            log_jacobian += own.log_slope;
        }
        work->points[first + i] = value;
        inside &= interval_holds(extras->support[i], value);
    }
    work->log_jacobians[n] = log_jacobian;
    return inside;
}

static metro_status call_user(workspace *work, size_t first, size_t count, bool with_gradient,
                              metro_error *error) {
    const metro_callbacks *c = &work->target->extras->callbacks;
    double *gradients = with_gradient ? work->gradients + first * c->dim : NULL;
    if (gradients)
        memset(gradients, 0, count * c->dim * sizeof(double));
    if (c->batch && count)
        c->batch(count, work->points + first * c->dim, work->log_densities + first, gradients,
                 c->user);
    for (size_t n = first; !c->batch && n < first + count; n++) {
        work->log_densities[n] = c->log_density(work->points + n * c->dim, c->user);
        if (with_gradient && isfinite(work->log_densities[n]))
            c->gradient(work->points + n * c->dim, work->gradients + n * c->dim, c->user);
    }
    return extras_fault(work->target->extras, error);
}

/* After a fault of the model, each point is tried alone to find those that are to blame. */
static metro_status call_tentatively(workspace *work, size_t first, size_t count,
                                     bool with_gradient, metro_error *error) {
    metro_error fault;
    metro_status status = call_user(work, first, count, with_gradient, &fault);
    if (status != METRO_ERROR_MODEL)
        return status ? fail(error, status, "%s", fault.message) : METRO_OK;
    if (count == 1)
        work->log_densities[first] = NAN;
    for (size_t n = first; count > 1 && n < first + count; n++)
        TRY(call_tentatively(work, n, 1, with_gradient, error));
    return METRO_OK;
}

static void give_gradient(workspace *work, size_t n, int lane, lanes *gradient) {
    size_t dim = work->target->dim, first = n * dim;
    for (size_t i = first; work->target->extras->transformed && i < first + dim; i++)
        work->gradients[i] = work->gradients[i] * work->slopes[i] + work->bends[i];
    lane_put(gradient, lane, dim, work->gradients + first);
}

static void serve(void *space, void *const *requests, size_t request_count) {
    workspace *work = space;
    size_t count = 0;
    bool with_gradient = false;
    for (size_t r = 0; r < request_count; r++) {
        request *asked = requests[r];
        with_gradient |= asked->gradient != NULL;
        FOR_LANES_IN (k, asked->wanted) {
            if (take_point(work, asked->x, k, count))
                count++;
            else
                asked->wanted &= ~(1U << k);
        }
    }
    const request *first = requests[0];
    const bool outer = asks_tentatively; /* A callback may itself use the library. */
    asks_tentatively = first->is_tentative;
    const metro_status status = (first->is_tentative ? call_tentatively : call_user)(
        work, 0, count, with_gradient, first->error);
    asks_tentatively = outer;
    for (size_t r = 0, n = 0; r < request_count; r++) {
        request *asked = requests[r];
        *asked->log_density = lanes_of(-INFINITY);
        FOR_LANES_IN (k, asked->wanted) {
            asked->log_density->at[k] = work->log_densities[n] + work->log_jacobians[n];
            if (asked->gradient)
                give_gradient(work, n, k, asked->gradient);
            n++;
        }
        asked->status = status;
    }
}

static metro_status evaluate(void *space, const lanes *x, lane_set wanted, lanes *log_density,
                             lanes *gradient, metro_error *error) {
    workspace *work = space;
    if (target_is_opaque(work->target))
        return fail(error, METRO_ERROR_USAGE, "an opaque state has no coordinates to evaluate at");
    request asked = {x, wanted, log_density, gradient, error, METRO_OK, work->is_tentative};
    if (!fiber_request(&asked))
        serve(work, (void *[]){&asked}, 1);
    return asked.status;
}

static void set_tentative(void *space, bool tentative) {
    ((workspace *)space)->is_tentative = tentative;
}

static bool run_together(void *space, pool_task *task, void *context, size_t count) {
    const metro_target *target = ((workspace *)space)->target;
    if (count < 2 || !target->extras->batches_all || !target_suits_fibers(target))
        return false;
    workspace *work = workspace_for(target, count < MOST_FIBERS ? count : MOST_FIBERS);
    bool done = work && fibers_run(task, context, count, serve, work);
    free(work);
    return done;
}

void metro_target_batch_all_chains(metro_target *target) {
    if (!target || !target_callbacks(target)->batch)
        return;
    ((callback_target *)target)->extras.batches_all = true;
    target->thread_safe = false;
}

static metro_status write_columns(void *space, const double *x, stream *random, double *columns,
                                  metro_error *error) {
    (void)random, (void)error;
    const metro_target *target = ((workspace *)space)->target;
    for (size_t i = 0; i < target->dim; i++)
        columns[i] = extras_constrain(target->extras, i, x[i]).value;
    return METRO_OK;
}

/* Which element of `variable` a column is: "a" is the scalar a, and "a.2.1" is a[2, 1]. */
static bool element_named(const data_variable *variable, const char *column, size_t *element) {
    size_t length = strlen(variable->name);
    if (strncmp(column, variable->name, length) != 0)
        return false;
    const char *rest = column + length;
    *element = 0;
    for (int d = 0; d < variable->rank; d++) {
        char *end = NULL;
        size_t index = *rest == '.' ? strtoul(rest + 1, &end, 10) : 0;
        if (index < 1 || index > variable->shape[d])
            return false;
        *element = *element * variable->shape[d] + index - 1;
        rest = end;
    }
    return *rest == '\0';
}

static metro_status place_variable(const metro_target *target, const data_variable *variable,
                                   double *x, metro_error *error) {
    if (variable->fault)
        return fail(error, METRO_ERROR_DATA, "%s", variable->fault);
    size_t placed = 0, element;
    for (size_t i = 0; i < target->dim; i++) {
        if (element_named(variable, target->column_names[i], &element)) {
            TRY(x ? extras_place(target, i, variable->values[element], x, error) : METRO_OK);
            placed++;
        }
    }
    if (!placed || placed != variable->count)
        return fail(error, METRO_ERROR_DATA,
                    "an initial value is given for '%s', but no parameter has that name and shape",
                    variable->name);
    return METRO_OK;
}

static metro_status unconstrain(void *space, const metro_data *values, double *x,
                                metro_error *error) {
    for (size_t v = 0; v < data_count(values); v++)
        TRY(place_variable(((workspace *)space)->target, data_at(values, v), x, error));
    return METRO_OK;
}

static const target_methods methods = {.destroy = destroy,
                                       .open = open_workspace,
                                       .close = free,
                                       .evaluate = evaluate,
                                       .set_tentative = set_tentative,
                                       .run_together = run_together,
                                       .write = write_columns,
                                       .unconstrain = unconstrain};

metro_target *metro_target_from_callbacks(const metro_callbacks *callbacks, metro_error *error) {
    if (CHECK_GIVEN(error, callbacks))
        return NULL;
    callback_target *whole = calloc(1, sizeof *whole);
    if (!whole) {
        if (callbacks->release)
            callbacks->release(callbacks->user);
        fail_memory(error);
        return NULL;
    }
    simd_level level;
    if (extras_from_callbacks(&whole->extras, callbacks, &whole->pool, error) ||
        simd_choose(&level, error)) {
        destroy(&whole->target);
        return NULL;
    }
    whole->target = (metro_target){
        .methods = &methods,
        .level = level,
        .dim = callbacks->dim,
        .has_gradient = callbacks->gradient || callbacks->batch_has_gradient,
        .thread_safe = callbacks->thread_safe,
        .column_count = callbacks->dim,
        .parameter_column_count = callbacks->dim,
        .column_names = whole->extras.callbacks.names,
        .extras = &whole->extras,
    };
    whole->extras.direct = &whole->direct;
    whole->direct_extras = whole->extras;
    whole->direct_extras.transformed = false;
    whole->direct = whole->target;
    whole->direct.extras = &whole->direct_extras;
    return &whole->target;
}
