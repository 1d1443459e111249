/* Fits a coordinate map to the posterior, and foresees what it would gain. */
#ifndef METRO_ADAPT_COORDINATES_H
#define METRO_ADAPT_COORDINATES_H

#include "kernels/ensemble.h"
#include "target/map.h"

typedef enum map_use {
    MAP_IF_IT_PAYS, /* By a forecast. */
    MAP_IF_OF_USE   /* Whatever it costs, since there are other grounds for it. */
} map_use;

typedef struct map_request {
    const lanes *points; /* Valid ones of the model's: sets of dim lanes, end to end. */
    size_t set_count;    /* More than 1 if they are draws. */
    uint64_t seed;
    map_use use;
} map_request;

/* The worker holds a workspace of the map's. The `gain` is 0 for a map of no use, and infinite if
 * nothing speaks against it. The evaluations are added to `count`. It ends early at
 * the thread's cutoff, with no answer. */
metro_status coordinates_fit(coordinate_map *map, worker *work, map_request request, tally *count,
                             double *gain, metro_error *error);

#endif
