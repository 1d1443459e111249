/* How often chains stand still for far longer than their acceptance rate explains. They do so at
 * the mouth of a funnel, whose neck they never enter; R-hat cannot see that, since all miss it
 * alike. */
#ifndef METRO_MONITOR_STALLS_H
#define METRO_MONITOR_STALLS_H

#include "kernels/ensemble.h"

/* Sampling is cut into spells. Each group has one of these. */
typedef struct stall_watch {
    uint64_t length, left;            /* Iterations in a spell, and in the rest of this one. */
    uint64_t accepted[LANES];         /* The group's counts when this spell began. */
    uint64_t running[LANES], longest; /* Stalls in a row: now, and ever. */
    uint64_t spells, stalls;          /* Over its chains: spells so far, and those with no move. */
    double heights;                   /* The sum of the log densities of those. */
} stall_watch;

/* Only a tuned kernel has a rate to judge by. For any other no spell ever ends. */
stall_watch stall_watch_start(const ensemble *all, const group *chains);

typedef struct stall_totals {
    double spells, stalls, longest, heights;
} stall_totals;

/* The greatest share of stalled spells that healthy targets have shown at the tuned rate. */
double stall_tolerance(const ensemble *all);

/* Call this after each iteration. */
void stall_watch_update(stall_watch *watch, const group *chains);

#endif
