/* The likely causes of a failed run, as its draws show them. The summary must be complete. */
#ifndef METRO_RUN_CAUSES_H
#define METRO_RUN_CAUSES_H

#include "run/run.h"

/* These three append a line if they find their fault, and say whether they did. */
bool explain_lost_mode(const metro_run *run, text *out);
bool explain_missed_peak(const metro_run *run, text *out);
bool explain_modes(const metro_run *run, size_t column, text *out);

/* rounding.c, in the same way. A run that `looks_sound` needs stronger signs. */
bool explain_rounding(const metro_run *run, bool looks_sound, text *out);

/* Appends ", mostly where NAME is low" or the like, if the draws whose `marker` column holds
 * `value` lie mostly on one side of some parameter's median. */
void locate_trouble(const metro_run *run, size_t marker, double value, text *out);

/* Whether each parameter has a coordinate of its own, so that none is constant by its type. */
static inline bool is_one_to_one(const metro_run *run) {
    return run->store.parameters == run->all.dim;
}

const metro_statistics *parameter_row(const metro_run *run, size_t parameter);

/* Rows run through the chains, and then the draws. */
double log_density_at(const metro_run *run, size_t row);

#endif
