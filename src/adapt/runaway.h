/* Tells early that a target is improper, so that no budget is spent on it. */
#ifndef METRO_ADAPT_RUNAWAY_H
#define METRO_ADAPT_RUNAWAY_H

#include "adapt/history.h"

/* Far past any scale that a preconditioner can take, and short of where a square overflows. */
#define RUNAWAY_VALUE 1e100

/* The coordinate that spreads widest over the surveyed window, if that is wide; or else dim. */
size_t runaway_suspect(const history *past);

/* Follows that coordinate outwards for as long as the density does not fall. A chain that so runs
 * away is left there. */
metro_status runaway_follow(group *chains, size_t suspect);

bool has_run_away(const ensemble *all);

#endif
