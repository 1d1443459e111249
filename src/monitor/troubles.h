/* The transitions that failed, summed over the chains. */
#ifndef METRO_MONITOR_TROUBLES_H
#define METRO_MONITOR_TROUBLES_H

#include "kernels/ensemble.h"

/* See kernels/transition.h. */
typedef struct troubles {
    uint64_t tests, hopeless, diverged, walls, jumps;
} troubles;

troubles troubles_so_far(const ensemble *all);
troubles troubles_since(const ensemble *all, troubles before);

#endif
