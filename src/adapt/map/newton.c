#include <string.h>

#include "adapt/map/fitter.h"
#include "base/cutoff.h"

/* In pairs z and -z. */
static void draw_about_mode(const map_fitter *f, double spread) {
    fitter_go_to_mode(f);
    for (size_t i = 0; i < f->dim; i++) {
        const lanes *normals = f->map->is_mapped[i] ? lane_stream_next(&f->g->normals) : NULL;
        for (int k = 0; normals && k < LANES; k++)
            f->g->now.x[i].at[k] = (k % 2 ? -spread : spread) * normals->at[k / 2];
    }
}

static metro_status expand_at_block(const map_fitter *f) {
    mapped_points draws;
    draw_about_mode(f, NEWTON_SPREAD);
    TRY(fitter_convert(f, f->g->now.x, false, &draws));
    for (size_t i = 0; i < f->dim; i++) {
        double mean = (draws.x[i].at[0] + draws.x[i].at[1]) / 2;
        FOR_LANES (k)
            f->points[i].at[k] = f->block[i] + (draws.x[i].at[k] - mean);
    }
    return fitter_fit(f, f->points, 1);
}

/* Moves `block` to the highest of the `points`. Gives its gain over the last. */
static metro_status take_best_point(map_fitter *f, double *gain) {
    lanes reached;
    TRY(fitter_ask_model(f, &reached));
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
    fitter_go_to_mode(f);
    TRY(fitter_convert(f, f->g->now.x, false, &mean));
    for (size_t i = 0; i < f->dim; i++) {
        FOR_LANES (k)
            f->points[i].at[k] = f->block[i] + SHARES.at[k] * (mean.x[i].at[0] - f->block[i]);
    }
    return take_best_point(f, gain);
}

/* Fits the stand-in at the present t, so that the peak is Laplace's approximation there. */
static metro_status converge_block(map_fitter *f) {
    double gain = INFINITY;
    for (size_t i = 0; i < f->dim; i++)
        f->block[i] = f->map->is_mapped[i] ? f->block[i] : f->mode[i];
    for (int step = 0; f->is_valid && gain > MAP_NEWTON_GAIN && step < MOST_NEWTON_STEPS; step++)
        TRY(take_newton_step(f, &gain));
    fitter_go_to_mode(f);
    return f->is_valid ? fitter_find_mode(f, 0) : METRO_OK;
}

/* Newton's method for u and a climb in t take turns. A climb trusts a stand-in from elsewhere, so
 * one that proves to have gone too far is halved. */
static metro_status take_turns(map_fitter *f) {
    double best = -INFINITY;
    for (int turn = 0; turn < MOST_MAP_TURNS; turn++) {
        TRY(converge_block(f));
        if (!f->is_valid || (f->peak >= best && f->peak < best + MAP_NEWTON_GAIN))
            return METRO_OK;
        if (f->peak < best) {
            for (size_t i = 0; i < f->dim; i++)
                f->mode[i] = (f->mode[i] + f->best_mode[i]) / 2;
            continue;
        }
        best = f->peak;
        memcpy(f->best_mode, f->mode, f->dim * sizeof *f->mode);
        TRY(fitter_find_mode(f, MAP_CLIMB_ROUNDS));
        if (f->peak < best + MAP_NEWTON_GAIN)
            return METRO_OK;
    }
    memcpy(f->mode, f->best_mode, f->dim * sizeof *f->mode);
    return converge_block(f);
}

metro_status find_laplace_mode(map_fitter *f) {
    TRY(take_best_point(f, &(double){0}));
    for (size_t i = 0; i < f->dim; i++)
        f->mode[i] = f->map->is_mapped[i] ? 0 : f->block[i];
    return take_turns(f);
}

metro_status fit_stand_in(map_fitter *f) {
    TRY(find_laplace_mode(f));
    for (int round = 0; f->is_valid && round < AVERAGING_ROUNDS; round++) {
        mapped_points draws;
        draw_about_mode(f, 1);
        TRY(fitter_convert(f, f->g->now.x, false, &draws));
        TRY(fitter_fit(f, draws.x, 1.0 / (round + 2)));
    }
    fitter_go_to_mode(f);
    return f->is_valid ? fitter_find_mode(f, 0) : METRO_OK;
}
