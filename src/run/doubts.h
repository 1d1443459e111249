/* Some targets have a part that chains reach seldom and leave slowly. A run that meets that part
 * goes on for long, and one that does not stops early and without it, so stopping at the goal would
 * favour the runs that are wrong. These are the signs of such a part. */
#ifndef METRO_RUN_DOUBTS_H
#define METRO_RUN_DOUBTS_H

#include "run/run.h"

/* Whether the run should go well past its goal. The summary must have passed its check. */
bool doubts_remain(const metro_run *run);

/* Whether a kernel that cannot refine its steps has clearly met a neck, which it cannot enter. */
bool doubts_blocked_neck(const metro_run *run);

#endif
