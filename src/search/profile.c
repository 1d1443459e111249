#include "search/profile.h"

#include <math.h>
#include <string.h>

#include "base/cutoff.h"
#include "base/policy.h"
#include "search/climb.h"
#include "search/laplace.h"

/* Offsets are logs of the scale over its value at the region's centre. */
static const lanes FIRST_OFFSETS = {{-6, -4.4, -2.9, -1.5, 0, 1.5, 3.2, 5.5}};
static const double NEAR_SPACING = 0.3, FAR_SPACING = 1;
static const double FUNNEL_SPAN = 0.6; /* Of the region's extent: about 2.5 standard deviations. */
enum { CENTRE_LANE = 4, MOST_REFINEMENTS = 3 };

typedef struct profile {
    explorer *e;
    const region *here;
    scale_axis axis;
    const bool *is_uncoupled;
    bool is_factorised;  /* Laplace's approximation has more than the diagonal. */
    double *x;           /* The best point so far. */
    lanes offsets;       /* In rising order. */
    lanes log_marginal;  /* Times the region's width. NaN where Laplace's approximation fails. */
    double central_peak; /* The greatest log density at offset 0. */
} profile;

static int inner_lane(int lane) {
    return lane < CENTRE_LANE ? lane + 1 : lane - 1;
}

/* The most by which the volume could grow: every other coordinate widens with the scale. */
static double most_widening(const profile *p, double offset) {
    return (double)p->e->lanes.dim * fabs(offset);
}

/* A scale that is far from the chains at the summit has a funnel. Given it, the rest is more nearly
 * normal, so it is held too. */
static void choose_held(const profile *p, const double *falls) {
    for (size_t i = 0; i < p->e->lanes.dim; i++) {
        bool has_funnel =
            falls[i] != 0 && !region_spans(p->here, i, p->here->summit[i].at[0], FUNNEL_SPAN);
        p->e->is_free[i] = has_funnel || i == p->axis.coordinate ? ZEROS : ONES;
    }
}

static metro_status climb_in_the_rest(const profile *p, bool is_patient) {
    group *g = &p->e->lanes;
    TRY(group_evaluate(g, &g->now, g->target->has_gradient ? WITH_GRADIENT : WITH_DENSITY,
                       ALL_LANES));
    double goal = p->here->facts.lowest - WITHIN_SIGHT - most_widening(p, FIRST_OFFSETS.at[0]);
    climb_plan plan = {g->ops->finite(1, g->now.log_density),
                       is_patient ? EXCHANGE_ROUNDS : CLIMB_ROUNDS,
                       p->is_factorised ? PROFILE_GAIN : SLIGHT_GAIN,
                       &p->here->shape,
                       .is_free = p->e->is_free,
                       .goal = is_patient ? NULL : &goal};
    return climb_to_modes(g, plan, &(lane_set){0});
}

/* Holds the scale at the offsets, and climbs from x in the other coordinates. */
static metro_status maximise(profile *p) {
    group *g = &p->e->lanes;
    size_t held = p->axis.coordinate;
    double centre = p->here->centre[held].at[0];
    for (size_t i = 0; i < g->dim; i++)
        g->now.x[i] = lanes_of(p->x[i]);
    FOR_LANES (k)
        g->now.x[held].at[k] =
            p->axis.is_raw ? centre * exp(p->offsets.at[k]) : centre + p->offsets.at[k];
    return climb_in_the_rest(p, false);
}

/* A climb stalls on a narrow ridge. The lanes try shares of the step, and the best is kept. */
static metro_status take_newton_step(explorer *e, const preconditioner *axes, const double *x,
                                     int lane) {
    static const lanes SHARES = {{1, 0.7, 0.5, 0.3, 0.15, 0.05, 0.01, 0}};
    group *g = &e->lanes;
    for (size_t i = 0; i < g->dim; i++) {
        FOR_LANES (k)
            g->next.x[i].at[k] = x[i] + SHARES.at[k] * axes->scales[i] * g->shift[i].at[k];
    }
    TRY(explorer_evaluate(e));
    FOR_LANES_IN (k, g->ops->finite(1, g->next.log_density)) {
        if (g->next.log_density->at[k] <= g->now.log_density->at[lane])
            continue;
        g->now.log_density->at[lane] = g->next.log_density->at[k];
        for (size_t i = 0; i < g->dim; i++)
            g->now.x[i].at[lane] = g->next.x[i].at[k];
    }
    return METRO_OK;
}

static metro_status weigh_lane(profile *p, int lane, double *x) {
    const point *now = &p->e->lanes.now;
    const preconditioner axes = preconditioner_axes(&p->here->shape);
    laplace fit = {.is_mode = true};
    lane_get(now->x, lane, p->e->lanes.dim, x);
    TRY(laplace_at(p->e, &axes, x, &(profile_shape){p->e->is_free, p->is_uncoupled}, &fit));
    TRY(fit.newton_gain > PROFILE_GAIN ? take_newton_step(p->e, &axes, x, lane) : METRO_OK);
    p->log_marginal.at[lane] = isnan(fit.newton_gain)
                                   ? NAN
                                   : now->log_density->at[lane] + fit.log_volume +
                                         (p->axis.is_raw ? p->offsets.at[lane] : 0);
    return METRO_OK;
}

static lane_set lanes_that_may_matter(const profile *p) {
    lane_set chosen = 0;
    FOR_LANES (k) {
        double fall = p->central_peak - p->e->lanes.now.log_density->at[k];
        chosen |= (lane_set)(fall < most_widening(p, p->offsets.at[k]) + WORTH_A_LOOK) << k;
    }
    return chosen;
}

static metro_status weigh(profile *p, lane_set chosen) {
    p->log_marginal = lanes_of(-INFINITY);
    FOR_LANES_IN (k, chosen)
        TRY(cutoff_is_due() ? METRO_OK : weigh_lane(p, k, p->x));
    return METRO_OK;
}

/* The first lanes on each side at which the density has begun to rise outwards. */
static lane_set find_leads(const profile *p) {
    const point *now = &p->e->lanes.now;
    const double *slopes = now->gradient[p->axis.coordinate].at, *peaks = now->log_density->at;
    lane_set leads = 0;
    FOR_LANES_IN (k, ALL_LANES & ~(1U << CENTRE_LANE)) {
        int inner = inner_lane(k);
        double outward = p->offsets.at[k];
        bool was_falling = slopes[inner] * outward < 0 || peaks[inner] < p->central_peak;
        bool rises = slopes[k] * outward > 0 || peaks[k] > peaks[inner];
        leads |= (lane_set)(isfinite(peaks[k]) && was_falling && rises) << k;
    }
    return leads;
}

/* The highest lane that is above its inner neighbour, or the centre's if there is none. */
static int outer_maximum(const profile *p, lane_set weighed) {
    const double *heights = p->log_marginal.at;
    int best = CENTRE_LANE;
    FOR_LANES_IN (k, weighed & ~(1U << CENTRE_LANE)) {
        if (isfinite(heights[k]) && !(heights[k] <= heights[inner_lane(k)]) &&
            (best == CENTRE_LANE || heights[k] > heights[best]))
            best = k;
    }
    return best;
}

/* Lays the offsets around the best lane, or beyond it if it is the outermost, and so on. */
static metro_status refine(profile *p, int *best) {
    bool is_close = false;
    for (int n = 0; n < MOST_REFINEMENTS && !is_close; n++) {
        double at = p->offsets.at[*best];
        is_close = *best != (at < 0 ? 0 : LANES - 1);
        FOR_LANES (k)
            p->offsets.at[k] = is_close ? at + NEAR_SPACING * (k - (at < 0 ? 4 : 3))
                                        : at + FAR_SPACING * (k - (at < 0 ? LANES - 2 : 1));
        lane_get(p->e->lanes.now.x, *best, p->e->lanes.dim, p->x);
        TRY(maximise(p));
        TRY(weigh(p, lanes_that_may_matter(p)));
        FOR_LANES (k)
            *best = p->log_marginal.at[k] >= fmax(p->log_marginal.at[*best], -INFINITY) ? k : *best;
    }
    return METRO_OK;
}

/* The side is -1 or 1. The offsets cannot resolve the tail of a region that is wider than their
 * spacing. */
static void weigh_tail(const profile *p, int side, profile_findings *found) {
    size_t i = p->axis.coordinate;
    const region *here = p->here;
    double centre = here->centre[i].at[0], sd = here->shape.scales[i];
    double distances[LANES], log_densities[LANES];
    int count = 0;
    if (p->axis.is_raw || sd > FIRST_OFFSETS.at[CENTRE_LANE + 1])
        return;
    for (int k = CENTRE_LANE + side; k >= 0 && k < LANES; k += side) {
        distances[count] = fabs(p->offsets.at[k]);
        log_densities[count++] =
            p->log_marginal.at[k] - found->own_log_mass - log(sd * sqrt(2 * M_PI));
    }
    double edge = PLATEAU_EDGE * fabs((side < 0 ? here->least : here->most)[i].at[0] - centre);
    plateau beyond = plateau_beyond(edge, distances, log_densities, count);
    if (!(beyond.log_mass > found->tail.log_mass && beyond.sd > SHORTEST_PLATEAU * fmax(sd, 1)))
        return;
    found->tail = (plateau){i, centre + side * beyond.mean, beyond.sd, beyond.log_mass};
    found->tail_lane = CENTRE_LANE + side;
    for (int n = 1; n < count && distances[n - 1] < beyond.mean; n++)
        found->tail_lane += side;
}

metro_status profile_scale(explorer *e, const region *here, scale_list scales, scale_axis axis,
                           lanes *starts, double *mode, profile_findings *found) {
    const point *now = &e->lanes.now;
    profile p = {e,
                 here,
                 axis,
                 scales.is_uncoupled,
                 laplace_factorises_profile(e, scales.is_uncoupled),
                 mode,
                 .offsets = FIRST_OFFSETS};
    lane_get(e->chains, 0, e->lanes.dim, mode);
    choose_held(&p, scales.falls);
    TRY(maximise(&p));
    p.central_peak = now->log_density->at[CENTRE_LANE];
    *found = (profile_findings){
        .leads = find_leads(&p), .own_log_mass = NAN, .tail.log_mass = -INFINITY};
    memcpy(starts, now->x, e->lanes.dim * sizeof *starts);
    lane_set chosen = lanes_that_may_matter(&p);
    if (!(chosen & ~(1U << CENTRE_LANE)))
        return METRO_OK;
    TRY(weigh(&p, chosen));
    /* It errs alike at both modes, unless it falls short of all that the region's mass may be. */
    found->own_log_mass = fmax(p.log_marginal.at[CENTRE_LANE], here->facts.sampled_log_mass);
    /* The diagonal of the curvature errs unequally along a scale, unless it hardly errs at all. */
    bool is_sound = p.is_factorised ||
                    fabs(p.log_marginal.at[CENTRE_LANE] - here->facts.log_mass) < PROFILE_MISFIT;
    for (int side = -1; is_sound && side <= 1; side += 2)
        weigh_tail(&p, side, found);
    double least = found->own_log_mass - WITHIN_SIGHT - (double)e->lanes.dim / 2;
    int best = outer_maximum(&p, chosen);
    /* With no dip on the way, a rough approximation is the likelier cause. */
    bool is_rough = inner_lane(best) == CENTRE_LANE && !p.is_factorised;
    if (best == CENTRE_LANE || is_rough || p.log_marginal.at[best] < least)
        return METRO_OK;
    TRY(refine(&p, &best));
    lane_get(now->x, best, e->lanes.dim, mode);
    found->log_density = now->log_density->at[best];
    found->log_ratio = p.log_marginal.at[best] - found->own_log_mass;
    found->has_mode =
        isfinite(found->log_ratio) && best != (p.offsets.at[best] < 0 ? LANES - 1 : 0);
    return METRO_OK;
}

/* Each lane but the centre's exchanges one pair. Gives those lanes. */
static lane_set lay_exchanges(explorer *e, const scale_axis *axes, size_t count) {
    lanes *x = e->lanes.now.x;
    lane_set laid = 0;
    for (size_t i = 0; i < e->lanes.dim; i++)
        x[i] = lanes_of(e->chains[i].at[0]);
    for (size_t n = 0, lane = 0; n < count * count; n++) {
        const size_t i = axes[n / count].coordinate, j = axes[n % count].coordinate;
        const double high = x[i].at[CENTRE_LANE], low = x[j].at[CENTRE_LANE];
        if (axes[n / count].is_raw || axes[n % count].is_raw || high < low + EXCHANGE_GAP)
            continue;
        x[i].at[lane] = low;
        x[j].at[lane] = high;
        e->is_free[i] = e->is_free[j] = ZEROS;
        laid |= 1U << lane;
        lane += 1 + (lane + 1 == CENTRE_LANE);
    }
    return laid;
}

metro_status profile_exchanges(explorer *e, const region *here, scale_list scales,
                               const scale_axis *axes, size_t count, double *mode,
                               profile_findings *found) {
    const point *now = &e->lanes.now;
    profile p = {e,
                 here,
                 *axes,
                 scales.is_uncoupled,
                 laplace_factorises_profile(e, scales.is_uncoupled),
                 mode,
                 .offsets = lanes_of(EXCHANGE_GAP)};
    *found = (profile_findings){0};
    choose_held(&p, scales.falls);
    const lane_set laid = lay_exchanges(e, axes, count < MOST_EXCHANGED ? count : MOST_EXCHANGED);
    TRY(laid ? climb_in_the_rest(&p, !p.is_factorised) : METRO_OK);
    p.central_peak = now->log_density->at[CENTRE_LANE];
    /* A climb may be far from done, which Newton's step would mend. */
    const lane_set chosen = laid & (p.is_factorised ? e->lanes.ops->finite(1, now->log_density)
                                                    : lanes_that_may_matter(&p));
    if (!chosen)
        return METRO_OK;
    p.offsets = ZEROS;
    TRY(weigh(&p, chosen | 1U << CENTRE_LANE));
    const int best =
        highest_lane(&p.log_marginal, chosen & e->lanes.ops->finite(1, &p.log_marginal));
    if (best < 0)
        return METRO_OK;
    lane_get(now->x, best, e->lanes.dim, mode);
    found->log_density = now->log_density->at[best];
    found->log_ratio = p.log_marginal.at[best] - p.log_marginal.at[CENTRE_LANE];
    found->has_mode = isfinite(found->log_ratio);
    return METRO_OK;
}
