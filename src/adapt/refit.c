#include "adapt/refit.h"

#include <math.h>

#include "adapt/form.h"
#include "base/policy.h"

/* The mean over chains of the log of the squared whitened gradient, at the latest snapshot. */
static double log_gradient_size(const warmup *warm) {
    const ensemble *all = warm->all;
    double sum = 0;
    for (size_t g = 0; g < all->group_count; g++) {
        const lanes *latest = history_at(warm->window, g, warm->window->length - 1);
        lanes squared, *whitened = all->groups[g].shift;
        preconditioner_whiten(&all->shape, latest + SNAPSHOT_X + all->dim, whitened);
        all->ops->dot(all->dim, whitened, whitened, &squared);
        FOR_LANES_IN (k, all->groups[g].live)
            sum += isnormal(squared.at[k]) ? log(squared.at[k]) : 0;
    }
    return sum / (double)all->chains;
}

double window_worth(const warmup *warm) {
    return (double)warm->window->length / fmax(1, warm->tau / warm->window->spacing);
}

/* Given the coordinates before it. A marginal scale would hide a change in a thin direction. */
static double conditional_scale(const preconditioner *shape, size_t i) {
    return shape->factor ? shape->factor[i * shape->dim + i] : shape->scales[i];
}

static void watch_scales(warmup *warm, uint64_t now) {
    const preconditioner *shape = &warm->all->shape;
    bool steady = true;
    for (size_t i = 0; i < shape->dim && steady; i++) {
        double ratio = conditional_scale(shape, i) / warm->steady_scales[i];
        steady = ratio < STEADY_SCALE && 1 / ratio < STEADY_SCALE;
    }
    for (size_t i = 0; i < shape->dim && !steady; i++)
        warm->steady_scales[i] = conditional_scale(shape, i);
    warm->steady_since = steady ? warm->steady_since : now;
}

/* Again each time that warm-up has doubled. */
static metro_status reconsider_form(warmup *warm, uint64_t now, fit_advice advice,
                                    metro_error *error) {
    ensemble *all = warm->all;
    if (now < LEAST_APART || now < 2 * warm->form_reviewed || length_is_langevin(&warm->lengths))
        return METRO_OK;
    warm->form_reviewed = now;
    double iterations = 2 * warm->plan.ess * fmin(warm->tau, (double)now) / (double)all->chains;
    return form_review(all, warm->window, advice, iterations * ensemble_cost(all), error);
}

/* While the chains climb, only their latest points describe where they are. The gaps between them
 * would then distort a dense fit, but without gradients they are the best guide that there is,
 * unless the chains are not closing them. */
metro_status refit(warmup *warm, uint64_t now, bool climbing, metro_error *error) {
    ensemble *all = warm->all;
    if (climbing &&
        !history_survey(warm->window, now - (uint64_t)fmax(4, CLIMBING_WINDOW * (double)now)))
        return METRO_OK;
    double before = warm->window->with_gradient ? log_gradient_size(warm) : 0;
    bool gaps_mislead =
        warm->window->with_gradient ? climbing : warm->tau > STUCK_TAU * (double)now;
    fit_advice advice = {.effective_size = (double)all->chains * fmax(2, window_worth(warm)),
                         .within_chains = all->shape.factor && gaps_mislead};
    TRY(fit_preconditioner(&all->shape, warm->window, advice, error));
    if (!climbing)
        TRY(reconsider_form(warm, now, advice, error));
    ensemble_reshaped(all);
    if (warm->window->with_gradient)
        tuner_rescale(&warm->tuner, exp(log_gradient_size(warm) - before));
    else
        tuner_restrain(&warm->tuner);
    watch_scales(warm, now);
    warm->fitted = now;
    return METRO_OK;
}

/* A large fit waits until the iterations since the last have cost as much, or are half as many. */
bool refit_is_due(const warmup *warm, uint64_t now) {
    const ensemble *all = warm->all;
    double work = (double)(now - warm->fitted) * ensemble_cost(all) * (double)all->chains;
    return fit_cost(&all->shape, warm->window) < fmax(work, SMALL_FIT) ||
           2 * now >= 3 * warm->fitted;
}
