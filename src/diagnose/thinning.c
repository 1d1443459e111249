/* Which iterations are worth keeping. */
#include <math.h>

#include "diagnose/stopping.h"

double worth_of_draw(double tau, double n) {
    return tau > 1 ? tanh(n * atanh(1 / tau)) : 1;
}

/* An unknown cost may be huge, so then the loss is held to a few percent. */
static double most_thin(const evidence *seen, uint64_t budget) {
    return fmin(seen->warmup.tau, (double)budget) *
           (seen->knows_cost ? 1.5 : 0.4 * trust_in_tau(seen));
}

bool thinning_may_pay(const evidence *seen, uint64_t budget) {
    return most_thin(seen, budget) >= 2;
}

/* The n that gives the most ESS for the work. */
static double economical_thin(const evidence *seen, uint64_t budget, double draw_cost) {
    double tau = fmin(seen->warmup.tau, (double)budget), best = 1, best_yield = 0;
    for (size_t n = 1; (double)n <= most_thin(seen, budget); n += 1 + n / 8) {
        double yield = worth_of_draw(tau, (double)n) / ((double)n * seen->sampler.cost + draw_cost);
        best = yield > best_yield ? (double)n : best;
        best_yield = fmax(yield, best_yield);
    }
    return best;
}

/* Whoever fixes the step is studying that very chain, which is thinned only to bound the memory. */
size_t thinning_choose(const evidence *seen, uint64_t budget, double draw_cost) {
    double thin = economical_thin(seen, budget, draw_cost), ess = seen->goal.ess;
    if (seen->sampler.step_is_fixed)
        thin = fmin(thin, ceil(seen->warmup.tau * ess * (double)seen->full_width / 4e6));
    double leaves_enough = (double)budget * (double)seen->draws.chains / (4 * ess + 1000);
    return (size_t)fmax(1, fmin(thin, leaves_enough));
}
