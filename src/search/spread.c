#include "search/spread.h"

#include <math.h>
#include <string.h>

#include "base/policy.h"
#include "search/probes.h"
#include "search/scales.h"

enum { MOST_RETREATS = 4 };

static const double REACHES[LANES] = {1.5, 2, 2, 3, 6, 25, 200, 3000};
static const double NEAR_REACHES[LANES] = {5, 6, 7, 8, 10, 13, 18, 30}; /* In sd. */
static const double SHARED_RATIO = 3.5;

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

/* A point that the model rules out goes part of the way back to its chain's. */
static metro_status make_valid(explorer *e, lane_set *valid) {
    group *g = &e->lanes;
    const lanes quarter = lanes_of(0.25), rest = lanes_of(0.75);
    point_extent extent = g->target->has_gradient ? WITH_GRADIENT : WITH_DENSITY;
    for (int retreat = 0;; retreat++) {
        TRY(group_evaluate(g, &g->now, extent, ALL_LANES));
        *valid = g->ops->finite(1 + (1 + (size_t)extent) * g->dim, g->now.log_density);
        if (*valid == ALL_LANES || retreat == MOST_RETREATS)
            return METRO_OK;
        g->ops->combine(g->dim, &quarter, g->now.x, &rest, e->chains, g->shift);
        g->ops->copy_where(g->dim, ALL_LANES & ~*valid, g->shift, g->now.x);
    }
}

metro_status spread_with_scales_held(explorer *e, const double *falls, lane_set *valid) {
    /* The scales that each lane holds, from the steepest, and how far to the steep side. */
    static const struct {
        size_t first, end;
        double distance;
    } HOLDS[LANES] = {{0, 1, 1},  {0, 1, 2}, {0, 2, 1}, {0, 4, 1},
                      {0, 16, 1}, {1, 2, 1}, {2, 3, 1}, {0, 1, -1}};
    group *g = &e->lanes;
    lane_set moved = 0;
    memcpy(g->now.x, e->chains, g->dim * sizeof(lanes));
    for (size_t i = 0; i < g->dim; i++)
        e->is_free[i] = ONES;
    size_t i = next_scale(falls, g->dim, g->dim);
    for (size_t rank = 0; i < g->dim && rank < 16; rank++) {
        FOR_LANES (k) {
            if (rank < HOLDS[k].first || rank >= HOLDS[k].end)
                continue;
            g->now.x[i].at[k] += HOLDS[k].distance * copysign(HELD_AT, falls[i]);
            e->is_free[i].at[k] = 0;
            moved |= 1U << k;
        }
        i = next_scale(falls, g->dim, i);
    }
    *valid = 0;
    TRY(moved ? make_valid(e, valid) : METRO_OK);
    *valid &= moved;
    return METRO_OK;
}

/* Many models do not know their signs, so the first lane tries a change of them all. */
static void lay_mirror_image(explorer *e, const region *here, const double *falls) {
    for (size_t i = 0; i < e->lanes.dim; i++)
        e->lanes.now.x[i].at[0] = here->centre[i].at[0] * (falls[i] != 0 ? 1 : -1);
}

metro_status spread_at_random(explorer *e, const region *here, const double *falls, size_t batch,
                              lane_set *valid) {
    group *g = &e->lanes;
    stream random = stream_open(e->past->all->seed, STREAM_PROBES, 1 + 2 * (uint32_t)batch);
    random_kind kind = random_kind_of(batch);
    spread_points(&random, g->dim, 1, g->now.x);
    FOR_LANES (k) {
        /* A costly target gets only the first batch, so that has some of each. */
        random_kind own = !batch && k / 2 == 1 ? NEAR_DIAGONAL : kind;
        double size = pow(SHARED_RATIO, (k >> 1) + stream_uniform(&random) - 0.5);
        for (size_t i = 0; i < g->dim; i++) {
            double *x = &g->now.x[i].at[k], most = most_move(e, falls, i);
            double edge = falls[i] != 0 ? most : most / 2 + fabs(here->centre[i].at[0]);
            if (own == AROUND_ORIGIN)
                *x *= fmin(REACHES[k], edge);
            else if (own == NEAR_DIAGONAL)
                *x = (k % 2 ? 1 : -1) * fmin(size * (1 + *x / 4), edge);
            else
                *x = here->centre[i].at[0] +
                     *x * fmin(NEAR_REACHES[k] * here->shape.scales[i], most);
        }
    }
    if (!batch)
        lay_mirror_image(e, here, falls);
    return make_valid(e, valid);
}

metro_status spread_along_rays(explorer *e, const region *here, const double *falls, size_t batch,
                               lane_set *valid) {
    group *g = &e->lanes;
    lanes heights = lanes_of(-INFINITY);
    memcpy(g->now.x, e->chains, g->dim * sizeof(lanes));
    TRY(probes_fill_boxes(batch) ? probe_boxes(e, here, falls, batch / 2, &heights)
                                 : probe_rays(e, here, falls, batch / 2, &heights));
    lane_set chosen = g->ops->finite(1, &heights);
    *valid = 0;
    TRY(chosen ? make_valid(e, valid) : METRO_OK);
    *valid &= chosen;
    return METRO_OK;
}

metro_status spread_at_landmarks(explorer *e, const region *here, size_t first, lane_set *found) {
    const metro_target *target = e->lanes.target;
    const point *next = &e->lanes.next;
    lane_set laid = 0, outside = 0;
    memcpy(next->x, here->centre, e->lanes.dim * sizeof(lanes));
    for (int k = 0; k < LANES && first + (size_t)k < target->landmark_count; k++) {
        const landmark *mark = &target->landmarks[first + (size_t)k];
        laid |= 1U << k;
        for (size_t n = 0, i = mark->first; n < mark->count; n++, i++) {
            next->x[i].at[k] = mark->values[n * mark->stride];
            outside |= (lane_set)!region_spans(here, i, next->x[i].at[k], 1) << k;
        }
    }
    TRY(explorer_evaluate(e));
    const lanes lowest = lanes_of(here->facts.lowest - NEGLIGIBLE);
    const lanes highest = lanes_of(here->facts.highest);
    *found = laid & ((outside & e->lanes.ops->less(&lowest, next->log_density)) |
                     e->lanes.ops->less(&highest, next->log_density));
    return METRO_OK;
}
