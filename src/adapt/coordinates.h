/* Before warm-up: fits a coordinate map to the posterior, and measures what it would gain. */
#ifndef METRO_ADAPT_COORDINATES_H
#define METRO_ADAPT_COORDINATES_H

#include "kernels/ensemble.h"
#include "target/map.h"

/* The chains stand at valid points of the model's, and their first worker holds a workspace of the
 * map's. They do not move, but their counts take in the evaluations. It ends early at the thread's
 * cutoff, with no answer. */
metro_status coordinates_fit(coordinate_map *map, ensemble *all, bool *pays, metro_error *error);

#endif
