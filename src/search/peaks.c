#include "search/peaks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/mass.h"
#include "search/policy.h"

#define FOR_REGIONS(part, list)                                                                    \
    for (region *part = (list)->at; part < (list)->at + (list)->count; part++)
#define FOR_CANDIDATES(each, s)                                                                    \
    for (const candidate *each = (s)->candidates; each < (s)->candidates + (s)->count; each++)

metro_status peaks_open(peak_list *peaks, region_list *regions, size_t dim, metro_error *error) {
    memset(peaks, 0, sizeof *peaks);
    peaks->regions = regions;
    peaks->dim = dim;
    peaks->state.left_log_mass = -INFINITY;
    peaks->points = calloc((MOST_CANDIDATES + 1) * dim + 1, sizeof *peaks->points);
    return peaks->points ? METRO_OK : fail_memory(error);
}

void peaks_close(peak_list *peaks) {
    free(peaks->points);
    peaks->points = NULL;
}

void peaks_serialise(serialiser *c, peak_list *peaks) {
    SERIALISE(c, peaks->state);
    c->failed |= peaks->state.count > MOST_CANDIDATES;
    SERIALISE_ARRAY(c, peaks->points, c->failed ? 0 : peaks->state.count * peaks->dim);
}

/* The lightest gives way if there is no room. */
static void add_candidate(peak_list *peaks, const double *x, candidate found) {
    struct peak_state *s = &peaks->state;
    size_t place = s->count;
    for (size_t n = 0; s->count == MOST_CANDIDATES && n < MOST_CANDIDATES; n++) {
        double lightest = place < MOST_CANDIDATES ? s->candidates[place].log_mass : found.log_mass;
        place = s->candidates[n].log_mass < lightest ? n : place;
    }
    if (place == MOST_CANDIDATES)
        return;
    s->count += place == s->count;
    s->candidates[place] = found;
    memcpy(candidate_point(peaks, place), x, peaks->dim * sizeof *x);
}

void peaks_remove(peak_list *peaks, size_t index) {
    size_t last = --peaks->state.count;
    peaks->state.candidates[index] = peaks->state.candidates[last];
    memmove(candidate_point(peaks, index), candidate_point(peaks, last),
            peaks->dim * sizeof(double));
}

double peaks_greatest_log_mass(const peak_list *peaks) {
    double greatest = -INFINITY;
    FOR_REGIONS (part, peaks->regions)
        greatest = fmax(greatest, region_log_mass(part));
    FOR_CANDIDATES (each, &peaks->state)
        greatest = fmax(greatest, each->log_mass);
    return greatest;
}

/* The guess for a climb that found no mode is generous already. */
static double notable_margin(const candidate *each) {
    return each->is_cut_off && each->is_mode ? NOTABLE : COMPARABLE;
}

bool candidate_matters(const peak_list *peaks, const candidate *each) {
    bool is_doubtful = !each->is_cut_off || each->log_mass <= peaks->state.left_log_mass;
    double margin =
        is_doubtful ? notable_margin(each) : WORTH_A_LOOK + sqrt((double)peaks->dim) / 2;
    return each->log_mass + margin > peaks_greatest_log_mass(peaks);
}

size_t peaks_best(const peak_list *peaks) {
    const candidate *all = peaks->state.candidates;
    size_t count = peaks->state.count, best = count;
    for (size_t n = 0; n < count; n++) {
        if (candidate_matters(peaks, &all[n]) &&
            (best == count || all[n].log_mass > all[best].log_mass))
            best = n;
    }
    return best;
}

size_t peaks_notable_count(const peak_list *peaks) {
    double greatest = peaks_greatest_log_mass(peaks);
    size_t count = 0;
    FOR_CANDIDATES (each, &peaks->state)
        count += each->log_mass + notable_margin(each) > greatest;
    return count;
}

static size_t minor_kept(const struct peak_state *s) {
    return s->minor_count < MINOR_PEAKS_KEPT ? s->minor_count : MINOR_PEAKS_KEPT;
}

size_t peaks_count_within(const peak_list *peaks, double depth) {
    const struct peak_state *s = &peaks->state;
    double highest = -INFINITY;
    size_t count = peaks->regions->count;
    FOR_REGIONS (part, peaks->regions)
        highest = fmax(highest, part->facts.peak);
    FOR_CANDIDATES (each, s) {
        highest = fmax(highest, each->log_density);
        count += each->is_mode;
    }
    for (size_t n = 0; n < minor_kept(s); n++)
        count += s->minor[n] > highest - depth;
    return count;
}

bool peaks_are_hit(const peak_list *peaks) {
    double bar = peaks_greatest_log_mass(peaks) - COMPARABLE;
    bool are_hit = true;
    FOR_REGIONS (part, peaks->regions)
        are_hit &= part->facts.hits >= ENOUGH_HITS || region_log_mass(part) < bar;
    FOR_CANDIDATES (each, &peaks->state)
        are_hit &= each->hits >= ENOUGH_HITS || each->log_mass < bar || !each->is_mode;
    return are_hit;
}

/* The nearest, unless there is a valley on the way to it. Otherwise the number of candidates. */
static metro_status find_candidate(peak_list *peaks, explorer *e, const region *here,
                                   const double *x, double log_density, size_t *found) {
    double least = INFINITY;
    size_t nearest = 0;
    for (size_t n = 0; n < peaks->state.count; n++) {
        double squared = 0;
        for (size_t i = 0; i < peaks->dim; i++)
            squared += pow((candidate_point(peaks, n)[i] - x[i]) / here->shape.scales[i], 2);
        nearest = squared < least ? n : nearest;
        least = fmin(least, squared);
    }
    double floor = fmin(log_density, peaks->state.candidates[nearest].log_density);
    bool is_apart = true;
    if (least < INFINITY)
        TRY(explorer_find_valley(e, x, candidate_point(peaks, nearest), floor, &is_apart));
    *found = is_apart ? peaks->state.count : nearest;
    return METRO_OK;
}

static bool is_minor_peak(const struct peak_state *s, double log_density) {
    for (size_t n = 0; n < minor_kept(s); n++) {
        if (fabs(s->minor[n] - log_density) < SAME_MINOR_PEAK)
            return true;
    }
    return false;
}

static void add_minor_peak(struct peak_state *s, double log_density) {
    if (!is_minor_peak(s, log_density))
        s->minor[s->minor_count++ % MINOR_PEAKS_KEPT] = log_density;
}

/* The curvature at a peak may say little of the mass around it, and that in a neck says nothing. So
 * beyond a valley, the mass may spread as much more widely as the present region's does. */
static metro_status guess_mass(explorer *e, const region *here, const double *x, candidate *found) {
    TRY(volume_by_laplace(e, here, x, found->is_mode, &found->log_mass));
    found->log_mass += found->log_density;
    double rise = found->log_density - fmax(here->facts.peak, here->facts.highest);
    double widened = found->log_mass + (found->is_mode ? here->facts.beyond_laplace : INFINITY);
    if (found->is_cut_off)
        found->log_mass =
            fmax(found->log_mass, fmin(widened, region_log_mass(here) + fmin(rise, 0)));
    return METRO_OK;
}

/* The end of a climb that no region holds. */
static metro_status add_ending(peak_list *peaks, explorer *e, region *here, endings batch,
                               int lane) {
    struct peak_state *s = &peaks->state;
    double *x = candidate_point(peaks, MOST_CANDIDATES);
    candidate found = {e->lanes.now.log_density->at[lane], .hits = batch.origin == FROM_ANYWHERE,
                       .is_mode = lane_in(batch.arrived, lane)};
    bool is_low = !found.is_mode && found.log_density < here->facts.lowest;
    if (batch.origin != FROM_LEADS && (is_low || is_minor_peak(s, found.log_density)))
        return METRO_OK;
    size_t same;
    lane_get(e->lanes.now.x, lane, peaks->dim, x);
    TRY(explorer_is_cut_off(e, here, x, found.log_density, found.is_mode, &found.is_cut_off));
    TRY(find_candidate(peaks, e, here, x, found.log_density, &same));
    if (same < s->count && found.is_cut_off >= s->candidates[same].is_cut_off) {
        candidate *known = &s->candidates[same];
        found.hits = known->hits += found.hits;
        if (!found.is_mode || found.log_density < known->log_density + SAME_PEAK * known->is_mode)
            return METRO_OK;
        peaks_remove(peaks, same);
    } else if (!found.is_cut_off) {
        here->facts.hits += batch.origin == FROM_ANYWHERE;
        bool is_new = batch.origin == FROM_CHAINS || found.log_density > here->facts.peak + 1;
        if (!is_new || !(found.is_mode || batch.is_provisional))
            return METRO_OK;
    }
    TRY(guess_mass(e, here, x, &found));
    if (batch.origin == FROM_CHAINS && !found.is_cut_off)
        here->facts.beyond_laplace = region_log_mass(here) - found.log_mass;
    if (candidate_matters(peaks, &found))
        add_candidate(peaks, x, found);
    else if (found.is_mode && found.is_cut_off)
        add_minor_peak(s, found.log_density);
    return METRO_OK;
}

/* Of the climbs from the chains' points, gives those that end at a peak of their own. Several
 * within the region show that the target is rugged. */
static lane_set note_own_peaks(peak_list *peaks, region *here, const lanes *log_density,
                               lane_set held_modes) {
    lane_set distinct = 0;
    FOR_LANES (k) {
        if (!(fabs(log_density->at[k] - here->facts.peak) > SAME_PEAK))
            continue;
        if (distinct && lane_in(held_modes, k))
            add_minor_peak(&peaks->state, log_density->at[k]);
        distinct |= 1U << k;
        here->facts.peak = fmax(here->facts.peak, log_density->at[k]);
    }
    return distinct;
}

metro_status peaks_add_endings(peak_list *peaks, explorer *e, region *here, endings batch) {
    const point *now = &e->lanes.now;
    lane_set left = batch.climbers;
    FOR_REGIONS (part, peaks->regions) {
        lane_set held = left & region_holds(part, now->log_density, now->x, e->lanes.shift);
        part->facts.hits += batch.origin == FROM_ANYWHERE ? (size_t)__builtin_popcount(held) : 0;
        left &= ~held;
    }
    if (batch.origin == FROM_CHAINS)
        left &= note_own_peaks(peaks, here, now->log_density, batch.arrived & ~left);
    FOR_LANES_IN (k, left)
        TRY(add_ending(peaks, e, here, batch, k));
    return METRO_OK;
}
