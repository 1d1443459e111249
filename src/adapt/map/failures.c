/* A precision may vanish or turn negative, and a coefficient may be undefined on one side of a
 * branch. The map then has no value, and a mode there would be lost without a trace. */
#include "adapt/map/fitter.h"

/* The first lane stays at the mode. */
static const lanes DISTANCES[] = {{{0, 0.5, 1, 1.5, 2, 3, 4, 5.5}},
                                  {{0, 7.5, 10, 14, 20, 40, 100, 400}}};

/* Sets `best_mode` to the model's point at the mode of t, with every z at 1 or -1. The neck of a
 * centred funnel is high at the block's mean, but holds no point such as this. */
static metro_status find_typical_point(const map_fitter *f) {
    mapped_points at;
    fitter_go_to_mode(f);
    for (size_t i = 0; i < f->dim; i++)
        f->g->now.x[i].at[0] += f->map->is_mapped[i] * (i % 2 ? 1 : -1);
    TRY(fitter_convert(f, f->g->now.x, false, &at));
    lane_get(at.x, 0, f->dim, f->best_mode);
    return METRO_OK;
}

static metro_status try_offsets(const map_fitter *f, int mover, lanes offsets, bool *fails) {
    lanes heights;
    TRY(fitter_move_along(f, mover, &offsets));
    const lane_set lost = ALL_LANES & ~f->g->ops->finite(1, f->g->now.log_density);
    if (!lost)
        return METRO_OK;
    for (size_t i = 0; i < f->dim; i++)
        f->points[i] = f->map->is_mapped[i] ? lanes_of(f->best_mode[i]) : f->g->now.x[i];
    TRY(fitter_ask_model(f, &heights));
    FOR_LANES_IN (k, lost & f->g->ops->finite(1, &heights))
        *fails |= heights.at[k] > heights.at[0] - PLAUSIBLE_FALL;
    return METRO_OK;
}

metro_status find_failure(const map_fitter *f, bool *fails) {
    *fails = false;
    TRY(find_typical_point(f));
    for (size_t n = 0; n < fitter_probe_count(f, MOST_MOVERS); n++) {
        for (size_t pass = 0; pass < 2 * COUNT_OF(DISTANCES) && !*fails; pass++) {
            lanes offsets = DISTANCES[pass / 2];
            FOR_LANES (k)
                offsets.at[k] *= pass % 2 ? -1 : 1;
            TRY(try_offsets(f, fitter_probed_mover(f, n, MOST_MOVERS), offsets, fails));
        }
    }
    return METRO_OK;
}
