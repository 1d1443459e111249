/* A run with `temper`. Its own chains have one move, with no step, that stands for a scan of their
 * ladders; so warm-up, stopping and saving treat them as they do any others. */
#ifndef METRO_RUN_TEMPERING_H
#define METRO_RUN_TEMPERING_H

#include "run/run.h"
#include "temper/ladders.h"

struct tempering {
    ladders ladders;
    kernel scan; /* Has the name of the rungs' kernel. */
    estimate log_normaliser;
};

/* In place of ensemble_plan and ensemble_open. */
metro_status tempering_plan(metro_run *run, const metro_target *target, const metro_move *moves,
                            size_t count, metro_error *error);
metro_status tempering_open(metro_run *run, uint64_t seed, metro_error *error);
void tempering_close(metro_run *run);

/* In place of warmup_review. */
metro_status tempering_review(metro_run *run, metro_error *error);

/* normaliser.c. These do nothing for a run without tempering. */

void tempering_add_evidence(const metro_run *run, evidence *seen);

/* Works out the normalising constant, and adds a note. */
metro_status tempering_conclude(metro_run *run, metro_error *error);
void tempering_describe(const metro_run *run, metro_result *result);

#endif
