/* In many dimensions, no search can be sure to hit a narrow component of a mixture. But a program
 * spells its components out, each as a function of a quadratic, whose stationary point is its
 * centre. */
#ifndef METRO_IR_GAUSSIAN_CENTRES_H
#define METRO_IR_GAUSSIAN_CENTRES_H

#include "ir/graph/trace.h"
#include "target/target.h"

enum { MOST_CENTRES = 4 * LANES };

/* Adds up to MOST_CENTRES landmarks to the target's `list`, with their values in `kept`. It adds
 * none for a likelihood, whose components are many. `input` needs no point. */
metro_status find_centres(metro_target *target, landmark *list, const listing *code,
                          trace_input input, arena *kept, metro_error *error);

#endif
