/* Whether the chains have gone where only an improper target would take them. */
#ifndef METRO_MONITOR_RUNAWAY_H
#define METRO_MONITOR_RUNAWAY_H

#include "kernels/ensemble.h"

/* Far past any scale that a preconditioner can take, and short of where a square overflows. */
#define RUNAWAY_VALUE 1e100

/* The path of a climb can look like a ridge. */
bool has_run_away(const ensemble *all, bool climbing);

#endif
