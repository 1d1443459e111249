/* How much to thin, when to check the draws, and when to stop or give up. */
#ifndef METRO_DIAGNOSE_STOPPING_H
#define METRO_DIAGNOSE_STOPPING_H

#include "diagnose/evidence.h"

/* Starts as {0}. Draws and iterations are for each chain. */
typedef struct stopping_rule {
    uint64_t budget; /* The usual limit on the iterations of sampling. */
    size_t next_check, most_draws;
    double usual_draws; /* What the budget buys. Only a run that is on course goes further. */
    double owed_draws;  /* What a run in doubt was told to reach, when it first met its goal. */
    double least_ess, draws_needed; /* As the latest check saw and foresaw. */
    double least_needed; /* The least that any check foresaw, once the run had had a fair try. */
    size_t spare_draws;  /* Where memory sets the most, a doubt may add these, within the budget. */
} stopping_rule;

/* thinning.c. The second needs a draw's cost in operations only if the first is true. */
bool thinning_may_pay(const evidence *seen, uint64_t budget);
size_t thinning_choose(const evidence *seen, uint64_t budget, double draw_cost);

/* The ESS of each draw, if every n-th iteration is kept and correlations decay exponentially. */
double worth_of_draw(double tau, double n);

/* A kernel that was learning until the end may be this much quicker than warm-up's tau says. */
static inline double trust_in_tau(const evidence *seen) {
    return seen->sampler.learns ? 1.0 / 3 : 1;
}

/* transitions.c. An edge (monitor/edges.h) matters if the log density there is above this. */
double least_notable_log_density(const evidence *seen);

/* Call this with the budget set, when sampling begins or has a new goal. */
void stopping_plan(stopping_rule *rule, const evidence *seen, size_t thin);

/* For a run that has met its goal, but that the rule did not end there: whether it would go on. */
bool stopping_has_doubts(const stopping_rule *rule, const evidence *seen);

/* The draws at which it will probably stop, at its goal or without it. */
double stopping_foreseen_end(const stopping_rule *rule);

/* Whether the ESS has not kept pace with the draws, so that no end can be foreseen. */
bool stopping_is_set_back(const stopping_rule *rule);

/* Call this at `next_check` draws, with their standing. It gives ENDED_NOT_YET to go on. */
run_ending stopping_check(stopping_rule *rule, const evidence *seen, size_t thin);

#endif
