#include "search/start.h"

#include <math.h>

#include "base/arena.h"
#include "base/text.h"
#include "search/climb.h"
#include "search/spread.h"

enum { CLIMBING_ROUNDS = 3000 };

/* A range for every unconstrained coordinate, and the attempts that it gets. */
typedef struct start_range {
    double centre, reach;
    int attempts;
} start_range;

/* Each is tried where those before it fail. A large constrained matrix is singular to rounding
 * unless its coordinates are small, and a long ordered vector runs far out unless they are low. */
static const start_range RANGES[] = {{0, 2, 100},  {0, 1, 4},    {0, 0.5, 4},  {0, 0.25, 4},
                                     {0, 0.1, 4},  {0, 0.01, 4}, {-1, 0.5, 5}, {-2, 0.5, 5},
                                     {-3, 0.5, 5}, {-4, 0.5, 5}, {-5, 0.5, 5}, {-6, 0.5, 5}};

/* A ratio of the log densities at a point and at its half. A normal's is 4, or 30 if its scale goes
 * from e^-2 to e^-1. */
static const double STEEP = 1000;

static metro_status draw_opaque(group *chains, int lane, metro_random *random) {
    const metro_callbacks *c = target_callbacks(chains->target);
    c->opaque.start(group_opaque(chains, &chains->now, lane), random, c->user);
    return extras_fault(chains->target->extras, &chains->worker->error);
}

/* Leaves in the worker's x the lane of `next.x`, with the values that the user has given. Adds the
 * lane to `changed` if that is not its point now. */
static metro_status complete_point(group *chains, int lane, const start_plan *plan,
                                   lane_set *changed) {
    const metro_target *target = chains->target;
    const target_extras *extras = target->extras;
    worker *work = chains->worker;
    for (size_t i = 0; i < chains->dim; i++) {
        work->x[i] = chains->next.x[i].at[lane];
        if (plan->point)
            TRY(extras_place(target, i, plan->point[i], work->x, &work->error));
        else if (extras && !extras->transformed)
            work->x[i] = interval_constrain(extras->support[i], work->x[i]).value;
    }
    if (plan->values)
        TRY(target->methods->unconstrain(work->workspace, plan->values, work->x, &work->error));
    for (size_t i = 0; i < chains->dim; i++)
        *changed |= (lane_set)(work->x[i] != chains->now.x[i].at[lane]) << lane;
    return METRO_OK;
}

static metro_status draw_point(group *chains, int lane, const start_plan *plan, lane_set *changed) {
    TRY(complete_point(chains, lane, plan, changed));
    lane_put(chains->now.x, lane, chains->dim, chains->worker->x);
    return METRO_OK;
}

/* The target knows this only until it is next used, as it is to draw another point. */
static void explain_start(group *chains, int lane, metro_error *reason) {
    const target_methods *methods = chains->target->methods;
    double log_density = chains->now.log_density->at[lane];
    if (isfinite(log_density))
        fail(reason, METRO_ERROR_SAMPLING, "the gradient is not finite there");
    else if (!methods->explain || !methods->explain(chains->worker->workspace, lane, reason))
        fail(reason, METRO_ERROR_SAMPLING, "the log density is %g there", log_density);
}

static metro_status refuse_start(group *chains, lane_set invalid, int attempts,
                                 metro_error *reason) {
    fail(reason, METRO_ERROR_SAMPLING,
         "%s\nGive initial values inside the support, or declare the variables' bounds.",
         reason->message);
    char what[80] = "cannot start";
    if (attempts > 1)
        format_into(what, sizeof what, "no valid start in %d attempts, the last", attempts);
    TRY(group_observe(chains));
    return group_fail(chains, invalid, what, chains->now.x, reason->message);
}

/* NULL after the last attempt. */
static const start_range *range_of(int attempt) {
    for (size_t r = 0; r < COUNT_OF(RANGES); attempt -= RANGES[r++].attempts) {
        if (attempt < RANGES[r].attempts)
            return &RANGES[r];
    }
    return NULL;
}

static void spread_over(const start_range *range, stream *random, size_t dim, lanes *x) {
    spread_points(random, dim, range->reach, x);
    for (size_t i = 0; i < dim; i++) {
        FOR_LANES (k)
            x[i].at[k] += range->centre;
    }
}

static lane_set valid_lanes(const group *chains, const point *at, point_extent extent) {
    return chains->ops->finite(extent == WITH_DENSITY ? 1 : 1 + 2 * chains->dim, at->log_density);
}

static metro_status find_support(const ensemble *all, group *chains, const start_plan *plan,
                                 point_extent extent) {
    uint32_t first = plan->nested ? 0 : (uint32_t)chains->first_chain;
    stream points = stream_open(all->seed, STREAM_START, first);
    metro_random random[LANES];
    FOR_LANES (k)
        random[k].source = stream_open(all->seed, STREAM_START, first + k);
    lane_set invalid = chains->live;
    metro_error reason = {0};
    for (int attempt = 0; invalid; attempt++) {
        const start_range *range = range_of(attempt);
        if (!range)
            return refuse_start(chains, invalid, attempt, &reason);
        spread_over(range, &points, chains->dim, chains->next.x);
        lane_set changed = chains->now.opaque || !attempt ? invalid : 0;
        FOR_LANES_IN (k, invalid)
            TRY(chains->now.opaque ? draw_opaque(chains, k, &random[k])
                                   : draw_point(chains, k, plan, &changed));
        if (!changed)
            return refuse_start(chains, invalid, attempt, &reason);
        TRY(group_evaluate(chains, &chains->now, extent, chains->live));
        invalid = chains->live & ~valid_lanes(chains, &chains->now, extent);
        if (invalid)
            explain_start(chains, __builtin_ctz(invalid), &reason);
    }
    chains->known = extent;
    return METRO_OK;
}

/* Puts in `next.x` the lanes' points with their random coordinates halved, and keeps in `moving`
 * the lanes that have any. */
static metro_status propose_halves(group *chains, const start_plan *plan, lane_set *moving) {
    lane_set changed = 0;
    FOR_LANES_IN (k, *moving) {
        for (size_t i = 0; i < chains->dim; i++)
            chains->next.x[i].at[k] = chains->now.x[i].at[k] / 2;
        TRY(complete_point(chains, k, plan, &changed));
        lane_put(chains->next.x, k, chains->dim, chains->worker->x);
    }
    *moving = changed;
    return METRO_OK;
}

/* A valid start may still be of no use, as where a nearly singular matrix gives a log density of
 * -1e70 and a gradient that is all rounding. It is halved for as long as that gains so much. */
static metro_status leave_steep_slopes(group *chains, const start_plan *plan) {
    const lanes *now = chains->now.log_density, *half = chains->next.log_density;
    for (lane_set moving = chains->live; moving;) {
        TRY(propose_halves(chains, plan, &moving));
        TRY(group_evaluate(chains, &chains->next, chains->known, moving));
        moving &= valid_lanes(chains, &chains->next, chains->known);
        FOR_LANES_IN (k, moving) {
            if (-now->at[k] < STEEP * (fabs(half->at[k]) + (double)chains->dim))
                moving &= ~(1U << k);
        }
        group_accept(chains, moving, chains->known);
    }
    return METRO_OK;
}

metro_status start_group(const ensemble *all, group *chains, const start_plan *plan) {
    const target_extras *extras = all->target->extras;
    bool uses_gradient = all->needs_gradient || (plan->climb && all->target->has_gradient);
    TRY(find_support(all, chains, plan, uses_gradient ? WITH_GRADIENT : WITH_DENSITY));
    if (!extras) /* Callbacks have no constrained matrices, and their calls may be dear. */
        TRY(leave_steep_slopes(chains, plan));
    if (uses_gradient && extras && chains->first_chain == 0)
        TRY(check_gradient(chains));
    if (plan->climb)
        TRY(climb_to_modes(chains,
                           (climb_plan){.climbers = chains->live,
                                        .rounds = CLIMBING_ROUNDS,
                                        .least_gain = 1e-9,
                                        .interrupt = plan->interrupt},
                           &(lane_set){0}));
    TRY(group_know(chains, all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY));
    for (const move *self = all->moves; self < all->moves + all->move_count; self++) {
        if (self->kernel->start)
            TRY(self->kernel->start(chains, self));
    }
    return METRO_OK;
}
