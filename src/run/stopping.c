/* How much to thin, when to check the draws, and when to give up. */
#include <math.h>
#include <stdlib.h>

#include "run/doubts.h"
#include "run/tempering.h"

static const double MOST_RHAT = 1.01;
enum { DOUBTFUL_FACTOR = 5 };              /* How many times longer a run in doubt becomes. */
static const double MOST_VALUES = 1 << 27; /* A gigabyte of draws, unless the goal needs more. */

/* The operations that it takes to write, diagnose and save one chain's draw. A trial draw counts
 * the random numbers and the arithmetic of generated quantities, which fill one lane of a vector.
 */
static double draw_cost(metro_run *run) {
    const metro_target *target = run->all.target;
    double cost = 500 * (double)(target->column_count + 5);
    bool generates = target->cost > 0 && target->column_count > target->parameter_column_count;
    double *columns = generates ? calloc(target->column_count, sizeof *columns) : NULL;
    if (!columns)
        return cost;
    worker *work = &run->workers[0].lent;
    stream random = stream_open(0, STREAM_GENERATED_QUANTITIES, 0);
    lane_get(run->all.groups->now.x, 0, run->all.dim, work->x);
    (void)target->methods->write(work->workspace, work->x, &random, columns, &(metro_error){0});
    free(columns);
    double arithmetic =
        target->methods->write_cost ? target->methods->write_cost(work->workspace) : 0;
    return cost + fmax(600 * (double)random.position, 4 * arithmetic);
}

/* The ESS of each draw, if every n-th iteration is kept and correlations decay exponentially. */
static double worth_of_draw(double tau, double n) {
    return tau > 1 ? tanh(n * atanh(1 / tau)) : 1;
}

/* A kernel that was learning until the end may be this much quicker than warm-up's tau says. */
static double trust_in_tau(const metro_run *run) {
    return run->all.uses_archive ? 1.0 / 3 : 1;
}

/* The n that gives the most ESS for the work. An unknown cost may be
 * huge, so then the loss is held to a few percent. */
static double economical_thin(metro_run *run) {
    double tau = fmin(run->warm.tau, (double)run->budget), iteration = ensemble_cost(&run->all),
           best = 1, best_yield = 0;
    double most = tau * (run->all.target->cost > 0 ? 1.5 : 0.4 * trust_in_tau(run));
    double draw = most >= 2 ? draw_cost(run) : 0;
    for (size_t n = 1; (double)n <= most; n += 1 + n / 8) {
        double yield = worth_of_draw(tau, (double)n) / ((double)n * iteration + draw);
        best = yield > best_yield ? (double)n : best;
        best_yield = fmax(yield, best_yield);
    }
    return best;
}

/* Whoever fixes the step is studying that very chain, which is thinned only to bound the memory. */
static size_t choose_thin(metro_run *run) {
    const metro_options *o = &run->options;
    if (o->thin || o->draws)
        return o->thin ? o->thin : 1;
    double thin = economical_thin(run);
    if (run->all.moves->settings.step > 0)
        thin = fmin(thin, ceil(run->warm.tau * o->ess * (double)run->store.full_width / 4e6));
    double leaves_enough = (double)run->budget * (double)o->chains / (4 * o->ess + 1000);
    return (size_t)fmax(1, fmin(thin, leaves_enough));
}

/* Even, since the diagnostics split each chain in two. */
static void schedule_check(metro_run *run, double draws) {
    run->next_check = (size_t)fmin(2 * ceil(draws / 2), (double)run->most_draws);
}

static double draws_within(const metro_run *run, double iterations) {
    double room = MOST_VALUES / ((double)run->options.chains * (double)run->store.full_width);
    return fmin(iterations / (double)run->thin, room);
}

void stopping_plan(metro_run *run) {
    const metro_options *o = &run->options;
    run->budget = run->warm.ran_away ? 1 : ensemble_budget(&run->all, o->ess);
    run->thin = choose_thin(run);
    if (o->draws) {
        run->next_check = run->most_draws = o->draws;
        run->draws_needed = (double)o->draws;
        return;
    }
    double chains = (double)o->chains, thin = (double)run->thin;
    /* Split R-hat is about 1 + 1 / (a chain's ESS), and the nested one 1 + 4 / (the whole ESS). */
    double ideal = fmax(o->ess / chains, fmax(20, 100 * fmin(1, MOST_UNNESTED / chains)));
    run->most_draws = (size_t)fmax(draws_within(run, (double)run->budget), 4 * ideal);
    run->draws_needed = fmin(ideal / worth_of_draw(run->warm.tau, thin), (double)run->most_draws);
    double likely = fmin(trust_in_tau(run) * run->draws_needed, 20 * ideal);
    schedule_check(run, fmax(ideal, fmin(0.7 * likely, (double)run->most_draws / 8)));
}

summary_goal stopping_goal(const metro_run *run) {
    return (summary_goal){.first = run->store.own_columns,
                          .count = run->store.parameters,
                          .ess = run->options.ess,
                          .rhat = MOST_RHAT,
                          .nested = true};
}

stall_totals stalls_so_far(const metro_run *run) {
    stall_totals sum = {0};
    for (size_t g = 0; g < run->all.group_count; g++) {
        const stall_watch *watch = &run->store.keepers[g].watch;
        sum.spells += (double)watch->spells;
        sum.stalls += (double)watch->stalls;
        sum.heights += watch->heights;
        sum.longest = fmax(sum.longest, (double)watch->longest);
    }
    return sum;
}

/* A chain may be stuck once by ill luck, so a run is given up only when it has been for long. */
static bool surely_stalled(const metro_run *run) {
    stall_totals seen = stalls_so_far(run);
    return seen.stalls > fmax(3 * stall_tolerance(&run->all) * seen.spells, 10 * run->options.ess);
}

/* A few stalls, or trajectories that still fail utterly at a shortened step, neither clear a run
 * nor condemn it. It goes on until it has been long enough to tell. */
static bool stalls_undecided(const metro_run *run) {
    stall_totals seen = stalls_so_far(run);
    double tolerated = stall_tolerance(&run->all) * seen.spells;
    if (seen.stalls >= 15)
        return false;
    troubles sampled = troubles_since(&run->all, run->at_sampling);
    bool failing = sampled.diverged || (double)sampled.hopeless > 0.005 * (double)sampled.tests;
    return (seen.stalls >= 2 && seen.stalls > tolerated / 2) ||
           (failing && run->warm.tightened && tolerated < 8);
}

/* A kernel that chooses its own lengths may take far more evaluations than it did in warm-up, or
 * far fewer. */
static void hold_to_budget(metro_run *run) {
    double spent = (double)troubles_since(&run->all, run->at_sampling).passes;
    double allowed =
        2 * (double)run->budget * ensemble_evaluations(&run->all) * (double)run->all.group_count;
    double draws = (double)run->store.count;
    double at_best = draws_within(run, (double)run->budget * run->all.moves->overrun);
    double most = fmax((double)run->most_draws, at_best);
    run->most_draws = (size_t)fmax(draws, fmin(most, draws * allowed / spent));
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
    hold_to_budget(run);
    double shortfall = fmax(run->options.ess / standing.ess, (standing.rhat - 1) / (MOST_RHAT - 1));
    double ladder_shortfall = tempering_shortfall(run);
    shortfall = fmax(shortfall, ladder_shortfall);
    standing.met &= ladder_shortfall <= 1;
    run->least_ess = standing.ess;
    run->draws_needed = fmin(draws * fmax(1.05 * shortfall, 1.15), (double)run->most_draws);
    schedule_check(run, fmin(run->draws_needed, 2 * draws));
    double most = (double)run->most_draws;
    double fair_try = most / (run->divides.count ? 50 : 10);
    bool out_of_reach = draws >= most || (draws > fair_try && shortfall > 30);
    if (standing.met && draws < most && doubts_remain(run)) {
        run->prolongations++;
        run->draws_needed = fmin(DOUBTFUL_FACTOR * draws, most);
        schedule_check(run, run->draws_needed);
    } else if (standing.met && (draws >= most || !stalls_undecided(run))) {
        run->ending = ENDED_AT_GOAL;
    } else if (out_of_reach || surely_stalled(run)) {
        run->ending = ENDED_BY_BUDGET;
    }
    return METRO_OK;
}
