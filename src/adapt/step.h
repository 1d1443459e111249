/* Step sizes. At first each chain tunes its own, since chains far apart need very different ones;
 * then all share one, tuned on their pooled acceptance. */
#ifndef METRO_ADAPT_STEP_H
#define METRO_ADAPT_STEP_H

#include "kernels/ensemble.h"

typedef struct step_tuner {
    ensemble *all;
    bool pooled;
    struct slot_record {
        lanes streak;     /* Apart: the surprise of a run of sure acceptances (+) or rejections. */
        lanes acceptance; /* Pooled: the sum of acceptance probabilities since the last update. */
        double tests;
    } * records; /* For each group and slot. */
    struct slot_search {
        double last_miss, reversals;
    } * searches; /* For each slot, once pooled. */
} step_tuner;

/* The chains must be at their starting points, with gradients if any move needs them. */
metro_status tuner_open(step_tuner *tuner, ensemble *all, metro_error *error);
void tuner_close(step_tuner *tuner);
void tuner_serialise(serialiser *c, step_tuner *tuner, const ensemble *all);

/* Call this for each group after each iteration. */
void tuner_observe(step_tuner *tuner, group *chains, move_range made);

/* The preconditioner has changed, and multiplied squared whitened gradients by `factor`. */
void tuner_rescale(step_tuner *tuner, double factor);

/* For a new covariance. A step that grew to make up for too small a one would now be absurd. */
void tuner_restrain(step_tuner *tuner);

metro_status tuner_pool(step_tuner *tuner, metro_error *error);

/* Lets each chain tune its own step again, as gently as suits this iteration. */
void tuner_part(step_tuner *tuner, uint64_t iteration);

/* Once pooled: multiplies the first step by `factor`, and searches afresh from there. */
void tuner_restart(step_tuner *tuner, double factor);

/* Once pooled: corrects the steps by what was observed since the last call. */
void tuner_update(step_tuner *tuner);

#endif
