/* A writer does the job of a target's `write` for a whole group, and only for the columns that are
 * kept. It serves one thread at a time, and shares nothing with any workspace. */
#ifndef METRO_TARGET_WRITER_H
#define METRO_TARGET_WRITER_H

#include "target/target.h"

/* One draw of a group. */
typedef struct write_request {
    const lanes *x;
    lane_set wanted;
    uint64_t keys[LANES]; /* For each lane, the one number that `write` takes from its stream. */
    /* Whether to use a build that is made for these columns, and whether that should be on lanes.
     * Only lanes change a value, in its last bits. */
    bool uses_build, on_lanes;
    double *rows; /* Lane k's kept columns start at rows[k * stride]. */
    size_t stride;
    char *failures[LANES]; /* Set, from malloc, to why a lane has NaN for its later columns. */
} write_request;

/* Of one chain's draw with all the target's columns. Costs are roughly in operations. */
typedef struct write_needs {
    double cost; /* 0 if the columns could not be made. */
    double build_cost;
    size_t bytes; /* A bound on its working memory. */
} write_needs;

typedef struct draw_writer draw_writer;

typedef struct writer_methods {
    void (*close)(draw_writer *writer);
    /* By a trial at the first lane where all the columns can be made. It prints nothing. */
    write_needs (*measure)(draw_writer *writer, const lanes *x, lane_set wanted);
    metro_status (*write)(draw_writer *writer, write_request *request, metro_error *error);
} writer_methods;

struct draw_writer {
    const writer_methods *methods;
    bool prints; /* So the order of its calls can be seen. */
};

#endif
