#include "diagnose/stopping.h"

#include <math.h>

#include "diagnose/checks.h"
#include "diagnose/tails.h"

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
    double made = (double)seen->draws.draws, budget = (double)rule->budget;
    double usual = fmax(draws_within(seen, budget, thin), 4 * ideal);
    rule->usual_draws = made + usual;
    rule->most_draws = (size_t)(made + fmax(draws_within(seen, BUDGET_ON_COURSE * budget, thin),
                                            fmax(usual, 16 * ideal)));
    double most = (double)rule->most_draws - made;
    rule->spare_draws =
        (size_t)fmax(0, fmin(most, BUDGET_ON_COURSE * budget / (double)thin - most));
    rule->least_needed = INFINITY;
    rule->draws_needed = fmin(ideal / worth_of_draw(seen->warmup.tau, (double)thin), usual);
    double likely = fmin(trust_in_tau(seen) * rule->draws_needed, 20 * ideal);
    schedule_check(rule, fmax(ideal, fmin(0.7 * likely, usual / 8)));
}

/* A kernel that chooses its own lengths may take far more evaluations than it did in warm-up, or
 * far fewer. */
static void hold_to_budget(stopping_rule *rule, const evidence *seen, size_t thin) {
    double groups = ceil((double)seen->draws.chains / LANES), draws = (double)seen->draws.draws;
    double allowed = 2 * (double)rule->budget * seen->sampler.evaluations * groups;
    double at_best = draws_within(seen, (double)rule->budget * seen->sampler.overrun, thin);
    double most = fmax(rule->usual_draws, at_best);
    rule->usual_draws = fmin(most, draws * allowed / (double)seen->passes);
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

/* A run that meets a neck or a ridge loses ESS and goes on, while one that misses it would stop. So
 * a run in doubt is given a length that its later luck cannot shorten, and must then have been to
 * its worst tail often enough. */
static bool is_doubtful(const evidence *seen, outer_tail worst) {
    return worst.is_sticky || worst.is_neck || edge_is_unsettled(seen) || tails_may_hide(seen);
}

static double doubt_shortfall(const stopping_rule *rule, const evidence *seen, outer_tail worst) {
    return fmax(rule->owed_draws / (double)seen->draws.draws,
                worst.is_sticky ? tail_shortfall(seen, worst) : 0);
}

bool stopping_has_doubts(const stopping_rule *rule, const evidence *seen) {
    outer_tail worst = tails_worst(seen);
    return fmax(ladder_shortfall(seen), regions_shortfall(seen)) > 1 ||
           (rule->owed_draws > 0 ? doubt_shortfall(rule, seen, worst) > 1
                                 : is_doubtful(seen, worst));
}

bool stopping_is_set_back(const stopping_rule *rule) {
    return rule->draws_needed > MOST_SETBACK * rule->least_needed;
}

double stopping_foreseen_end(const stopping_rule *rule) {
    bool is_affordable = rule->draws_needed <= (double)rule->most_draws;
    return fmax(is_affordable ? rule->draws_needed : rule->usual_draws, (double)rule->next_check);
}

static bool has_had_fair_try(const stopping_rule *rule, const evidence *seen) {
    double draws = (double)seen->draws.draws;
    return draws >= rule->usual_draws ||
           (draws >= FAIR_TRY * rule->usual_draws && (double)seen->sampled >= LEAST_FAIR_TRY);
}

/* Within its usual budget a run goes on unless it is far short and shows no promise. After that it
 * must be on course for an end that it can afford. A sticky tail makes any forecast too hopeful. */
static bool is_hopeless(const stopping_rule *rule, const evidence *seen, outer_tail worst) {
    double draws = (double)seen->draws.draws, most = (double)rule->most_draws;
    if (draws >= most || seen->warmup.ran_away)
        return true;
    if (!has_had_fair_try(rule, seen))
        return false;
    if (worst.is_blocked || divergences_are_many(seen))
        return true;
    double budgets = worst.is_sticky ? BUDGET_IF_STICKY : BUDGET_ON_COURSE;
    bool is_off_course =
        rule->draws_needed > fmin(budgets * rule->usual_draws, most) || stopping_is_set_back(rule);
    if (draws >= rule->usual_draws)
        return is_off_course;
    return rule->draws_needed > FAR_SHORT * draws && (is_off_course || seen->warmup.gave_up);
}

/* The next check comes where this one expects the goal to be met, but always a good share later, so
 * that checks cost little and the chance to stop on a lucky one is small. */
run_ending stopping_check(stopping_rule *rule, const evidence *seen, size_t thin) {
    summary_standing standing = seen->standing;
    hold_to_budget(rule, seen, thin);
    double draws = (double)seen->draws.draws;
    double beside_mixing = fmax(ladder_shortfall(seen), regions_shortfall(seen));
    bool met = standing.met && beside_mixing <= 1, is_tried = has_had_fair_try(rule, seen);
    outer_tail worst = met || is_tried ? tails_worst(seen) : (outer_tail){0};
    if (met && !(rule->owed_draws > 0) && is_doubtful(seen, worst)) {
        rule->owed_draws = fmax(PROLONGATION * draws,
                                fmin(CHEAP_PROLONGATION * draws, FAIR_TRY * rule->usual_draws));
        rule->least_needed = INFINITY;
        rule->most_draws += rule->spare_draws;
    }
    double doubt = doubt_shortfall(rule, seen, worst);
    double shortfall =
        fmax(fmax(seen->goal.ess / standing.ess, (standing.rhat - 1) / (seen->goal.rhat - 1)),
             fmax(beside_mixing, doubt));
    rule->least_ess = standing.ess;
    rule->draws_needed = draws * fmax(1.05 * shortfall, 1.15);
    if (is_tried)
        rule->least_needed = fmin(rule->least_needed, rule->draws_needed);
    schedule_check(rule, fmax(fmin(rule->draws_needed, 2 * draws), rule->owed_draws));
    if (regions_are_hopeless(seen))
        return ENDED_BY_BUDGET;
    if (met && doubt <= 1)
        return ENDED_AT_GOAL;
    return is_hopeless(rule, seen, worst) ? ENDED_BY_BUDGET : ENDED_NOT_YET;
}
