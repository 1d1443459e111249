/* From where a chain is to the numbers of a draw. */
#include "run/run.h"

/* Groups may share a worker and write at once, so each has an error of its own. These lie after the
 * keepers, and no checkpoint carries them. */
static metro_error *error_of(const metro_run *run, const group *chains) {
    return (metro_error *)(run->store.keepers + run->all.group_count) + chains->first_chain / LANES;
}

metro_status keepers_open(metro_run *run, metro_error *error) {
    const ensemble *all = &run->all;
    size_t bytes = all->group_count * (sizeof(keeper) + sizeof(metro_error));
    keeper *keepers = (keeper *)lanes_alloc(bytes / sizeof(lanes) + 1);
    if (!(run->store.keepers = keepers))
        return fail_memory(error);
    for (size_t c = 0; c < all->chains; c++)
        keepers[c / LANES].generated[c % LANES] =
            stream_open(all->seed, STREAM_GENERATED_QUANTITIES, (uint32_t)c);
    return METRO_OK;
}

draws_view store_view(const metro_run *run) {
    return store_draws(&run->store);
}

/* The sampler's own columns describe the iterations since the last kept draw. */
static void write_own(const metro_run *run, const group *chains, const model_points *at, int lane,
                      double *columns) {
    const tally *now = &chains->count;
    const tally *then = &run->store.keepers[chains->first_chain / LANES].at_last_draw;
    double tests = (double)(now->tests > then->tests ? now->tests - then->tests : 1);
    columns[COLUMN_LOG_DENSITY] = at->log_density.at[lane];
    if (run->lp_offset != 0)
        columns[COLUMN_LOG_DENSITY] += run->lp_offset;
    columns[COLUMN_ACCEPTANCE] = (double)(now->accepted[lane] - then->accepted[lane]) / tests;
    if (run->all.can_diverge)
        columns[COLUMN_DIVERGENT] = now->diverged[lane] > then->diverged[lane];
    if (run->store.own_columns > COLUMN_ENERGY)
        columns[COLUMN_ENERGY] = now->tests ? chains->latest->energy.at[lane] : NAN;
}

static metro_status write_chain(const metro_run *run, const draw_store *store, group *chains,
                                const model_points *at, int lane, stream *random, double *columns) {
    worker *work = chains->worker;
    lane_get(at->x, lane, chains->dim, work->x);
    double *kept = columns + store->own_columns;
    double *all = store->picks ? work->x + chains->dim : kept;
    metro_error *reason = error_of(run, chains);
    reason->status = METRO_OK;
    metro_status status = at->methods->write(at->workspace, work->x, random, all, reason);
    if (status)
        return fail(&work->error, status, "%s", reason->message);
    for (size_t j = 0; store->picks && j < store->columns - store->own_columns; j++)
        kept[j] = all[store->picks[j]];
    return METRO_OK;
}

metro_status store_keep(metro_run *run, group *chains, size_t draw) {
    const draw_store *store = &run->store;
    keeper *own = &store->keepers[chains->first_chain / LANES];
    double *first = store_recent(store, draw) + chains->first_chain * store->columns;
    model_points at;
    TRY(group_observe(chains));
    TRY(model_points_of(run, chains, chains->worker, &at));
    FOR_LANES_IN (k, chains->live) {
        write_own(run, chains, &at, k, first + (size_t)k * store->columns);
        if (run->log_jacobians)
            run->log_jacobians[draw * store->chains + chains->first_chain + (size_t)k] =
                chains->now.log_density->at[k] - at.log_density.at[k];
    }
    TRY(run->writing ? writing_add(run, chains, at.x, draw) : METRO_OK);
    FOR_LANES_IN (k, run->writing ? 0 : chains->live) {
        TRY(write_chain(run, store, chains, &at, k, &own->generated[k],
                        first + (size_t)k * store->columns));
        own->written++;
        if (error_of(run, chains)->status)
            failures_add(&own->failed, &run->target->origin, error_of(run, chains)->message);
    }
    occupancy_observe(&own->regions, &run->all, chains);
    own->at_last_draw = chains->count;
    return METRO_OK;
}

void keepers_add_notes(metro_run *run) {
    failure_counts all = {.count = run->earlier.failed};
    for (size_t g = 0; g < run->all.group_count; g++)
        failures_merge(&all, &run->store.keepers[g].failed);
    run_totals sum = totals_so_far(run);
    failures_describe(&all, sum.written, sum.draws * run->all.chains, &run->notes);
}

/* Uses a copy of the chain's stream, so that looking changes no draw. */
metro_status store_position(metro_run *run, size_t chain, double *columns, metro_error *error) {
    if (chain >= run->all.chains)
        return fail(error, METRO_ERROR_USAGE, "there is no chain %zu: they are numbered 0 to %zu",
                    chain, run->all.chains - 1);
    group *chains = &run->all.groups[chain / LANES];
    stream random = run->store.keepers[chain / LANES].generated[chain % LANES];
    chains->worker = &run->workers[0].lent;
    model_points at;
    if (group_observe(chains) || model_points_of(run, chains, chains->worker, &at) ||
        write_chain(run, shown_store(run), chains, &at, (int)(chain % LANES), &random, columns))
        return worker_fail(chains->worker, error);
    write_own(run, chains, &at, (int)(chain % LANES), columns);
    return METRO_OK;
}
