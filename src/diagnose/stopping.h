/* How much to thin, when to check the draws, and when to stop or give up. */
#ifndef METRO_DIAGNOSE_STOPPING_H
#define METRO_DIAGNOSE_STOPPING_H

#include "diagnose/evidence.h"

/* Starts as {0}. Draws and iterations are for each chain. */
typedef struct stopping_rule {
    uint64_t budget; /* The most iterations of sampling. */
    size_t next_check, most_draws;
    int prolongations; /* The times that it met its goal, and went on because of doubts. */
    double least_ess, draws_needed; /* As the latest check saw and foresaw. */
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

/* Call this with the budget set, when sampling begins or has a new goal. */
void stopping_plan(stopping_rule *rule, const evidence *seen, size_t thin);

/* Call this at `next_check` draws, with their standing. It gives ENDED_NOT_YET to go on. */
run_ending stopping_check(stopping_rule *rule, const evidence *seen, size_t thin);

#endif
