#include "adapt/tail_index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"
#include "search/explorer.h"

/* Ray 2 i takes coordinate i down from its centre, and ray 2 i + 1 takes it up. */
typedef struct tail_probe {
    explorer far;
    tail *tails;
    lanes near;     /* The log densities from which the lanes set out. */
    double floor;   /* Of a tail that is worth following. */
    int runaway;    /* The lane whose far point has run away, or -1. */
    bool *is_steep; /* For each ray. */
} tail_probe;

/* Each lane goes along its ray; or, with no rays, every coordinate goes out together. */
static metro_status go_out(tail_probe *s, const size_t *rays, double factor) {
    group *far = &s->far.lanes;
    lanes *x = memcpy(far->next.x, s->far.chains, far->dim * sizeof *x);
    FOR_LANES (k) {
        for (size_t i = 0; !rays && i < far->dim; i++)
            x[i].at[k] = s->tails[i].centre + factor * (x[i].at[k] - s->tails[i].centre);
        if (rays) {
            const tail *own = &s->tails[rays[k] / 2];
            x[rays[k] / 2].at[k] = own->centre + (rays[k] % 2 ? factor : -factor) * own->spread;
        }
    }
    return group_evaluate(far, &far->next,
                          s->far.past->all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY,
                          ALL_LANES);
}

/* How many times as far out a ray has gone as its chain is. */
static double factor_of(const tail_probe *s, size_t ray, int lane) {
    const tail *own = &s->tails[ray / 2];
    double offset = fabs(s->far.chains[ray / 2].at[lane] - own->centre) / own->spread;
    return FAR_OUT / fmin(fmax(offset, 1), FAR_OUT / 2);
}

/* A point that is ruled out, or cannot be computed, shows no tail. */
static lane_set heavy_lanes(const tail_probe *s, const size_t *rays) {
    lane_set heavy = 0;
    FOR_LANES (k) {
        double fall = s->near.at[k] - s->far.lanes.next.log_density->at[k];
        double index = rays ? fall / log(factor_of(s, rays[k], k)) - 1
                            : fall / log(FAR_OUT) - (double)s->far.lanes.dim;
        heavy |= (lane_set)(isfinite(index) && index < HEAVY_INDEX) << k;
    }
    return heavy;
}

static metro_status follow(tail_probe *s, const size_t *rays, lane_set level) {
    const group *far = &s->far.lanes;
    const lanes floor = lanes_of(s->floor);
    double factor = FAR_OUT;
    while ((level &= far->ops->less(&floor, far->next.log_density) &
                     far->ops->finite(1, far->next.log_density))) {
        FOR_LANES_IN (k, level) {
            for (size_t i = 0; i < far->dim; i++)
                s->runaway = fabs(far->next.x[i].at[k]) > RUNAWAY_VALUE ? k : s->runaway;
        }
        if (s->runaway >= 0 || factor > RUNAWAY_VALUE * RUNAWAY_VALUE)
            break;
        TRY(go_out(s, rays, factor *= FAR_OUT));
    }
    return METRO_OK;
}

/* At the joint far points, -(x - centre) d log p / dx is 1 plus a guess at each ray's index. So
 * most rays need no evaluation of their own. */
static void rule_out_rays(tail_probe *s) {
    const point *far = &s->far.lanes.next;
    for (size_t i = 0; i < s->far.lanes.dim; i++) {
        int votes[2] = {0};
        FOR_LANES_IN (k, s->far.past->all->needs_gradient ? ALL_LANES : 0) {
            double offset = far->x[i].at[k] - s->tails[i].centre;
            if (isfinite(far->log_density->at[k]) && fabs(offset) > 3 * s->tails[i].spread)
                votes[offset > 0] += -offset * far->gradient[i].at[k] > 2 * HEAVY_INDEX ? 1 : -1;
        }
        for (size_t side = 0; side < 2; side++)
            s->is_steep[2 * i + side] = votes[side] > 0 || !(s->tails[i].spread > 0);
    }
}

/* Fills the lanes from ray `*next` on. False if none was left. */
static bool pick_rays(const tail_probe *s, size_t *next, size_t end, size_t *rays) {
    int count = 0;
    for (; count < LANES && *next < end; ++*next) {
        rays[count] = *next % (2 * s->far.lanes.dim);
        count += !s->is_steep[rays[count]];
    }
    for (int k = count; count && k < LANES; k++)
        rays[k] = rays[k - count];
    return count;
}

/* A tail probe that runs out of evaluations leaves the other rays to the next. */
static metro_status probe_rays(tail_probe *s, size_t *next) {
    size_t end = *next + 2 * s->far.lanes.dim, rays[LANES] = {0};
    double passes = TAIL_PROBE_SHARE * (double)s->far.host->count.passes;
    while (passes > 0 && s->runaway < 0 && pick_rays(s, next, end, rays)) {
        TRY(go_out(s, rays, FAR_OUT));
        lane_set heavy = heavy_lanes(s, rays);
        FOR_LANES_IN (k, heavy)
            s->tails[rays[k] / 2].has_low_index = true;
        TRY(follow(s, rays, heavy));
        passes -= !heavy;
    }
    return METRO_OK;
}

static metro_status probe_tails(tail_probe *s, bool follows, size_t *next_ray) {
    size_t dim = s->far.lanes.dim;
    s->near = *s->far.lanes.next.log_density;
    s->floor = follows ? -INFINITY : INFINITY;
    FOR_LANES (k)
        s->floor = fmax(s->floor, s->near.at[k] - DEEPEST_PLATEAU);
    TRY(go_out(s, NULL, FAR_OUT));
    lane_set heavy = heavy_lanes(s, NULL);
    for (size_t i = 0; i < dim; i++)
        s->tails[i].has_low_index = __builtin_popcount(heavy) >= LANES / 2;
    rule_out_rays(s);
    TRY(follow(s, NULL, heavy));
    return probe_rays(s, next_ray);
}

metro_status tail_index_measure(ensemble *all, const history *past, bool follows,
                                metro_error *error) {
    tail_probe s = {.tails = all->sides.scaling.tails, .runaway = -1};
    for (size_t i = 0; i < all->dim; i++)
        s.tails[i].spread = history_robust_spread(past, SNAPSHOT_X + i, &s.tails[i].centre);
    TRY(explorer_open(&s.far, past, error));
    s.is_steep = calloc(2 * all->dim + 1, sizeof *s.is_steep);
    metro_status status = s.is_steep ? probe_tails(&s, follows, &all->sides.scaling.next_ray)
                                     : fail_memory(&s.far.lanes.worker->error);
    free(s.is_steep);
    for (size_t i = 0; s.runaway >= 0 && i < all->dim; i++)
        all->groups->now.x[i].at[0] = s.far.lanes.next.x[i].at[s.runaway];
    TRY(explorer_close(&s.far, true, status, error));
    return s.runaway >= 0 ? ensemble_evaluate_anew(all, error) : METRO_OK;
}
