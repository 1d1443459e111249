#include "search/origin.h"

#include <math.h>

#include "base/policy.h"

/* Each probe has two lanes of `next`: the first chain's point with some coordinates at 0, and with
 * those a tenth of the way back. A concave log density is above its chord. */
static void note_spike(const explorer *e, const region *here, size_t probe,
                       origin_findings *found) {
    const point *next = &e->lanes.next;
    double own = history_value(e->past, 0, SNAPSHOT_LOG_DENSITY, e->past->length - 1);
    double at = next->log_density->at[2 * probe], near = next->log_density->at[2 * probe + 1];
    int lowest = lowest_lane(&found->heights);
    bool stands_out = at > here->facts.highest || 0.9 * at + 0.1 * own - near > VALLEY;
    if (!isfinite(at) || !stands_out || at <= found->heights.at[lowest])
        return;
    found->heights.at[lowest] = at;
    for (size_t i = 0; i < e->lanes.dim; i++)
        found->spikes[i].at[lowest] = next->x[i].at[2 * probe];
}

static void lay_probe(const explorer *e, size_t probe, size_t coordinate) {
    e->lanes.next.x[coordinate].at[2 * probe] = 0;
    e->lanes.next.x[coordinate].at[2 * probe + 1] *= 0.1;
}

static metro_status probe_singly(explorer *e, const region *here, const size_t *coordinates,
                                 size_t count, origin_findings *found) {
    const double *heights = e->lanes.next.log_density->at;
    for (size_t n = 0; n < count; n++)
        lay_probe(e, n, coordinates[n]);
    TRY(explorer_evaluate(e));
    for (size_t n = 0; n < count; n++) {
        bool is_wall = !isfinite(heights[2 * n]) && isfinite(heights[2 * n + 1]);
        if (is_wall && e->chains[coordinates[n]].at[0] > 0 && found->wall_count < LANES)
            found->walls[found->wall_count++] = coordinates[n];
        note_spike(e, here, n, found);
    }
    for (size_t n = 0; n < count; n++)
        e->lanes.next.x[coordinates[n]] = lanes_of(e->chains[coordinates[n]].at[0]);
    return METRO_OK;
}

/* Effects may share a spike. Each probe takes those that are within so many sd of 0. */
static metro_status probe_jointly(explorer *e, const region *here, origin_findings *found) {
    static const double WITHIN[LANES / 2] = {2, 3.5, 6, INFINITY};
    for (size_t i = 0; i < e->lanes.dim; i++) {
        for (size_t n = 0; n < LANES / 2; n++) {
            if (fabs(here->centre[i].at[0]) < WITHIN[n] * here->shape.scales[i])
                lay_probe(e, n, i);
        }
    }
    TRY(explorer_evaluate(e));
    for (size_t n = 0; n < LANES / 2; n++) {
        const double *heights = e->lanes.next.log_density->at;
        if (!n || heights[2 * n] != heights[2 * n - 2])
            note_spike(e, here, n, found);
    }
    return METRO_OK;
}

metro_status probe_origin(explorer *e, const region *here, origin_findings *found) {
    size_t dim = e->lanes.dim, waiting[LANES / 2], count = 0, probed = 0;
    *found = (origin_findings){.spikes = found->spikes, .heights = lanes_of(-INFINITY)};
    for (size_t i = 0; i < dim; i++)
        e->lanes.next.x[i] = lanes_of(e->chains[i].at[0]);
    for (size_t i = 0; i < dim; i++) {
        bool is_apart = fabs(here->centre[i].at[0]) > here->shape.scales[i] / 2;
        if (is_apart && probed++ < MOST_PROBED)
            waiting[count++] = i;
        if (count == LANES / 2 || (count && i + 1 == dim)) {
            TRY(probe_singly(e, here, waiting, count, found));
            count = 0;
        }
    }
    return dim > 1 ? probe_jointly(e, here, found) : METRO_OK;
}
