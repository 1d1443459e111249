/* What a tempered run has found out: how well its ladders worked, and the normalising constant. */
#include <math.h>

#include "run/tempering.h"

/* Each brings an independent choice of mode, so fewer cannot vouch for the modes' weights. */
enum { LEAST_ROUND_TRIPS = 100 };

static const double WANTED_ERROR = 0.04; /* Of the log normalising constant. */

static double round_trip_shortfall(const metro_run *run) {
    return run->temper ? LEAST_ROUND_TRIPS / fmax(0.5, ladders_round_trips(&run->temper->ladders))
                       : 0;
}

static estimate without_dropped_terms(const metro_run *run) {
    const ladders *l = &run->temper->ladders;
    return stones_estimate(l->stones, run->all.chains, l->state.rungs);
}

double tempering_shortfall(const metro_run *run) {
    if (!run->temper)
        return 0;
    /* The error is sound only if the batches span several trips each, or the ladders are many. */
    double count = (double)run->all.chains;
    double trips = round_trip_shortfall(run) * fmax(fmin(count, LANES), count / LANES);
    return fmax(trips, pow(without_dropped_terms(run).error / WANTED_ERROR, 2));
}

bool explain_few_round_trips(const metro_run *run, text *out) {
    bool are_few = round_trip_shortfall(run) > 1;
    if (are_few)
        text_format(out,
                    "The ladders made %.0f round trips between the reference and the target, and "
                    "%d are needed to weigh modes. Give more --draws, or look for a sharp change "
                    "in the target's shape, such as a spike.\n",
                    ladders_round_trips(&run->temper->ladders), LEAST_ROUND_TRIPS);
    return are_few;
}

/* Stan's `~` drops terms. They add up to one number, unless a parameter decides which are met. So
 * they are measured at the cold end of up to LANES ladders; at the rungs next to it, for fewer. */
static metro_status measure_dropped(const metro_run *run, const metro_target *whole,
                                    void *workspace, double *constant, metro_error *error) {
    const ladders *l = &run->temper->ladders;
    lanes *x = run->all.groups->noise, *gradient = run->all.groups->shift, kept, full;
    size_t count = run->all.chains;
    FOR_LANES (k) {
        size_t rung = l->state.rungs - (size_t)k / count;
        copy_lane(rung_group(l, (size_t)k % count, rung)->now.x, rung_lane(rung), x, k, whole->dim);
    }
    TRY(run->all.target->methods->evaluate(run->workers->lent.workspace, x, ALL_LANES, &kept,
                                           gradient, error));
    TRY(whole->methods->evaluate(workspace, x, ALL_LANES, &full, gradient, error));
    *constant = full.at[0] - kept.at[0];
    FOR_LANES (k) {
        if (!(fabs(full.at[k] - kept.at[k] - *constant) < 1e-4 + 1e-9 * fabs(full.at[k])))
            *constant = NAN;
    }
    return METRO_OK;
}

static metro_status dropped_constant(const metro_run *run, double *constant, metro_error *error) {
    const metro_target *target = run->target;
    *constant = 0;
    if (!target->with_constants)
        return METRO_OK;
    metro_target *whole = target->with_constants(target, error);
    if (!whole && cutoff_is_due()) { /* Its build was cut short, which need not cost the verdict. */
        *constant = NAN;
        return METRO_OK;
    }
    void *workspace = whole ? whole->methods->open(whole, error) : NULL;
    metro_status status =
        workspace ? measure_dropped(run, whole, workspace, constant, error) : error->status;
    if (workspace)
        whole->methods->close(workspace);
    metro_target_free(whole);
    return status;
}

static void add_note(metro_run *run) {
    const ladders *l = &run->temper->ladders;
    estimate found = run->temper->log_normaliser;
    double least = 1, most = 0;
    for (size_t r = 0; r < l->state.rungs; r++) {
        least = fmin(least, ladders_swap_rate(l, r));
        most = fmax(most, ladders_swap_rate(l, r));
    }
    text_format(&run->notes,
                "Tempered over %zu temperatures, with swap rates of %.2f to %.2f and %.0f round "
                "trips.\n",
                l->state.rungs + 1, least, most, ladders_round_trips(l));
    if (isfinite(found.value))
        text_format(&run->notes,
                    "The log normalising constant is %.3f, with a standard error of %.2g.\n",
                    found.value, found.error);
    else
        text_format(&run->notes, "There is no log normalising constant: %s.\n",
                    isnan(found.value) ? "the terms that ~ drops depend on the parameters"
                                       : "the target ruled out every draw from the reference");
}

metro_status tempering_conclude(metro_run *run, metro_error *error) {
    if (!run->temper || !run->thin || !run->temper->ladders.stones->count)
        return METRO_OK;
    double constant;
    TRY(dropped_constant(run, &constant, error));
    run->temper->log_normaliser = without_dropped_terms(run);
    run->temper->log_normaliser.value += constant;
    add_note(run);
    return METRO_OK;
}

void tempering_describe(const metro_run *run, metro_result *result) {
    result->log_normaliser = result->log_normaliser_error = NAN;
    if (!run->temper)
        return;
    const ladders *l = &run->temper->ladders;
    result->precondition = l->plan.matrix ? "given" : precondition_names[l->plan.form];
    result->step_size = run_moving_ensemble(run)->groups->steps->at[LANES - 1];
    result->temperatures = l->state.rungs + 1;
    for (size_t r = 0; r <= l->state.rungs; r++)
        result->betas[r] = l->state.betas[r];
    for (size_t r = 0; r < l->state.rungs; r++)
        result->swap_rates[r] = ladders_swap_rate(l, r);
    result->round_trips = (uint64_t)ladders_round_trips(l);
    result->log_normaliser = run->temper->log_normaliser.value;
    result->log_normaliser_error = run->temper->log_normaliser.error;
}
