/* Tells early that a target is improper, so that no budget is spent on it. */
#ifndef METRO_MONITOR_RUNAWAY_H
#define METRO_MONITOR_RUNAWAY_H

#include "monitor/history.h"

/* The coordinate that spreads widest. Starts as {0}. */
typedef struct runaway_watch {
    size_t coordinate;
    double sd;
    int growths; /* In a row. The first look counts as one. */
} runaway_watch;

/* Call this with the surveyed window each time that the iterations have doubled. */
bool runaway_is_suspected(runaway_watch *watch, const history *past);

/* Follows that coordinate outwards for as long as the density does not fall. A chain that so runs
 * away is left there. */
metro_status runaway_follow(group *chains, size_t suspect);

/* The path of a climb can look like a ridge. */
bool has_run_away(const ensemble *all, bool climbing);

#endif
