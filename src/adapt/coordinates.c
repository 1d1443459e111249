#include "adapt/coordinates.h"

#include <stdlib.h>

#include "adapt/map/fitter.h"

/* The chains' own points, some of them drawn towards 0. */
static void put_at_starts(const map_fitter *f, const group *chains) {
    for (size_t i = 0; i < f->dim; i++) {
        f->is_free[i] = lanes_of(!f->map->is_mapped[i]);
        FOR_LANES (k) {
            double start = chains->now.x[i].at[lane_in(chains->live, k) ? k : 0];
            f->points[i].at[k] = start * fmin(1, k / 4.0);
            f->g->now.x[i].at[k] = f->points[i].at[k] * f->is_free[i].at[k];
        }
    }
}

/* A marginal with several modes is worth a map too, since chains as written might miss them. */
static metro_status fit_and_judge(map_fitter *f, const group *chains, bool *pays) {
    bool has_others = false;
    double gain = 0;
    put_at_starts(f, chains);
    TRY(f->map->has_stand_in ? fit_stand_in(f) : fitter_find_mode(f, MAP_CLIMB_ROUNDS));
    const double first = f->peak;
    TRY(f->is_valid ? scan_for_modes(f, &has_others) : METRO_OK);
    if (f->is_valid && f->map->has_stand_in && f->peak > first) {
        for (size_t i = 0; i < f->dim; i++)
            f->points[i] = lanes_of(f->block[i]);
        TRY(fit_stand_in(f));
    }
    TRY(f->is_valid ? measure_gain(f, &gain) : METRO_OK);
    *pays = f->is_valid && (gain > 1 || (has_others && !f->map->has_stand_in));
    return *pays ? mark_modes(f) : METRO_OK;
}

static metro_status fit_with(coordinate_map *map, group *g, group *chains, bool *pays) {
    const size_t dim = g->dim;
    double *numbers = calloc(5 * dim, sizeof *numbers);
    lanes *arrays = lanes_alloc(3 * dim);
    g->worker = chains->worker;
    void *workspace = g->worker->workspace;
    metro_status status = fail_memory(&g->worker->error);
    if (numbers && arrays) {
        map_fitter f = {map,
                        g,
                        workspace,
                        dim,
                        numbers,
                        numbers + dim,
                        numbers + 2 * dim,
                        numbers + 3 * dim,
                        numbers + 4 * dim,
                        arrays,
                        arrays + dim,
                        .modes = arrays + 2 * dim};
        map->target.methods->set_tentative(workspace, true);
        status = fit_and_judge(&f, chains, pays);
        map->target.methods->set_tentative(workspace, false);
    }
    free(numbers);
    free(arrays);
    map->methods->freeze(map);
    chains->count.gradients += g->count.gradients;
    chains->count.densities += g->count.densities;
    return status;
}

/* The fit has a group of its own, with a seed that no chain has. */
metro_status coordinates_fit(coordinate_map *map, ensemble *all, bool *pays, metro_error *error) {
    const metro_move unused = {.sampler = METRO_SAMPLER_MALA};
    ensemble own = {0};
    *pays = false;
    metro_status status = ensemble_plan(&own, &map->target, &unused, 1, false, error);
    if (!status)
        status = ensemble_open(&own, LANES, ~all->seed, METRO_PRECONDITION_NONE, error);
    if (!status && (status = fit_with(map, own.groups, all->groups, pays)))
        fail(error, status, "%s", all->groups->worker->error.message);
    ensemble_close(&own);
    return status;
}
