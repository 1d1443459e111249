/* Draws from CSV files: CmdStan's, or any with a column for each variable. */
#ifndef METRO_IO_CSV_DRAWS_H
#define METRO_IO_CSV_DRAWS_H

#include "base/arena.h"
#include "base/text.h"
#include "stats/draws.h"

typedef struct csv_draws {
    draws_view draws;
    const char **names;
    text notes; /* Lines on what was left out or assumed. */
    arena memory;
} csv_draws;

/* Release `result` even on failure. */
metro_status csv_draws_read(csv_draws *result, const char *const *paths, size_t count,
                            metro_error *error);
void csv_draws_free(csv_draws *result);

#endif
