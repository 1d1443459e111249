#ifndef METRO_STATS_DRAWS_H
#define METRO_STATS_DRAWS_H

#include <stddef.h>

/* Draws that something else owns, laid out as in draws.npy: (draws, chains, columns). */
typedef struct draws_view {
    const double *values;
    size_t draws, chains, columns;
} draws_view;

/* Of more than MOST_UNNESTED chains, chain c belongs to family c % FAMILIES. */
enum { FAMILIES = 8, MOST_UNNESTED = 16 };

#endif
