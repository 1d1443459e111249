/* Random starts near the origin can all fall in one basin. Where the target is cheap, scouts climb
 * from several scales, and if they find peaks with a deep valley between, a chain starts on each.
 */
#include <math.h>
#include <string.h>

#include "search/start.h"

enum { MOST_COST = 1000, ROUNDS = 30, SWEEPS = 3, MOST_PEAKS = LANES / 2 };
static const double REACHES[] = {2, 10, 50, 4,
                                 6, 8,  15, 25}; /* Later ones only in few dimensions. */
static const double VALLEY = 3, NEGLIGIBLE = 20; /* Differences of log density and log mass. */

typedef struct peak {
    double height, x[MOST_SCOUTED_DIM];
    double log_mass; /* Taking it to be a product of normals. */
    mode_extent extents[MOST_SCOUTED_DIM];
} peak;

/* The heaviest first. */
typedef struct peak_list {
    peak at[MOST_PEAKS + 1];
    size_t count;
    summit top;
    peak usual; /* The highest point that scouts reached from where the chains start. */
} peak_list;

bool worth_scouting(const ensemble *all) {
    return all->target->has_gradient && all->dim <= MOST_SCOUTED_DIM && all->target->cost > 0 &&
           all->target->cost <= MOST_COST;
}

/* Looks at LANES points on the line between the two. */
static metro_status find_valley(group *chains, const peak *a, const peak *b, bool *found) {
    for (size_t i = 0; i < chains->dim; i++) {
        FOR_LANES (k)
            chains->next.x[i].at[k] = a->x[i] + (b->x[i] - a->x[i]) * (k + 1) / (LANES + 1);
    }
    TRY(group_evaluate(chains, &chains->next, WITH_GRADIENT, ALL_LANES)); /* That entry is built. */
    const lanes floor = lanes_of(fmin(a->height, b->height) - VALLEY);
    *found = chains->ops->less(&floor, chains->next.log_density) != ALL_LANES;
    return METRO_OK;
}

/* A flat peak has no width to measure, so its log mass is not finite. */
static metro_status measure_peak(group *chains, peak *found) {
    const point *probe = &chains->next;
    found->log_mass = found->height;
    for (size_t i = 0; i < chains->dim; i++) {
        double step = 1e-6 * (1 + fabs(found->x[i]));
        lane_put(probe->x, 0, chains->dim, found->x);
        lane_put(probe->x, 1, chains->dim, found->x);
        probe->x[i].at[1] += step;
        TRY(group_evaluate(chains, &chains->next, WITH_GRADIENT, 0x3));
        double width = sqrt(step / (probe->gradient[i].at[0] - probe->gradient[i].at[1]));
        found->extents[i] = (mode_extent){found->x[i], width};
        found->log_mass += log(width);
    }
    return METRO_OK;
}

static metro_status add_peak(group *chains, peak *found, peak_list *peaks) {
    bool apart = true;
    for (size_t p = 0; apart && p < peaks->count; p++)
        TRY(find_valley(chains, found, &peaks->at[p], &apart));
    if (!apart)
        return METRO_OK;
    TRY(measure_peak(chains, found));
    if (!isfinite(found->log_mass))
        return METRO_OK;
    size_t place = peaks->count;
    for (; place > 0 && peaks->at[place - 1].log_mass < found->log_mass; place--)
        peaks->at[place] = peaks->at[place - 1];
    peaks->at[place] = *found;
    peaks->count += peaks->count < MOST_PEAKS;
    return METRO_OK;
}

static metro_status raise_summit(group *chains, peak *found, summit *top) {
    if (top->found && found->height < top->height + 0.1)
        return METRO_OK;
    TRY(measure_peak(chains, found));
    *top = (summit){.found = true, .height = found->height};
    for (size_t i = 0; i < chains->dim; i++)
        top->widths[i] = found->extents[i].width;
    return METRO_OK;
}

/* Newton steps in one coordinate at a time. A location gets to its data in one such step, before a
 * scale can grow to excuse it, so these reach modes that a climb along the gradient passes by. */
static metro_status sweep_coordinates(group *chains) {
    const point *now = &chains->now, *next = &chains->next;
    for (size_t n = 0; n < SWEEPS * chains->dim; n++) {
        size_t i = n % chains->dim;
        memcpy(next->x, now->x, chains->dim * sizeof *next->x);
        FOR_LANES (k)
            next->x[i].at[k] += 1e-6 * (1 + fabs(now->x[i].at[k]));
        TRY(group_evaluate(chains, &chains->next, WITH_GRADIENT, chains->live));
        FOR_LANES (k) {
            double slope = now->gradient[i].at[k], x = now->x[i].at[k];
            next->x[i].at[k] =
                x + slope * (next->x[i].at[k] - x) / (slope - next->gradient[i].at[k]);
        }
        lane_set moved = chains->live & chains->ops->finite(1, &next->x[i]);
        TRY(group_evaluate(chains, &chains->next, WITH_GRADIENT, moved));
        moved &= chains->ops->finite(1 + 2 * chains->dim, next->log_density);
        group_accept(chains, moved & chains->ops->less(now->log_density, next->log_density),
                     WITH_GRADIENT);
    }
    return METRO_OK;
}

static metro_status send_scouts(group *chains, stream *random, double reach, bool sweeps,
                                peak_list *peaks) {
    spread_points(random, chains->dim, reach, chains->now.x);
    TRY(group_evaluate(chains, &chains->now, WITH_GRADIENT, ALL_LANES));
    lane_set arrived = 0;
    chains->live = chains->ops->finite(1 + 2 * chains->dim, chains->now.log_density);
    TRY(sweeps ? sweep_coordinates(chains) : METRO_OK);
    TRY(climb_to_modes(chains, (climb_plan){chains->live, ROUNDS, NO_GAIN, NULL}, &arrived));
    FOR_LANES_IN (k, reach == REACHES[0] && !sweeps ? chains->live : 0) {
        if (chains->now.log_density->at[k] > peaks->usual.height) {
            peaks->usual.height = chains->now.log_density->at[k];
            lane_get(chains->now.x, k, chains->dim, peaks->usual.x);
        }
    }
    FOR_LANES_IN (k, arrived) {
        peak found = {.height = chains->now.log_density->at[k]};
        lane_get(chains->now.x, k, chains->dim, found.x);
        TRY(raise_summit(chains, &found, &peaks->top));
        TRY(add_peak(chains, &found, peaks));
    }
    return METRO_OK;
}

/* Where the usual starts lead to a far lower mode, half of the chains start on the best peak. */
static bool usual_starts_mislead(group *chains, const peak_list *peaks) {
    bool apart = false;
    return peaks->count && isfinite(peaks->usual.height) &&
           peaks->at->height > peaks->usual.height + NEGLIGIBLE / 2 &&
           !find_valley(chains, peaks->at, &peaks->usual, &apart) && apart;
}

/* A model may fail far from where it belongs, which only ends the search. */
metro_status scout_for_modes(const ensemble *all, group *chains, divide_list *divides) {
    lanes starts[MOST_SCOUTED_DIM];
    lane_set live = chains->live;
    peak_list peaks = {.usual.height = -INFINITY};
    stream random = stream_open(all->seed, STREAM_PROBES, 1);
    memcpy(starts, chains->now.x, chains->dim * sizeof *starts);
    bool failed = false;
    for (size_t r = 0; !failed && r < (all->dim <= 2 ? COUNT_OF(REACHES) : 3); r++)
        failed = send_scouts(chains, &random, REACHES[r], false, &peaks);
    if (!failed && all->dim > 1)
        (void)send_scouts(chains, &random, REACHES[0], true, &peaks);
    while (peaks.count && peaks.at[peaks.count - 1].log_mass < peaks.at[0].log_mass - NEGLIGIBLE)
        peaks.count--;
    lane_set moved = usual_starts_mislead(chains, &peaks) ? 0x55 : 0;
    FOR_LANES_IN (k, moved)
        lane_put(starts, k, chains->dim, peaks.at->x);
    for (size_t p = 0; peaks.count > 1 && p < peaks.count; p++)
        lane_put(starts, (int)p, chains->dim, peaks.at[p].x);
    for (size_t p = 1; p < peaks.count; p++) {
        if (peaks.at[p].log_mass > peaks.at[0].log_mass - COMPARABLE_MASS)
            divide_modes(divides, chains->dim, peaks.at[0].extents, peaks.at[p].extents, INFINITY);
    }
    divides->top = peaks.top;
    memcpy(chains->now.x, starts, chains->dim * sizeof *starts);
    chains->live = live;
    chains->known = all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY;
    return group_evaluate(chains, &chains->now, chains->known, live);
}
