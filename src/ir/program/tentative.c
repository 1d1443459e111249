/* Evaluates points that may be absurd. If a group meets trouble, each lane is run alone, so that
 * what a lane gives still depends on its own point only. */
#include "base/try.h"
#include "ir/program/host.h"
#include "lanes/ops.h"

enum { WORK_FACTOR = 4, LEAST_WORK = 4000 }; /* For each vector, in passes and calls. */
enum { MOST_REGION_BYTES = 1 << 28 };        /* Only an ordinary evaluation gets more. */

static bool has_fatal_fault(const workspace *w, lane_set among) {
    FOR_LANES_IN (k, w->faulted & among) {
        if (w->faults[k].site->is_fatal)
            return true;
    }
    return false;
}

/* Whether the points are to blame, and not an interrupt or the host's memory. */
static bool is_trouble(const workspace *w, model_outcome outcome, lane_set among) {
    switch (outcome) {
    case MODEL_FAILED: return has_fatal_fault(w, among);
    case MODEL_NEEDS_SCRATCH: return w->scratch.size >= MOST_REGION_BYTES;
    case MODEL_NEEDS_TAPE: return w->tape.size >= MOST_REGION_BYTES;
    default: return outcome == MODEL_TOO_DEEP || outcome == MODEL_TOO_LONG;
    }
}

/* A try that is cut short may leave faults that a solver would have withdrawn, so they go. */
static metro_status try_lanes(workspace *w, lane_set wanted, metro_error *error) {
    w->faulted &= ~wanted;
    w->given_up &= ~wanted;
    for (model_outcome outcome; (outcome = run_group(w, wanted & ~w->faulted));) {
        if (is_trouble(w, outcome, wanted)) {
            w->given_up |= wanted;
            w->faulted &= outcome == MODEL_FAILED ? ALL_LANES : ~wanted;
            break;
        }
        TRY(recover(w, outcome, error));
    }
    return METRO_OK;
}

static metro_status try_each_alone(workspace *w, lane_set wanted, metro_error *error) {
    const metro_target *target = &w->model->base;
    const group_call whole = w->call;
    lanes log_density = {0};
    if (!w->lone_gradient && !(w->lone_gradient = lanes_alloc(target->dim + 1)))
        return fail_memory(error);
    w->call.log_density = &log_density;
    w->call.gradient = whole.gradient ? w->lone_gradient : NULL;
    metro_status status = METRO_OK;
    FOR_LANES_IN (k, wanted) {
        if ((status = try_lanes(w, 1U << k, error)))
            break;
        whole.log_density->at[k] = log_density.at[k];
        if (whole.gradient)
            SIMD_PICK(lane_op_table, target->level)
                ->copy_where(target->dim, 1U << k, w->lone_gradient, whole.gradient);
    }
    w->call = whole;
    return status;
}

metro_status run_tentatively(workspace *w, lane_set wanted, metro_error *error) {
    const long most_work = WORK_FACTOR * w->usual_work;
    w->frame.most_work = most_work > LEAST_WORK ? most_work : LEAST_WORK;
    metro_status status = try_lanes(w, wanted, error);
    if (!status && __builtin_popcount(w->given_up & wanted) > 1)
        status = try_each_alone(w, wanted, error);
    w->frame.most_work = 0;
    return status;
}
