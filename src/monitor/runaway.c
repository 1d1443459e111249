#include "monitor/runaway.h"

#include <math.h>

static const double UNFITTED = 1e60;      /* The greatest scale that a preconditioner takes. */
static const double LONGEST_RIDGE = 1e13; /* Over its width. */
static const double SCATTERED = 1e6;      /* One chain over another. */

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
