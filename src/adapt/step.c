#include "adapt/step.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"
#include "stats/median.h"

/* Such a move's step answers to the size of the whitened gradient. */
static bool follows_gradient(const move *self) {
    return move_is_tuned(self) && self->kernel->needs_gradient && self->kernel->preconditioned;
}

static double clamp(double x, double least, double most) {
    return x > least ? (x < most ? x : most) : least;
}

static struct slot_record *record_of(const step_tuner *tuner, size_t group_index, size_t slot) {
    return &tuner->records[group_index * tuner->all->slot_count + slot];
}

/* Far from the mode, a first drift of about 1 is all that is safe. */
static void shorten_first_steps(const ensemble *all, group *chains) {
    lanes squared;
    preconditioner_whiten(&all->shape, chains->now.gradient, chains->shift);
    all->ops->dot(all->dim, chains->shift, chains->shift, &squared);
    FOR_MOVES (self, all) {
        double *steps = chains->steps[self->first_slot].at;
        FOR_LANES_IN (k, follows_gradient(self) ? chains->live : 0) {
            double safe = pow(squared.at[k] / (double)all->dim, -0.25 * self->kernel->step_power);
            steps[k] = clamp(safe, LEAST_STEP, steps[k]);
        }
    }
}

metro_status tuner_open(step_tuner *tuner, ensemble *all, metro_error *error) {
    size_t size = sizeof(struct slot_record) / sizeof(lanes);
    *tuner = (step_tuner){
        .all = all,
        .records = (struct slot_record *)lanes_alloc(all->group_count * all->slot_count * size),
        .searches = calloc(all->slot_count, sizeof *tuner->searches)};
    if (!tuner->records || !tuner->searches)
        return fail_memory(error);
    for (size_t g = 0; all->needs_gradient && g < all->group_count; g++)
        shorten_first_steps(all, &all->groups[g]);
    return METRO_OK;
}

void tuner_close(step_tuner *tuner) {
    free(tuner->records);
    free(tuner->searches);
    *tuner = (step_tuner){0};
}

void tuner_serialise(serialiser *c, step_tuner *tuner, const ensemble *all) {
    SERIALISE_STRUCT(c, tuner, EXCEPT(tuner->all), EXCEPT(tuner->records), EXCEPT(tuner->searches));
    SERIALISE_ARRAY(c, tuner->records, all->group_count * all->slot_count);
    SERIALISE_ARRAY(c, tuner->searches, all->slot_count);
}

static lanes acceptance_probability(const group *chains, size_t slot) {
    lanes probability;
    FOR_LANES (k) {
        double ratio = chains->latest[slot].log_ratio.at[k];
        probability.at[k] = ratio < 0 ? ratio : 0;
    }
    chains->ops->exp(1, &probability, &probability);
    return probability;
}

/* Robbins-Monro on the log of the step. A streak that would be unlikely at the right step raises
 * the gain, so a step that is wrong by many orders of magnitude is mended in a dozen iterations. */
static void tune_apart(group *chains, size_t slot, struct slot_record *record, double aim) {
    lanes probability = acceptance_probability(chains, slot), change;
    double gain = 4 / sqrt(9 + record->tests++);
    double high = 1 - (1 - aim) / 10, low = aim / 10, rise = -log(aim), fall = -log1p(-aim);
    FOR_LANES (k) {
        double a = probability.at[k], streak = record->streak.at[k];
        streak = a > high  ? (streak > 0 ? streak : 0) + rise
                 : a < low ? (streak < 0 ? streak : 0) - fall
                           : 0;
        record->streak.at[k] = streak;
        change.at[k] = clamp((fabs(streak) - 3) / 2, gain, 4) * (a - aim);
    }
    chains->ops->exp(1, &change, &change);
    FOR_LANES_IN (k, chains->live)
        chains->steps[slot].at[k] =
            clamp(chains->steps[slot].at[k] * change.at[k], LEAST_STEP, MOST_STEP);
}

/* A step that suits the posterior can trap a gradient kernel for good far from it. So early in
 * warm-up a chain that is refused again and again takes smaller steps, until it is free. */
static void free_trapped(group *chains, size_t slot, struct slot_record *record, double fixed) {
    FOR_LANES_IN (k, chains->live) {
        double ratio = chains->latest[slot].log_ratio.at[k], *step = &chains->steps[slot].at[k];
        record->streak.at[k] = ratio < TRAPPED_RATIO ? record->streak.at[k] + 1 : 0;
        if (record->streak.at[k] > (*step < fixed ? 0 : TRAPPED_REJECTIONS))
            *step = fmax(*step / 2, LEAST_STEP);
        else if (ratio > -1)
            *step = fmin(*step * 1.5, fixed);
    }
}

/* A rough trajectory costs a second try, so it counts as several rejections. The fourth power is a
 * smooth stand-in for being rough, which is too rare to count in a short stretch. */
static void charge_roughness(const lanes *log_ratio, lanes *acceptance) {
    FOR_LANES (k) {
        double share = log_ratio->at[k] / ROUGH_ENERGY, square = share * share;
        acceptance->at[k] -= isfinite(square) ? ROUGH_CHARGE * clamp(square * square, 0, 1) : 0;
    }
}

static void observe_slot(const step_tuner *tuner, group *chains, const move *self, size_t slot) {
    struct slot_record *record = record_of(tuner, chains->first_chain / LANES, slot);
    if (move_is_tuned(self) && tuner->pooled) {
        lanes probability = acceptance_probability(chains, slot);
        FOR_LANES (k)
            record->acceptance.at[k] += probability.at[k];
        if (chains->latest[slot].met.has_retries && self->may_tighten)
            charge_roughness(&chains->latest[slot].log_ratio, &record->acceptance);
        record->tests++;
    } else if (move_is_tuned(self)) {
        tune_apart(chains, slot, record, self->settings.accept);
    } else if (!tuner->pooled && self->kernel->needs_gradient && !self->kernel->unadjusted) {
        free_trapped(chains, slot, record, self->settings.step);
    }
}

void tuner_observe(step_tuner *tuner, group *chains, move_range made) {
    for (const move *self = made.first; self < made.end; self++) {
        for (size_t s = 0; s < self->needs.slots; s++)
            observe_slot(tuner, chains, self, self->first_slot + s);
    }
}

void tuner_rescale(step_tuner *tuner, double factor) {
    const ensemble *all = tuner->all;
    FOR_MOVES (self, all) {
        double change = pow(factor, -0.5 * self->kernel->step_power);
        for (size_t c = 0; follows_gradient(self) && c < all->chains; c++) {
            double *step = ensemble_step(all, c, self->first_slot);
            *step = clamp(*step * change, LEAST_STEP, MOST_STEP);
        }
    }
}

void tuner_restrain(step_tuner *tuner) {
    const ensemble *all = tuner->all;
    FOR_MOVES (self, all) {
        for (size_t c = 0; move_is_tuned(self) && self->kernel->preconditioned && c < all->chains;
             c++) {
            double *step = ensemble_step(all, c, self->first_slot);
            *step = fmin(*step, MOST_FITTED_STEP * self->kernel->usual_step(all->dim));
        }
    }
}

/* Also starts the slot's records afresh. */
static void share_step(step_tuner *tuner, size_t slot, double step) {
    for (size_t g = 0; g < tuner->all->group_count; g++) {
        tuner->all->groups[g].steps[slot] = lanes_of(step);
        *record_of(tuner, g, slot) = (struct slot_record){.tests = 0};
    }
}

metro_status tuner_pool(step_tuner *tuner, metro_error *error) {
    const ensemble *all = tuner->all;
    double *steps = malloc(all->chains * sizeof *steps);
    if (!steps)
        return fail_memory(error);
    FOR_MOVES (self, all) {
        for (size_t slot = self->first_slot; slot < self->first_slot + self->needs.slots; slot++) {
            for (size_t c = 0; c < all->chains; c++)
                steps[c] = *ensemble_step(all, c, slot);
            share_step(tuner, slot,
                       self->settings.step > 0 ? self->settings.step
                                               : lower_median(steps, all->chains));
        }
    }
    free(steps);
    tuner->pooled = true;
    return METRO_OK;
}

void tuner_part(step_tuner *tuner, uint64_t iteration) {
    const ensemble *all = tuner->all;
    tuner->pooled = false;
    for (size_t i = 0; i < all->group_count * all->slot_count; i++)
        tuner->records[i].tests = (double)iteration;
    memset(tuner->searches, 0, all->slot_count * sizeof *tuner->searches);
}

void tuner_restart(step_tuner *tuner, double factor) {
    share_step(tuner, 0, *ensemble_step(tuner->all, 0, 0) * factor);
    tuner->searches[0] = (struct slot_search){0};
}

/* A Newton step, damped each time that the miss changes sign (Kesten 1958). For all our kernels the
 * acceptance rate a falls by about sqrt(a (1 - a)) for each unit of the log step. */
static void update_slot(step_tuner *tuner, size_t slot, double aim) {
    const ensemble *all = tuner->all;
    double tests = record_of(tuner, 0, slot)->tests, sum = 0;
    if (tests == 0)
        return;
    for (size_t c = 0; c < all->chains; c++)
        sum += record_of(tuner, c / LANES, slot)->acceptance.at[c % LANES];
    double miss = sum / (tests * (double)all->chains) - aim;
    struct slot_search *search = &tuner->searches[slot];
    search->reversals += miss * search->last_miss < 0;
    search->last_miss = miss;
    double change = miss / sqrt(aim * (1 - aim)) / (1.5 + 1.5 * search->reversals);
    double step = *ensemble_step(all, 0, slot) * exp(clamp(change, -1, 1));
    share_step(tuner, slot, clamp(step, LEAST_STEP, MOST_STEP));
}

void tuner_update(step_tuner *tuner) {
    const ensemble *all = tuner->all;
    FOR_MOVES (self, all) {
        for (size_t s = 0; move_is_tuned(self) && s < self->needs.slots; s++)
            update_slot(tuner, self->first_slot + s, self->settings.accept);
    }
}
