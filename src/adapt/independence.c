#include "adapt/independence.h"

#include <math.h>

#include "base/policy.h"

/* The standard deviation of log(target / proposal) over the window. */
static double misfit(const history *past, const lanes *centre) {
    const ensemble *all = past->all;
    double origin = history_mean(past, 0, SNAPSHOT_LOG_DENSITY), sum = 0, squares = 0;
    for (size_t g = 0; g < all->group_count; g++) {
        for (size_t n = 0; n < past->length; n++) {
            const lanes *snapshot = history_at(past, g, n);
            lanes log_q = independence_log_density(&all->groups[g], centre, snapshot + SNAPSHOT_X);
            FOR_LANES_IN (k, all->groups[g].live) {
                double log_weight = snapshot->at[k] - origin - log_q.at[k];
                sum += log_weight;
                squares += log_weight * log_weight;
            }
        }
    }
    double count = (double)(all->chains * past->length);
    return sqrt(squares / count - sum / count * sum / count);
}

/* The same about the best centre, which the proposal is given; infinite if the move is not open. */
static double best_misfit(const history *past) {
    const ensemble *all = past->all;
    const move *only = ensemble_lead(all);
    if (!move_is_open(only) || only->kernel != &mams_kernel || !past->with_gradient)
        return INFINITY;
    lanes *centre = all->sides.independence.centre;
    history_find_centre(past, &all->shape, centre);
    return misfit(past, centre);
}

bool window_is_nearly_normal(const history *past) {
    lanes *centre = past->all->groups->next.x;
    history_find_centre(past, &past->all->shape, centre);
    return misfit(past, centre) < MOST_MISFIT;
}

bool independence_suits(const history *past) {
    return best_misfit(past) < MOST_MISFIT;
}

void independence_consider(ensemble *all, const history *past, double *tau) {
    double sd = best_misfit(past);
    if (!(sd < MOST_MISFIT))
        return;
    all->sides.independence.share = 1 - sd / 2;
    *tau = exp(4 * sd * sd); /* As measured on a dozen posteriors. */
}
