/* Whether the chains have gone where only an improper target would take them. */
#ifndef METRO_MONITOR_RUNAWAY_H
#define METRO_MONITOR_RUNAWAY_H

#include "kernels/ensemble.h"

/* The path of a climb can look like a ridge. */
bool has_run_away(const ensemble *all, bool climbing);

#endif
