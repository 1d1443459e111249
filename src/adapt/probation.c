#include "adapt/probation.h"

#include "base/policy.h"
#include "kernels/mams/mams.h"

bool probation_may_tighten(const ensemble *all) {
    const move *only = ensemble_lead(all);
    return ensemble_has_one_move(all) && only->kernel->can_diverge && only->may_tighten &&
           !mams_refines(only);
}

/* The rate of rejection goes as the square of the step: 0.8 becomes 0.95, and then 0.9875. */
double probation_tighten(ensemble *all, troubles seen, double strictness) {
    move *only = ensemble_lead(all);
    double tests = (double)seen.tests / strictness;
    if (!probation_may_tighten(all) || ((double)seen.hopeless <= MOST_HOPELESS * tests &&
                                        (double)seen.diverged <= MOST_DIVERGED * tests))
        return 1;
    only->settings.accept = 1 - (1 - only->settings.accept) / 4;
    return 0.5;
}
