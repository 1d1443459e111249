/* The modes of the marginal density of t. The search for regions would have all of z to cross as
 * well, so it is given these as landmarks. */
#include <string.h>

#include "adapt/map/fitter.h"

/* Outwards, on the upper side. A curve's parameter is first tried on an even grid. */
static const lanes NEAR_OFFSETS = {{0.7, 1.1, 1.5, 2.4, 2.8, 3.2, 4, 4.5}};
static const lanes FAR_OFFSETS = {{2, 3.5, 5, 6.5, 8, 9.5, 11.5, 14}};
static const lanes FARTHEST_OFFSETS = {{16.5, 19, 22, 25, 28, 32, 38, 46}};
static const double GRID_SPACING = 0.1;
enum { GRID_PASSES = 5 };

/* The lowest lane gives way. */
static void offer(const map_fitter *f, int lane, lanes *kept, lanes *heights) {
    const int lowest = lowest_lane(heights);
    if (!(f->g->now.log_density->at[lane] > heights->at[lowest]))
        return;
    heights->at[lowest] = f->g->now.log_density->at[lane];
    for (size_t i = 0; i < f->dim; i++)
        kept[i].at[lowest] = f->g->now.x[i].at[lane];
}

/* In some mover, from a kept mode. */
static bool is_far_from_kept(const map_fitter *f, const lanes *x, int lane, int kept, double gap) {
    bool is_far = false;
    for (const int *i = f->map->movers; i < f->map->movers + f->map->mover_count; i++)
        is_far |= fabs(x[*i].at[lane] - f->modes[*i].at[kept]) > gap;
    return is_far;
}

/* A climb that has only stalled on a slope has no dip on its way to the best mode. */
static metro_status find_dip(const map_fitter *f, int lane, bool *found) {
    static const lanes SHARES = {{0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.7, 0.9}};
    const point *end = &f->g->now;
    for (size_t i = 0; i < f->dim; i++) {
        FOR_LANES (k)
            f->g->next.x[i].at[k] =
                end->x[i].at[lane] + SHARES.at[k] * (f->mode[i] - end->x[i].at[lane]);
    }
    TRY(group_evaluate(f->g, &f->g->next, WITH_GRADIENT, ALL_LANES));
    const lanes bar = lanes_of(end->log_density->at[lane] - SAME_MAP_MODE);
    *found = f->g->ops->less(f->g->next.log_density, &bar);
    return METRO_OK;
}

/* Modes are told apart by their heights, and `by_place` too where those may well be equal. */
static metro_status climb_and_keep(map_fitter *f, lane_set climbers, bool by_place) {
    climb_plan plan = {climbers, MAP_CLIMB_ROUNDS, MAP_CLIMB_GAIN, .is_free = f->is_free,
                       .longest_step = MAP_CLIMB_STEP};
    lane_set arrived;
    TRY(climb_to_modes(f->g, plan, &arrived));
    FOR_LANES_IN (k, climbers & fitter_valid_lanes(f)) {
        const double height = f->g->now.log_density->at[k];
        bool is_new = lane_in(arrived, k) || height > f->peak;
        FOR_LANES (m)
            is_new &= fabs(height - f->heights.at[m]) > SAME_MAP_MODE ||
                      (by_place && is_far_from_kept(f, f->g->now.x, k, m, EXCHANGE_GAP));
        TRY(is_new && height < f->peak ? find_dip(f, k, &is_new) : METRO_OK);
        if (is_new)
            offer(f, k, f->modes, &f->heights);
    }
    return METRO_OK;
}

static lanes offsets_of(int pass, double side) {
    const lanes *const beyond_grid[] = {&NEAR_OFFSETS, &FAR_OFFSETS, &FARTHEST_OFFSETS};
    lanes offsets;
    FOR_LANES (k)
        offsets.at[k] = side * (pass < GRID_PASSES ? GRID_SPACING * (pass * LANES + k + 1)
                                                   : beyond_grid[pass - GRID_PASSES]->at[k]);
    return offsets;
}

/* Keeps in `points` the highest places at which the density has begun to rise outwards. */
static metro_status scan_side(map_fitter *f, int mover, double side, lanes *heights) {
    for (int pass = f->map->is_in_curve[mover] ? 0 : GRID_PASSES; pass < GRID_PASSES + 3; pass++) {
        const lanes offsets = offsets_of(pass, side);
        const double *found = f->g->now.log_density->at;
        TRY(fitter_move_along(f, mover, &offsets));
        FOR_LANES_IN (k, fitter_valid_lanes(f)) {
            bool rises =
                f->g->now.gradient[mover].at[k] * side > 0 || (k && found[k] > found[k - 1]);
            if (rises && fabs(found[k] - f->peak) > SAME_MAP_MODE)
                offer(f, k, f->points, heights);
        }
    }
    return METRO_OK;
}

/* Climbs from there, and moves to the highest mode. */
static metro_status scan_along(map_fitter *f, int mover) {
    lanes heights = lanes_of(-INFINITY);
    for (size_t i = 0; i < f->dim; i++)
        f->points[i] = lanes_of(f->mode[i]);
    TRY(scan_side(f, mover, 1, &heights));
    TRY(scan_side(f, mover, -1, &heights));
    const lane_set climbers = f->g->ops->finite(1, &heights);
    if (!climbers)
        return METRO_OK;
    memcpy(f->g->now.x, f->points, f->dim * sizeof(lanes));
    TRY(group_evaluate(f->g, &f->g->now, WITH_GRADIENT, ALL_LANES));
    TRY(climb_and_keep(f, climbers, false));
    const int best = highest_lane(&f->heights, ALL_LANES);
    if (f->heights.at[best] < f->peak + SAME_MAP_MODE)
        return METRO_OK;
    for (size_t i = 0; i < f->dim; i++)
        f->g->now.x[i] = lanes_of(f->modes[i].at[best]);
    return fitter_find_mode(f, 0);
}

/* Very many movers are mostly local scales, which hardly affect one another. So they go out
 * together, and those whose slopes turn outwards most steeply are scanned. */
static metro_status choose_suspects(const map_fitter *f, int *suspects, size_t *count) {
    const coordinate_map *map = f->map;
    double slopes[MOST_MOVERS + 1];
    fitter_go_to_mode(f);
    for (size_t n = 0; n < map->mover_count; n++) {
        FOR_LANES (k)
            f->g->now.x[map->movers[n]].at[k] += FAR_OFFSETS.at[k];
    }
    TRY(group_evaluate(f->g, &f->g->now, WITH_GRADIENT, ALL_LANES));
    const lane_set valid = fitter_valid_lanes(f);
    *count = 0;
    for (size_t n = 0; valid && n < map->mover_count; n++) {
        const lanes *gradient = &f->g->now.gradient[map->movers[n]];
        const double slope = map->is_in_curve[map->movers[n]]
                                 ? INFINITY
                                 : gradient->at[highest_lane(gradient, valid)];
        size_t at = *count;
        for (; at && slopes[at - 1] < slope; at--) {
            slopes[at] = slopes[at - 1];
            suspects[at] = suspects[at - 1];
        }
        slopes[at] = slope;
        suspects[at] = map->movers[n];
        *count += slope > 0 && *count < MOST_MOVERS;
    }
    return METRO_OK;
}

static void keep_only_mode(map_fitter *f) {
    f->heights = lanes_of(-INFINITY);
    f->heights.at[0] = f->peak;
    lane_put(f->modes, 0, f->dim, f->mode);
}

/* A mover's scan tells most once the others are at their best, so a gain calls for another sweep.
 */
metro_status scan_for_modes(map_fitter *f) {
    int suspects[MOST_MOVERS + 1];
    size_t count = f->map->mover_count;
    keep_only_mode(f);
    if (count > MOST_MOVERS)
        TRY(choose_suspects(f, suspects, &count));
    else
        memcpy(suspects, f->map->movers, count * sizeof *suspects);
    double before = -INFINITY;
    for (int sweep = 0; sweep < MOST_MAP_TURNS && f->peak > before + SAME_MAP_MODE; sweep++) {
        before = f->peak;
        for (size_t n = 0; n < count && f->is_valid; n++)
            TRY(scan_along(f, suspects[n]));
    }
    return METRO_OK;
}

/* Each lane exchanges one pair of the movers. */
static metro_status climb_from_exchanges(map_fitter *f) {
    const size_t count = fitter_probe_count(f, MOST_EXCHANGED);
    lanes *x = f->g->now.x;
    int lane = 0;
    fitter_go_to_mode(f);
    for (size_t n = 0; n < count * count; n++) {
        const int i = fitter_probed_mover(f, n / count, count),
                  j = fitter_probed_mover(f, n % count, count);
        if (f->mode[i] < f->mode[j] + EXCHANGE_GAP)
            continue;
        x[i].at[lane] = f->mode[j];
        x[j].at[lane++] = f->mode[i];
    }
    TRY(group_evaluate(f->g, &f->g->now, WITH_GRADIENT, ALL_LANES));
    return climb_and_keep(f, fitter_valid_lanes(f) & ((1U << lane) - 1), true);
}

/* Some modes are reached only if several movers go together, so these climbs start anywhere. */
metro_status climb_from_afar(map_fitter *f) {
    static const lanes STARTS = {{-8, -5, -2.5, 2, 3.5, 5, 7, 9.5}};
    for (size_t n = 0; n < fitter_probe_count(f, MOST_MODE_PROBES); n++) {
        TRY(fitter_move_along(f, fitter_probed_mover(f, n, MOST_MODE_PROBES), &STARTS));
        TRY(climb_and_keep(f, fitter_valid_lanes(f), false));
    }
    return climb_from_exchanges(f);
}

static lane_set modes_within(const map_fitter *f, double depth) {
    const lanes bar = lanes_of(f->heights.at[highest_lane(&f->heights, ALL_LANES)] - depth);
    return f->g->ops->less(&bar, &f->heights);
}

/* A stand-in that was fitted at one mode misjudges the height of another. */
static lane_set modes_in_sight(const map_fitter *f) {
    return modes_within(f, WITHIN_SIGHT + f->map->target.laplace_error);
}

/* Chains as written may stay in a mode that holds no mass. The search soon takes them out of one
 * that loses over a unit for each effect. */
bool has_several_modes(const map_fitter *f) {
    const double depth = WITHIN_SIGHT + (double)f->map->block_size;
    if (!f->map->has_stand_in)
        return __builtin_popcount(modes_within(f, depth)) > 1;
    bool has_other =
        false; /* One mode has several heights, if the stand-in has been fitted anew. */
    FOR_LANES_IN (k, modes_in_sight(f))
        has_other |= is_far_from_kept(f, f->modes, k, highest_lane(&f->heights, ALL_LANES),
                                      MAP_CLIMB_STEP / 2);
    return has_other;
}

metro_status mark_modes(map_fitter *f) {
    FOR_LANES_IN (k, modes_in_sight(f)) {
        lane_get(f->modes, k, f->dim, f->block);
        f->map->methods->add_mode(f->map, f->block);
    }
    return METRO_OK;
}
