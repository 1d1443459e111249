/* A target whose evaluations are shared among processes. Rank 0 runs the sampler, and the others
 * only evaluate points. A lane's results depend on its point alone, so no draw depends on this. */
#ifndef METRO_TARGET_RANKS_H
#define METRO_TARGET_RANKS_H

#include "target/target.h"

/* An order comes before its points. A count of 0 dismisses the rank. */
typedef struct rank_order {
    uint32_t count, threads;
    uint32_t with_gradient, is_direct, is_tentative;
} rank_order;

/* An answer is a status, and for each point its log density and any gradient. After a failure the
 * error follows it. */
static inline size_t answer_size(size_t dim, rank_order order) {
    return 1 + order.count * (1 + (order.with_gradient ? dim : 0));
}

/* One rank's means of evaluating up to LANES points, which is the most in an order. It takes all
 * its memory at the start, so that no rank can drop out of a conversation. */
typedef struct evaluator {
    struct form {
        const metro_target *target;
        const target_methods *methods;
        void *workspace;
    } forms[2]; /* The second is the direct one of a callback target. */
    lanes *scratch;
    double *points, *answer;
    size_t threads;
} evaluator;

/* Close it even on failure. */
metro_status evaluator_open(evaluator *own, const metro_target *target, metro_error *error);
void evaluator_close(evaluator *own);

/* Ends any threads that evaluations have started, and lets later ones use `threads`. */
void evaluator_use_threads(evaluator *own, size_t threads);

/* From `points` to `answer`. */
metro_status evaluator_run(evaluator *own, rank_order order, metro_error *error);

/* On every rank but 0: evaluates what that sends, until it is dismissed. */
void ranks_follow(evaluator *own, const metro_ranks *ranks);

/* ranks_lead.c, on rank 0. The room is taken first, and released with free() if it goes unused. */
typedef struct leader leader;
leader *leader_new(const metro_ranks *ranks);

/* From now on the target hands out its points, and when it is freed it dismisses the others. It
 * takes over `lead` and what `own` holds. */
void ranks_lead(leader *lead, metro_target *target, evaluator own);

#endif
