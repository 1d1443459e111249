#include "diagnose/stopping.h"

#include <math.h>

#include "diagnose/checks.h"

/* Even, since the diagnostics split each chain in two. */
static void schedule_check(stopping_rule *rule, double draws) {
    rule->next_check = (size_t)fmin(2 * ceil(draws / 2), (double)rule->most_draws);
}

static double draws_within(const evidence *seen, double iterations, size_t thin) {
    double room = MOST_VALUES / ((double)seen->draws.chains * (double)seen->full_width);
    return fmin(iterations / (double)thin, room);
}

void stopping_plan(stopping_rule *rule, const evidence *seen, size_t thin) {
    if (seen->wanted_draws) {
        rule->next_check = rule->most_draws = seen->wanted_draws;
        rule->draws_needed = (double)seen->wanted_draws;
        return;
    }
    double chains = (double)seen->draws.chains;
    /* Split R-hat is about 1 + 1 / (a chain's ESS), and the nested one 1 + 4 / (the whole ESS). */
    double ideal = fmax(seen->goal.ess / chains, fmax(20, 100 * fmin(1, MOST_UNNESTED / chains)));
    rule->most_draws = (size_t)fmax(draws_within(seen, (double)rule->budget, thin), 4 * ideal);
    rule->draws_needed =
        fmin(ideal / worth_of_draw(seen->warmup.tau, (double)thin), (double)rule->most_draws);
    double likely = fmin(trust_in_tau(seen) * rule->draws_needed, 20 * ideal);
    schedule_check(rule, fmax(ideal, fmin(0.7 * likely, (double)rule->most_draws / 8)));
}

/* A chain may be stuck once by ill luck, so a run is given up only when it has been for long. */
static bool surely_stalled(const evidence *seen) {
    return seen->stalls.stalls >
           fmax(3 * seen->sampler.stall_tolerance * seen->stalls.spells, 10 * seen->goal.ess);
}

/* A few stalls, or trajectories that still fail utterly at a shortened step, neither clear a run
 * nor condemn it. It goes on until it has been long enough to tell. */
static bool stalls_undecided(const evidence *seen) {
    double stalls = seen->stalls.stalls;
    double tolerated = seen->sampler.stall_tolerance * seen->stalls.spells;
    if (stalls >= 15)
        return false;
    troubles sampled = seen->troubles;
    bool failing = sampled.diverged || (double)sampled.hopeless > 0.005 * (double)sampled.tests;
    return (stalls >= 2 && stalls > tolerated / 2) ||
           (failing && seen->warmup.tightened && tolerated < 8);
}

/* A kernel that chooses its own lengths may take far more evaluations than it did in warm-up, or
 * far fewer. */
static void hold_to_budget(stopping_rule *rule, const evidence *seen, size_t thin) {
    double groups = ceil((double)seen->draws.chains / LANES), draws = (double)seen->draws.draws;
    double allowed = 2 * (double)rule->budget * seen->sampler.evaluations * groups;
    double at_best = draws_within(seen, (double)rule->budget * seen->sampler.overrun, thin);
    double most = fmax((double)rule->most_draws, at_best);
    rule->most_draws =
        (size_t)fmax(draws, fmin(most, draws * allowed / (double)seen->troubles.passes));
}

/* The normaliser's error is sound only if its batches span several trips each, or the ladders are
 * many. */
static double ladder_shortfall(const evidence *seen) {
    if (!seen->sampler.tempered)
        return 0;
    double count = (double)seen->draws.chains;
    double trips =
        LEAST_ROUND_TRIPS / fmax(0.5, seen->round_trips) * fmax(fmin(count, LANES), count / LANES);
    return fmax(trips, pow(seen->normaliser_error / NORMALISER_ERROR, 2));
}

/* The next check comes where this one expects the goal to be met, but always a good share later, so
 * that checks cost little and the chance to stop on a lucky one is small. */
run_ending stopping_check(stopping_rule *rule, const evidence *seen, size_t thin) {
    summary_standing standing = seen->standing;
    hold_to_budget(rule, seen, thin);
    double draws = (double)seen->draws.draws, most = (double)rule->most_draws;
    double beside_mixing = fmax(ladder_shortfall(seen), regions_shortfall(seen));
    double shortfall =
        fmax(fmax(seen->goal.ess / standing.ess, (standing.rhat - 1) / (seen->goal.rhat - 1)),
             beside_mixing);
    bool met = standing.met && beside_mixing <= 1;
    rule->least_ess = standing.ess;
    rule->draws_needed = fmin(draws * fmax(1.05 * shortfall, 1.15), most);
    schedule_check(rule, fmin(rule->draws_needed, 2 * draws));
    if (regions_are_hopeless(seen))
        return ENDED_BY_BUDGET;
    if (met && draws < most && doubts_remain(seen, rule->prolongations)) {
        rule->prolongations++;
        rule->draws_needed = fmin(PROLONGATION * draws, most);
        schedule_check(rule, rule->draws_needed);
        return ENDED_NOT_YET;
    }
    if (met && (draws >= most || !stalls_undecided(seen)))
        return ENDED_AT_GOAL;
    double fair_try = most / 10;
    bool out_of_reach = draws >= most || (draws > fair_try && shortfall > 30);
    return out_of_reach || surely_stalled(seen) ? ENDED_BY_BUDGET : ENDED_NOT_YET;
}
