/* Kept draws: their columns, their memory, and their way to the folder. */
#include <stdlib.h>

#include "run/run.h"

metro_status store_open(metro_run *run, metro_error *error) {
    static const char *const own_names[] = {[COLUMN_LOG_DENSITY] = "lp__",
                                            [COLUMN_ACCEPTANCE] = "accept_stat__",
                                            [COLUMN_DIVERGENT] = "divergent__"};
    const ensemble *all = &run->all;
    draw_store *store = &run->store;
    store->own_columns = COLUMN_DIVERGENT + (size_t)all->can_diverge;
    store->columns = store->own_columns + all->target->column_count;
    store->full_width = store->columns;
    store->parameters = all->target->parameter_column_count;
    store->names = calloc(store->columns, sizeof *store->names);
    store->keepers = (keeper *)lanes_alloc(all->group_count * (sizeof(keeper) / sizeof(lanes)));
    if (!store->names || !store->keepers)
        return fail_memory(error);
    for (size_t i = 0; i < store->columns; i++)
        store->names[i] = i < store->own_columns
                              ? own_names[i]
                              : all->target->column_names[i - store->own_columns];
    for (size_t c = 0; c < all->chains; c++)
        store->keepers[c / LANES].generated[c % LANES] =
            stream_open(all->seed, STREAM_GENERATED_QUANTITIES, (uint32_t)c);
    return METRO_OK;
}

void store_close(draw_store *store) {
    free(store->values);
    free(store->names);
    free(store->keepers);
}

double *store_draw(const metro_run *run, size_t draw) {
    return run->store.values + (draw - run->store.first) * run->all.chains * run->store.columns;
}

draws_view store_view(const metro_run *run) {
    return (draws_view){run->store.values, run->store.count, run->all.chains, run->store.columns};
}

/* Room that is never filled takes up no memory, so growing generously only saves copies. */
metro_status store_reserve(metro_run *run, size_t count, metro_error *error) {
    draw_store *store = &run->store;
    size_t needed = count - store->first,
           draw_bytes = run->all.chains * store->columns * sizeof(double);
    if (needed <= store->capacity)
        return METRO_OK;
    size_t capacity = 2 * needed + (1 << 20) / draw_bytes;
    capacity = capacity < run->most_draws ? capacity : run->most_draws;
    double *values =
        capacity < PTRDIFF_MAX / draw_bytes ? realloc(store->values, capacity * draw_bytes) : NULL;
    if (!values)
        return fail(error, METRO_ERROR_MEMORY,
                    "out of memory for %zu draws of %zu columns; keep fewer draws, or thin them",
                    count * run->all.chains, store->columns);
    store->values = values;
    store->capacity = capacity;
    return METRO_OK;
}

/* The sampler's own columns describe the iterations since the last kept draw. */
static metro_status write_chain(const metro_run *run, group *chains, int lane, stream *random,
                                double *columns) {
    const tally *now = &chains->count;
    const tally *then = &run->store.keepers[chains->first_chain / LANES].at_last_draw;
    worker *work = chains->worker;
    double tests = (double)(now->tests > then->tests ? now->tests - then->tests : 1);
    columns[COLUMN_LOG_DENSITY] = chains->now.log_density->at[lane];
    columns[COLUMN_ACCEPTANCE] = (double)(now->accepted[lane] - then->accepted[lane]) / tests;
    if (run->all.can_diverge)
        columns[COLUMN_DIVERGENT] = now->diverged[lane] > then->diverged[lane];
    lane_get(chains->now.x, lane, chains->dim, work->x);
    return chains->target->methods->write(work->workspace, work->x, random,
                                          columns + run->store.own_columns, &work->error);
}

metro_status store_keep(metro_run *run, group *chains, size_t draw) {
    keeper *own = &run->store.keepers[chains->first_chain / LANES];
    size_t columns = run->store.columns;
    double *first = store_draw(run, draw) + chains->first_chain * columns;
    TRY(group_observe(chains));
    FOR_LANES_IN (k, chains->live)
        TRY(write_chain(run, chains, k, &own->generated[k], first + (size_t)k * columns));
    for (size_t n = 0; n < run->divides.count; n++) {
        const struct divide *divide = &run->divides.each[n];
        FOR_LANES_IN (k, chains->live)
            own->below[n] += chains->now.x[divide->coordinate].at[k] < divide->at;
    }
    own->at_last_draw = chains->count;
    return METRO_OK;
}

/* Uses a copy of the chain's stream, so that looking changes no draw. */
metro_status store_position(metro_run *run, size_t chain, double *columns, metro_error *error) {
    if (chain >= run->all.chains)
        return fail(error, METRO_ERROR_USAGE, "there is no chain %zu: they are numbered 0 to %zu",
                    chain, run->all.chains - 1);
    group *chains = &run->all.groups[chain / LANES];
    stream random = run->store.keepers[chain / LANES].generated[chain % LANES];
    chains->worker = &run->workers[0].lent;
    if (group_observe(chains) || write_chain(run, chains, (int)(chain % LANES), &random, columns))
        return fail(error, chains->worker->error.status, "%s", chains->worker->error.message);
    return METRO_OK;
}

metro_status store_save(metro_run *run, metro_error *error) {
    draw_store *store = &run->store;
    if (run->folder && store->saved < store->count)
        TRY(run_folder_append(run->folder, store_draw(run, store->saved),
                              store->count - store->saved, error));
    store->saved = store->count;
    if (run->options.discard_draws)
        store->first = store->count;
    return METRO_OK;
}
