/* The part of a review that fits the preconditioner again, and keeps the steps in line with it. */
#ifndef METRO_ADAPT_REFIT_H
#define METRO_ADAPT_REFIT_H

#include "adapt/warmup.h"

/* How many independent points the window is worth to each chain. */
double window_worth(const warmup *warm);

bool refit_is_due(const warmup *warm, uint64_t now);
metro_status refit(warmup *warm, uint64_t now, bool climbing, metro_error *error);

#endif
