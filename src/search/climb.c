/* Each round makes one trial in every lane. A lane that gains enough moves there, and one that does
 * not shortens its step. The plan's shape may suit one part of the target and not another, so a
 * lane climbs both with it and without, in turn. */
#include "search/climb.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cutoff.h"

enum { PAIRS = 8, MOST_FAILURES = 20, IDLE_STEPS = 3, LAP = 8, MOST_LOST = 1 };

/* The arrays have dim entries. Pair 0 is the newest, and an unused pair has no inverse curvature.
 */
typedef struct climber {
    group *chains;
    climb_plan plan;
    lanes *moves[PAIRS],
        *turns[PAIRS]; /* For each pair: the step s, and the fall y in the gradient. */
    size_t pair_count; /* No lane has more. */
    lanes *direction;
    lanes inverse_curvatures[PAIRS]; /* 1 / s.y */
    lanes scale, length;             /* s.y / y'Ay, and the share of `direction` to try. */
    int failures[LANES], idle[LANES], lost[LANES];
    lane_set shaped; /* Those whose first guess is now the plan's shape. */
    lanes lap_start;
    lanes stalled_at; /* The log density at the latest stall. */
    lane_set arrived; /* Those that stalled with both guesses, at one place. */
} climber;

static metro_status difference_gradient(group *chains, point *at, lane_set wanted) {
    lanes there, *x = memcpy(chains->noise, at->x, chains->dim * sizeof(lanes));
    point probe = {.log_density = &there, .x = x};
    for (size_t i = 0; i < chains->dim; i++) {
        FOR_LANES (k)
            x[i].at[k] += 1e-8 * (1 + fabs(x[i].at[k]));
        TRY(group_evaluate(chains, &probe, WITH_DENSITY, wanted));
        FOR_LANES_IN (k, wanted) {
            double slope = (there.at[k] - at->log_density->at[k]) / (x[i].at[k] - at->x[i].at[k]);
            at->gradient[i].at[k] = isfinite(slope) ? slope : 0; /* At a wall, go along it. */
        }
        x[i] = at->x[i];
    }
    return METRO_OK;
}

metro_status evaluate_with_slope(group *chains, point *at, lane_set wanted) {
    if (chains->target->has_gradient)
        return group_evaluate(chains, at, WITH_GRADIENT, wanted);
    TRY(group_evaluate(chains, at, WITH_DENSITY, wanted));
    return difference_gradient(chains, at, wanted);
}

static void drop_held(const climber *c, lanes *x) {
    for (size_t i = 0; c->plan.is_free && i < c->chains->dim; i++) {
        const lanes is_free = c->plan.is_free[i];
        FOR_LANES (k)
            x[i].at[k] *= is_free.at[k];
    }
}

/* Returns x' A x, for the first guess A. If `replaces`, x becomes A x. */
static lanes apply_guess(const climber *c, lanes *x, bool replaces) {
    const lane_ops *ops = c->chains->ops;
    size_t dim = c->chains->dim;
    lanes squared, of_shape, *whitened = c->chains->next.whitened;
    drop_held(c, x);
    ops->dot(dim, x, x, &squared);
    if (!c->shaped)
        return squared;
    preconditioner_whiten(c->plan.shape, x, whitened);
    ops->dot(dim, whitened, whitened, &of_shape);
    ops->copy_where(1, c->shaped, &of_shape, &squared);
    if (replaces) {
        preconditioner_move(c->plan.shape, NULL, whitened, c->chains->shift);
        ops->copy_where(dim, c->shaped, c->chains->shift, x);
        drop_held(c, x);
    }
    return squared;
}

/* Forgets the pairs, and makes the next step a unit long at most. */
static void begin_afresh(climber *c, lane_set chosen) {
    memcpy(c->direction, c->chains->now.gradient, c->chains->dim * sizeof(lanes));
    lanes squared = apply_guess(c, c->direction, false);
    FOR_LANES_IN (k, chosen) {
        c->scale.at[k] = 1 / sqrt(1 + squared.at[k]);
        c->length.at[k] = 1;
        c->failures[k] = c->idle[k] = 0;
        for (size_t p = 0; p < PAIRS; p++)
            c->inverse_curvatures[p].at[k] = 0;
    }
}

/* The two-loop recursion. */
static void choose_direction(climber *c) {
    const lane_ops *ops = c->chains->ops;
    size_t dim = c->chains->dim;
    lanes shares[PAIRS], *q = memcpy(c->direction, c->chains->now.gradient, dim * sizeof(lanes));
    for (size_t p = 0; p < c->pair_count; p++) {
        ops->dot(dim, c->moves[p], q, &shares[p]);
        FOR_LANES (k)
            shares[p].at[k] *= -c->inverse_curvatures[p].at[k];
        ops->combine(dim, &ONES, q, &shares[p], c->turns[p], q);
    }
    (void)apply_guess(c, q, true);
    ops->combine(dim, &c->scale, q, &ZEROS, q, q);
    for (size_t p = c->pair_count; p--;) {
        lanes share;
        ops->dot(dim, c->turns[p], q, &share);
        FOR_LANES (k)
            share.at[k] = -shares[p].at[k] - share.at[k] * c->inverse_curvatures[p].at[k];
        ops->combine(dim, &ONES, q, &share, c->moves[p], q);
    }
}

/* If no lane has to keep its own as they are, the oldest array is simply used again. */
static void push_where(const climber *c, lane_set chosen, bool are_all, const lanes *newest,
                       lanes **pairs) {
    lanes *oldest = pairs[PAIRS - 1];
    for (size_t p = PAIRS - 1; p; p--) {
        if (are_all)
            pairs[p] = pairs[p - 1];
        else if (p < c->pair_count)
            c->chains->ops->copy_where(c->chains->dim, chosen, pairs[p - 1], pairs[p]);
    }
    pairs[0] = are_all ? oldest : pairs[0];
    c->chains->ops->copy_where(c->chains->dim, chosen, newest, pairs[0]);
}

/* Where the density does not curve down there is no pair to learn from, so the step grows. */
static void learn(climber *c, lane_set moved, lane_set active) {
    group *chains = c->chains;
    const lanes minus_one = lanes_of(-1);
    lanes *s = chains->shift, *y = chains->noise, sy, inverse;
    chains->ops->combine(chains->dim, &ONES, chains->next.x, &minus_one, chains->now.x, s);
    chains->ops->combine(chains->dim, &ONES, chains->now.gradient, &minus_one,
                         chains->next.gradient, y);
    chains->ops->dot(chains->dim, s, y, &sy);
    lanes yy = apply_guess(c, y, false);
    lane_set curved = 0;
    FOR_LANES (k) {
        inverse.at[k] = 1 / sy.at[k];
        if (!lane_in(moved, k))
            continue;
        bool usable = sy.at[k] > 0 && isnormal(sy.at[k] / yy.at[k]) && isnormal(inverse.at[k]);
        curved |= (lane_set)usable << k;
        c->scale.at[k] = usable ? sy.at[k] / yy.at[k] : c->scale.at[k];
        c->length.at[k] = usable ? 1 : 4 * c->length.at[k];
    }
    if (!curved)
        return;
    c->pair_count += c->pair_count < PAIRS;
    push_where(c, curved, !(active & ~curved), s, c->moves);
    push_where(c, curved, !(active & ~curved), y, c->turns);
    for (size_t p = PAIRS; p--;)
        chains->ops->copy_where(1, curved, p ? &c->inverse_curvatures[p - 1] : &inverse,
                                &c->inverse_curvatures[p]);
}

/* To the top of the parabola that has the foreseen slope and the real gain, within limits. */
static double shortening(double gain, double foreseen) {
    double share = 0.5 * foreseen / (foreseen - gain);
    return share > 0.1 ? fmin(share, 0.5) : 0.1;
}

static lane_set known_lanes(const climber *c) {
    const point *now = &c->chains->now;
    lane_set known = 0;
    for (size_t r = 0; c->plan.known && r < c->plan.known->count; r++)
        known |= region_holds(&c->plan.known->at[r], now->log_density, now->x, c->chains->shift);
    return known;
}

static void limit_steps(climber *c) {
    for (size_t i = 0; c->plan.longest_step > 0 && i < c->chains->dim; i++) {
        FOR_LANES (k)
            c->length.at[k] =
                fmin(c->length.at[k], c->plan.longest_step / fabs(c->direction[i].at[k]));
    }
}

static metro_status take_round(climber *c, lane_set *active) {
    group *chains = c->chains;
    const lanes *now = chains->now.log_density, *next = chains->next.log_density;
    bool has_gradient = chains->target->has_gradient;
    lanes slope;
    choose_direction(c);
    limit_steps(c);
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
        c->lost[k] += isnan(next->at[k]);
        c->failures[k] = gained ? 0 : c->failures[k] + 1;
        c->idle[k] = !gained                                         ? c->idle[k]
                     : next->at[k] - now->at[k] < c->plan.least_gain ? c->idle[k] + 1
                                                                     : 0;
        c->length.at[k] *=
            gained ? 1 : shortening(next->at[k] - now->at[k], c->length.at[k] * slope.at[k]);
        if (c->failures[k] == MOST_FAILURES || c->idle[k] == IDLE_STEPS ||
            !(slope.at[k] > 1e-3 * c->plan.least_gain))
            *active &= ~(1U << k);
    }
    learn(c, moved, *active);
    group_accept(chains, moved, WITH_GRADIENT);
    return METRO_OK;
}

/* Lanes below the goal that would not reach it at several times their pace, or where the target
 * keeps failing, which is costly. */
static lane_set hopeless_lanes(climber *c, int round) {
    const lanes *now = c->chains->now.log_density;
    double laps_left = (double)(c->plan.rounds - round) / LAP;
    bool ends_lap = round % LAP == LAP - 1;
    lane_set hopeless = 0;
    FOR_LANES_IN (k, c->plan.goal ? ALL_LANES : 0) {
        double gap = *c->plan.goal - now->at[k], pace = now->at[k] - c->lap_start.at[k];
        bool is_slow = ends_lap && gap > 3 * pace * laps_left;
        hopeless |= (lane_set)(gap > 0 && (is_slow || c->lost[k] > MOST_LOST)) << k;
    }
    c->lap_start = ends_lap ? *now : c->lap_start;
    return hopeless;
}

static bool must_stop(const climber *c) {
    return cutoff_is_due() ||
           (c->plan.interrupt && __atomic_load_n(c->plan.interrupt, __ATOMIC_RELAXED));
}

static metro_status climb(climber *c) {
    group *chains = c->chains;
    if (!chains->target->has_gradient)
        TRY(difference_gradient(chains, &chains->now, c->plan.climbers));
    begin_afresh(c, ALL_LANES);
    lane_set active = c->plan.climbers;
    for (int round = 0; active && round < c->plan.rounds && !must_stop(c); round++) {
        lane_set before = active;
        TRY(take_round(c, &active));
        lane_set ended = known_lanes(c) | hopeless_lanes(c, round), stalled = before & ~active;
        FOR_LANES_IN (k, stalled) {
            double gain = chains->now.log_density->at[k] - c->stalled_at.at[k];
            c->arrived |= (lane_set)(!c->plan.shape || gain < 5 * c->plan.least_gain) << k;
            c->stalled_at.at[k] = chains->now.log_density->at[k];
        }
        lane_set turning = round == c->plan.rounds / 2 && c->plan.shape ? before : stalled;
        turning &= ~c->arrived & ~ended;
        active = (active | turning) & ~ended;
        c->shaped ^= turning;
        if (turning)
            begin_afresh(c, turning);
    }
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
                 .shaped = plan.shape ? ALL_LANES & ~plan.begin_plain : 0,
                 .lap_start = *chains->now.log_density,
                 .stalled_at = lanes_of(-INFINITY)};
    for (size_t p = 0; p < PAIRS; p++) {
        c.moves[p] = storage + (1 + p) * dim;
        c.turns[p] = storage + (1 + PAIRS + p) * dim;
    }
    metro_status status = climb(&c);
    *arrived = c.arrived;
    free(storage);
    return status;
}
