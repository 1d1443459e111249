/* At z = 0 the mapped density is Laplace's approximation to the marginal density of t. The stand-in
 * is fitted at its mode, and the gain is judged along lines through that. */
#include "adapt/coordinates.h"

#include <stdlib.h>
#include <string.h>

#include "base/cutoff.h"
#include "base/policy.h"
#include "search/climb.h"

typedef struct map_fitter {
    coordinate_map *map;
    group *g;
    void *workspace;
    size_t dim;
    double *mode;     /* t, and z = 0. */
    double *block;    /* The same t, and the best u so far. */
    double *gradient; /* At the mode. */
    double *scales;   /* Likewise. */
    lanes *is_free, *points;
    double peak;
    bool is_valid;
} map_fitter;

static metro_status convert(const map_fitter *f, const lanes *x, bool is_inverse,
                            mapped_points *out) {
    const map_methods *methods = f->map->methods;
    return (is_inverse ? methods->from_model : methods->to_model)(f->workspace, x, out)
               ? METRO_OK
               : fail_memory(&f->g->worker->error);
}

static metro_status fit(const map_fitter *f, const lanes *points, double weight) {
    return f->map->methods->fit(f->map, points, weight) ? METRO_OK
                                                        : fail_memory(&f->g->worker->error);
}

static void put_at_mode(const map_fitter *f) {
    for (size_t i = 0; i < f->dim; i++)
        f->g->now.x[i] = lanes_of(f->mode[i]);
}

static metro_status evaluate_now(const map_fitter *f) {
    return group_evaluate(f->g, &f->g->now, WITH_GRADIENT, ALL_LANES);
}

static lane_set valid_lanes(const map_fitter *f) {
    return f->g->ops->finite(1 + 2 * f->dim, f->g->now.log_density);
}

static int highest_lane(const lanes *values, lane_set among) {
    int best = -1;
    FOR_LANES_IN (k, among)
        best = best < 0 || values->at[k] > values->at[best] ? k : best;
    return best;
}

/* In pairs z and -z. */
static void draw_about_mode(const map_fitter *f, double spread) {
    put_at_mode(f);
    for (size_t i = 0; i < f->dim; i++) {
        const lanes *normals = f->map->is_mapped[i] ? lane_stream_next(&f->g->normals) : NULL;
        for (int k = 0; normals && k < LANES; k++)
            f->g->now.x[i].at[k] = (k % 2 ? -spread : spread) * normals->at[k / 2];
    }
}

static metro_status expand_at_block(const map_fitter *f) {
    mapped_points draws;
    draw_about_mode(f, NEWTON_SPREAD);
    TRY(convert(f, f->g->now.x, false, &draws));
    for (size_t i = 0; i < f->dim; i++) {
        double mean = (draws.x[i].at[0] + draws.x[i].at[1]) / 2;
        FOR_LANES (k)
            f->points[i].at[k] = f->block[i] + (draws.x[i].at[k] - mean);
    }
    return fit(f, f->points, 1);
}

/* Moves `block` to the highest of the `points`. Gives its gain over the last. */
static metro_status take_best_point(map_fitter *f, double *gain) {
    lanes reached;
    f->g->count.gradients += LANES;
    f->g->count.densities += LANES;
    TRY(f->map->model->methods->evaluate(f->map->methods->model_workspace(f->workspace), f->points,
                                         ALL_LANES, &reached, f->g->next.gradient,
                                         &f->g->worker->error));
    int best = highest_lane(&reached, f->g->ops->finite(1, &reached));
    *gain = best < 0 ? 0 : reached.at[best] - reached.at[LANES - 1];
    if ((f->is_valid = best >= 0 && !cutoff_is_due()))
        lane_get(f->points, best, f->dim, f->block);
    return METRO_OK;
}

/* Lanes try steps of several lengths towards the map's mean, and the last stays where it was. */
static metro_status take_newton_step(map_fitter *f, double *gain) {
    static const lanes SHARES = {{1, 0.5, 0.2, 0.05, 1e-2, 1e-3, 1e-4, 0}};
    mapped_points mean;
    TRY(expand_at_block(f));
    put_at_mode(f);
    TRY(convert(f, f->g->now.x, false, &mean));
    for (size_t i = 0; i < f->dim; i++) {
        FOR_LANES (k)
            f->points[i].at[k] = f->block[i] + SHARES.at[k] * (mean.x[i].at[0] - f->block[i]);
    }
    return take_best_point(f, gain);
}

/* Takes the best lane as the mode, after climbing in t if there are `rounds`. */
static metro_status find_mode(map_fitter *f, int rounds) {
    mapped_points at;
    TRY(evaluate_now(f));
    climb_plan plan = {valid_lanes(f), rounds, MAP_CLIMB_GAIN, .is_free = f->is_free};
    TRY(rounds ? climb_to_modes(f->g, plan, &(lane_set){0}) : METRO_OK);
    TRY(convert(f, f->g->now.x, false, &at));
    int best = highest_lane(f->g->now.log_density, valid_lanes(f) & ~at.singular);
    if (!(f->is_valid = best >= 0 && !cutoff_is_due()))
        return METRO_OK;
    f->peak = f->g->now.log_density->at[best];
    lane_get(f->g->now.x, best, f->dim, f->mode);
    lane_get(f->g->now.gradient, best, f->dim, f->gradient);
    lane_get(at.x, best, f->dim, f->block);
    lane_get(at.scales, best, f->map->block_size, f->scales);
    return METRO_OK;
}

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

/* Newton's method for u and a climb in t take turns. Then the stand-in is averaged over draws. */
static metro_status fit_stand_in(map_fitter *f) {
    TRY(take_best_point(f, &(double){0}));
    for (size_t i = 0; i < f->dim; i++)
        f->mode[i] = f->map->is_mapped[i] ? 0 : f->block[i];
    for (int turn = 0; f->is_valid && turn < MOST_MAP_TURNS; turn++) {
        double gain = INFINITY, total = 0;
        for (int step = 0; f->is_valid && gain > MAP_NEWTON_GAIN && step < MOST_NEWTON_STEPS;
             step++) {
            TRY(take_newton_step(f, &gain));
            total += gain;
        }
        if (turn && total < MAP_NEWTON_GAIN)
            break;
        put_at_mode(f);
        TRY(find_mode(f, MAP_CLIMB_ROUNDS));
    }
    for (int round = 0; f->is_valid && round < AVERAGING_ROUNDS; round++) {
        mapped_points draws;
        draw_about_mode(f, 1);
        TRY(convert(f, f->g->now.x, false, &draws));
        TRY(fit(f, draws.x, 1.0 / (round + 2)));
    }
    put_at_mode(f);
    return f->is_valid ? find_mode(f, 0) : METRO_OK;
}

/* A coordinate that is off by much counts as one that is off by two sds, or a factor of e^2. */
static double bounded_square(double x) {
    return isfinite(x) ? x * x / (1 + x * x / 4) : 4;
}

static const lanes OFFSETS = {{-5, -1.5, -0.5, -0.1, 0.1, 0.5, 1.5, 5}};
enum { JUST_BELOW = 3, JUST_ABOVE = 4 };

/* Each is a sum of squares over the block, in units of its sd given t. */
typedef struct departures {
    lanes of_scales; /* From those at the mode. */
    lanes of_mean;   /* From a straight line through the mode. */
    lanes of_map;    /* Of the map's mean, from the true one. */
} departures;

static metro_status measure_departures(const map_fitter *f, departures *out) {
    mapped_points at;
    TRY(convert(f, f->g->now.x, false, &at));
    *out = (departures){0};
    for (size_t i = 0; i < f->map->block_size; i++) {
        FOR_LANES (k) {
            double change =
                2 * (at.scales[i].at[k] - f->scales[i]) / (at.scales[i].at[k] + f->scales[i]);
            out->of_scales.at[k] += 2 * change * change;
        }
    }
    for (size_t i = 0; i < f->dim; i++) {
        double slope = (at.x[i].at[JUST_ABOVE] - at.x[i].at[JUST_BELOW]) /
                       (OFFSETS.at[JUST_ABOVE] - OFFSETS.at[JUST_BELOW]);
        FOR_LANES (k)
            f->points[i].at[k] = f->block[i] + slope * OFFSETS.at[k];
    }
    TRY(convert(f, f->points, true, &at));
    for (size_t i = 0; i < f->dim; i++) {
        FOR_LANES_IN (k, f->map->is_mapped[i] ? ALL_LANES : 0) {
            out->of_mean.at[k] += bounded_square(at.x[i].at[k]);
            out->of_map.at[k] += bounded_square(f->g->now.gradient[i].at[k] - f->gradient[i]);
        }
    }
    return METRO_OK;
}

static size_t probe_count(const map_fitter *f, size_t most) {
    return f->map->mover_count < most ? f->map->mover_count : most;
}

/* Evenly spaced, with the first and the last. */
static int probed_mover(const map_fitter *f, size_t n, size_t most) {
    return f->map->movers[n ? n * (f->map->mover_count - 1) / (probe_count(f, most) - 1) : 0];
}

static metro_status move_along(const map_fitter *f, int mover, const lanes *offsets) {
    put_at_mode(f);
    FOR_LANES (k)
        f->g->now.x[mover].at[k] += offsets->at[k];
    return evaluate_now(f);
}

/* What the map takes away of the block's change over one sd of this coordinate, beyond what a
 * preconditioner could. A fall of d in the marginal density counts as sqrt(2 d) sds. */
static metro_status measure_along(const map_fitter *f, int mover, double *most) {
    departures found;
    TRY(move_along(f, mover, &OFFSETS));
    TRY(measure_departures(f, &found));
    FOR_LANES_IN (k, valid_lanes(f)) {
        double fall = f->peak - f->g->now.log_density->at[k], squared_sds = fmax(1, 2 * fall);
        double gain = (found.of_scales.at[k] + found.of_mean.at[k] / squared_sds -
                       found.of_map.at[k] / squared_sds) /
                      squared_sds;
        if (fall < PLAUSIBLE_FALL || k == JUST_BELOW || k == JUST_ABOVE)
            *most = fmax(*most, gain);
    }
    return METRO_OK;
}

static metro_status judge_gain(const map_fitter *f, bool *pays) {
    const coordinate_map *map = f->map;
    const double own_work = STEP_COST + STEP_COST_EACH * (double)f->dim;
    const double dearer = (map->target.cost + own_work) / (map->model->cost + own_work);
    double change = 0;
    for (size_t n = 0; n < probe_count(f, MOST_MOVERS) && !*pays; n++) {
        TRY(measure_along(f, probed_mover(f, n, MOST_MOVERS), &change));
        *pays = change > LEAST_CHANGE && 1 + GAIN_FOR_CHANGE * change > dearer;
    }
    return METRO_OK;
}

/* The search for regions has all of z to cross too, so the marginal's modes are given to it as
 * landmarks. These climbs start far out along each mover. */
static metro_status mark_modes(const map_fitter *f) {
    static const lanes FAR_OFFSETS = {{-8, -5, -2.5, 2, 3.5, 5, 7, 9.5}};
    const lanes *heights = f->g->now.log_density;
    const double least = f->peak - WITHIN_SIGHT;
    double known[1 + LANES * MOST_MODE_PROBES] = {f->peak};
    size_t count = 1;
    f->map->methods->add_mode(f->map, f->mode);
    for (size_t n = 0; n < probe_count(f, MOST_MODE_PROBES); n++) {
        lane_set arrived;
        TRY(move_along(f, probed_mover(f, n, MOST_MODE_PROBES), &FAR_OFFSETS));
        climb_plan plan = {valid_lanes(f), MAP_CLIMB_ROUNDS, MAP_CLIMB_GAIN, .is_free = f->is_free};
        TRY(climb_to_modes(f->g, plan, &arrived));
        FOR_LANES_IN (k, arrived) {
            bool is_new = heights->at[k] > least;
            for (size_t m = 0; m < count; m++)
                is_new &= fabs(heights->at[k] - known[m]) > 10 * MAP_CLIMB_GAIN;
            if (!is_new)
                continue;
            known[count++] = heights->at[k];
            lane_get(f->g->now.x, k, f->dim, f->block);
            f->map->methods->add_mode(f->map, f->block);
        }
    }
    return METRO_OK;
}

static metro_status fit_and_judge(map_fitter *f, const group *chains, bool *pays) {
    put_at_starts(f, chains);
    TRY(f->map->has_stand_in ? fit_stand_in(f) : find_mode(f, MAP_CLIMB_ROUNDS));
    TRY(f->is_valid ? judge_gain(f, pays) : METRO_OK);
    return *pays ? mark_modes(f) : METRO_OK;
}

static metro_status fit_with(coordinate_map *map, group *g, group *chains, bool *pays) {
    const size_t dim = g->dim;
    double *numbers = calloc(4 * dim, sizeof *numbers);
    lanes *arrays = lanes_alloc(2 * dim);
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
                        arrays,
                        .points = arrays + dim};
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
