#include "search/endings.h"

#include <math.h>

#include "base/policy.h"
#include "search/laplace.h"

/* The nearest, unless there is a valley on the way to it. Otherwise the number of candidates. */
static metro_status find_candidate(peak_list *peaks, explorer *e, const region *here,
                                   const double *x, size_t *found) {
    double least = INFINITY;
    size_t nearest = 0;
    for (size_t n = 0; n < peaks->state.count; n++) {
        double squared = 0;
        for (size_t i = 0; i < peaks->dim; i++)
            squared += pow((candidate_point(peaks, n)[i] - x[i]) / here->shape.scales[i], 2);
        nearest = squared < least ? n : nearest;
        least = fmin(least, squared);
    }
    bool is_apart = true;
    for (size_t i = 0; i < peaks->dim; i++)
        e->lanes.noise[i].at[0] = candidate_point(peaks, nearest)[i];
    TRY(least < INFINITY ? explorer_find_valley(e, x, e->lanes.noise, &is_apart) : METRO_OK);
    *found = is_apart ? peaks->state.count : nearest;
    return METRO_OK;
}

/* The curvature at a peak may say little of the mass around it. So beyond a valley, the mass may
 * spread as much more widely as the present region's does. */
static void widen(const region *here, candidate *found) {
    double rise = found->log_density - fmax(here->facts.peak, here->facts.highest);
    double widened = fmin(found->peak_log_mass + here->facts.beyond_laplace,
                          here->facts.log_mass + fmin(rise, 0));
    if (found->is_mode && found->is_cut_off && !found->is_marginal)
        found->log_mass = fmax(found->log_mass, widened);
}

/* Whether a coordinate that no map has whitened is beyond the region. */
static bool moves_hyperparameter(const metro_target *target, const region *here, const double *x) {
    bool moves = false;
    for (size_t i = 0; target->is_whitened && i < target->dim; i++)
        moves |= !target->is_whitened[i] && !region_spans(here, i, x[i], 1);
    return moves;
}

/* A climb that has only stalled on a curved ridge is at no peak: Newton's method would go on. */
static metro_status guess_mass(explorer *e, const region *here, bool is_settled, const double *x,
                               candidate *found) {
    laplace fit = {.is_mode = true};
    TRY(laplace_at(e, &here->shape, x, NULL, &fit));
    bool is_peak = fit.newton_gain < SLIGHT_GAIN;
    found->is_mode = fit.is_mode && (is_peak || !found->is_inner) &&
                     (!found->is_remote || (is_peak && fit.is_definite));
    found->least_width = fit.least_width;
    /* Beside chains that have not settled, their own peak may look narrow. */
    found->is_narrow = fit.is_mode &&
                       (found->is_cut_off || (is_settled && is_peak && fit.is_definite)) &&
                       fit.least_width < NARROW;
    found->log_mass = found->log_density + fit.log_volume;
    found->mass_error =
        moves_hyperparameter(e->lanes.target, here, x) ? e->lanes.target->laplace_error : 0;
    found->peak_log_mass = is_peak ? found->log_mass : -INFINITY;
    widen(here, found);
    return METRO_OK;
}

/* Within twice the region's extent, in all but the scales. */
static bool lies_near(const region *here, const double *x, const double *falls) {
    for (size_t i = 0; i < here->shape.dim; i++) {
        if (falls[i] == 0 && !region_spans(here, i, x[i], 2))
            return false;
    }
    return true;
}

/* A provisional region is the last. Its chains may be in several modes, so it counts only alone. */
static bool is_inner(const peak_list *peaks, const double *x, bool is_provisional) {
    const region_list *list = peaks->regions;
    bool is_within = false;
    for (size_t r = 0; r < list->count - (is_provisional && list->count > 1); r++)
        is_within |= region_surrounds(&list->at[r], x);
    return is_within;
}

/* A neck is narrow along the axes. It hides mass twice over: by the Jacobian of its scale, and by
 * the location that the effects share. Chains would be slow to come out of it, so x is lifted. */
static metro_status guess_mass_above_neck(explorer *e, const region *here, const double *falls,
                                          double *x, candidate *found) {
    const preconditioner axes = preconditioner_axes(&here->shape);
    laplace fit = {.is_mode = false};
    TRY(laplace_at(e, &axes, x, NULL, &fit));
    double deepest = 0;
    for (size_t i = 0; i < e->lanes.dim; i++) {
        double depth = falls[i] == 0 ? 0 : (x[i] - here->centre[i].at[0]) * copysign(1, falls[i]);
        deepest = fmax(deepest, depth);
        x[i] -= copysign(fmax(0, depth - HELD_AT), falls[i]);
    }
    found->log_mass = found->log_density + fit.log_volume + 2 * deepest;
    return METRO_OK;
}

/* Another climb to a candidate is a hit. One that ends higher takes its place. */
static bool adds_nothing(peak_list *peaks, size_t same, candidate *found) {
    candidate *known = &peaks->state.candidates[same];
    bool is_at_top = found->log_density > known->log_density - VALLEY;
    found->hits = known->hits += is_at_top ? found->hits : 0;
    found->was_visited = known->was_visited;
    bool is_lower = found->log_density < known->log_density + SAME_PEAK * known->is_mode;
    return !found->is_mode || (is_lower && !known->is_marginal);
}

/* A marginal mode and a peak have heights that cannot be compared, so they go by their masses. */
static bool outweighs(const candidate *found, const candidate *known) {
    return found->log_mass >= known->log_mass + COMPARABLE;
}

/* The region that x is part of, or NULL. No valley parts it from the summit, or, since that may be
 * in a neck, from a centre that is no valley itself. */
static metro_status find_region(peak_list *peaks, explorer *e, const double *x, double log_density,
                                region **found) {
    *found = NULL;
    FOR_REGIONS (part, peaks->regions) {
        bool is_apart = true;
        bool is_below = log_density < part->facts.peak + ROUGH_PEAK;
        if (!*found && is_below)
            TRY(explorer_find_valley(e, x, part->summit, &is_apart));
        if (!*found && is_apart && (is_below || !part->facts.has_summit) &&
            log_density < part->facts.highest && part->facts.central > part->facts.mean)
            TRY(explorer_find_valley(e, x, part->centre, &is_apart));
        *found = is_apart ? *found : part;
    }
    return METRO_OK;
}

/* In the neck of the region's own funnel, only scales are far out of the ordinary. */
static metro_status weigh_and_add(peak_list *peaks, explorer *e, region *here, endings batch,
                                  candidate found, size_t replaced) {
    double *x = candidate_point(peaks, MOST_CANDIDATES);
    found.is_inner = is_inner(peaks, x, batch.is_provisional);
    TRY(found.is_mode ? guess_mass(e, here, !batch.is_provisional, x, &found) : METRO_OK);
    if (found.is_remote && !found.is_mode)
        return METRO_OK;
    if (found.is_mode && found.log_density == here->facts.peak && !found.is_cut_off)
        here->facts.beyond_laplace = here->facts.log_mass - found.log_mass;
    if (replaced < peaks->state.count) {
        const candidate *known = &peaks->state.candidates[replaced];
        if (!found.is_mode || (known->is_marginal && !outweighs(&found, known)))
            return METRO_OK;
        peaks_remove(peaks, replaced);
    }
    bool is_own_slope = !found.is_cut_off && !batch.is_provisional;
    if (!found.is_mode && (is_own_slope || lies_near(here, x, batch.falls)))
        return METRO_OK;
    TRY(found.is_mode ? METRO_OK : guess_mass_above_neck(e, here, batch.falls, x, &found));
    /* Until the chains settle, masses are too rough to rule out a peak as high as their own. */
    found.is_rough = batch.is_provisional;
    bool is_rival = found.is_rough && candidate_is_peak(&found) && found.is_cut_off &&
                    found.log_density > here->facts.peak - COMPARABLE;
    if (is_rival || candidate_matters(peaks, &found))
        peaks_add(peaks, x, found);
    else if (found.is_mode && found.is_cut_off && !found.is_stall)
        peaks_add_minor(peaks, found.log_density);
    return METRO_OK;
}

/* The end of a climb that no region holds. The summit itself is of interest if it is far above the
 * chains or above the peak that most of them reach, as a spike or as a sign that they have yet to
 * settle. */
static metro_status add_ending(peak_list *peaks, explorer *e, region *here, endings batch, int lane,
                               bool is_summit) {
    double *x = candidate_point(peaks, MOST_CANDIDATES);
    candidate found = {e->lanes.now.log_density->at[lane], .hits = batch.scores_hits,
                       .is_mode = lane_in(batch.arrived, lane),
                       .is_stall = lane_in(batch.stalled, lane)};
    bool is_low = !found.is_mode && found.log_density < here->facts.lowest;
    if (batch.origin != FROM_LEADS && (is_low || peaks_has_minor(peaks, found.log_density)))
        return METRO_OK;
    region *own = NULL;
    size_t same;
    lane_get(e->lanes.now.x, lane, peaks->dim, x);
    if (!found.is_mode && lies_near(here, x, batch.falls))
        return METRO_OK;
    TRY(is_summit ? METRO_OK : find_region(peaks, e, x, found.log_density, &own));
    if (own) {
        /* A low point on a plain has no valley before any peak, and shows no basin. */
        own->facts.hits += found.log_density > own->facts.lowest ? found.hits : 0;
        /* Yet a wide mode's peak may be too low to have a valley, and as hard to reach. */
        found.is_remote = candidate_is_peak(&found) && !batch.is_provisional &&
                          found.log_density < own->facts.peak - ROUGH_PEAK &&
                          !is_inner(peaks, x, false);
        if (!found.is_remote)
            return METRO_OK;
    }
    if (found.is_stall && (peaks->regions->count > 1 || isfinite(peaks->state.left.log_mass)))
        return METRO_OK; /* One visit has been made. */
    TRY(find_candidate(peaks, e, here, x, &same));
    if (same < peaks->state.count && adds_nothing(peaks, same, &found))
        return METRO_OK;
    TRY(explorer_find_valley(e, x, here->summit, &found.is_cut_off));
    found.is_cut_off |= found.is_remote;
    return weigh_and_add(peaks, e, here, batch, found, same);
}

metro_status peaks_add_marginal_mode(peak_list *peaks, explorer *e, const region *here,
                                     const double *x, candidate found) {
    size_t same;
    found.is_mode = found.is_cut_off = found.is_marginal = true;
    if (is_inner(peaks, x, false) || !candidate_matters(peaks, &found))
        return METRO_OK;
    TRY(find_candidate(peaks, e, here, x, &same));
    if (same < peaks->state.count && !outweighs(&found, &peaks->state.candidates[same]))
        return METRO_OK;
    peaks_add(peaks, x, found);
    return METRO_OK;
}

/* Curvature may misjudge it, as at the kinks of a Laplace prior. But a map leaves no neck, so one
 * that is higher than the region's peak is worth a visit in any case. */
metro_status peaks_add_mapped_mode(peak_list *peaks, explorer *e, const region *here,
                                   const double *x, double log_density) {
    if (!(e->lanes.target->laplace_error > 0 && log_density > here->facts.peak + VALLEY &&
          moves_hyperparameter(e->lanes.target, here, x)))
        return METRO_OK;
    return peaks_add_marginal_mode(peaks, e, here, x,
                                   (candidate){log_density, .log_mass = here->facts.log_mass});
}

metro_status peaks_absorb(peak_list *peaks, explorer *e, region *here, const double *falls) {
    for (size_t n = peaks->state.count; n--;) {
        candidate *each = &peaks->state.candidates[n];
        const double *x = candidate_point(peaks, n);
        region *own = NULL;
        each->is_inner = is_inner(peaks, x, false);
        bool is_here = each->is_marginal ? region_surrounds(here, x)
                                         : !each->is_mode && lies_near(here, x, falls);
        if (!is_here && !each->is_marginal && (!each->is_remote || each->is_inner))
            TRY(find_region(peaks, e, x, each->log_density, &own));
        if (!is_here && !(own && own == here))
            continue;
        here->facts.hits += each->log_density > here->facts.lowest ? each->hits : 0;
        peaks_remove(peaks, n);
    }
    return METRO_OK;
}

static void set_summit(region *here, const point *ends, int lane, bool is_mode) {
    here->facts.peak = ends->log_density->at[lane];
    here->facts.has_summit = is_mode;
    for (size_t i = 0; i < here->shape.dim; i++)
        here->summit[i] = lanes_of(ends->x[i].at[lane]);
}

/* A few may be in another mode. In many dimensions each is outside somewhere, and then all count.
 */
static lane_set chains_within(const explorer *e, const region *here) {
    lane_set within = ALL_LANES;
    for (size_t i = 0; i < e->lanes.dim; i++) {
        FOR_LANES (k)
            within &= ~((lane_set)!region_spans(here, i, e->chains[i].at[k], 1) << k);
    }
    return within ? within : ALL_LANES;
}

/* The highest end of a chain's climb that no valley parts from the region's centre. A chain that is
 * in another mode must not give the region that mode's peak, which would then pass for its own. */
static metro_status choose_summit(explorer *e, const region *here, lane_set own, int *best) {
    const point *ends = &e->lanes.now;
    double *x = (double *)e->lanes.shift;
    const int highest = highest_lane(ends->log_density, own);
    bool is_apart = here->facts.central > here->facts.mean;
    *best = highest;
    for (lane_set left = own; is_apart && left;) {
        const int lane = highest_lane(ends->log_density, left);
        lane_get(ends->x, lane, e->lanes.dim, x);
        TRY(explorer_find_valley(e, x, here->centre, &is_apart));
        *best = is_apart ? highest : lane;
        left &= ~(1U << lane);
    }
    return METRO_OK;
}

static metro_status note_summit(peak_list *peaks, explorer *e, region *here, endings batch) {
    const point *ends = &e->lanes.now;
    lane_set own = chains_within(e, here);
    int best;
    TRY(choose_summit(e, here, own, &best));
    set_summit(here, ends, best, lane_in(batch.arrived, best));
    TRY(batch.is_provisional ? METRO_OK : peaks_absorb(peaks, e, here, batch.falls));
    const lanes bar = lanes_of(here->facts.peak - ROUGH_PEAK);
    lane_set lower = own & batch.arrived & e->lanes.ops->less(ends->log_density, &bar);
    if (here->facts.peak > here->facts.highest || __builtin_popcount(lower) >= LANES / 2)
        TRY(add_ending(peaks, e, here, batch, best, true));
    /* Each region that the chains settle in may show that a candidate's mass was underrated. */
    for (size_t n = 0; !batch.is_provisional && n < peaks->state.count; n++) {
        candidate *each = &peaks->state.candidates[n];
        if (!each->is_mode || each->is_marginal)
            continue;
        TRY(each->is_rough ? guess_mass(e, here, true, candidate_point(peaks, n), each) : METRO_OK);
        each->is_rough = false;
        if (!each->is_cut_off && peaks->regions->count == 1)
            TRY(explorer_find_valley(e, candidate_point(peaks, n), here->summit,
                                     &each->is_cut_off));
        each->is_narrow |= each->is_cut_off && each->least_width < NARROW;
        widen(here, each);
    }
    return METRO_OK;
}

metro_status peaks_add_endings(peak_list *peaks, explorer *e, region *here, endings batch) {
    const point *now = &e->lanes.now;
    lane_set left = batch.climbers;
    TRY(batch.origin == FROM_CHAINS ? note_summit(peaks, e, here, batch) : METRO_OK);
    FOR_REGIONS (part, peaks->regions) {
        if (batch.seeks_spikes)
            break;
        lane_set held = left & region_holds(part, now->log_density, now->x, e->lanes.shift);
        part->facts.hits += batch.scores_hits ? (size_t)__builtin_popcount(held) : 0;
        left &= ~held;
    }
    FOR_LANES_IN (k, left) {
        /* It may finish a climb from the chains that ran out of rounds far above them. */
        bool is_summit = lane_in(batch.arrived, k) && !here->facts.has_summit &&
                         here->facts.peak > here->facts.highest &&
                         now->log_density->at[k] > here->facts.peak - SAME_PEAK;
        if (is_summit)
            set_summit(here, now, k, true);
        TRY(add_ending(peaks, e, here, batch, k, is_summit));
    }
    return METRO_OK;
}
