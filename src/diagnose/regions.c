#include "diagnose/checks.h"

static const double LEAST_PEAK = 0.05;   /* Of the mass. */
static const double LEAST_SHARE = 0.003; /* Of the draws, in a mode that is not missed. */

static bool check_lost_mode(const evidence *seen, findings *found) {
    const region_evidence *regions = &seen->regions;
    for (size_t n = 0; n < regions->divides.count; n++) {
        if (regions->below[n] > LEAST_SHARE && regions->below[n] < 1 - LEAST_SHARE)
            continue;
        size_t coordinate = regions->divides.each[n].coordinate;
        const char *name = is_one_to_one(seen) ? parameter_row(seen, coordinate)->name : NULL;
        return findings_add(found, seen, (finding){FINDING_MISSED_MODE, .names = {name}});
    }
    return false;
}

/* Most of a normal peak's mass is within dim / 2 + 1 of its top. Its share is a rough guess, so
 * the draws may fall well short of it. */
static bool check_missed_peak(const evidence *seen, findings *found) {
    const summit *top = &seen->regions.divides.top;
    if (top->share < LEAST_PEAK)
        return false;
    size_t rows = row_count(seen), high = 0;
    double near_top = top->height - (double)seen->dim / 2 - 1;
    for (size_t row = 0; row < rows; row++)
        high += row_in_passing(seen, row)[COLUMN_LOG_DENSITY] > near_top;
    return (double)high < top->share / 8 * (double)rows &&
           findings_add(found, seen,
                        (finding){FINDING_MISSED_PEAK, VALUES(top->height, top->share)});
}

bool check_regions(const evidence *seen, findings *found) {
    return check_lost_mode(seen, found) || (seen->standing.met && check_missed_peak(seen, found));
}

/* Divides ask for no more than the goal, and never end a run. */
double regions_shortfall(const evidence *seen) {
    (void)seen;
    return 0;
}

bool regions_are_hopeless(const evidence *seen) {
    (void)seen;
    return false;
}
