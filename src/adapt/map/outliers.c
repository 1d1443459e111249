/* A stand-in gives no weight to the rows that it takes for outliers, so it shows no mode in which
 * they are fitted. It is therefore fitted anew from far out along each mover. */
#include "adapt/map/fitter.h"

static void keep_block(map_fitter *f) {
    const int lowest = lowest_lane(&f->refit_heights);
    bool is_new = f->is_valid && f->peak > f->refit_heights.at[lowest];
    FOR_LANES (k)
        is_new &= fabs(f->peak - f->refit_heights.at[k]) > ROUGH_PEAK;
    if (!is_new)
        return;
    f->refit_heights.at[lowest] = f->peak;
    lane_put(f->refits, lowest, f->dim, f->block);
}

static void go_to_refit(const map_fitter *f, int lane) {
    for (size_t i = 0; i < f->dim; i++)
        f->points[i] = lanes_of(f->refits[i].at[lane]);
}

static int best_refit(const map_fitter *f) {
    return highest_lane(&f->refit_heights, ALL_LANES);
}

static lane_set rival_refits(const map_fitter *f) {
    const lanes bar = lanes_of(f->refit_heights.at[best_refit(f)] - WITHIN_SIGHT);
    return f->g->ops->less(&bar, &f->refit_heights) & ~(1U << best_refit(f));
}

/* The second mode keeps a stand-in of its own, on its side of the mover that parts them most. */
static metro_status fit_rival(map_fitter *f) {
    const int best = best_refit(f), rival = highest_lane(&f->refit_heights, rival_refits(f));
    map_switch where = {0};
    double gap = 0;
    for (size_t n = 0; rival >= 0 && n < f->map->mover_count; n++) {
        const double *at = f->refits[f->map->movers[n]].at;
        if (fabs(at[rival] - at[best]) <= fmax(fabs(gap), REFIT_STEP))
            continue;
        gap = at[rival] - at[best];
        where = (map_switch){(size_t)f->map->movers[n], at[best] + gap / 2, SWITCH_SPAN / gap};
    }
    if (gap == 0)
        return METRO_OK;
    go_to_refit(f, rival);
    TRY(fit_stand_in(f));
    if (f->is_valid)
        f->map->methods->set_aside(f->map, where);
    return METRO_OK;
}

metro_status refit_from_afar(map_fitter *f) {
    keep_block(f);
    f->longest_step = REFIT_STEP;
    for (size_t n = 0; n < 2 * fitter_probe_count(f, MOST_REFIT_MOVERS); n++) {
        go_to_refit(f, best_refit(f));
        lanes *mover = &f->points[fitter_probed_mover(f, n / 2, MOST_REFIT_MOVERS)];
        *mover = lanes_of(mover->at[0] + (n % 2 ? -REFIT_OFFSET : REFIT_OFFSET));
        TRY(find_laplace_mode(f));
        keep_block(f);
    }
    TRY(fit_rival(f));
    go_to_refit(f, best_refit(f));
    TRY(fit_stand_in(f));
    f->longest_step = 0;
    return METRO_OK;
}

metro_status mark_refits(map_fitter *f) {
    const lane_set others = rival_refits(f);
    mapped_points at;
    TRY(others ? fitter_convert(f, f->refits, true, &at) : METRO_OK);
    FOR_LANES_IN (k, others) {
        lane_get(at.x, k, f->dim, f->block);
        f->map->methods->add_mode(f->map, f->block);
    }
    return METRO_OK;
}
