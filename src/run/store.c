#include "run/store.h"

#include <stdlib.h>
#include <string.h>

#include "base/try.h"
#include "target/data.h"

/* With a file, a small buffer that is used again and again saves the faults of fresh pages. */
enum { MOST_HELD_BYTES = 1 << 20, LARGE_BYTES = 4 << 20, GROWTH_BYTES = 64 << 20 };

static size_t bytes_of(const draw_store *store, size_t draws) {
    return draws * store_draw_size(store) * sizeof(double);
}

static void take_room(draw_store *store, double *room, size_t capacity) {
    store->recent = room;
    store->capacity = capacity;
    store->values = store->first ? store->values : room;
}

/* Room that is never filled takes up no memory, so growing generously only saves copies. */
metro_status store_reserve(draw_store *store, size_t count, size_t most, metro_error *error) {
    size_t needed = count - store->first, draw_bytes = bytes_of(store, 1);
    if (needed <= store->capacity)
        return METRO_OK;
    size_t capacity = 2 * needed + (1 << 20) / draw_bytes;
    if (!store->file && capacity > LARGE_BYTES / draw_bytes)
        capacity += GROWTH_BYTES / draw_bytes;
    capacity = capacity < most ? capacity : most > needed ? most : needed;
    double *room =
        capacity < PTRDIFF_MAX / draw_bytes ? realloc(store->recent, capacity * draw_bytes) : NULL;
    if (!room)
        return fail(error, METRO_ERROR_MEMORY,
                    "out of memory for %zu draws of %zu columns; keep fewer draws, or thin them",
                    count * store->chains, store->columns);
    expect_filling(room, capacity * draw_bytes);
    take_room(store, room, capacity);
    return METRO_OK;
}

/* What realloc left of a block would be too small for the next run's, so small stores are moved. */
void store_shrink(draw_store *store, size_t made) {
    size_t needed = (made > store->count ? made : store->count) - store->first;
    size_t bytes = bytes_of(store, needed);
    double *room = needed < store->capacity && bytes < LARGE_BYTES ? malloc(bytes + 1) : NULL;
    if (!room)
        return;
    memcpy(room, store->recent, bytes);
    free(store->recent);
    take_room(store, room, needed);
}

bool store_is_full(const draw_store *store) {
    size_t held = bytes_of(store, store->count - store->first);
    return store->discards || (store->file && held > MOST_HELD_BYTES);
}

metro_status store_append_to(const draw_store *store, draws_file *file, metro_error *error) {
    size_t *saved = &file->shape.draws;
    if (*saved < store->first)
        TRY(draws_file_append(file, store->values + *saved * store_draw_size(store),
                              store->first - *saved, error));
    if (*saved < store->count)
        TRY(draws_file_append(file, store_recent(store, *saved), store->count - *saved, error));
    return METRO_OK;
}

static metro_status leave_to_file(draw_store *store, metro_error *error) {
    if (store->file && !store->discards) {
        TRY(draws_file_map(store->file, error));
        store->values = store->file->shape.values;
    }
    store->first = store->count;
    return METRO_OK;
}

metro_status store_settle(draw_store *store, size_t made, metro_error *error) {
    if (store->file)
        TRY(store_append_to(store, store->file, error));
    if (store->count == store->first || (!store->first && !store_is_full(store)))
        return METRO_OK;
    const double *waiting = store_recent(store, store->count);
    TRY(leave_to_file(store, error));
    memmove(store->recent, waiting, bytes_of(store, made - store->count));
    return METRO_OK;
}

metro_status store_adopt(draw_store *store, draws_view saved, metro_error *error) {
    store->count = saved.draws;
    if (!saved.draws)
        return METRO_OK;
    if (store_is_full(store))
        return leave_to_file(store, error);
    TRY(store_reserve(store, saved.draws, saved.draws, error));
    memcpy(store->recent, saved.values, bytes_of(store, saved.draws));
    return METRO_OK;
}

void store_cut_back(draw_store *store) {
    if (store->file && store->first)
        store->count = store->first;
}

void store_close(draw_store *store) {
    free(store->recent);
    free((void *)store->names);
    free(store->picks);
    unmap_file(&store->saved.mapping);
    *store = (draw_store){.keepers = store->keepers};
}
