#include "search/peaks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"

#define FOR_CANDIDATES(each, s)                                                                    \
    for (const candidate *each = (s)->candidates; each < (s)->candidates + (s)->count; each++)

metro_status peaks_open(peak_list *peaks, region_list *regions, size_t dim, metro_error *error) {
    memset(peaks, 0, sizeof *peaks);
    peaks->regions = regions;
    peaks->dim = dim;
    peaks->state.left.log_density = peaks->state.left.log_mass = -INFINITY;
    peaks->points = calloc((VISITED_POINT + 1) * dim + 1, sizeof *peaks->points);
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
    double *visited = peaks->points ? candidate_point(peaks, VISITED_POINT) : NULL;
    SERIALISE_ARRAY(c, visited, peaks->dim);
}

/* The lightest gives way if there is no room. */
void peaks_add(peak_list *peaks, const double *x, candidate found) {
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

/* Chains that left one peak within their region would leave a lighter or a lower one too, unless it
 * is far narrower, and so they come to it as often as they should. */
static bool is_passable(const peak_list *peaks, const candidate *each) {
    const candidate *left = &peaks->state.left;
    if (each->is_stall) /* One visit lets the tuners see the ridge. */
        return isfinite(left->log_mass) || peaks->regions->count > 1;
    if (each->is_cut_off &&
        peaks->regions->count > 1) /* Other regions' moves may not lead there. */
        return false;
    return each->is_inner && !each->is_narrow && each->least_width >= left->least_width / 4 &&
           (each->log_mass < left->log_mass + 1 || each->log_density < left->log_density + 1);
}

double peaks_greatest_log_mass(const peak_list *peaks) {
    double greatest = -INFINITY;
    FOR_REGIONS (part, peaks->regions)
        greatest = fmax(greatest, part->facts.log_mass);
    FOR_CANDIDATES (each, &peaks->state) {
        if (each->is_mode && !each->is_marginal && !is_passable(peaks, each))
            greatest = fmax(greatest, each->log_mass);
    }
    return greatest;
}

/* The guess for a climb that found no mode is too rough to fail a run, unless it is far greater. */
static double notable_margin(const candidate *each) {
    return !each->is_mode ? -WITHIN_SIGHT : each->is_cut_off ? NOTABLE : COMPARABLE;
}

bool candidate_matters(const peak_list *peaks, const candidate *each) {
    double left = peaks->state.left.log_mass;
    bool is_doubtful =
        !each->is_cut_off ||
        (each->is_mode ? each->log_mass <= left && !each->is_marginal : isfinite(left));
    double margin = is_doubtful     ? notable_margin(each)
                    : each->is_mode ? WORTH_A_LOOK + sqrt((double)peaks->dim) / 2 + each->mass_error
                                    : -COMPARABLE;
    return each->log_mass + margin > peaks_greatest_log_mass(peaks) && !is_passable(peaks, each);
}

static bool goes_before(const candidate *a, const candidate *b) {
    return a->was_visited == b->was_visited ? a->log_mass > b->log_mass : b->was_visited;
}

size_t peaks_best(const peak_list *peaks) {
    const candidate *all = peaks->state.candidates;
    size_t count = peaks->state.count, best = count;
    for (size_t n = 0; n < count; n++) {
        if (candidate_matters(peaks, &all[n]) &&
            (best == count || goes_before(&all[n], &all[best])))
            best = n;
    }
    return best;
}

static size_t count_notable(const peak_list *peaks, bool with_inner) {
    double greatest = peaks_greatest_log_mass(peaks);
    size_t count = 0;
    FOR_CANDIDATES (each, &peaks->state)
        count += each->log_mass + notable_margin(each) > greatest && !each->is_stall &&
                 (!each->is_inner || (with_inner && !is_passable(peaks, each)));
    return count;
}

size_t peaks_notable_count(const peak_list *peaks) {
    return count_notable(peaks, false);
}

/* Modes that are each too light to fail a run may do so together. */
size_t peaks_missing_count(const peak_list *peaks) {
    double greatest = peaks_greatest_log_mass(peaks), sampled = 0, missed = 0;
    size_t count = 0, notable = count_notable(peaks, true);
    FOR_REGIONS (part, peaks->regions)
        sampled += exp(part->facts.log_mass - greatest);
    FOR_CANDIDATES (each, &peaks->state) {
        bool is_missed =
            each->is_mode && !each->is_stall && each->is_cut_off && candidate_matters(peaks, each);
        missed += is_missed ? exp(each->log_mass - greatest) : 0;
        count += is_missed;
    }
    return notable || missed < exp(-NOTABLE) * sampled ? notable : count;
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
    size_t minor = 0; /* Those that are kept stand for the rest. */
    for (size_t n = 0; n < minor_kept(s); n++)
        minor += s->minor[n] > highest - depth;
    return count + (minor ? minor * s->minor_count / minor_kept(s) : 0);
}

bool peaks_are_hit(const peak_list *peaks) {
    double bar = peaks_greatest_log_mass(peaks) - COMPARABLE;
    bool are_hit = true;
    FOR_REGIONS (part, peaks->regions)
        are_hit &= part->facts.hits >= ENOUGH_HITS || part->facts.log_mass < bar;
    FOR_CANDIDATES (each, &peaks->state)
        are_hit &= each->hits >= ENOUGH_HITS || each->log_mass < bar || !each->is_mode ||
                   is_passable(peaks, each);
    return are_hit;
}

bool peaks_has_minor(const peak_list *peaks, double log_density) {
    const struct peak_state *s = &peaks->state;
    for (size_t n = 0; n < minor_kept(s); n++) {
        if (fabs(s->minor[n] - log_density) < SAME_MINOR_PEAK)
            return true;
    }
    return false;
}

void peaks_add_minor(peak_list *peaks, double log_density) {
    struct peak_state *s = &peaks->state;
    if (!peaks_has_minor(peaks, log_density))
        s->minor[s->minor_count++ % MINOR_PEAKS_KEPT] = log_density;
}

bool peaks_has_height(const peak_list *peaks, double log_density) {
    bool is_known = peaks_has_minor(peaks, log_density);
    FOR_REGIONS (part, peaks->regions)
        is_known |= fabs(part->facts.peak - log_density) < SAME_MINOR_PEAK;
    FOR_CANDIDATES (each, &peaks->state)
        is_known |= fabs(each->log_density - log_density) < SAME_MINOR_PEAK;
    return is_known;
}
