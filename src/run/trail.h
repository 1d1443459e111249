/* A sparse record of a whole run, from which its thermalisation time is found. It follows the log
 * density and some evenly spaced coordinates of the first few groups. */
#ifndef METRO_RUN_TRAIL_H
#define METRO_RUN_TRAIL_H

#include "io/folder/saved_run.h"
#include "kernels/ensemble.h"

enum { TRAIL_GROUPS = 8 };

typedef struct trail {
    size_t chains, width;
    uint64_t origin; /* Records are dense after this iteration, and thin out with time. */
    uint64_t *times;
    double (*course)[TRAIL_COLUMNS]; /* For each record and each chain of the first group. */
    uint64_t accepted[LANES], tests; /* That group's counts at its latest record. */
    struct trail_group {
        _Alignas(64) uint64_t due;
        size_t count;
        double (*values)[LANES];
    } groups[TRAIL_GROUPS];
} trail;

metro_status trail_open(trail *path, const ensemble *all, metro_error *error);
void trail_close(trail *path);

/* Call this for each group at its start, which is iteration 0, and after each iteration. */
metro_status trail_record(trail *path, group *chains, uint64_t iteration);

/* Call this once, when warm-up ends. */
void trail_restart(trail *path, uint64_t iteration);

/* How the first group's warm-up went, for a report. */
draws_view trail_course(const trail *path);

/* Carries all but the course, which must be set afterwards. That gives false if it does not fit. */
void trail_carry(carrier *c, trail *path);
bool trail_set_course(trail *path, const void *bytes, size_t size);

/* The first iteration by which each quantity in each chain has come within `width` standard
 * deviations of its mean, both taken over the later half of sampling. NaN if that is so late that
 * the later half cannot be trusted, or if nothing varies. */
double trail_arrival(const trail *path, double width);

#endif
