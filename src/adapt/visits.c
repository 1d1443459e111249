#include "adapt/visits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "adapt/fit.h"
#include "adapt/strays.h"
#include "base/policy.h"
#include "search/endings.h"
#include "search/image.h"
#include "search/mass.h"
#include "stats/median.h"

enum { BATCHES_AT_ONCE = 8, FITS = 3 };

metro_status visits_open(visits *tour, ensemble *all, struct visits_state start,
                         metro_error *error) {
    tour->all = all;
    tour->state = start;
    return search_open(&tour->search, &all->regions, all->dim, error);
}

void visits_close(visits *tour) {
    search_close(&tour->search);
}

void visits_serialise(serialiser *c, visits *tour) {
    SERIALISE(c, tour->state);
    search_serialise(c, &tour->search);
}

static region *here_of(const visits *tour) {
    return &tour->all->regions.at[tour->state.here];
}

/* A fit is drawn towards the one before, so one from nothing is repeated. */
static metro_status add_fitted_region(visits *tour, const history *past, metro_error *error) {
    ensemble *all = tour->all;
    if (tour->state.fits_shape)
        return regions_add(&all->regions, &all->shape, error);
    double points = (double)(past->length * all->chains) / 4;
    bool is_dense = all->dim <= MOST_FIRST_DENSE && points > 4 * (double)all->dim;
    preconditioner shape;
    TRY(preconditioner_open(&shape, all->ops,
                            is_dense ? METRO_PRECONDITION_DENSE : METRO_PRECONDITION_DIAG, all->dim,
                            error));
    metro_status status = METRO_OK;
    for (int fit = 0; !status && fit < FITS; fit++)
        status = fit_preconditioner(&shape, past, (fit_advice){.effective_size = points}, error);
    status = status ? status : regions_add(&all->regions, &shape, error);
    preconditioner_close(&shape);
    return status;
}

static double median_step(const ensemble *all) {
    double steps[LANES];
    size_t count = all->chains < LANES ? all->chains : LANES;
    memcpy(steps, all->groups->steps, sizeof steps);
    return lower_median(steps, count);
}

/* Whether chains that were sent elsewhere have come back to `old`. */
static metro_status is_same_region(explorer *e, const region *old, const region *fresh,
                                   bool *is_same) {
    double *centre = (double *)e->lanes.shift;
    bool is_apart = true;
    *is_same = old->facts.lowest < fresh->facts.mean && fresh->facts.lowest < old->facts.mean;
    lane_get(old->centre, 0, e->lanes.dim, centre);
    for (size_t i = 0; i < e->lanes.dim; i++)
        *is_same &=
            region_spans(old, i, fresh->centre[i].at[0], 1) && region_spans(fresh, i, centre[i], 1);
    TRY(*is_same ? explorer_find_valley(e, centre, fresh->centre, &is_apart) : METRO_OK);
    *is_same &= !is_apart;
    return METRO_OK;
}

/* Chains may leave a mode that holds mass, and be slow to come back. If its peak describes it well,
 * that takes the place of the last region, and jumps will weigh it. */
static metro_status keep_visited_peak(visits *tour, explorer *e, bool *is_kept) {
    region_list *regions = &tour->all->regions;
    peak_list *peaks = &tour->search.peaks;
    const candidate *visited = &tour->state.visited;
    const double *x = candidate_point(peaks, VISITED_POINT);
    *is_kept = false;
    if (!visited->is_mode || visited->is_stall || !(visited->is_cut_off || visited->is_narrow) ||
        visited->is_marginal || regions->count == MOST_REGIONS)
        return METRO_OK;
    TRY(regions_add(regions, &regions->at->shape, &e->lanes.worker->error));
    region *part = &regions->at[regions->count - 1];
    TRY(region_from_peak(part, e, x, visited->log_density, is_kept));
    part->facts.step = regions->at->facts.step;
    part->facts.hits = visited->hits;
    regions_remove(regions, regions->count - 1 - *is_kept);
    for (size_t n = peaks->state.count; *is_kept && n--;) {
        if (!memcmp(candidate_point(peaks, n), x, peaks->dim * sizeof *x))
            peaks_remove(peaks, n);
    }
    tour->state.is_astray |= *is_kept;
    return METRO_OK;
}

/* Chains that have not settled say little of their region, but the best of them has a mass. */
static metro_status measure_here(visits *tour, explorer *e, bool is_over) {
    region_list *regions = &tour->all->regions;
    tour->search.state.is_provisional = !is_over;
    region *here = &regions->at[regions->count - 1];
    TRY(region_measure(here, e));
    for (tour->state.here = 0; here_of(tour) != here; tour->state.here++) {
        bool is_same, is_kept;
        TRY(is_same_region(e, here_of(tour), here, &is_same));
        if (!is_same || !is_over)
            continue;
        if (region_is_mixed(here_of(tour)) && region_is_normal(here)) {
            regions_remove(regions, tour->state.here--); /* The new one is the better account. */
            here--;
            continue;
        }
        struct peak_state *known = &tour->search.peaks.state;
        if (!tour->state.visited.is_marginal && tour->state.visited.log_mass > known->left.log_mass)
            known->left = tour->state.visited;
        TRY(keep_visited_peak(tour, e, &is_kept));
        if (!is_kept)
            regions_remove(regions, regions->count - 1);
        return METRO_OK;
    }
    tour->state.is_astray = false;
    here->facts.step = median_step(tour->all);
    here->facts.hits = is_over ? tour->state.visited.hits : 0;
    tour->search.state.own_batches = 0;
    if (!is_over)
        here->facts.log_mass = heaviest_log_mass(e->past);
    return METRO_OK;
}

static metro_status begin_search(visits *tour, const history *past, bool is_over,
                                 metro_error *error) {
    explorer e;
    TRY(add_fitted_region(tour, past, error));
    TRY(explorer_open(&e, past, error));
    tour->state.is_searching = true;
    return explorer_close(&e, true, measure_here(tour, &e, is_over), error);
}

/* Batches share an explorer. One that a cutoff made it open again is not charged for twice. */
static metro_status take_batches(visits *tour, explorer *e, double passes) {
    struct visits_state *state = &tour->state;
    do {
        bool done;
        if (state->turn)
            e->lanes.count = (tally){0};
        TRY(search_batch(&tour->search, e, here_of(tour), &done));
        if (!done)
            break;
        explorer_charge(e);
        state->is_searching = search_goes_on(&tour->search, tour->all, passes);
        state->turn = state->is_searching ? (state->turn + 1) % BATCHES_AT_ONCE : 0;
    } while (state->turn);
    return METRO_OK;
}

static metro_status go_on_searching(visits *tour, const history *past, double passes,
                                    metro_error *error) {
    explorer e;
    if (!(tour->state.is_searching = search_goes_on(&tour->search, tour->all, passes)))
        return METRO_OK;
    TRY(explorer_open(&e, past, error));
    return explorer_close(&e, false, take_batches(tour, &e, passes), error);
}

/* Its log density is left to be found. */
static void place_chain(ensemble *all, size_t chain, const double *x, size_t stride) {
    for (size_t i = 0; i < all->dim; i++)
        all->groups[chain / LANES].now.x[i].at[chain % LANES] = x[i * stride];
}

static bool is_unvisited(const peak_list *peaks, size_t index) {
    return index < peaks->state.count && !peaks->state.candidates[index].was_visited;
}

static metro_status send_to_candidate(visits *tour, size_t index, metro_error *error) {
    for (size_t c = 0; c < tour->all->chains; c++)
        place_chain(tour->all, c, candidate_point(&tour->search.peaks, index), 1);
    candidate *chosen = &tour->search.peaks.state.candidates[index];
    tour->state.visited = *chosen;
    memcpy(candidate_point(&tour->search.peaks, VISITED_POINT),
           candidate_point(&tour->search.peaks, index), tour->all->dim * sizeof(double));
    chosen->was_visited = true;
    chosen->hits = 0;
    if (!chosen->is_narrow)
        peaks_remove(&tour->search.peaks, index);
    return ensemble_evaluate_anew(tour->all, error);
}

static void place_in_region(ensemble *all, size_t chain, const region *part) {
    place_chain(all, chain, &part->points->at[chain % LANES], LANES);
}

/* Only a far greater mass calls chains away that have yet to settle. */
static metro_status conclude_early(visits *tour, bool may_leave, visit_outcome *outcome,
                                   metro_error *error) {
    peak_list *peaks = &tour->search.peaks;
    size_t best = peaks_best(peaks);
    double bar = here_of(tour)->facts.log_mass + 2 * WORTH_A_LOOK + (double)tour->all->dim / 2;
    regions_remove(&tour->all->regions, tour->state.here);
    if (!tour->all->regions.count) /* No settled region vouches for what they found. */
        tour->search.state.climbs = peaks->state.minor_count = 0;
    tour->search.state.passes = 0; /* The search from settled chains needs a budget of its own. */
    if (!may_leave || !is_unvisited(peaks, best) || !(peaks->state.candidates[best].log_mass > bar))
        return METRO_OK;
    *outcome = VISIT_MOVED;
    return send_to_candidate(tour, best, error);
}

/* Keeps the regions that may have a share worth sampling, with the heaviest first. */
static void keep_heavy_regions(visits *tour) {
    region_list *regions = &tour->all->regions;
    size_t best = 0;
    for (size_t r = 1; r < regions->count; r++)
        best = regions->at[r].facts.log_mass > regions->at[best].facts.log_mass ? r : best;
    region heaviest = regions->at[best];
    regions->at[best] = regions->at[0];
    regions->at[0] = heaviest;
    tour->state.here = tour->state.here == best && !tour->state.is_astray ? 0 : MOST_REGIONS;
    for (size_t r = regions->count; --r;) {
        if (regions->at[r].facts.most_log_mass < heaviest.facts.least_log_mass - NEGLIGIBLE)
            regions_remove(regions, r);
    }
}

static void set_weights(region_list *regions) {
    double total = 0;
    FOR_REGIONS (part, regions)
        total += part->facts.weight =
            exp(fmax(part->facts.log_mass - regions->at->facts.log_mass, -NEGLIGIBLE));
    FOR_REGIONS (part, regions)
        part->facts.weight /= total;
}

/* Those that hold mass, and that have no region centred on them. */
static metro_status add_plateaus(visits *tour, explorer *e) {
    region_list *regions = &tour->all->regions;
    region_search *search = &tour->search;
    double *x = candidate_point(&search->peaks, MOST_CANDIDATES);
    double bar = peaks_greatest_log_mass(&search->peaks) - PLATEAU_DEPTH;
    for (size_t n = 0; n < search->state.plateau_count && regions->count < MOST_REGIONS; n++) {
        plateau found = search->state.plateaus[n];
        bool is_covered = false;
        lane_get(search->on_plateaus, (int)n, e->lanes.dim, x);
        FOR_REGIONS (part, regions)
            is_covered |= region_surrounds(part, x) &&
                          fabs(part->centre[found.coordinate].at[0] - found.mean) < found.sd;
        if (found.log_mass > bar && !is_covered)
            TRY(plateau_add_region(regions, e, found, x));
    }
    return METRO_OK;
}

/* The second mode is the heaviest candidate, if that is comparable, or else the next region. */
static metro_status write_report(visits *tour, explorer *e) {
    peak_list *peaks = &tour->search.peaks;
    const region_list *regions = &tour->all->regions;
    region_report *report = &tour->state.report;
    size_t unweighed = peaks_missing_count(peaks), best = peaks_best(peaks);
    *report = (region_report){.is_missing = unweighed > 0,
                              .is_partial = !search_is_saturated(&tour->search)};
    report->is_endless = report->is_partial && regions->count + unweighed > 1;
    TRY(tour->state.policy == VISITS_JUMP ? add_plateaus(tour, e) : METRO_OK);
    report->modes = regions->count + unweighed;
    const candidate *missing = &peaks->state.candidates[best];
    bool is_own_peak = unweighed == 1 && missing->is_inner && !missing->is_cut_off;
    report->level = is_own_peak ? missing->log_density - (double)peaks->dim / 2 : INFINITY;
    if (unweighed)
        return contrast_with(e, regions->at, candidate_point(peaks, best),
                             peaks->state.candidates[best].log_density, &report->other);
    /* An exchange of labels may look like a change of signs, where they are opposite. */
    for (size_t r = 1; r < regions->count && report->other.kind != CONTRAST_SWAP; r++) {
        contrast found;
        TRY(contrast_regions(e, regions->at, &regions->at[r], &found));
        report->other = found.kind || !report->other.kind ? found : report->other;
    }
    return METRO_OK;
}

/* Whoever gives starting values has chosen the labels. */
static metro_status drop_mirror_images(visits *tour, explorer *e) {
    peak_list *peaks = &tour->search.peaks;
    for (size_t n = peaks->state.count; n--;) {
        contrast found;
        TRY(contrast_with(e, tour->all->regions.at, candidate_point(peaks, n),
                          peaks->state.candidates[n].log_density, &found));
        if (found.kind == CONTRAST_PLAIN)
            continue;
        peaks_remove(peaks, n);
        tour->state.passed_over = found;
    }
    return METRO_OK;
}

/* Without a visit, the window must tell whether the chains come to a peak. It cannot for a spike.
 */
static metro_status drop_covered(visits *tour, explorer *e) {
    peak_list *peaks = &tour->search.peaks;
    for (size_t n = peaks->state.count; n--;) {
        const candidate *each = &peaks->state.candidates[n];
        bool covers = false;
        bool is_spike =
            each->is_narrow || each->log_density > here_of(tour)->facts.highest + ROUGH_PEAK;
        if (each->is_inner && !is_spike)
            TRY(explorer_window_covers(e, candidate_point(peaks, n), here_of(tour)->shape.scales,
                                       &covers));
        if (covers)
            peaks_remove(peaks, n);
    }
    return METRO_OK;
}

/* Makes the best candidate a region if it is the image of one. The search then goes on. */
static metro_status try_images(visits *tour, explorer *e) {
    region_list *regions = &tour->all->regions;
    peak_list *peaks = &tour->search.peaks;
    size_t best = peaks_best(peaks);
    const candidate *found = &peaks->state.candidates[best];
    for (size_t r = regions->count; candidate_is_peak(found) && r--;) {
        const region *source = &regions->at[r];
        region *part = &regions->at[regions->count];
        if (!source->facts.has_summit || region_is_mixed(source))
            continue;
        TRY(regions_add(regions, &source->shape, &e->lanes.worker->error));
        TRY(region_from_image(part, source, e, candidate_point(peaks, best), found->log_density,
                              &tour->state.is_searching));
        if (tour->state.is_searching) {
            part->facts.hits = found->hits;
            peaks_remove(peaks, best);
            return peaks_absorb(peaks, e, part, tour->search.scales.falls);
        }
        regions_remove(regions, regions->count - 1);
    }
    return METRO_OK;
}

/* For a step that needs an explorer only if there is more than one mode. */
static metro_status explore(visits *tour, const history *past,
                            metro_status (*step)(visits *, explorer *), metro_error *error) {
    explorer e;
    if (tour->all->regions.count == 1 && !tour->search.peaks.state.count &&
        !tour->search.state.plateau_count) {
        tour->state.report = (region_report){1, .is_partial = !search_is_saturated(&tour->search)};
        return METRO_OK;
    }
    TRY(explorer_open(&e, past, error));
    return explorer_close(&e, true, step(tour, &e), error);
}

/* The chains take turns at the candidates, and at their own places unless those are of no account.
 * The candidates stay, so that the next review can tell whether tempering has kept them. */
static metro_status seed_candidates(visits *tour, metro_error *error) {
    peak_list *peaks = &tour->search.peaks;
    size_t places[MOST_CANDIDATES + 1], count = 0;
    for (size_t n = 0; n < peaks->state.count; n++) {
        if (candidate_matters(peaks, &peaks->state.candidates[n]))
            places[count++] = n;
    }
    if (here_of(tour)->facts.most_log_mass > peaks_greatest_log_mass(peaks) - WORTH_A_LOOK)
        places[count++] = MOST_CANDIDATES;
    for (size_t c = 0; count && c < tour->all->chains; c++) {
        if (places[c % count] < MOST_CANDIDATES)
            place_chain(tour->all, c, candidate_point(peaks, places[c % count]), 1);
    }
    regions_close(&tour->all->regions);
    tour->state.policy = VISITS_REPORT;
    return ensemble_evaluate_anew(tour->all, error);
}

static metro_status conclude(visits *tour, const history *past, bool may_leave,
                             visit_outcome *outcome, metro_error *error) {
    ensemble *all = tour->all;
    peak_list *peaks = &tour->search.peaks;
    TRY(tour->state.keeps_labels ? explore(tour, past, drop_mirror_images, error) : METRO_OK);
    size_t best = peaks_best(peaks);
    size_t needed = all->regions.count + peaks_notable_count(peaks);
    bool has_room = needed <= MOST_REGIONS && all->regions.count < MOST_REGIONS;
    *outcome = VISIT_MOVED;
    if (is_unvisited(peaks, best) && may_leave) {
        if (tour->state.policy == VISITS_SEED)
            return seed_candidates(tour, error);
        if (tour->state.policy == VISITS_JUMP && has_room) {
            TRY(explore(tour, past, try_images, error));
            *outcome = tour->state.is_searching ? VISIT_PAUSED : VISIT_MOVED;
            return tour->state.is_searching ? METRO_OK : send_to_candidate(tour, best, error);
        }
    }
    tour->state.is_last = true;
    TRY(explore(tour, past, drop_covered, error));
    keep_heavy_regions(tour);
    TRY(explore(tour, past, write_report, error));
    set_weights(&all->regions);
    tour->state.report.lacked_time = tour->state.policy == VISITS_JUMP && has_room && !may_leave;
    if (tour->state.here == 0) {
        *outcome = VISIT_STAYS;
        return METRO_OK;
    }
    for (size_t c = 0; c < all->chains; c++)
        place_in_region(all, c, all->regions.at);
    if (tour->state.fits_shape)
        preconditioner_copy(&all->shape, &all->regions.at->shape);
    return ensemble_evaluate_anew(all, error);
}

metro_status visits_review(visits *tour, const history *past, visit_stage stage,
                           visit_outcome *outcome, metro_error *error) {
    struct visits_state *state = &tour->state;
    bool has_use = stage.is_over || (state->policy == VISITS_JUMP && stage.may_leave);
    *outcome = VISIT_STAYS;
    if (state->policy == VISITS_NONE || state->is_last || !has_use)
        return METRO_OK;
    TRY(state->is_searching ? METRO_OK : begin_search(tour, past, stage.is_over, error));
    TRY(go_on_searching(tour, past, stage.passes, error));
    if (state->is_searching) {
        *outcome = VISIT_PAUSED;
        return METRO_OK;
    }
    return stage.is_over ? conclude(tour, past, stage.may_leave, outcome, error)
                         : conclude_early(tour, stage.may_leave, outcome, error);
}

bool visits_are_in_spike(const visits *tour) {
    const region_list *regions = &tour->all->regions;
    return tour->state.visited.is_inner && !tour->state.is_last && regions->count &&
           (tour->state.visited.is_narrow ||
            tour->all->groups->now.log_density->at[0] > regions->at->facts.highest);
}

double visits_first_width(const visits *tour) {
    const candidate *visited = &tour->state.visited;
    return visited->is_narrow && !tour->state.is_last ? visited->least_width : 1;
}

/* Each region gets a chain, as a witness that the jumps work. The rest go by the weights. */
metro_status visits_begin_jumps(visits *tour, metro_error *error) {
    ensemble *all = tour->all;
    const region_list *regions = &all->regions;
    if (!tour->state.is_last || regions->count < 2 || ensemble_jumps(all))
        return METRO_OK;
    for (size_t c = 0; c < all->chains; c++) {
        double rest = ((double)c + 0.5 - (double)regions->count) /
                      ((double)all->chains - (double)regions->count);
        size_t r = c < regions->count ? c : 0;
        while (c >= regions->count && r + 1 < regions->count && rest > regions->at[r].facts.weight)
            rest -= regions->at[r++].facts.weight;
        if (r)
            place_in_region(all, c, &regions->at[r]);
    }
    TRY(ensemble_begin_jumps(all, tour->state.fits_shape, error));
    return ensemble_evaluate_anew(all, error);
}
