#include "adapt/length.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"

static size_t sum_count(const ensemble *all) {
    return all->group_count * mark_memory(all->dim);
}

/* Gives the mixture's whole weight to one of its moves. MALA starts at its usual step, and MAMS at
 * its least length. At its usual acceptance rate it takes about the step that MALA does at its own.
 */
static void favour(length_tuner *tuner, bool langevin) {
    const ensemble *all = tuner->all;
    move *mams = tuner->tuned, *mala = mams + 1;
    mala->settings.weight = langevin;
    mams->settings.weight = !langevin;
    mams->length = mams_least_length(mams);
    for (size_t c = 0; c < all->group_count * LANES; c++) {
        double *step = ensemble_step(all, c, mams->first_slot);
        *step = langevin ? mala->kernel->usual_step(all->dim) : sqrt(2 * *step);
    }
}

metro_status length_open(length_tuner *tuner, ensemble *all, metro_error *error) {
    *tuner = (length_tuner){.all = all};
    if (!all->moves->tunes_length)
        return METRO_OK;
    tuner->tuned = all->moves;
    favour(tuner, true);
    tuner->probes = (probe_records){.centre = calloc(all->dim, sizeof(double)),
                                    .sums = lanes_alloc(sum_count(all))};
    tuner->variances = calloc(all->dim, sizeof(double));
    return tuner->probes.centre && tuner->probes.sums && tuner->variances ? METRO_OK
                                                                          : fail_memory(error);
}

void length_close(length_tuner *tuner) {
    if (tuner->tuned)
        mams_lend_probes(tuner->tuned, NULL);
    free(tuner->probes.centre);
    free(tuner->probes.sums);
    free(tuner->variances);
    *tuner = (length_tuner){0};
}

void length_serialise(serialiser *c, length_tuner *tuner, const ensemble *all) {
    SERIALISE_STRUCT(c, tuner, EXCEPT(tuner->all), EXCEPT(tuner->tuned), EXCEPT(tuner->probes),
                     EXCEPT(tuner->variances));
    SERIALISE_ARRAY(c, tuner->probes.centre, all->dim);
    SERIALISE_ARRAY(c, tuner->probes.sums, sum_count(all));
    if (tuner->tuned && serialise_number(c, length_is_probing(tuner), 1))
        mams_lend_probes(tuner->tuned, &tuner->probes);
}

static void leave_langevin(length_tuner *tuner) {
    if (length_is_langevin(tuner) && !tuner->stays_langevin)
        favour(tuner, false);
}

/* (1 + rho) / (1 - rho), from the lag-one correlation rho = 1 - jump / (2 variance). No tail mixes
 * faster than independent draws do. */
static double correlation_time(double jump, double variance) {
    double tau = 4 * variance / jump - 1;
    return tau > 1 ? fmin(tau, 1e15) : 1;
}

/* An iteration's cost besides its steps, in steps. */
static double overhead(const length_tuner *tuner) {
    const ensemble *all = tuner->all;
    double shaping = preconditioner_cost(&all->shape, all->shape.rank);
    return (tuner->tuned->needs.operations + 1.5 * shaping) /
           (ensemble_evaluation_cost(all) + tuner->tuned->needs.operations_each + shaping);
}

/* The gradients for each effective draw. A high power stands in for the slowest coordinate, with
 * less noise than a maximum has. */
static double price_at(const length_tuner *tuner, int mark, double probes) {
    static const double FOLDED_VARIANCE = 1 - M_2_PI; /* Of |z|, for z ~ N(0, 1). */
    const ensemble *all = tuner->all;
    const double *variances = tuner->variances;
    double sum = 0;
    for (size_t i = 0; i < all->dim; i++) {
        double plain = 0, folded = 0;
        for (size_t g = 0; g < all->group_count; g++) {
            mark_record record = mark_record_of(&tuner->probes, &all->groups[g], mark);
            FOR_LANES_IN (k, all->groups[g].live) {
                plain += record.plain[i].at[k];
                folded += record.folded[i].at[k];
            }
        }
        double tau = fmax(DIFFUSION_SLOWER * correlation_time(plain / probes, variances[i]),
                          correlation_time(folded / probes, FOLDED_VARIANCE * variances[i]));
        sum += pow(tau, SOFT_MAXIMUM);
    }
    double steps = mark_record_of(&tuner->probes, all->groups, mark).steps->at[0];
    return (steps * (double)all->chains / probes + overhead(tuner)) * pow(sum, 1 / SOFT_MAXIMUM);
}

/* A mean over the marks, weighted heavily towards the cheapest. */
static double best_length(const length_tuner *tuner, double probes) {
    double prices[MARKS], least = INFINITY, total = 0, log_sum = 0;
    for (int mark = 0; mark < MARKS; mark++) {
        prices[mark] = price_at(tuner, mark, probes);
        least = fmin(least, prices[mark]);
    }
    for (int mark = 0; mark < MARKS; mark++) {
        double weight = pow(least / prices[mark], SOFT_MAXIMUM);
        total += weight;
        log_sum += weight * log(fmax(mams_least_length(tuner->tuned),
                                     tuner->tuned->length * mark_factor(mark)));
    }
    return fmin(exp(log_sum / total), MOST_LENGTH);
}

static double probes_made(const length_tuner *tuner, uint64_t now) {
    return (double)(now - tuner->since) * (double)tuner->all->chains;
}

/* A jump's error does not shrink with the step, so tuning would shrink the step without end, and
 * lengthen the trajectory to make up for it. */
static void yield_to_jumps(length_tuner *tuner, uint64_t now) {
    move *tuned = tuner->tuned;
    double probes = probes_made(tuner, now);
    if (tuned->length < LONG_FOR_JUMPS || probes < LEAST_PROBES ||
        (double)troubles_since(tuner->all, tuner->before).jumps < TROUBLED_SHARE * probes)
        return;
    favour(tuner, true);
    tuner->stays_langevin = true;
    mams_lend_probes(tuned, NULL);
}

static void begin_probes(length_tuner *tuner, const history *past, uint64_t now) {
    const ensemble *all = tuner->all;
    for (size_t i = 0; i < all->dim; i++)
        history_spread(past, SNAPSHOT_X + i, &tuner->probes.centre[i]);
    memset(tuner->probes.sums, 0, sum_count(all) * sizeof(lanes));
    mams_lend_probes(tuner->tuned, &tuner->probes);
    tuner->since = now;
    tuner->before = troubles_so_far(all);
}

/* False if they have not seen enough. */
static bool follow_probes(length_tuner *tuner, const history *past, uint64_t now) {
    move *tuned = tuner->tuned;
    double probes = probes_made(tuner, now);
    if (probes < LEAST_PROBES)
        return false;
    for (size_t i = 0; i < tuner->all->dim; i++)
        tuner->variances[i] = history_spread(past, SNAPSHOT_X + i, &(double){0});
    /* Walls, not errors, are then what shortens the step, so more steps would go no further. */
    bool walled = (double)troubles_since(tuner->all, tuner->before).walls > TROUBLED_SHARE * probes;
    tuned->length =
        walled ? fmax(mams_least_length(tuned), tuned->length / 2) : best_length(tuner, probes);
    return true;
}

void length_review(length_tuner *tuner, const history *past, uint64_t now) {
    if (length_is_probing(tuner))
        yield_to_jumps(tuner, now);
    if (!tuner->tuned || tuner->stays_langevin ||
        (length_is_probing(tuner) && !follow_probes(tuner, past, now)))
        return;
    leave_langevin(tuner);
    begin_probes(tuner, past, now);
}

void length_stop_probing(length_tuner *tuner) {
    leave_langevin(tuner);
    if (tuner->tuned)
        mams_lend_probes(tuner->tuned, NULL);
}
