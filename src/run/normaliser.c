/* What a tempered run has found out: how well its ladders worked, and the normalising constant. */
#include <math.h>

#include "run/tempering.h"

static estimate without_dropped_terms(const metro_run *run) {
    const ladders *l = &run->temper->ladders;
    return stones_estimate(l->stones, run->all.chains, l->state.rungs);
}

void tempering_add_evidence(const metro_run *run, evidence *seen) {
    if (!run->temper)
        return;
    seen->round_trips = ladders_round_trips(&run->temper->ladders);
    if (run->temper->ladders.stones->count)
        seen->normaliser_error = without_dropped_terms(run).error;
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
