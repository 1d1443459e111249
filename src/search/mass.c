#include "search/mass.h"

#include <math.h>
#include <string.h>

#include "search/laplace.h"

static const double EXTENT_MARGIN = 0.3; /* Of the range: about 1.5 standard deviations. */
static const double MOST_MISFIT = 1;     /* Between two estimates of a log mass. */
enum { IMPORTANCE_PASSES = 6 };

static double log_normal_volume(const region *part) {
    return part->facts.log_volume + 0.5 * (double)part->shape.dim * log(2 * M_PI);
}

/* The log of a mean of exponentials. Starts with `most` at minus infinity. */
typedef struct log_mean {
    double most, sum, count;
} log_mean;

static void log_mean_add(log_mean *mean, double term) {
    mean->count++;
    if (!isfinite(term))
        return;
    mean->sum = term > mean->most ? mean->sum * exp(mean->most - term) + 1
                                  : mean->sum + exp(term - mean->most);
    mean->most = fmax(mean->most, term);
}

static double log_mean_of(const log_mean *mean) {
    return mean->most + log(mean->sum / mean->count);
}

/* Counts from 0, and spoils the values. */
static double nth_highest(double *values, size_t count, size_t n) {
    for (;; n--) {
        size_t top = 0;
        for (size_t k = 1; k < count; k++)
            top = values[k] > values[top] ? k : top;
        if (!n)
            return values[top];
        values[top] = -INFINITY;
    }
}

/* The least and the most of a snapshot's entry, in all but a quarter of the chains. A few of them
 * may have been in another mode. */
static void find_range(const history *past, size_t entry, double *least, double *most) {
    double lows[LANES] = {0}, highs[LANES] = {0};
    size_t count = past->all->chains < LANES ? past->all->chains : LANES;
    for (size_t c = 0; c < count; c++) {
        lows[c] = -(highs[c] = -INFINITY);
        for (size_t n = 0; n < past->length; n++) {
            double x = history_at(past, 0, n)[entry].at[c];
            lows[c] = x < lows[c] ? x : lows[c];
            highs[c] = x > highs[c] ? x : highs[c];
        }
        lows[c] = -lows[c];
    }
    *least = -nth_highest(lows, count, count / 4);
    *most = nth_highest(highs, count, count / 4);
}

/* It reaches some way beyond the range. A normal's peak is dim / 2 above its mean log density. */
static void measure_extent(region *part, const history *past) {
    double dim = (double)past->all->dim, mean, least, most;
    (void)history_spread(past, SNAPSHOT_LOG_DENSITY, &mean);
    find_range(past, SNAPSHOT_LOG_DENSITY, &least, &most);
    part->facts = (struct region_facts){.lowest = least - EXTENT_MARGIN * (most - least),
                                        .mean = mean,
                                        .highest = fmax(most, mean + dim / 2 + sqrt(dim)) + 1,
                                        .peak = -INFINITY};
    for (size_t i = 0; i < past->all->dim; i++) {
        find_range(past, SNAPSHOT_X + i, &least, &most);
        part->least[i] = lanes_of(least - EXTENT_MARGIN * (most - least));
        part->most[i] = lanes_of(most + EXTENT_MARGIN * (most - least));
    }
}

/* The mean of q / p over the chains' points is at most 1 / mass, and most often less. */
static void weigh_window(region *part, const history *past, lanes *work) {
    const ensemble *all = past->all;
    log_mean inverse = {.most = -INFINITY};
    for (size_t g = 0; g < all->group_count; g++) {
        for (size_t n = 0; n < past->length; n++) {
            const lanes *snapshot = history_at(past, g, n);
            lanes squared = region_whiten(part, snapshot + SNAPSHOT_X, work);
            FOR_LANES_IN (k, all->groups[g].live)
                log_mean_add(&inverse, -0.5 * squared.at[k] - snapshot->at[k]);
        }
    }
    part->facts.most_log_mass = log_normal_volume(part) - log_mean_of(&inverse);
}

/* Draws that the region does not hold may belong to another. */
static metro_status weigh_draws(region *part, explorer *e, bool keeps_points) {
    group *g = &e->lanes;
    log_mean mass = {.most = -INFINITY};
    lane_stream normals;
    lane_stream_open(&normals, g->target->level,
                     stream_open(e->past->all->seed + 1, STREAM_NORMALS, 0));
    for (int pass = 0; pass < IMPORTANCE_PASSES; pass++) {
        lanes squared;
        lane_stream_draw(&normals, g->shift, g->dim);
        g->ops->dot(g->dim, g->shift, g->shift, &squared);
        preconditioner_move(&part->shape, part->centre, g->shift, g->next.x);
        TRY(explorer_evaluate(e));
        FOR_LANES (k) {
            double log_density = g->next.log_density->at[k];
            log_mean_add(&mass, log_density < part->facts.highest ? log_density + squared.at[k] / 2
                                                                  : -INFINITY);
        }
    }
    if (keeps_points)
        memcpy(part->points, g->next.x, g->dim * sizeof(lanes));
    double least = log_normal_volume(part) + log_mean_of(&mass), most = part->facts.most_log_mass;
    part->facts.sampled_log_mass = least;
    /* log mass = E log p + entropy. The fitted normal's stands in where the bounds are wide. */
    double typical = part->facts.mean + log_normal_volume(part) + (double)g->dim / 2;
    part->facts.least_log_mass = fmin(fmax(least, typical - 10 - (double)g->dim), most);
    part->facts.most_log_mass = fmax(least, most);
    part->facts.log_mass =
        fmin(fmax(typical, part->facts.least_log_mass), part->facts.most_log_mass);
    return METRO_OK;
}

metro_status region_measure(region *part, explorer *e) {
    measure_extent(part, e->past);
    part->facts.log_volume = preconditioner_log_volume(&part->shape);
    history_find_centre(e->past, &part->shape, part->centre);
    memcpy(part->points, e->chains, e->lanes.dim * sizeof(lanes));
    memcpy(e->lanes.next.x, part->centre, e->lanes.dim * sizeof(lanes));
    TRY(explorer_evaluate(e));
    part->facts.central = e->lanes.next.log_density->at[0];
    weigh_window(part, e->past, e->lanes.shift);
    return weigh_draws(part, e, false);
}

metro_status region_from_peak(region *part, explorer *e, const double *x, double log_density,
                              bool *fits) {
    double dim = (double)e->lanes.dim;
    TRY(laplace_fit_shape(e, x, e->lanes.dim, &part->shape, fits));
    if (!*fits)
        return METRO_OK;
    region_centre_at(part, x);
    part->facts = (struct region_facts){.lowest = log_density - dim / 2 - 4 * sqrt(dim),
                                        .mean = log_density - dim / 2,
                                        .highest = log_density + 1,
                                        .central = log_density,
                                        .peak = log_density,
                                        .has_summit = true,
                                        .log_volume = preconditioner_log_volume(&part->shape)};
    part->facts.most_log_mass = log_density + log_normal_volume(part);
    TRY(weigh_draws(part, e, true));
    *fits = part->facts.most_log_mass - part->facts.least_log_mass < MOST_MISFIT &&
            e->lanes.ops->finite(1, e->lanes.next.log_density) == ALL_LANES;
    return METRO_OK;
}
