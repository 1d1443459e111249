#include "adapt/length.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/mams/mams.h"

static const double MOST_LENGTH = 256, LEAST_PROBES = 64, LONG_FOR_JUMPS = 12;

/* One jump understates the correlation time of a coordinate that diffuses, above all in its tails.
 */
static const double SLOWER = 1.5;
static const double POWER = 12;

static void become_langevin(const length_tuner *tuner) {
    const ensemble *all = tuner->all;
    tuner->tuned->length = 1;
    tuner->tuned->kernel = &mala_kernel;
    tuner->tuned->settings.accept = mala_kernel.accept;
    for (size_t g = 0; g < all->group_count; g++)
        *all->groups[g].steps = lanes_of(mala_kernel.usual_step(all->dim));
}

metro_status length_open(length_tuner *tuner, ensemble *all, metro_error *error) {
    *tuner = (length_tuner){.all = all, .steady = !all->moves->tunes_length};
    if (tuner->steady)
        return METRO_OK;
    tuner->tuned = all->moves;
    tuner->accept = tuner->tuned->settings.accept;
    become_langevin(tuner);
    tuner->centre = calloc(2 * all->dim, sizeof *tuner->centre);
    return tuner->centre ? METRO_OK : fail_memory(error);
}

static double shortest(const move *tuned) {
    return tuned->paired ? 2 : 1;
}

/* MAMS at its usual acceptance rate takes about the step that MALA does at its own. */
static void leave_langevin(length_tuner *tuner) {
    const ensemble *all = tuner->all;
    if (!length_is_langevin(tuner) || tuner->stays_langevin)
        return;
    tuner->tuned->kernel = &mams_kernel;
    tuner->tuned->length = shortest(tuner->tuned);
    tuner->tuned->settings.accept = tuner->accept;
    for (size_t c = 0; c < all->chains; c++)
        *ensemble_step(all, c, 0) = sqrt(2 * *ensemble_step(all, c, 0));
}

void length_close(length_tuner *tuner) {
    free(tuner->centre);
    *tuner = (length_tuner){0};
}

void length_follow_step(length_tuner *tuner, double factor) {
    if (tuner->tuned && !tuner->stays_langevin)
        tuner->tuned->length =
            fmin(fmax(tuner->tuned->length / factor, shortest(tuner->tuned)), MOST_LENGTH);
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
    const double *variances = tuner->centre + all->dim;
    double sum = 0;
    for (size_t i = 0; i < all->dim; i++) {
        double plain = 0, folded = 0;
        for (size_t g = 0; g < all->group_count; g++) {
            mark_record record = mark_record_of(&all->groups[g], tuner->tuned, mark);
            FOR_LANES_IN (k, all->groups[g].live) {
                plain += record.plain[i].at[k];
                folded += record.folded[i].at[k];
            }
        }
        double tau = fmax(SLOWER * correlation_time(plain / probes, variances[i]),
                          correlation_time(folded / probes, FOLDED_VARIANCE * variances[i]));
        sum += pow(tau, POWER);
    }
    double steps = mark_record_of(all->groups, tuner->tuned, mark).steps->at[0];
    return (steps * (double)all->chains / probes + overhead(tuner)) * pow(sum, 1 / POWER);
}

/* A mean over the marks, weighted heavily towards the cheapest. */
static double best_length(const length_tuner *tuner, double probes) {
    double prices[MARKS], least = INFINITY, total = 0, log_sum = 0;
    for (int mark = 0; mark < MARKS; mark++) {
        prices[mark] = price_at(tuner, mark, probes);
        least = fmin(least, prices[mark]);
    }
    for (int mark = 0; mark < MARKS; mark++) {
        double weight = pow(least / prices[mark], 12);
        total += weight;
        log_sum +=
            weight * log(fmax(shortest(tuner->tuned), tuner->tuned->length * mark_factor(mark)));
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
        (double)troubles_since(tuner->all, tuner->before).jumps < 0.1 * probes)
        return;
    become_langevin(tuner);
    tuner->stays_langevin = tuner->steady = true;
    tuned->probe_centre = NULL;
}

static void begin_probes(length_tuner *tuner, const history *past, uint64_t now) {
    const ensemble *all = tuner->all;
    for (size_t i = 0; i < all->dim; i++)
        history_spread(past, SNAPSHOT_X + i, &tuner->centre[i]);
    for (size_t g = 0; g < all->group_count; g++)
        memset(mark_record_of(&all->groups[g], tuner->tuned, 0).steps, 0,
               mark_memory(all->dim) * sizeof(lanes));
    tuner->tuned->probe_centre = tuner->centre;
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
        tuner->centre[tuner->all->dim + i] = history_spread(past, SNAPSHOT_X + i, &(double){0});
    /* Walls, not errors, are then what shortens the step, so more steps would go no further. */
    bool walled = (double)troubles_since(tuner->all, tuner->before).walls > 0.1 * probes;
    double best = walled ? fmax(shortest(tuned), tuned->length / 2) : best_length(tuner, probes);
    tuner->steady = fabs(log(best / tuned->length)) < log(M_SQRT2);
    tuned->length = best;
    return true;
}

void length_review(length_tuner *tuner, const history *past, uint64_t now) {
    if (tuner->tuned && tuner->tuned->probe_centre)
        yield_to_jumps(tuner, now);
    if (!tuner->tuned || tuner->stays_langevin ||
        (tuner->tuned->probe_centre && !follow_probes(tuner, past, now)))
        return;
    leave_langevin(tuner);
    begin_probes(tuner, past, now);
}

void length_stop_probing(length_tuner *tuner, const history *past, uint64_t now) {
    leave_langevin(tuner);
    if (!tuner->tuned || !tuner->tuned->probe_centre)
        return;
    if (past)
        follow_probes(tuner, past, now);
    tuner->tuned->probe_centre = NULL;
}
