/* Writes a model's columns, where that is work enough to matter, with the target's writers. Spare
 * threads take a slice's draws as the chains make them. All are written when the slice ends. */
#ifndef METRO_RUN_WRITING_H
#define METRO_RUN_WRITING_H

#include "kernels/group.h"

/* It depends on neither the clock nor what is kept, since lanes change the last bits of a value. */
typedef struct write_plan {
    bool is_made, uses_writers, on_lanes;
    size_t most_helpers; /* That the memory allows. */
    size_t build_from;   /* The first draw to be written by a build that is made for the run. */
} write_plan;

/* Before a slice of sampling. It may open run->writing. */
metro_status writing_prepare(metro_run *run, metro_error *error);
void writing_close(metro_run *run);

/* The least that a slice should hold, for threads to share its writing. 0 if they would not. */
size_t writing_least_draws(const metro_run *run);
double writing_least_seconds(const metro_run *run);

/* Calls `sample`, on this thread, for a slice that makes so many draws. If one cannot be written,
 * its group's `reached` goes back to before it. */
metro_status writing_run_slice(metro_run *run, size_t draws, void (*sample)(void *context),
                               void *context, metro_error *error);

/* From `sample`: has the model's columns of a draw written, for the group's points `x`. */
metro_status writing_add(metro_run *run, group *chains, const lanes *x, size_t draw);

#endif
