/* Reads a run folder, which may be damaged or still being written. */
#ifndef METRO_IO_SAVED_RUN_H
#define METRO_IO_SAVED_RUN_H

#include "base/arena.h"
#include "stats/draws.h"

typedef struct saved_run {
    draws_view draws;
    const char **names;
    const char *verdict; /* Or NULL. */
    bool finished, passed;

    arena memory;
    void *mapping;
    size_t mapped_bytes;
} saved_run;

/* Release `run` even on failure. */
metro_status saved_run_read(saved_run *run, const char *path, metro_error *error);
void saved_run_free(saved_run *run);

#endif
