#include "search/scales.h"

#include <math.h>

#include "base/policy.h"
#include "search/climb.h"
#include "target/extras.h"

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
                                double log_density, scale_list scales) {
    const point *next = &e->lanes.next;
    for (size_t k = 0; k < 2 * count; k++)
        next->x[coordinates[k / 2]].at[k] += k % 2 ? HELD_AT : -HELD_AT;
    TRY(explorer_evaluate(e));
    for (size_t n = 0; n < count; n++) {
        double below = fmin(log_density - next->log_density->at[2 * n], 1e100);
        double above = fmin(log_density - next->log_density->at[2 * n + 1], 1e100);
        double steep = fmax(below, above);
        double chance = 2 * SKEW_BY_CHANCE * sqrt(fabs(below + above));
        bool is_skewed = scales.is_skewed[coordinates[n]] = steep > LEAST_SKEW * fmin(below, above);
        bool is_steep = steep > SD_SKEW * fmin(below, above);
        /* A logit skews any parameter whose probe comes near to the further bound. */
        bool is_cramped = target_is_boxed(e->lanes.target, coordinates[n]) &&
                          fabs(e->chains[coordinates[n]].at[0]) < HELD_AT;
        bool is_scale =
            steep == 1e100 || ((is_cramped ? is_steep : is_skewed) && fabs(below - above) > chance);
        scales.falls[coordinates[n]] = is_scale ? copysign(steep, above - below) : 0;
        scales.is_sd[coordinates[n]] = is_scale && steep < 1e100 && is_steep;
        next->x[coordinates[n]] = lanes_of(e->chains[coordinates[n]].at[0]);
    }
    return METRO_OK;
}

metro_status find_scales(explorer *e, const region *here, scale_list scales) {
    const history *past = e->past;
    double log_density = history_value(past, 0, SNAPSHOT_LOG_DENSITY, past->length - 1);
    double bar = widest_probed(&here->shape);
    size_t dim = e->lanes.dim, waiting[LANES / 2], count = 0;
    for (size_t i = 0; i < dim; i++) {
        e->lanes.next.x[i] = lanes_of(e->chains[i].at[0]);
        scales.falls[i] = 0;
        scales.is_sd[i] = scales.is_skewed[i] = false;
    }
    for (size_t i = 0; i < dim; i++) {
        if (here->shape.scales[i] < bar)
            waiting[count++] = i;
        if (count == LANES / 2 || (count && i + 1 == dim)) {
            TRY(probe_sides(e, waiting, count, log_density, scales));
            count = 0;
        }
    }
    return METRO_OK;
}

double most_move(const explorer *e, const double *falls, size_t i) {
    return falls[i] != 0 ? HELD_AT : target_is_boxed(e->lanes.target, i) ? 2 * HELD_AT : INFINITY;
}

size_t next_scale(const double *falls, size_t dim, size_t last) {
    double below = last < dim ? fabs(falls[last]) : INFINITY;
    size_t found = dim;
    for (size_t i = 0; i < dim; i++) {
        double fall = fabs(falls[i]);
        bool is_later = fall < below || (fall == below && i > last);
        if (fall > 0 && is_later && (found == dim || fall > fabs(falls[found])))
            found = i;
    }
    return found;
}

metro_status probe_sds_together(explorer *e, const region *here, scale_list scales,
                                bool *are_suspect, int *best) {
    static const lanes OFFSETS = {{-5, -3.6, -2.6, -1.8, -1.2, 1.5, 2.7, 4}};
    group *g = &e->lanes;
    for (size_t i = 0; i < g->dim; i++) {
        e->is_free[i] = scales.is_sd[i] ? ZEROS : ONES;
        FOR_LANES (k)
            g->now.x[i].at[k] =
                scales.is_sd[i] ? here->centre[i].at[0] + OFFSETS.at[k] : e->chains[i].at[0];
    }
    TRY(group_evaluate(g, &g->now, g->target->has_gradient ? WITH_GRADIENT : WITH_DENSITY,
                       ALL_LANES));
    lane_set valid = g->ops->finite(1, g->now.log_density);
    climb_plan plan = {valid, CLIMB_ROUNDS, SLIGHT_GAIN, &here->shape, .is_free = e->is_free};
    TRY(climb_to_modes(g, plan, &(lane_set){0}));
    lanes fewest = ZEROS;
    for (size_t i = 0; i < g->dim; i++) {
        are_suspect[i] = false;
        FOR_LANES_IN (k, scales.is_sd[i] ? valid : 0) {
            bool goes_on = g->now.gradient[i].at[k] * OFFSETS.at[k] > 0;
            are_suspect[i] |= goes_on;
            fewest.at[k] -= goes_on;
        }
    }
    *best = lowest_lane(&fewest);
    return METRO_OK;
}

/* On the ray through the first chain's point, at e^(first + k spacing) times its distance. Gives
 * the log density of the log of the distance. */
static metro_status go_along_radius(explorer *e, const region *here, double first, double spacing,
                                    lanes *radial) {
    group *g = &e->lanes;
    FOR_LANES (k) {
        double factor = exp(first + spacing * k);
        for (size_t i = 0; i < g->dim; i++) {
            double centre = here->centre[i].at[0];
            g->next.x[i].at[k] = centre + factor * (e->chains[i].at[0] - centre);
        }
    }
    TRY(explorer_evaluate(e));
    FOR_LANES (k)
        radial->at[k] = g->next.log_density->at[k] + (double)g->dim * (first + spacing * k);
    return METRO_OK;
}

metro_status probe_radius(explorer *e, const region *here, double *x, double *log_density,
                          double *log_mass) {
    lanes radial[3];
    size_t best = 0;
    *log_mass = -INFINITY;
    for (int pass = 0; pass < 3; pass++)
        TRY(go_along_radius(e, here, pass * LANES * RADIAL_SPACING, RADIAL_SPACING, &radial[pass]));
    double own = radial->at[0], lowest = own;
    for (size_t n = 1; n < 3 * LANES; n++) {
        double height = radial[n / LANES].at[n % LANES];
        bool has_dipped = lowest < own - VALLEY;
        if (has_dipped && height > lowest + VALLEY &&
            (!best || height > radial[best / LANES].at[best % LANES]))
            best = n;
        own = has_dipped ? own : fmax(own, height);
        lowest = !has_dipped && height == own ? own : fmin(lowest, height);
    }
    if (!best)
        return METRO_OK;
    TRY(go_along_radius(e, here, RADIAL_SPACING * ((double)best - 0.875), RADIAL_SPACING / 4,
                        radial));
    int top = 0;
    FOR_LANES (k)
        top = radial->at[k] > radial->at[top] ? k : top;
    lane_get(e->lanes.next.x, top, e->lanes.dim, x);
    *log_density = e->lanes.next.log_density->at[top];
    *log_mass = here->facts.log_mass + radial->at[top] - own;
    return METRO_OK;
}
