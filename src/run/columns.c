/* The columns of a run. Every parameter is judged, kept or not. So if some are not kept, `store`
 * has them all, and `chosen` has a copy of what the user sees. */
#include <stdlib.h>
#include <string.h>

#include "run/run.h"
#include "run/selection.h"

static const char *const own_names[] = {[COLUMN_LOG_DENSITY] = "lp__",
                                        [COLUMN_ACCEPTANCE] = "accept_stat__",
                                        [COLUMN_DIVERGENT] = "divergent__",
                                        [COLUMN_ENERGY] = "energy__"};

/* After any other move the energy would be that of another point. A folder that was begun without
 * the column goes on without it. */
static bool has_energy(const metro_run *run) {
    const saved_run *saved = run->recorded;
    if (saved && (saved->draws.columns <= COLUMN_ENERGY ||
                  strcmp(saved->names[COLUMN_ENERGY], own_names[COLUMN_ENERGY]) != 0))
        return false;
    return run->all.move_count == 1 && run->all.moves->kernel->has_energy;
}

/* The first `forced` of the target's columns, and those that are wanted; or all, if that is NULL.
 */
static metro_status lay_out(const metro_run *run, draw_store *store, const bool *wanted,
                            size_t forced, metro_error *error) {
    const metro_target *target = run->target;
    size_t own = COLUMN_DIVERGENT + (size_t)run->all.can_diverge + (size_t)has_energy(run);
    *store = (draw_store){.chains = run->all.chains,
                          .columns = own,
                          .own_columns = own,
                          .full_width = own + target->column_count,
                          .discards = run->options.discard_draws};
    store->names = (const char **)calloc(store->full_width, sizeof *store->names);
    store->picks = wanted ? calloc(target->column_count, sizeof *store->picks) : NULL;
    if (!store->names || (wanted && !store->picks))
        return fail_memory(error);
    memcpy((void *)store->names, (const void *)own_names, own * sizeof *own_names);
    for (size_t j = 0; j < target->column_count; j++) {
        if (wanted && !wanted[j] && j >= forced)
            continue;
        if (wanted)
            store->picks[store->columns - own] = j;
        store->names[store->columns++] = target->column_names[j];
        store->parameters += j < target->parameter_column_count;
    }
    return METRO_OK;
}

static metro_status lay_out_kept(metro_run *run, const char *keep, bool *wanted,
                                 metro_error *error) {
    size_t parameters = run->options.discard_draws ? 0 : run->target->parameter_column_count;
    TRY(select_columns(run->target, keep, wanted, error));
    TRY(lay_out(run, &run->store, wanted, parameters, error));
    bool drops_parameters = memchr(wanted, false, parameters);
    return drops_parameters ? lay_out(run, &run->chosen, wanted, 0, error) : METRO_OK;
}

static metro_status open_summary(const metro_run *run, const draw_store *store,
                                 metro_summary **summary, metro_error *error) {
    if (!store->columns || store->discards)
        return METRO_OK;
    *summary = summary_new(store->names, store->columns, (int)run->options.threads, error);
    return *summary ? METRO_OK : error->status;
}

metro_status columns_open(metro_run *run, const char *keep, metro_error *error) {
    bool *wanted = keep ? calloc(run->target->column_count, sizeof *wanted) : NULL;
    metro_status status = !keep     ? lay_out(run, &run->store, NULL, 0, error)
                          : !wanted ? fail_memory(error)
                                    : lay_out_kept(run, keep, wanted, error);
    free(wanted);
    TRY(status);
    TRY(open_summary(run, &run->store, &run->summary, error));
    return open_summary(run, &run->chosen, &run->chosen_summary, error);
}

metro_status columns_copy_chosen(metro_run *run, metro_error *error) {
    const draw_store *store = &run->store;
    draw_store *chosen = &run->chosen;
    size_t own = store->own_columns;
    TRY(store_reserve(chosen, chosen->count + 1, run->stop.most_draws, error));
    const double *from = store_recent(store, chosen->count);
    double *to = store_recent(chosen, chosen->count++);
    for (size_t c = 0; c < store->chains; c++, from += store->columns, to += chosen->columns) {
        memcpy(to, from, own * sizeof *to);
        /* Parameters are where the target has them, and the rest end both rows. */
        for (size_t j = 0; j < chosen->parameters; j++)
            to[own + j] = from[own + chosen->picks[j]];
        size_t rest = chosen->columns - own - chosen->parameters;
        memcpy(to + chosen->columns - rest, from + store->columns - rest, rest * sizeof *to);
    }
    return METRO_OK;
}

void columns_narrow(metro_run *run) {
    draw_store *store = &run->store;
    if (!run->chosen.columns)
        return;
    store_close(store);
    run->chosen.keepers = store->keepers;
    *store = run->chosen;
    if (!store->parameters)
        store->parameters = store->columns - store->own_columns;
    run->chosen = (draw_store){0};
    metro_summary_free(run->summary);
    run->summary = run->chosen_summary;
    run->chosen_summary = NULL;
    run->is_narrowed = true;
}
