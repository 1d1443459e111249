#include "adapt/coordinates.h"

#include <stdlib.h>

#include "adapt/map/fitter.h"
#include "adapt/pilot.h"

/* The chains' own points, some of them drawn towards 0. */
static void put_at_starts(const map_fitter *f, map_request request) {
    for (size_t i = 0; i < f->dim; i++) {
        f->is_free[i] = lanes_of(!f->map->is_mapped[i]);
        FOR_LANES (k) {
            double start = request.points[i].at[k];
            f->points[i].at[k] = start * fmin(1, k / 4.0);
            f->g->now.x[i].at[k] = f->points[i].at[k] * f->is_free[i].at[k];
        }
    }
}

static metro_status find_first_mode(map_fitter *f, map_request request) {
    put_at_starts(f, request);
    if (f->map->has_stand_in && !f->map->needs_draws) {
        TRY(fit_stand_in(f));
        return f->is_valid && f->map->has_outliers ? refit_from_afar(f) : METRO_OK;
    }
    for (size_t n = 0; f->map->needs_draws && n < request.set_count; n++)
        TRY(fitter_fit(f, request.points + n * f->dim, 1 / ((double)n + 1)));
    return fitter_find_mode(f, MAP_CLIMB_ROUNDS);
}

/* A marginal with several modes is worth a map too, since chains as written might miss them. */
static metro_status fit_and_judge(map_fitter *f, map_request request, double *gain) {
    bool fails = false;
    TRY(find_first_mode(f, request));
    const double first = f->peak;
    const bool has_refits = __builtin_popcount(f->g->ops->finite(1, &f->refit_heights)) > 1;
    TRY(f->is_valid ? scan_for_modes(f) : METRO_OK);
    if (f->is_valid && f->map->has_stand_in && !f->map->needs_draws && !has_refits &&
        f->peak > first) {
        for (size_t i = 0; i < f->dim; i++)
            f->points[i] = lanes_of(f->block[i]);
        TRY(fit_stand_in(f));
    }
    TRY(f->is_valid ? measure_gain(f, gain) : METRO_OK);
    *gain = *gain > 0 && request.use == MAP_IF_OF_USE ? INFINITY : *gain;
    TRY(f->is_valid && (*gain > 1 || !f->map->is_partial) ? climb_from_afar(f) : METRO_OK);
    if (f->is_valid && (has_refits || has_several_modes(f)))
        *gain = fmax(*gain, GAIN_FOR_NECK);
    TRY(*gain > 1 ? find_failure(f, &fails) : METRO_OK);
    *gain = fails ? 0 : *gain;
    TRY(*gain > 1 ? mark_refits(f) : METRO_OK);
    return *gain > 1 ? mark_modes(f) : METRO_OK;
}

static metro_status fit_with(coordinate_map *map, group *g, map_request request, double *gain) {
    const size_t dim = g->dim;
    double *numbers = calloc(5 * dim, sizeof *numbers);
    lanes *arrays = lanes_alloc(4 * dim);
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
                        .modes = arrays + 2 * dim,
                        .refits = arrays + 3 * dim,
                        .refit_heights = lanes_of(-INFINITY)};
        map->target.methods->set_tentative(workspace, true);
        status = fit_and_judge(&f, request, gain);
        map->target.methods->set_tentative(workspace, false);
    }
    free(numbers);
    free(arrays);
    map->methods->freeze(map);
    return status;
}

/* The fit has a group of its own. That of a dear stand-in waits until the run proves long. */
metro_status coordinates_fit(coordinate_map *map, worker *work, map_request request, tally *count,
                             double *gain, metro_error *error) {
    const metro_move unused = {.sampler = METRO_SAMPLER_MALA};
    ensemble own = {0};
    *gain = 0;
    if (request.use == MAP_IF_IT_PAYS && map->has_stand_in &&
        step_work(&map->target) > fmax(DEAR_STAND_IN * step_work(map->model), SLIGHT_MAP_COST))
        return METRO_OK;
    metro_status status = ensemble_plan(&own, &map->target, &unused, 1, false, error);
    if (!status)
        status = ensemble_open(&own, LANES, request.seed, METRO_PRECONDITION_NONE, error);
    if (!status) {
        own.groups->worker = work;
        if ((status = fit_with(map, own.groups, request, gain)))
            worker_fail(work, error);
        count->gradients += own.groups->count.gradients;
        count->densities += own.groups->count.densities;
    }
    ensemble_close(&own);
    return status;
}
