/* A scale's marginal density may level off far below its mode, and stay level for so long that it
 * holds mass. There is no peak to climb to and no valley, yet chains seldom find the way. So a
 * plateau is made a region, and jumps weigh it. */
#ifndef METRO_SEARCH_PLATEAU_H
#define METRO_SEARCH_PLATEAU_H

#include "density/region.h"
#include "search/explorer.h"

typedef struct plateau {
    size_t coordinate;
    double mean, sd; /* Of that coordinate. */
    double log_mass;
} plateau;

/* The part of a density that lies beyond the distance `edge`. Its logs are given at `count` rising
 * distances, which are at least two. It is exponential between them, and beyond the last. */
plateau plateau_beyond(double edge, const double *distances, const double *log_densities,
                       int count);

/* Appends its region to the list, which must have room, unless no normal fits the other coordinates
 * at x. */
metro_status plateau_add_region(region_list *list, explorer *e, plateau found, const double *x);

#endif
