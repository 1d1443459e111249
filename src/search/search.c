#include "search/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/cutoff.h"
#include "base/policy.h"
#include "search/climb.h"
#include "search/coupling.h"
#include "search/crossing.h"
#include "search/endings.h"
#include "search/origin.h"
#include "search/probes.h"
#include "search/spread.h"

enum { LEAST_RANDOM_BATCHES = 2 };

metro_status search_open(region_search *search, region_list *regions, size_t dim,
                         metro_error *error) {
    memset(search, 0, sizeof *search);
    search->scales.falls = calloc(dim + 1, sizeof *search->scales.falls);
    search->scales.is_sd = calloc(3 * dim + 1, sizeof *search->scales.is_sd);
    search->leads = lanes_alloc(2 * dim + 1);
    if (!search->scales.falls || !search->scales.is_sd || !search->leads)
        return fail_memory(error);
    search->scales.is_skewed = search->scales.is_sd + dim;
    search->scales.is_uncoupled = search->scales.is_sd + 2 * dim;
    search->on_plateaus = search->leads + dim;
    return peaks_open(&search->peaks, regions, dim, error);
}

void search_close(region_search *search) {
    peaks_close(&search->peaks);
    free(search->scales.falls);
    free(search->scales.is_sd);
    free(search->leads);
    search->scales = (scale_list){0};
    search->leads = search->on_plateaus = NULL;
}

void search_serialise(serialiser *c, region_search *search) {
    SERIALISE(c, search->state);
    SERIALISE_ARRAY(c, search->scales.falls, search->peaks.dim);
    SERIALISE_ARRAY(c, search->scales.is_sd, 3 * search->peaks.dim);
    SERIALISE_ARRAY(c, search->leads, search->state.lead_count ? search->peaks.dim : 0);
    c->failed |= search->state.plateau_count > LANES;
    SERIALISE_ARRAY(c, search->on_plateaus, search->state.plateau_count ? search->peaks.dim : 0);
    peaks_serialise(c, &search->peaks);
}

/* It fills the later lanes too, so that each has a valid point. The oldest gives way. */
void search_add_lead(region_search *search, const lanes *x, int lane) {
    size_t count = search->state.lead_count++;
    for (size_t i = 0; i < search->peaks.dim; i++) {
        for (size_t k = count % LANES; k < (count < LANES ? LANES : count % LANES + 1); k++)
            search->leads[i].at[k] = x[i].at[lane];
    }
}

/* If n climbs have found w modes, the expected number of others is under a half once
 * n > 2 w^2 + 3 w + 2 (Boender and Rinnooy Kan 1987). */
static bool expects_no_more(const region_search *search, double depth) {
    double modes = (double)peaks_count_within(&search->peaks, depth);
    return (double)search->state.climbs > (2 * modes + 3) * modes + 2;
}

/* Rivals among countless lower peaks may all be aliases of a higher one with a narrower basin. */
static bool may_be_aliases(const region_search *search) {
    return search->peaks.regions->count > 1 && search->peaks.state.minor_count > MINOR_PEAKS_KEPT &&
           !expects_no_more(search, INFINITY);
}

bool search_is_saturated(const region_search *search) {
    return !may_be_aliases(search) &&
           (expects_no_more(search, WITHIN_SIGHT) || peaks_are_hit(&search->peaks));
}

static size_t mode_count(const region_search *search) {
    return search->peaks.regions->count + search->peaks.state.count;
}

static climb_origin next_origin(const region_search *search) {
    const struct search_state *s = &search->state;
    if (s->lead_count && s->own_batches >= AT_ZEROS) /* Before others take their places. */
        return FROM_LEADS;
    /* Chains that have not settled say too little of their region for probes. */
    if (s->own_batches < (s->is_provisional ? AT_ZEROS : ALONG_A_SCALE))
        return (climb_origin)s->own_batches;
    if (s->profiles < s->axis_count &&
        s->profiles < s->urgent_axes + s->batches / BATCHES_PER_PROFILE)
        return ALONG_A_SCALE;
    if (!s->is_provisional && mode_count(search) > 2 && mode_count(search) != s->crossed &&
        peaks_notable_count(&search->peaks) <= MOST_REGIONS)
        return BY_CROSSING;
    return s->ray_passes < s->ray_allowance ? FROM_RAYS : FROM_ANYWHERE;
}

/* The more peaks a target has, the narrower are their basins, and the longer the wait for hits. */
bool search_goes_on(const region_search *search, const ensemble *all, double passes) {
    const struct search_state *s = &search->state;
    if (next_origin(search) < FROM_RAYS || s->batches < LEAST_RANDOM_BATCHES)
        return true;
    bool is_priced = all->target->cost > 0;
    double each = ensemble_evaluation_cost(all) + climb_overhead(all->dim);
    double least =
        fmax(LEAST_SHARE * passes, is_priced ? LEAST_OPERATIONS / each : LEAST_CALLBACK_PASSES);
    double most =
        fmax(MOST_SHARE * passes, is_priced ? MOST_OPERATIONS / each : MOST_CALLBACK_PASSES);
    if (s->is_provisional || peaks_notable_count(&search->peaks) > MOST_REGIONS)
        return s->passes < least;
    if (!is_priced && s->ray_passes < LEAST_CALLBACK_PASSES / 2)
        return true; /* Climbs by differences may have used up the rest. */
    bool are_hit = peaks_are_hit(&search->peaks);
    double modes = (double)peaks_count_within(&search->peaks, INFINITY);
    least = search->peaks.regions->count > 1 ? sqrt(least * most) : least;
    double for_hits = are_hit ? least : fmin(least * modes * modes, most);
    double for_rivals = may_be_aliases(search)                  ? most
                        : expects_no_more(search, WITHIN_SIGHT) ? least
                        : are_hit                               ? sqrt(least * most)
                                                                : most;
    return s->passes < fmax(for_hits, for_rivals);
}

static metro_status start_at(group *g, const lanes *x) {
    memcpy(g->now.x, x, g->dim * sizeof *x);
    return group_evaluate(g, &g->now, g->target->has_gradient ? WITH_GRADIENT : WITH_DENSITY,
                          ALL_LANES);
}

/* A first step in the other coordinates could carry a climb out of a spike. */
static metro_status climb_with_zeros_held(explorer *e, climb_plan plan) {
    lane_set with_zeros = 0;
    for (size_t i = 0; i < e->lanes.dim; i++) {
        FOR_LANES (k) {
            e->is_free[i].at[k] = e->lanes.now.x[i].at[k] != 0;
            with_zeros |= (lane_set)(e->lanes.now.x[i].at[k] == 0) << k;
        }
    }
    plan.climbers &= with_zeros;
    plan.is_free = e->is_free;
    return climb_to_modes(&e->lanes, plan, &(lane_set){0});
}

static metro_status begin_climbs(region_search *search, explorer *e, const region *here,
                                 climb_plan *plan) {
    size_t rays = search->state.ray_batches, batch = search->state.batches - rays,
           leads = search->state.lead_count;
    climb_origin origin = next_origin(search);
    switch (origin) {
    case FROM_CHAINS:
        plan->known = NULL; /* They go on through the region, in case it has a spike. */
        TRY(find_scales(e, here, search->scales));
        return start_at(&e->lanes, e->chains);
    case FROM_LEADS:
        plan->climbers = leads < LANES ? (1U << leads) - 1 : ALL_LANES;
        plan->goal = NULL;
        plan->known = NULL;
        TRY(start_at(&e->lanes, search->leads));
        return climb_with_zeros_held(e, *plan);
    case FROM_RAYS:
        plan->known = probes_fill_boxes(rays) ? NULL : plan->known;
        return spread_along_rays(e, here, search->scales.falls, rays, &plan->climbers);
    case FROM_ANYWHERE:
        plan->begin_plain = 0x55U << batch / 2 % 2;
        return spread_at_random(e, here, search->scales.falls, batch, &plan->climbers);
    default: break;
    }
    TRY(spread_with_scales_held(e, search->scales.falls, &plan->climbers));
    climb_plan held = {plan->climbers, HELD_ROUNDS, 1, &here->shape, .is_free = e->is_free};
    TRY(climb_to_modes(&e->lanes, held, &(lane_set){0}));
    const lanes bar = lanes_of(*plan->goal - (double)e->lanes.dim);
    plan->climbers &= e->lanes.ops->less(&bar, e->lanes.now.log_density);
    return METRO_OK;
}

static void add_axis(struct search_state *s, scale_axis axis) {
    for (size_t n = 0; n < s->axis_count; n++) {
        if (s->axes[n].coordinate == axis.coordinate)
            return;
    }
    if (s->axis_count < MOST_PROFILES)
        s->axes[s->axis_count++] = axis;
}

/* The scales that are `chosen`, or all, from the steepest. */
static void add_axes(region_search *search, const bool *chosen) {
    const double *falls = search->scales.falls;
    size_t dim = search->peaks.dim;
    for (size_t i = next_scale(falls, dim, dim); i < dim; i = next_scale(falls, dim, i)) {
        if (!chosen || chosen[i])
            add_axis(&search->state, (scale_axis){.coordinate = i});
    }
}

static size_t count_true(const bool *flags, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += flags[i];
    return found;
}

static metro_status try_zeros(region_search *search, explorer *e, const region *here, lanes *work) {
    origin_findings zeros = {.spikes = work};
    TRY(probe_origin(e, here, &zeros));
    FOR_LANES_IN (k, e->lanes.ops->finite(1, &zeros.heights))
        search_add_lead(search, zeros.spikes, k);
    for (size_t n = 0; n < zeros.wall_count; n++)
        add_axis(&search->state, (scale_axis){zeros.walls[n], .is_raw = true});
    search->state.own_batches++;
    return METRO_OK;
}

static metro_status try_axes(region_search *search, explorer *e, const region *here) {
    lanes heights = lanes_of(-INFINITY);
    TRY(probe_axes_together(e, here, search->scales.falls, &heights));
    FOR_LANES_IN (k, e->lanes.ops->finite(1, &heights))
        search_add_lead(search, e->lanes.now.x, k);
    search->state.own_batches++;
    return METRO_OK;
}

/* It breaks off before a set of landmarks whose leads might not have room. */
static metro_status try_landmarks(region_search *search, explorer *e, const region *here) {
    struct search_state *s = &search->state;
    size_t count = e->lanes.target->landmark_count;
    for (; s->landmarks < count && !s->lead_count; s->landmarks += LANES) {
        lane_set found;
        TRY(spread_at_landmarks(e, here, s->landmarks, &found));
        FOR_LANES_IN (k, found)
            search_add_lead(search, e->lanes.next.x, k);
        const lanes heights = *e->lanes.next.log_density;
        FOR_LANES_IN (k, found) {
            const landmark *mark = &e->lanes.target->landmarks[s->landmarks + (size_t)k];
            if (mark->count == e->lanes.dim && mark->stride == 1)
                TRY(peaks_add_mapped_mode(&search->peaks, e, here, mark->values, heights.at[k]));
        }
    }
    s->own_batches += s->landmarks >= count;
    return METRO_OK;
}

/* The fit of a map that leaves few coordinates has tried them already. */
static metro_status try_exchanges(region_search *search, explorer *e, const region *here) {
    const struct search_state *s = &search->state;
    double *mode = candidate_point(&search->peaks, MOST_CANDIDATES);
    profile_findings found = {0};
    const bool *is_whitened = e->lanes.target->is_whitened;
    const size_t dim = e->lanes.dim;
    if (s->axis_count > 1 && !(is_whitened && dim - count_true(is_whitened, dim) <= MOST_MOVERS))
        TRY(profile_exchanges(e, here, search->scales, s->axes, s->axis_count, mode, &found));
    const candidate guess = {found.log_density, here->facts.log_mass + fmin(found.log_ratio, 0),
                             .mass_error = (double)e->lanes.dim / 2};
    return found.has_mode && !cutoff_is_due()
               ? peaks_add_marginal_mode(&search->peaks, e, here, mode, guess)
               : METRO_OK;
}

/* A stand-in may show no mode where it fits badly, so the first of the other coordinates count as
 * scales. */
static void add_hyperparameters(struct search_state *s, const metro_target *target) {
    for (size_t i = 0; target->is_whitened && target->laplace_error > 0 && i < target->dim; i++) {
        if (!target->is_whitened[i] && s->axis_count < LEAST_PROFILES)
            add_axis(s, (scale_axis){.coordinate = i});
    }
}

static metro_status take_probes(region_search *search, explorer *e, const region *here, lanes *work,
                                bool *done) {
    struct search_state *s = &search->state;
    size_t dim = e->lanes.dim;
    bool *are_suspect = (bool *)work;
    int best = 0;
    if (!e->lanes.target->is_whitened)
        TRY(find_uncoupled(e, here->shape.scales, search->scales.is_uncoupled));
    if (count_true(search->scales.is_sd, dim) > MOST_PROFILES / 2)
        TRY(probe_sds_together(e, here, search->scales, are_suspect, &best));
    if (!(*done = !cutoff_is_due()))
        return METRO_OK;
    if (count_true(are_suspect, dim) > 1)
        search_add_lead(search, e->lanes.now.x, best);
    add_axes(search, are_suspect);
    add_axes(search, search->scales.is_sd);
    size_t urgent = s->axis_count > LEAST_PROFILES ? s->axis_count : LEAST_PROFILES;
    add_axes(search, NULL);
    add_hyperparameters(s, e->lanes.target);
    s->urgent_axes = urgent < s->axis_count ? urgent : s->axis_count;
    for (size_t i = 0; dim <= MOST_PROFILES && i < dim; i++) {
        if (search->scales.is_skewed[i])
            add_axis(s, (scale_axis){.coordinate = i});
    }
    s->own_batches++;
    double *x = candidate_point(&search->peaks, MOST_CANDIDATES);
    candidate wider = {0};
    TRY(probe_radius(e, here, x, &wider.log_density, &wider.log_mass));
    return peaks_add_marginal_mode(&search->peaks, e, here, x, wider);
}

static void add_plateau(region_search *search, plateau found, const lanes *x, int lane) {
    struct search_state *s = &search->state;
    if (s->plateau_count == LANES)
        return;
    for (size_t i = 0; i < search->peaks.dim; i++)
        search->on_plateaus[i].at[s->plateau_count] =
            i == found.coordinate ? found.mean : x[i].at[lane];
    s->plateaus[s->plateau_count++] = found;
}

static metro_status take_profile(region_search *search, explorer *e, region *here, lanes *starts,
                                 bool *done) {
    struct search_state *s = &search->state;
    double *mode = candidate_point(&search->peaks, MOST_CANDIDATES);
    profile_findings found;
    TRY(s->profiles ? METRO_OK : try_exchanges(search, e, here));
    TRY(profile_scale(e, here, search->scales, s->axes[s->profiles], starts, mode, &found));
    if (!(*done = !cutoff_is_due()))
        return METRO_OK;
    s->profiles++;
    if (found.own_log_mass < here->facts.log_mass && region_is_mixed(here)) {
        here->facts.log_mass = found.own_log_mass;
        here->facts.least_log_mass = fmin(here->facts.least_log_mass, found.own_log_mass);
    }
    FOR_LANES_IN (k, found.leads)
        search_add_lead(search, starts, k);
    found.tail.log_mass += here->facts.log_mass;
    size_t i = found.tail.coordinate;
    double centre = here->centre[i].at[0];
    bool is_mode = found.has_mode && (mode[i] > centre) == (found.tail.mean > centre);
    if (!is_mode && found.tail.log_mass > here->facts.log_mass - PLATEAU_DEPTH)
        add_plateau(search, found.tail, starts, found.tail_lane);
    candidate guess = {found.log_density, .log_mass = here->facts.log_mass + found.log_ratio};
    return found.has_mode ? peaks_add_marginal_mode(&search->peaks, e, here, mode, guess)
                          : METRO_OK;
}

static metro_status try_crossing(region_search *search, explorer *e, const region *here) {
    lane_set found;
    TRY(cross_modes(&search->peaks, e, here, &found));
    FOR_LANES_IN (k, found)
        search_add_lead(search, e->lanes.now.x, k);
    search->state.crossed = mode_count(search);
    return METRO_OK;
}

/* A climb also stalls on a curved ridge. That is a place worth a visit, but no sign of a rugged
 * target. To tell, one that ends at a new height goes on for less gain, and is then put back. */
static metro_status find_stalls(const region_search *search, explorer *e, climb_plan plan,
                                endings *batch, lanes *work) {
    point *now = &e->lanes.now;
    const lanes heights = *now->log_density;
    plan.climbers = 0;
    FOR_LANES_IN (k, batch->arrived) {
        bool is_new = !peaks_has_height(&search->peaks, heights.at[k]);
        plan.climbers |= (lane_set)is_new << k;
    }
    if (!plan.climbers)
        return METRO_OK;
    plan.least_gain = LEAST_GAIN;
    plan.goal = NULL;
    memcpy(work, now->x, e->lanes.dim * sizeof *work);
    TRY(climb_to_modes(&e->lanes, plan, &(lane_set){0}));
    FOR_LANES_IN (k, plan.climbers)
        batch->stalled |= (lane_set)(now->log_density->at[k] > heights.at[k] + SAME_PEAK) << k;
    e->lanes.ops->copy_where(e->lanes.dim, batch->stalled, work, now->x);
    e->lanes.ops->copy_where(1, batch->stalled, &heights, now->log_density);
    return METRO_OK;
}

static metro_status climb_batch(region_search *search, explorer *e, region *here, lanes *work,
                                bool *done) {
    struct search_state *s = &search->state;
    double goal = here->facts.lowest - WITHIN_SIGHT;
    climb_plan plan = {
        ALL_LANES,    CLIMB_ROUNDS, SLIGHT_GAIN, &here->shape, .known = search->peaks.regions,
        .goal = &goal};
    endings batch = {next_origin(search), .is_provisional = s->is_provisional,
                     .falls = search->scales.falls};
    TRY(begin_climbs(search, e, here, &plan));
    TRY(climb_to_modes(&e->lanes, plan, &batch.arrived));
    TRY(batch.origin == FROM_CHAINS ? METRO_OK : find_stalls(search, e, plan, &batch, work));
    if (!(*done = !cutoff_is_due()))
        return METRO_OK;
    batch.climbers = plan.climbers;
    batch.seeks_spikes = batch.origin != FROM_CHAINS && !plan.known;
    batch.scores_hits = batch.origin == FROM_ANYWHERE &&
                        random_kind_of(s->batches - s->ray_batches) != AROUND_REGION;
    TRY(peaks_add_endings(&search->peaks, e, here, batch));
    if (batch.origin == FROM_CHAINS)
        s->axis_count = s->profiles = s->landmarks = s->crossed = 0;
    s->own_batches += batch.origin < AT_ZEROS;
    s->lead_count = batch.origin == FROM_LEADS ? 0 : s->lead_count;
    s->batches += batch.origin > FROM_LEADS;
    s->ray_batches += batch.origin == FROM_RAYS;
    double passes = (double)e->lanes.count.passes;
    s->ray_passes += batch.origin == FROM_RAYS ? passes : 0;
    if (batch.origin == FROM_ANYWHERE)
        s->ray_allowance += passes * (search_is_saturated(search) ? PROBES_FOR_CLIMB : 1);
    s->climbs += batch.origin > FROM_LEADS ? (size_t)__builtin_popcount(batch.climbers) : 0;
    return METRO_OK;
}

/* `work` is dim lanes of zeros. */
static metro_status take_batch(region_search *search, explorer *e, region *here, lanes *work,
                               bool *done) {
    switch (next_origin(search)) {
    case AT_ZEROS: return try_zeros(search, e, here, work);
    case BY_PROBES: return take_probes(search, e, here, work, done);
    case ALONG_ALL_AXES: return try_axes(search, e, here);
    case AT_LANDMARKS: return try_landmarks(search, e, here);
    case ALONG_A_SCALE: return take_profile(search, e, here, work, done);
    case BY_CROSSING: return try_crossing(search, e, here);
    default: return climb_batch(search, e, here, work, done);
    }
}

metro_status search_batch(region_search *search, explorer *e, region *here, bool *done) {
    lanes *work = lanes_alloc(e->lanes.dim);
    *done = true;
    metro_status status =
        work ? take_batch(search, e, here, work, done) : fail_memory(&e->lanes.worker->error);
    free(work);
    search->state.passes += !status && *done ? (double)e->lanes.count.passes : 0;
    return status;
}
