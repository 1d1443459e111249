/* points.json: {"points": [{"unconstrained": [...]}, ...]}. */
#ifndef METRO_IO_JSON_POINTS_H
#define METRO_IO_JSON_POINTS_H

#include "io/reals.h"
#include "metrolane.h"

typedef struct points {
    size_t dim, count;
    reals coordinates; /* The points, end to end. */
} points;

/* Needs `dim` set and the rest zero. Release the coordinates even on failure. */
metro_status points_read(points *list, const char *path, metro_error *error);

/* Release the result with free(). */
char *points_to_json(const points *list, const double *log_densities, const double *gradients,
                     metro_error *error);

#endif
