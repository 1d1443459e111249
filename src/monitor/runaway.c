#include "monitor/runaway.h"

#include <math.h>

#include "base/policy.h"

/* Along a flat ridge the chains get no further than where rounding is as wide as the ridge is. */
static bool ridge_is_endless(const preconditioner *shape) {
    for (size_t i = 0; shape->factor && i < shape->dim; i++) {
        if (shape->scales[i] > LONGEST_RIDGE * shape->factor[i * shape->dim + i])
            return true;
    }
    return false;
}

bool has_run_away(const ensemble *all, bool climbing) {
    for (size_t c = 0; c < all->chains; c++) {
        for (size_t i = 0; i < all->dim; i++) {
            if (fabs(all->groups[c / LANES].now.x[i].at[c % LANES]) > RUNAWAY_VALUE)
                return true;
        }
    }
    return !climbing && ridge_is_endless(&all->shape);
}
