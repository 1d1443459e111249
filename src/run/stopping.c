/* How much to thin, when to check the draws, and when to give up. */
#include <math.h>

#include "run/run.h"

static const double MOST_RHAT = 1.01;
static const double MOST_VALUES = 1 << 27; /* A gigabyte of draws, unless the goal needs more. */

/* The operations that it takes to write, diagnose and save one chain's draw. */
static double draw_cost(const metro_run *run) {
    return 600 * (double)(run->store.columns + 2);
}

/* For an ESS of 1000 from 8 chains: some seconds of work, within limits on the iterations that give
 * a costly model its chance and end a cheap, hopeless one quickly. */
uint64_t stopping_budget(const metro_run *run) {
    double usual = fmin(fmax(4e9 / ensemble_cost(&run->all), 5e4), 2e6);
    double load = fmax(run->options.ess, 1000) / 1000 * LANES / (double)run->all.chains;
    return (uint64_t)fmax(usual * load, 2e4);
}

/* If correlations decay exponentially, keeping every n-th iteration gives each draw an ESS of
 * tanh(n / tau). This finds the n that gives the most ESS for the work. An unknown cost may be
 * huge, so then the loss is held to a few percent. */
static double economical_thin(const metro_run *run) {
    double tau = fmin(run->warm.tau, (double)run->budget), iteration = ensemble_cost(&run->all),
           best = 1, best_yield = 0;
    double most = tau * (run->all.target->cost > 0 ? 1 : 0.4);
    for (size_t n = 1; (double)n <= most; n += 1 + n / 8) {
        double yield = tanh((double)n / tau) / ((double)n * iteration + draw_cost(run));
        best = yield > best_yield ? (double)n : best;
        best_yield = fmax(yield, best_yield);
    }
    return best;
}

/* Whoever fixes the step is studying that very chain, which is thinned only to bound the memory. */
static size_t choose_thin(const metro_run *run) {
    const metro_options *o = &run->options;
    if (o->thin || o->draws)
        return o->thin ? o->thin : 1;
    double thin = economical_thin(run);
    if (run->all.moves->settings.step > 0)
        thin = fmin(thin, ceil(run->warm.tau * o->ess * (double)run->store.columns / 4e6));
    double leaves_enough = (double)run->budget * (double)o->chains / (4 * o->ess + 1000);
    return (size_t)fmax(1, fmin(thin, leaves_enough));
}

/* Even, since the diagnostics split each chain in two. */
static void schedule_check(metro_run *run, double draws) {
    run->next_check = (size_t)fmin(2 * ceil(draws / 2), (double)run->most_draws);
}

void stopping_plan(metro_run *run) {
    const metro_options *o = &run->options;
    run->budget = stopping_budget(run);
    run->thin = choose_thin(run);
    if (o->draws) {
        run->next_check = run->most_draws = o->draws;
        run->draws_needed = (double)o->draws;
        return;
    }
    double chains = (double)o->chains, thin = (double)run->thin;
    double ideal = fmax(o->ess / chains, 1 / (MOST_RHAT - 1));
    double room = MOST_VALUES / (chains * (double)run->store.columns);
    run->most_draws = (size_t)fmax(fmin((double)run->budget / thin, room), 4 * ideal);
    run->draws_needed = fmin(ideal / tanh(thin / run->warm.tau), (double)run->most_draws);
    schedule_check(run, fmax(ideal, 0.7 * fmin(run->draws_needed, 20 * ideal)));
}

summary_goal stopping_goal(const metro_run *run) {
    return (summary_goal){.first = run->store.own_columns,
                          .count = run->all.target->parameter_column_count,
                          .ess = run->options.ess,
                          .rhat = MOST_RHAT};
}

/* The next check comes where this one expects the goal to be met, but always a good share later, so
 * that checks cost little and the chance to stop on a lucky one is small. */
metro_status stopping_check(metro_run *run, metro_error *error) {
    if (run->options.draws) {
        run->ending = ENDED_AT_GOAL;
        return METRO_OK;
    }
    summary_standing standing;
    TRY(summary_check(run->summary, store_view(run), stopping_goal(run), &standing, error));
    double draws = (double)run->store.count;
    double shortfall = fmax(run->options.ess / standing.ess, (standing.rhat - 1) / (MOST_RHAT - 1));
    run->least_ess = standing.ess;
    run->draws_needed = fmin(draws * fmax(1.05 * shortfall, 1.15), (double)run->most_draws);
    schedule_check(run, fmin(run->draws_needed, 2 * draws));
    if (standing.met || run->store.count == run->most_draws)
        run->ending = standing.met ? ENDED_AT_GOAL : ENDED_BY_BUDGET;
    return METRO_OK;
}
