/* Transitions that failed, where they show a part of the target that the draws miss. */
#include <math.h>
#include <stdlib.h>

#include "diagnose/checks.h"

/* For each parameter, the marked draws above its median less those below. Returns their number. */
static double count_sides(const evidence *seen, size_t marker, double value, double *sides) {
    double marked = 0;
    for (size_t n = 0; n < row_count(seen); n++) {
        const double *row = row_in_passing(seen, n);
        marked += row[marker] == value;
        for (size_t p = 0; row[marker] == value && p < seen->goal.count; p++)
            sides[p] += copysign(1, row[seen->goal.first + p] - parameter_row(seen, p)->q50);
    }
    return marked;
}

/* Names a parameter, and adds -1 or 1 to the values, if the draws whose `marker` column holds
 * `value` lie mostly on one side of its median. */
static bool add_located(const evidence *seen, finding one, size_t marker, double value,
                        findings *found) {
    double strongest = 0.5, *sides = calloc(seen->goal.count, sizeof *sides);
    found->failed |= !sides;
    if (!sides)
        return true;
    double marked = count_sides(seen, marker, value, sides) + 5; /* A handful shows nothing. */
    for (size_t p = 0; p < seen->goal.count; p++) {
        double own = parameter_row(seen, p)->sd > 0 ? sides[p] / marked : 0;
        if (fabs(own) > fabs(strongest)) {
            strongest = own;
            one.names[0] = parameter_row(seen, p)->name;
        }
    }
    free(sides);
    if (one.names[0])
        one.values[one.value_count++] = copysign(1, strongest);
    return findings_add(found, seen, one);
}

static bool check_frozen(const evidence *seen, findings *found) {
    return seen->frozen_chains && seen->sampled >= LEAST_FROZEN &&
           findings_add(found, seen,
                        (finding){FINDING_FROZEN, VALUES((double)seen->frozen_chains,
                                                         (double)seen->first_frozen + 1)});
}

/* A slow coordinate meets a narrow place once in a correlation time, not once in an iteration. So
 * the failures of trajectories are counted against the effective draws: the mass that is missed
 * goes as failures / ESS, and must stay within the error bar, which goes as 1 / sqrt(ESS). */
static double most_failures(const evidence *seen) {
    return sqrt(fmax(seen->standing.ess, seen->goal.ess));
}

static bool too_many(const evidence *seen, double failures) {
    return seen->sampler.can_diverge && failures > most_failures(seen);
}

/* No model means a log density of plus infinity as a bound, though a callback may. */
bool check_infinities(const evidence *seen, findings *found) {
    double count = (double)seen->infinities;
    return seen->is_compiled && count > most_failures(seen) &&
           findings_add(found, seen, (finding){FINDING_INFINITE_DENSITY, VALUES(count)});
}

/* Those of the last probation count too: nothing has been done about them. */
static bool check_divergences(const evidence *seen, findings *found) {
    double count = (double)(seen->divergences + seen->warmup.diverged);
    return too_many(seen, count) && add_located(seen, (finding){FINDING_DIVERGENCES, VALUES(count)},
                                                COLUMN_DIVERGENT, 1, found);
}

static bool check_stalls(const evidence *seen, findings *found) {
    stall_totals stuck = seen->stalls;
    double share = stuck.stalls / stuck.spells;
    /* Places that hold a chain for so long may have as much mass as the error bar of a tail. */
    double longest = 0.2 * stuck.spells / most_failures(seen);
    bool often = stuck.stalls >= LEAST_STALLS &&
                 (share > seen->sampler.stall_tolerance || too_many(seen, stuck.stalls));
    return (often || stuck.longest >= fmax(LONG_STALL, longest)) &&
           add_located(seen, (finding){FINDING_STALLS, VALUES(share)}, COLUMN_ACCEPTANCE, 0, found);
}

/* Failures that are too few to matter elsewhere are enough at the mouth of a neck. */
static bool check_neck(const evidence *seen, findings *found) {
    bool diverged = seen->divergences > 0;
    return doubts_blocked_neck(seen) &&
           add_located(seen, (finding){.kind = FINDING_NECK},
                       diverged ? COLUMN_DIVERGENT : COLUMN_ACCEPTANCE, diverged, found);
}

bool check_transitions(const evidence *seen, findings *found) {
    bool frozen = check_frozen(seen, found);
    return check_divergences(seen, found) || check_stalls(seen, found) || check_neck(seen, found) ||
           frozen;
}
