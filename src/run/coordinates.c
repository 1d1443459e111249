/* Puts a run into the coordinates of a map (target/map.h), and gives its points back in the
 * model's. */
#include "adapt/coordinates.h"

#include <stdlib.h>
#include <string.h>

#include "run/run.h"

/* Whoever fixes a step or a preconditioner, or picks a sampler that is defined by the coordinates,
 * means the model's own. */
static bool may_map(const metro_run *run) {
    const metro_options *o = &run->options;
    if (o->as_written || !run->target->make_map || run->temper || o->precondition ||
        run->shape_given || o->warmup == METRO_NO_WARMUP)
        return false;
    for (const move *self = run->all.moves; self < run->all.moves + run->all.move_count; self++) {
        if (!self->kernel->preconditioned || self->kernel->unadjusted || self->settings.step > 0)
            return false;
    }
    return true;
}

static void retarget(ensemble *all, const metro_target *target) {
    all->target = target;
    for (size_t g = 0; g < all->group_count; g++)
        all->groups[g].target = target;
}

/* Only the first worker has a workspace before the first iteration. */
static metro_status open_map(metro_run *run, metro_error *error) {
    worker *work = &run->workers->lent;
    coordinate_map *map;
    TRY(run->target->make_map(run->target, run->traced_at, &map, error));
    void *wrapped = map ? map->methods->wrap(map, work->workspace) : NULL;
    if (!wrapped) {
        metro_target_free((metro_target *)map);
        return map ? fail_memory(error) : METRO_OK;
    }
    work->workspace = wrapped;
    run->map = map;
    retarget(&run->all, &map->target);
    return METRO_OK;
}

static void close_map(metro_run *run) {
    worker *work = &run->workers->lent;
    work->workspace = run->map->methods->unwrap(work->workspace);
    retarget(&run->all, run->target);
    metro_target_free(&run->map->target);
    run->map = NULL;
}

/* Random starts are taken as they are, to be starts in the new coordinates. Any other, or one that
 * is not valid there, stays at its point of the model's. */
static metro_status move_group(metro_run *run, group *chains, bool keeps_points, bool *is_valid) {
    const point_extent extent = run->all.needs_gradient ? WITH_GRADIENT : WITH_DENSITY;
    const size_t dim = chains->dim, checked = extent == WITH_DENSITY ? 1 : 1 + 2 * dim;
    lane_set kept = keeps_points ? chains->live : 0;
    mapped_points at;
    chains->worker = &run->workers->lent;
    memcpy(chains->next.x, chains->now.x, dim * sizeof(lanes));
    for (int attempt = 0; attempt < 2; attempt++) {
        if (kept && !run->map->methods->from_model(chains->worker->workspace, chains->now.x, &at))
            return fail_memory(&chains->worker->error);
        if (kept)
            chains->ops->copy_where(dim, kept, at.x, chains->next.x);
        TRY(group_evaluate(chains, &chains->next, extent, chains->live));
        if (!(kept = chains->live & ~chains->ops->finite(checked, chains->next.log_density)))
            break;
    }
    *is_valid &= !kept;
    return METRO_OK;
}

static metro_status move_chains(metro_run *run, bool *is_valid, metro_error *error) {
    ensemble *all = &run->all;
    for (size_t g = 0; *is_valid && g < all->group_count; g++) {
        if (move_group(run, &all->groups[g], run->has_chosen_starts, is_valid))
            return fail(error, run->workers->lent.error.status, "%s",
                        run->workers->lent.error.message);
    }
    for (group *chains = all->groups; *is_valid && chains < all->groups + all->group_count;
         chains++) {
        group_accept(chains, chains->live, all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY);
        chains->last_mover = NULL;
        chains->has_lost = 0;
    }
    return METRO_OK;
}

/* A run that goes on from another build's checkpoint may have said so already. */
static void add_note(metro_run *run) {
    if (!run->notes.length || !strstr(run->notes.chars, "Rescaled "))
        text_format(&run->notes,
                    "Rescaled %zu nearly Gaussian parameters by their mean and covariance given "
                    "the other %zu.\n",
                    run->map->block_size, run->all.dim - run->map->block_size);
}

metro_status coordinates_choose(metro_run *run, metro_error *error) {
    if (!may_map(run)) {
        run->has_coordinates = true;
        return METRO_OK;
    }
    if (!run->traced_at && !(run->traced_at = calloc(run->all.dim, sizeof(double))))
        return fail_memory(error);
    lane_get(run->all.groups->now.x, 0, run->all.dim, run->traced_at);
    run->all.groups->worker = &run->workers->lent;
    TRY(open_map(run, error));
    bool pays = false;
    const tally before = run->all.groups->count;
    metro_status status = run->map ? coordinates_fit(run->map, &run->all, &pays, error) : METRO_OK;
    run->has_coordinates = !cutoff_is_due();
    pays &= run->has_coordinates;
    if (!run->has_coordinates)
        run->all.groups->count = before;
    status = status ? status : move_chains(run, &pays, error);
    if (run->map && (status || !pays))
        close_map(run);
    if (!run->map)
        return status;
    add_note(run);
    trace_forget(&run->path);
    warmup_close(&run->warm);
    return run_set_out(run, error);
}

bool coordinates_reserve(metro_run *run, size_t draws) {
    if (!run->map || run->options.discard_draws || draws <= run->jacobian_room)
        return true;
    const size_t each = run->all.chains * sizeof(double), held = run->jacobian_room * each;
    char *grown = realloc(run->log_jacobians, 2 * draws * each);
    if (!grown)
        return false;
    memset(grown + held, 0, 2 * draws * each - held);
    run->log_jacobians = (double *)grown;
    run->jacobian_room = 2 * draws;
    return true;
}

void coordinates_serialise(serialiser *c, metro_run *run) {
    metro_error error = {0};
    if (!serialise_number(c, run->map != NULL, 1))
        return;
    if (c->from && !(run->traced_at = calloc(run->all.dim, sizeof(double))))
        c->failed = c->lacked_memory = true;
    SERIALISE_ARRAY(c, run->traced_at, run->all.dim);
    const cutoff saved = cutoff_swap((cutoff){0}); /* The chains can go on in no other map. */
    if (c->from && !c->failed && (open_map(run, &error) || !run->map)) {
        c->failed = true;
        c->lacked_memory = error.status == METRO_ERROR_MEMORY;
    }
    cutoff_swap(saved);
    if (c->failed || !run->map)
        return;
    run->map->methods->serialise(c, run->map);
    if (!coordinates_reserve(run, draws_made(run)))
        c->failed = c->lacked_memory = true;
    SERIALISE_ARRAY(c, run->log_jacobians, draws_made(run) * run->all.chains);
}

metro_status model_points_of(const metro_run *run, const group *chains, worker *work,
                             model_points *out) {
    *out = (model_points){chains->now.x, *chains->now.log_density, chains->target->methods,
                          work->workspace};
    mapped_points at;
    if (!run->map)
        return METRO_OK;
    if (!run->map->methods->to_model(work->workspace, chains->now.x, &at))
        return fail_memory(&work->error);
    out->x = memcpy(chains->next.x, at.x, chains->dim * sizeof(lanes));
    FOR_LANES (k)
        out->log_density.at[k] -= at.log_jacobian.at[k];
    out->methods = run->target->methods;
    out->workspace = run->map->methods->model_workspace(work->workspace);
    return METRO_OK;
}
