/* Kept draws, in memory or, once they outgrow that, in a file that is mapped. */
#ifndef METRO_RUN_STORE_H
#define METRO_RUN_STORE_H

#include "io/folder/draws_file.h"
#include "io/folder/saved_run.h"

/* The draws of a folder that has more than its checkpoint counts. See replay.c. */
typedef struct saved_draws {
    draws_view all;
    draws_sum checked;
    mapped_file mapping;
} saved_draws;

typedef struct draw_store {
    const double *values; /* All the draws, while the store is settled. */
    double *recent;       /* Draws from `first` on, and room for more. */
    size_t first, count, capacity;
    size_t chains, columns, own_columns;
    size_t parameters; /* The columns after the sampler's own that decide when sampling ends. */
    size_t full_width; /* The columns that there would be if every variable were kept. */
    const char **names;
    size_t *picks;    /* Which of the target's columns come after its own; or NULL for all. */
    draws_file *file; /* Or NULL. */
    saved_draws saved;
    bool discards;
    struct keeper *keepers;
} draw_store;

static inline size_t store_draw_size(const draw_store *store) {
    return store->chains * store->columns;
}

static inline double *store_recent(const draw_store *store, size_t draw) {
    return store->recent + (draw - store->first) * store_draw_size(store);
}

static inline draws_view store_draws(const draw_store *store) {
    return (draws_view){store->values, store->count, store->chains, store->columns,
                        store->first ? store->values : NULL};
}

static inline bool store_is_behind(const draw_store *store) {
    return store->count < store->saved.all.draws;
}

/* Its draws, and the saved ones that it has yet to reach. */
static inline draws_view store_all_draws(const draw_store *store) {
    return store_is_behind(store) ? store->saved.all : store_draws(store);
}

/* Makes room for the draws up to `count`, of `most` that may come. */
metro_status store_reserve(draw_store *store, size_t count, size_t most, metro_error *error);

/* Gives up the room beyond the draws that have been made, if they are few. */
void store_shrink(draw_store *store, size_t made);

/* Whether store_settle is due, to keep within the bound. */
bool store_is_full(const draw_store *store);

/* Appends to `file` the draws up to `count` that it lacks. */
metro_status store_append_to(const draw_store *store, draws_file *file, metro_error *error);

/* Brings its own file up to date, and `values` too. The draws from `count` to `made` stay. */
metro_status store_settle(draw_store *store, size_t made, metro_error *error);

/* Starts from saved draws, which its file, if it has one, holds too. */
metro_status store_adopt(draw_store *store, draws_view saved, metro_error *error);

/* After a failure to write: forgets the draws that can no longer be read. */
void store_cut_back(draw_store *store);

/* Leaves the keepers and the file. */
void store_close(draw_store *store);

#endif
