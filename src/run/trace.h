/* A sparse record of a whole run, from which its thermalisation time is found. It follows the log
 * density and some evenly spaced coordinates of the first few groups. */
#ifndef METRO_RUN_TRACE_H
#define METRO_RUN_TRACE_H

#include "io/folder/saved_run.h"
#include "kernels/ensemble.h"

enum { TRACE_GROUPS = 8 };

typedef struct trace {
    size_t chains, width;
    uint64_t origin; /* Records are dense after this iteration, and thin out with time. */
    uint64_t *times;
    double (*course)[TRAIL_COLUMNS]; /* For each record and each chain of the first group. */
    uint64_t accepted[LANES], tests; /* That group's counts at its latest record. */
    struct trace_group {
        _Alignas(64) uint64_t due;
        size_t count, room;
        double (*values)[LANES];
    } groups[TRACE_GROUPS];
} trace;

metro_status trace_open(trace *path, const ensemble *all, metro_error *error);
void trace_close(trace *path);

/* Call this for each group at its start, and after each iteration. */
metro_status trace_record(trace *path, group *chains, uint64_t iteration);

/* For chains that start again in other coordinates. */
void trace_forget(trace *path);

/* Call this once, when warm-up ends. */
void trace_restart(trace *path, uint64_t iteration);

/* How the first group's warm-up went, for a report. */
draws_view trace_course(const trace *path);

/* Carries all but the course, which must be set afterwards. That gives false if it does not fit. */
void trace_serialise(serialiser *c, trace *path);
bool trace_set_course(trace *path, const void *bytes, size_t size);

/* The first iteration by which each quantity in each chain has come within `width` standard
 * deviations of its mean, both taken over the later half of sampling. NaN if that is so late that
 * the later half cannot be trusted, or if nothing varies. */
double trace_arrival(const trace *path, double width);

#endif
