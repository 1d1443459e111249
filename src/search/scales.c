#include "search/scales.h"

#include <math.h>

#include "search/policy.h"

enum { MOST_PROBED = 256 };

/* A scale that many terms share is well determined. So of very many coordinates, only the narrowest
 * are probed. */
static double widest_probed(const preconditioner *shape) {
    for (int step = 0;; step++) {
        double bar = 2 * pow(1.5, -step);
        size_t count = 0;
        for (size_t i = 0; i < shape->dim; i++)
            count += shape->scales[i] < bar;
        if (count <= MOST_PROBED)
            return bar;
    }
}

/* Each coordinate gets two lanes, one for each side of the first chain's point. */
static metro_status probe_sides(explorer *e, const size_t *coordinates, size_t count,
                                double log_density, double *falls) {
    const point *next = &e->lanes.next;
    for (size_t k = 0; k < 2 * count; k++)
        next->x[coordinates[k / 2]].at[k] += k % 2 ? HELD_AT : -HELD_AT;
    TRY(explorer_evaluate(e));
    for (size_t n = 0; n < count; n++) {
        double below = fmin(log_density - next->log_density->at[2 * n], 1e100);
        double above = fmin(log_density - next->log_density->at[2 * n + 1], 1e100);
        double steep = fmax(below, above);
        double chance = 2 * SKEW_BY_CHANCE * sqrt(fabs(below + above));
        bool is_scale = steep == 1e100 ||
                        (steep > LEAST_SKEW * fmin(below, above) && fabs(below - above) > chance);
        falls[coordinates[n]] = is_scale ? copysign(steep, above - below) : 0;
        next->x[coordinates[n]] = lanes_of(e->chains[coordinates[n]].at[0]);
    }
    return METRO_OK;
}

metro_status find_scales(explorer *e, const region *here, double *falls) {
    const history *past = e->past;
    double log_density = history_value(past, 0, SNAPSHOT_LOG_DENSITY, past->length - 1);
    double bar = widest_probed(&here->shape);
    size_t dim = e->lanes.dim, waiting[LANES / 2], count = 0;
    for (size_t i = 0; i < dim; i++) {
        e->lanes.next.x[i] = lanes_of(e->chains[i].at[0]);
        falls[i] = 0;
    }
    for (size_t i = 0; i < dim; i++) {
        if (here->shape.scales[i] < bar)
            waiting[count++] = i;
        if (count == LANES / 2 || (count && i + 1 == dim)) {
            TRY(probe_sides(e, waiting, count, log_density, falls));
            count = 0;
        }
    }
    return METRO_OK;
}

/* Each coordinate gets two lanes: at 0, and a tenth of the way from there to the first chain. A
 * concave log density is above its chord. */
static metro_status probe_zeros(explorer *e, const size_t *coordinates, size_t count,
                                double log_density, origin_findings *found) {
    const point *next = &e->lanes.next;
    for (size_t k = 0; k < 2 * count; k++)
        next->x[coordinates[k / 2]].at[k] *= k % 2 ? 0.1 : 0;
    TRY(explorer_evaluate(e));
    for (size_t n = 0; n < count; n++) {
        size_t i = coordinates[n];
        double at = next->log_density->at[2 * n], near = next->log_density->at[2 * n + 1];
        if (!isfinite(at) && isfinite(near) && found->wall_count < LANES)
            found->walls[found->wall_count++] = i;
        int lowest = lowest_lane(&found->heights);
        if (isfinite(at) && 0.9 * at + 0.1 * log_density - near > VALLEY &&
            at > found->heights.at[lowest]) {
            found->spikes[lowest] = i;
            found->heights.at[lowest] = at;
        }
        next->x[i] = lanes_of(e->chains[i].at[0]);
    }
    return METRO_OK;
}

metro_status probe_origin(explorer *e, const region *here, origin_findings *found) {
    double log_density = history_value(e->past, 0, SNAPSHOT_LOG_DENSITY, e->past->length - 1);
    size_t dim = e->lanes.dim, waiting[LANES / 2], count = 0, probed = 0;
    *found = (origin_findings){.heights = lanes_of(-INFINITY)};
    for (size_t i = 0; i < dim; i++)
        e->lanes.next.x[i] = lanes_of(e->chains[i].at[0]);
    for (size_t i = 0; i < dim; i++) {
        bool is_apart = fabs(here->centre[i].at[0]) > here->shape.scales[i] / 2;
        if (is_apart && probed++ < MOST_PROBED)
            waiting[count++] = i;
        if (count == LANES / 2 || (count && i + 1 == dim)) {
            TRY(probe_zeros(e, waiting, count, log_density, found));
            count = 0;
        }
    }
    return METRO_OK;
}

size_t next_scale(const double *falls, size_t dim, double below) {
    size_t found = dim;
    for (size_t i = 0; i < dim; i++) {
        double fall = fabs(falls[i]);
        if (fall > 0 && fall < below && (found == dim || fall > fabs(falls[found])))
            found = i;
    }
    return found;
}
