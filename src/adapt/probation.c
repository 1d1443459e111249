#include "adapt/probation.h"

#include "base/policy.h"
#include "kernels/mams/mams.h"

troubles troubles_so_far(const ensemble *all) {
    troubles sum = {0};
    for (const group *chains = all->groups; chains < all->groups + all->group_count; chains++) {
        sum.hopeless += chains->count.hopeless;
        sum.walls += chains->count.walls;
        sum.jumps += chains->count.jumps;
        FOR_LANES_IN (k, chains->live) {
            sum.tests += chains->count.tests;
            sum.diverged += chains->count.diverged[k];
        }
    }
    return sum;
}

troubles troubles_since(const ensemble *all, troubles before) {
    troubles now = troubles_so_far(all);
    return (troubles){now.tests - before.tests, now.hopeless - before.hopeless,
                      now.diverged - before.diverged,

                      now.walls - before.walls, now.jumps - before.jumps};
}

bool probation_may_tighten(const ensemble *all) {
    return all->move_count == 1 && all->moves->may_tighten && !mams_refines(all->moves);
}

/* The rate of rejection goes as the square of the step: 0.8 becomes 0.95, and then 0.9875. */
double probation_tighten(ensemble *all, troubles seen, double strictness) {
    move *only = all->moves;
    double tests = (double)seen.tests / strictness;
    if (!probation_may_tighten(all) || ((double)seen.hopeless <= MOST_HOPELESS * tests &&
                                        (double)seen.diverged <= MOST_DIVERGED * tests))
        return 1;
    only->settings.accept = 1 - (1 - only->settings.accept) / 4;
    return 0.5;
}
