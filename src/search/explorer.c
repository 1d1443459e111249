#include "search/explorer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/policy.h"

static void set_tentative(const explorer *e, bool tentative) {
    const target_methods *methods = e->lanes.target->methods;
    if (methods->set_tentative)
        methods->set_tentative(e->lanes.worker->workspace, tentative);
}

/* With few chains, earlier snapshots fill the lanes. */
static void take_chains(explorer *e) {
    const history *past = e->past;
    size_t chains = past->all->chains;
    FOR_LANES (k) {
        size_t back = (size_t)k / chains * past->length / LANES;
        for (size_t i = 0; i < past->all->dim; i++)
            e->chains[i].at[k] =
                history_value(past, (size_t)k % chains, SNAPSHOT_X + i, past->length - 1 - back);
    }
}

metro_status explorer_open(explorer *e, const history *past, metro_error *error) {
    group *host = past->all->groups;
    size_t dim = host->dim, point_size = 1 + 3 * dim;
    lanes *first = lanes_alloc(2 * point_size + 4 * dim);
    if (!first)
        return fail_memory(error);
    *e = (explorer){.lanes = {.target = host->target,
                              .ops = host->ops,
                              .dim = dim,
                              .live = ALL_LANES,
                              .worker = host->worker,
                              .now = point_at(first, dim),
                              .next = point_at(first + point_size, dim),
                              .noise = first + 2 * point_size,
                              .shift = first + 2 * point_size + dim},
                    .host = host,
                    .past = past,
                    .chains = first + 2 * point_size + 2 * dim,
                    .is_free = first + 2 * point_size + 3 * dim};
    take_chains(e);
    memcpy(e->lanes.next.x, e->chains, dim * sizeof(lanes));
    metro_status status = explorer_evaluate(e); /* It shows the target what work is usual. */
    set_tentative(e, true);
    return status ? explorer_close(e, false, status, error) : METRO_OK;
}

metro_status explorer_close(explorer *e, bool counts, metro_status status, metro_error *error) {
    set_tentative(e, false);
    if (counts) {
        e->host->count.densities += e->lanes.count.densities;
        e->host->count.gradients += e->lanes.count.gradients;
    }
    free(e->lanes.now.log_density);
    return status ? fail(error, status, "%s", e->lanes.worker->error.message) : METRO_OK;
}

/* A compiled model would have to be built again to give its density alone. */
metro_status explorer_evaluate(explorer *e) {
    point_extent extent = e->lanes.target->extras ? WITH_DENSITY : WITH_GRADIENT;
    return group_evaluate(&e->lanes, &e->lanes.next, extent, ALL_LANES);
}

metro_status explorer_find_valley(explorer *e, const double *a, const double *b, double floor,
                                  bool *found) {
    const point *line = &e->lanes.next;
    for (size_t i = 0; i < e->lanes.dim; i++) {
        FOR_LANES (k)
            line->x[i].at[k] = a[i] + (b[i] - a[i]) * (k + 0.6) / (LANES + 0.5);
    }
    TRY(explorer_evaluate(e));
    const lanes bar = lanes_of(floor - VALLEY);
    *found = e->lanes.ops->less(&bar, line->log_density) != ALL_LANES;
    return METRO_OK;
}

metro_status explorer_find_valley_to_centre(explorer *e, const region *part, const double *x,
                                            bool *found) {
    double *centre = (double *)e->lanes.noise;
    lane_get(part->centre, 0, e->lanes.dim, centre);
    for (size_t i = 0; i < e->lanes.dim; i++) {
        e->lanes.next.x[i] = part->centre[i];
        e->lanes.next.x[i].at[0] = x[i];
    }
    TRY(explorer_evaluate(e));
    const double *ends = e->lanes.next.log_density->at;
    return explorer_find_valley(e, x, centre, fmin(ends[0], ends[1]), found);
}

typedef struct neighbour {
    double squared;
    const lanes *snapshot;
    int lane;
} neighbour;

static neighbour nearest_of_chain(const explorer *e, size_t chain, const double *scales,
                                  const double *x) {
    neighbour nearest = {INFINITY, history_at(e->past, chain / LANES, 0), (int)(chain % LANES)};
    for (size_t n = 0; n < e->past->length; n++) {
        const lanes *snapshot = history_at(e->past, chain / LANES, n);
        double squared = 0;
        for (size_t i = 0; i < e->lanes.dim && squared < nearest.squared; i++)
            squared += pow((snapshot[SNAPSHOT_X + i].at[nearest.lane] - x[i]) / scales[i], 2);
        if (squared < nearest.squared)
            nearest = (neighbour){squared, snapshot, nearest.lane};
    }
    return nearest;
}

/* One chain may have been there by luck, so it takes the second nearest. A restarted chain shares
 * its source's past, and does not count again. */
static metro_status valley_to_chains(explorer *e, const double *scales, const double *x,
                                     double log_density, bool *found) {
    neighbour first = nearest_of_chain(e, 0, scales, x), second = first;
    for (size_t chain = 1; chain < e->past->all->chains && chain < LANES; chain++) {
        neighbour own = nearest_of_chain(e, chain, scales, x);
        if (own.squared < first.squared) {
            second = first;
            first = own;
        } else if (own.squared > first.squared &&
                   (own.squared < second.squared || second.squared == first.squared)) {
            second = own;
        }
    }
    double *other = (double *)e->lanes.noise;
    lane_get(second.snapshot + SNAPSHOT_X, second.lane, e->lanes.dim, other);
    return explorer_find_valley(e, x, other, fmin(log_density, second.snapshot->at[second.lane]),
                                found);
}

/* The greatest share of the way from the centre to x that the window has gone, when whitened. */
static double reach_towards(explorer *e, const region *here, const double *x) {
    const history *past = e->past;
    const lane_ops *ops = e->lanes.ops;
    lanes *way = e->lanes.noise, *z = e->lanes.shift, along;
    double furthest = 0;
    for (size_t i = 0; i < e->lanes.dim; i++)
        z[i] = lanes_of(x[i]);
    double squared = region_whiten(here, z, way).at[0];
    for (size_t block = 0; block < past->length * past->all->group_count; block++) {
        const lanes *snapshot = history_at(past, block / past->length, block % past->length);
        (void)region_whiten(here, snapshot + SNAPSHOT_X, z);
        ops->dot(e->lanes.dim, z, way, &along);
        FOR_LANES_IN (k, past->all->groups[block / past->length].live)
            furthest = fmax(furthest, along.at[k]);
    }
    return furthest / squared;
}

/* In many dimensions the chains are far below their peak, and the slope up from them hides a
 * valley. So a mode is also seen from the centre. */
metro_status explorer_is_cut_off(explorer *e, const region *here, const double *x,
                                 double log_density, bool is_mode, bool *is_cut_off) {
    TRY(valley_to_chains(e, here->shape.scales, x, log_density, is_cut_off));
    if (*is_cut_off || !is_mode || !(reach_towards(e, here, x) < REACHED))
        return METRO_OK;
    return explorer_find_valley_to_centre(e, here, x, is_cut_off);
}
