/* A run that is in the coordinates of a map (target/map.h): its points in the model's, and what a
 * checkpoint needs to make the map again. */
#include <stdlib.h>
#include <string.h>

#include "run/run.h"

/* Only the first worker has a workspace before the first iteration. */
static metro_status restore_map(metro_run *run, metro_error *error) {
    worker *work = &run->workers->lent;
    coordinate_map *map;
    TRY(run->target->make_map(run->target, run->traced_at, run->coordinates.budget, &map, error));
    void *wrapped = map ? map->methods->wrap(map, work->workspace) : NULL;
    if (!wrapped) {
        metro_target_free((metro_target *)map);
        return map ? fail_memory(error) : METRO_OK;
    }
    work->workspace = wrapped;
    run->map = map;
    run->all.target = &map->target;
    for (size_t g = 0; g < run->all.group_count; g++)
        run->all.groups[g].target = &map->target;
    return METRO_OK;
}

void coordinates_describe(const metro_run *run, text *notes) {
    if (!run->map)
        return;
    text_format(notes,
                "Rescaled %zu nearly Gaussian parameters by their mean and covariance given the "
                "other %zu",
                run->map->block_size, run->all.dim - run->map->block_size);
    if (run->warm.plan.first_iteration)
        text_format(notes, ", from iteration %llu",
                    (unsigned long long)run->warm.plan.first_iteration);
    text_format(notes, ".\n");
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
    if (c->from && !c->failed && (restore_map(run, &error) || !run->map)) {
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

void *model_workspace_of(const metro_run *run, const worker *work) {
    return run->map ? run->map->methods->model_workspace(work->workspace) : work->workspace;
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
    out->workspace = model_workspace_of(run, work);
    return METRO_OK;
}
