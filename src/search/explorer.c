#include "search/explorer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"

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

void explorer_charge(const explorer *e) {
    e->host->count.densities += e->lanes.count.densities;
    e->host->count.gradients += e->lanes.count.gradients;
}

metro_status explorer_close(explorer *e, bool counts, metro_status status, metro_error *error) {
    set_tentative(e, false);
    if (counts)
        explorer_charge(e);
    free(e->lanes.now.log_density);
    return status ? worker_fail(e->lanes.worker, error) : METRO_OK;
}

/* A compiled model would have to be built again to give its density alone. */
metro_status explorer_evaluate(explorer *e) {
    point_extent extent = e->lanes.target->extras ? WITH_DENSITY : WITH_GRADIENT;
    double *log_densities = e->lanes.next.log_density->at;
    TRY(group_evaluate(&e->lanes, &e->lanes.next, extent, ALL_LANES));
    FOR_LANES (k) /* Plus infinity is an overflow, and no peak. */
        log_densities[k] = log_densities[k] == INFINITY ? NAN : log_densities[k];
    return METRO_OK;
}

void explorer_offer(explorer *e, int lane, lanes *heights) {
    group *g = &e->lanes;
    int lowest = lowest_lane(heights);
    if (g->next.log_density->at[lane] <= heights->at[lowest])
        return;
    heights->at[lowest] = g->next.log_density->at[lane];
    for (size_t i = 0; i < g->dim; i++)
        g->now.x[i].at[lowest] = g->next.x[i].at[lane];
}

/* The first and last lanes are the ends. */
metro_status explorer_find_valley(explorer *e, const double *x, const lanes *other, bool *found) {
    const point *line = &e->lanes.next;
    static const double SHARES[2][LANES] = {{0, 0.02, 0.11, 0.3, 0.47, 0.71, 0.9, 1},
                                            {0.006, 0.05, 0.19, 0.39, 0.58, 0.81, 0.96, 0.99}};
    lanes bar = ZEROS;
    *found = false;
    for (int pass = 0; pass < 2 && !*found; pass++) {
        for (size_t i = 0; i < e->lanes.dim; i++) {
            FOR_LANES (k)
                line->x[i].at[k] = x[i] + (other[i].at[0] - x[i]) * SHARES[pass][k];
        }
        TRY(explorer_evaluate(e));
        const double *heights = line->log_density->at;
        bar = pass ? bar : lanes_of(fmin(heights[0], heights[LANES - 1]) - VALLEY);
        *found = e->lanes.ops->less(&bar, line->log_density) != ALL_LANES;
    }
    return METRO_OK;
}

metro_status explorer_window_covers(explorer *e, const double *x, const double *scales,
                                    bool *covers) {
    const history *past = e->past;
    double least = INFINITY;
    for (size_t n = 0; n < past->all->chains * past->length; n++) {
        size_t chain = n / past->length;
        const lanes *snapshot = history_at(past, chain / LANES, n % past->length) + SNAPSHOT_X;
        double squared = 0;
        for (size_t i = 0; i < e->lanes.dim && squared <= least; i++)
            squared += pow((snapshot[i].at[chain % LANES] - x[i]) / scales[i], 2);
        for (size_t i = 0; squared < least && i < e->lanes.dim; i++)
            e->lanes.noise[i].at[0] = snapshot[i].at[chain % LANES];
        least = fmin(least, squared);
    }
    TRY(explorer_find_valley(e, x, e->lanes.noise, covers));
    *covers = !*covers;
    return METRO_OK;
}
