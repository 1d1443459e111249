#include "adapt/start.h"

#include <math.h>

#include "base/text.h"

enum { ATTEMPTS = 100, CLIMBING_ROUNDS = 3000 };

void spread_points(stream *random, size_t dim, double reach, lanes *x) {
    for (size_t i = 0; i < dim; i++) {
        FOR_LANES (k) {
            double u = stream_uniform(random) * (k + 1);
            int other = (int)u; /* Shuffles as it fills. The rest of u places it in its eighth. */
            x[i].at[k] = x[i].at[other];
            x[i].at[other] = reach * (2 * (k + u - other) / LANES - 1);
        }
    }
}

static metro_status draw_opaque(group *chains, int lane, metro_random *random) {
    const metro_callbacks *c = target_callbacks(chains->target);
    c->opaque.start(group_opaque(chains, &chains->now, lane), random, c->user);
    return extras_fault(chains->target->extras, &chains->worker->error);
}

/* Starts from the lane of `next.x`. Adds the lane to `changed` if its point is new. */
static metro_status draw_point(group *chains, int lane, const start_plan *plan, lane_set *changed) {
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
    lane_put(chains->now.x, lane, chains->dim, work->x);
    return METRO_OK;
}

static metro_status refuse_start(group *chains, lane_set invalid, int attempts) {
    int lane = __builtin_ctz(invalid);
    const target_methods *methods = chains->target->methods;
    metro_error reason;
    double log_density = chains->now.log_density->at[lane];
    if (isfinite(log_density))
        fail(&reason, METRO_ERROR_SAMPLING, "the gradient is not finite there");
    else if (!methods->explain || !methods->explain(chains->worker->workspace, lane, &reason))
        fail(&reason, METRO_ERROR_SAMPLING, "the log density is %g there", log_density);
    fail(&reason, METRO_ERROR_SAMPLING,
         "%s\nGive initial values inside the support, or declare the variables' bounds.",
         reason.message);
    char what[80] = "cannot start";
    if (attempts > 1)
        format_into(what, sizeof what, "no valid start in %d attempts, the last", attempts);
    TRY(group_observe(chains));
    return group_fail(chains, invalid, what, chains->now.x, reason.message);
}

static metro_status find_support(const ensemble *all, group *chains, const start_plan *plan,
                                 point_extent extent) {
    uint32_t first = plan->nested ? 0 : (uint32_t)chains->first_chain;
    stream points = stream_open(all->seed, STREAM_START, first);
    metro_random random[LANES];
    FOR_LANES (k)
        random[k].source = stream_open(all->seed, STREAM_START, first + k);
    lane_set invalid = chains->live;
    for (int attempt = 0; invalid; attempt++) {
        spread_points(&points, chains->dim, 2, chains->next.x);
        lane_set changed = chains->now.opaque || !attempt ? invalid : 0;
        FOR_LANES_IN (k, attempt < ATTEMPTS ? invalid : 0)
            TRY(chains->now.opaque ? draw_opaque(chains, k, &random[k])
                                   : draw_point(chains, k, plan, &changed));
        if (!changed || attempt == ATTEMPTS)
            return refuse_start(chains, invalid, attempt);
        TRY(group_evaluate(chains, &chains->now, extent, chains->live));
        size_t size = extent == WITH_DENSITY ? 1 : 1 + 2 * chains->dim;
        invalid = chains->live & ~all->ops->finite(size, chains->now.log_density);
    }
    chains->known = extent;
    return METRO_OK;
}

metro_status start_group(const ensemble *all, group *chains, const start_plan *plan) {
    bool uses_gradient = all->needs_gradient || (plan->climb && all->target->has_gradient);
    TRY(find_support(all, chains, plan, uses_gradient ? WITH_GRADIENT : WITH_DENSITY));
    if (uses_gradient && all->target->extras && chains->first_chain == 0)
        TRY(check_gradient(chains));
    if (plan->climb)
        TRY(climb_to_modes(chains,
                           (climb_plan){chains->live, CLIMBING_ROUNDS, NO_GAIN, plan->interrupt},
                           &(lane_set){0}));
    else if (!plan->values && worth_scouting(all) && (plan->nested || !chains->first_chain))
        TRY(scout_for_modes(all, chains, plan->divides));
    TRY(group_know(chains, all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY));
    for (const move *self = all->moves; self < all->moves + all->move_count; self++) {
        if (self->kernel->start)
            TRY(self->kernel->start(chains, self));
    }
    return METRO_OK;
}
