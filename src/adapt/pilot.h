/* A pilot is a short warm-up of one group in other coordinates, which measures what a run would
 * cost there. Work is in operations for each chain. */
#ifndef METRO_ADAPT_PILOT_H
#define METRO_ADAPT_PILOT_H

#include "adapt/warmup.h"

/* Of an evaluation, with the sampler's own on each coordinate. */
double step_work(const metro_target *target);

/* The most that a whole run takes if the target is nearly normal. */
double usual_work(const metro_target *target);

/* What a run with this many chains has yet to do, after a warm-up that has `spent` so much. One
 * that has not settled is taken to be half way. */
double work_ahead(const warmup *warm, size_t chains, double spent);

/* Gives the work of a whole run with this plan and this many chains, from where the pilot's stand.
 * That is infinite if they have not settled within `most_work`, or by the thread's cutoff. */
metro_status pilot_run(ensemble *pilot, warmup_plan plan, size_t chains, double most_work,
                       double *work, metro_error *error);

#endif
