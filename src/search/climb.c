/* L-BFGS (Nocedal 1980) in lock step. Each round makes one trial in every lane; a lane that gains
 * enough moves there, and one that does not shortens its step. Without a gradient it uses central
 * differences. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/start.h"

enum { PAIRS = 8, MOST_FAILURES = 40, IDLE_STEPS = 5 };

/* The arrays have dim entries. Pair 0 is the newest, and a lane's unused pairs are zero. */
typedef struct climber {
    group *chains;
    climb_plan plan;
    lanes *moves, *turns; /* For each pair: the step s, and the fall y in the gradient. */
    lanes *direction;
    lanes inverse_curvatures[PAIRS]; /* 1 / s.y */
    lanes scale, length;             /* s.y / y.y, and the share of `direction` to try. */
    int failures[LANES], idle[LANES];
    lane_set arrived; /* Where next to nothing is left to gain. */
} climber;

static metro_status difference_gradient(group *chains, point *at, lane_set wanted) {
    lanes heights[2], *x = memcpy(chains->noise, at->x, chains->dim * sizeof(lanes));
    for (size_t i = 0; i < chains->dim; i++) {
        lanes step;
        for (int side = 0; side < 2; side++) {
            FOR_LANES (k) {
                step.at[k] = 1e-6 * (1 + fabs(at->x[i].at[k]));
                x[i].at[k] = at->x[i].at[k] + (side ? step.at[k] : -step.at[k]);
            }
            point probe = {.log_density = &heights[side], .x = x};
            TRY(group_evaluate(chains, &probe, WITH_DENSITY, wanted));
        }
        x[i] = at->x[i];
        FOR_LANES (k) {
            double slope = (heights[1].at[k] - heights[0].at[k]) / (2 * step.at[k]);
            at->gradient[i].at[k] = isfinite(slope) ? slope : 0; /* At a wall, go along it. */
        }
    }
    return METRO_OK;
}

/* The two-loop recursion. */
static void choose_direction(climber *c) {
    const lane_ops *ops = c->chains->ops;
    size_t dim = c->chains->dim;
    lanes shares[PAIRS], *q = memcpy(c->direction, c->chains->now.gradient, dim * sizeof(lanes));
    for (size_t p = 0; p < PAIRS; p++) {
        ops->dot(dim, c->moves + p * dim, q, &shares[p]);
        FOR_LANES (k)
            shares[p].at[k] *= -c->inverse_curvatures[p].at[k];
        ops->combine(dim, &ONES, q, &shares[p], c->turns + p * dim, q);
    }
    ops->combine(dim, &c->scale, q, &ZEROS, q, q);
    for (size_t p = PAIRS; p--;) {
        lanes share;
        ops->dot(dim, c->turns + p * dim, q, &share);
        FOR_LANES (k)
            share.at[k] = -shares[p].at[k] - share.at[k] * c->inverse_curvatures[p].at[k];
        ops->combine(dim, &ONES, q, &share, c->moves + p * dim, q);
    }
}

static void push_where(const climber *c, lane_set chosen, size_t size, const lanes *newest,
                       lanes *pairs) {
    for (size_t p = PAIRS; p--;)
        c->chains->ops->copy_where(size, chosen, p ? pairs + (p - 1) * size : newest,
                                   pairs + p * size);
}

/* Where the density does not curve down there is no pair to learn from, so the step grows. */
static void learn(climber *c, lane_set moved) {
    group *chains = c->chains;
    const lanes minus_one = lanes_of(-1);
    lanes *s = chains->shift, *y = chains->noise, sy, yy, inverse;
    chains->ops->combine(chains->dim, &ONES, chains->next.x, &minus_one, chains->now.x, s);
    chains->ops->combine(chains->dim, &ONES, chains->now.gradient, &minus_one,
                         chains->next.gradient, y);
    chains->ops->dot(chains->dim, s, y, &sy);
    chains->ops->dot(chains->dim, y, y, &yy);
    lane_set curved = 0;
    FOR_LANES (k) {
        inverse.at[k] = 1 / sy.at[k];
        if (!lane_in(moved, k))
            continue;
        bool usable = sy.at[k] > 0 && isnormal(sy.at[k] / yy.at[k]) && isnormal(inverse.at[k]);
        curved |= (lane_set)usable << k;
        c->scale.at[k] = usable ? sy.at[k] / yy.at[k] : c->scale.at[k];
        c->length.at[k] = usable ? 1 : 2 * c->length.at[k];
    }
    push_where(c, curved, chains->dim, s, c->moves);
    push_where(c, curved, chains->dim, y, c->turns);
    push_where(c, curved, 1, &inverse, c->inverse_curvatures);
}

static metro_status take_round(climber *c, lane_set *active) {
    group *chains = c->chains;
    const lanes *now = chains->now.log_density, *next = chains->next.log_density;
    bool has_gradient = chains->target->has_gradient;
    lanes slope;
    choose_direction(c);
    chains->ops->dot(chains->dim, c->direction, chains->now.gradient, &slope);
    chains->ops->combine(chains->dim, &ONES, chains->now.x, &c->length, c->direction,
                         chains->next.x);
    TRY(group_evaluate(chains, &chains->next, has_gradient ? WITH_GRADIENT : WITH_DENSITY,
                       *active));
    lane_set moved = 0;
    FOR_LANES_IN (k, *active)
        moved |= (lane_set)(next->at[k] - now->at[k] > 1e-4 * c->length.at[k] * slope.at[k]) << k;
    if (moved && !has_gradient)
        TRY(difference_gradient(chains, &chains->next, moved));
    moved &= chains->ops->finite(1 + 2 * chains->dim, chains->next.log_density);
    FOR_LANES_IN (k, *active) {
        bool gained = lane_in(moved, k);
        c->failures[k] = gained ? 0 : c->failures[k] + 1;
        c->idle[k] = !gained                                         ? c->idle[k]
                     : next->at[k] - now->at[k] < c->plan.least_gain ? c->idle[k] + 1
                                                                     : 0;
        c->length.at[k] *= gained ? 1 : 0.3;
        bool level = c->inverse_curvatures[0].at[k] > 0 && fabs(slope.at[k]) < 1e-4;
        c->arrived = (c->arrived & ~(1U << k)) | (lane_set)level << k;
        if (c->failures[k] == MOST_FAILURES || c->idle[k] == IDLE_STEPS || !(slope.at[k] > 0))
            *active &= ~(1U << k);
    }
    learn(c, moved);
    group_accept(chains, moved, WITH_GRADIENT);
    return METRO_OK;
}

static metro_status climb(climber *c) {
    const volatile sig_atomic_t *interrupt = c->plan.interrupt;
    group *chains = c->chains;
    if (!chains->target->has_gradient)
        TRY(difference_gradient(chains, &chains->now, chains->live));
    lanes squared;
    chains->ops->dot(chains->dim, chains->now.gradient, chains->now.gradient, &squared);
    FOR_LANES (k)
        c->scale.at[k] = 1 / sqrt(1 + squared.at[k]);
    lane_set active = c->plan.climbers;
    for (int round = 0; active && round < c->plan.rounds &&
                        !(interrupt && __atomic_load_n(interrupt, __ATOMIC_RELAXED));
         round++)
        TRY(take_round(c, &active));
    chains->known = chains->target->has_gradient ? WITH_GRADIENT : WITH_DENSITY;
    return METRO_OK;
}

metro_status climb_to_modes(group *chains, climb_plan plan, lane_set *arrived) {
    size_t dim = chains->dim;
    lanes *storage = lanes_alloc((2 * PAIRS + 1) * dim);
    if (!storage)
        return fail_memory(&chains->worker->error);
    climber c = {.chains = chains,
                 .plan = plan,
                 .direction = storage,
                 .moves = storage + dim,
                 .turns = storage + (1 + PAIRS) * dim,
                 .length = lanes_of(1)};
    metro_status status = climb(&c);
    *arrived = c.arrived;
    free(storage);
    return status;
}
