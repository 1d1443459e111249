#include "monitor/runaway.h"

#include <math.h>
#include <string.h>

/* Far past any scale that a preconditioner can take, and short of where a square overflows. */
static const double RUNAWAY_VALUE = 1e100;

static const double WIDE = 1e3, UNFITTED = 1e60; /* Standard deviations. */
static const double LONGEST_RIDGE = 1e13;        /* Over its width. */
static const double SCATTERED = 1e6;             /* One chain over another. */
static const double GROWTH = 3;

/* The search ends at the first fall, so a proper target is asked at most this far beyond its scale.
 */
static const double STRIDE = 10;

/* A user's function may fail beyond its scale, so a spread that has come to rest is not suspect. */
bool runaway_is_suspected(runaway_watch *watch, const history *past) {
    double widest = 0;
    for (size_t i = 0; i < past->all->dim; i++) {
        double sd = sqrt(history_spread(past, SNAPSHOT_X + i, &(double){0}));
        watch->coordinate = sd > widest ? i : watch->coordinate;
        widest = fmax(widest, sd);
    }
    watch->growths = widest > GROWTH * watch->sd || widest > UNFITTED ? watch->growths + 1 : 0;
    watch->sd = widest;
    return watch->growths > 2 && widest > WIDE;
}

metro_status runaway_follow(group *chains, size_t suspect) {
    const lanes stride = lanes_of(STRIDE);
    lanes floor = ZEROS, *far = &chains->next.x[suspect];
    point_extent extent = chains->known > WITH_DENSITY ? WITH_GRADIENT : WITH_DENSITY;
    lane_set level = 0, gone = 0;
    memcpy(chains->next.x, chains->now.x, chains->dim * sizeof(lanes));
    FOR_LANES_IN (k, chains->live) {
        floor.at[k] = chains->now.log_density->at[k] - 1;
        level |= (lane_set)(fabs(far->at[k]) > 1) << k;
    }
    while (level && !gone) {
        chains->ops->combine(1, &stride, far, &ZEROS, far, far);
        metro_status status = group_evaluate(chains, &chains->next, extent, level);
        if (status) /* A model's error only ends the search, but a callback's may be an interrupt.
                     */
            return chains->target->extras ? status : METRO_OK;
        level &= chains->ops->finite(1, chains->next.log_density) &
                 chains->ops->less(&floor, chains->next.log_density);
        FOR_LANES_IN (k, level)
            gone |= (lane_set)(fabs(far->at[k]) > RUNAWAY_VALUE) << k;
    }
    if (gone) {
        group_accept(chains, gone, extent);
        chains->last_mover = NULL;
    }
    return METRO_OK;
}

/* Along a flat ridge the chains get no further than where rounding is as wide as the ridge is. */
static bool ridge_is_endless(const preconditioner *shape) {
    for (size_t i = 0; shape->factor && i < shape->dim; i++) {
        if (shape->scales[i] > LONGEST_RIDGE * shape->factor[i * shape->dim + i])
            return true;
    }
    return false;
}

/* Past the scales that can be fitted the chains get no further either, and are left far apart. */
bool has_run_away(const ensemble *all, bool climbing) {
    for (size_t i = 0; i < all->dim; i++) {
        double least = INFINITY, most = 0;
        for (size_t c = 0; c < all->chains; c++) {
            double size = fabs(all->groups[c / LANES].now.x[i].at[c % LANES]);
            least = size < least ? size : least;
            most = size > most ? size : most;
        }
        if (most > RUNAWAY_VALUE || (!climbing && most > UNFITTED && most > SCATTERED * least))
            return true;
    }
    return !climbing && ridge_is_endless(&all->shape);
}
