/* Transitions that failed, where they show a part of the target that the draws miss. */
#include <math.h>
#include <stdlib.h>

#include "diagnose/checks.h"
#include "diagnose/stopping.h"
#include "diagnose/tails.h"

enum { DENSITIES_SAMPLED = 1024 };

/* A slow coordinate meets a narrow place once in a correlation time, not once in an iteration. So
 * failures are counted against the effective draws: the mass that is missed goes as failures / ESS,
 * and must stay within the error bar, which goes as 1 / sqrt(ESS). */
static bool too_many(const evidence *seen, double failures) {
    return failures > sqrt(fmax(seen->standing.ess, seen->goal.ess));
}

static bool edge_hides_much(const evidence *seen) {
    return too_many(seen, seen->edge.failures * fmax(1, seen->edge.reach));
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* As far below the draws' 5% point as that is below their median: 2.7 sd out, for a normal in one
 * dimension. A check leaves the summary without its row for the log density. */
double least_notable_log_density(const evidence *seen) {
    double sample[DENSITIES_SAMPLED];
    for (size_t n = 0; n < DENSITIES_SAMPLED; n++) {
        size_t draw = n * seen->draws.draws / DENSITIES_SAMPLED, chains = seen->draws.chains;
        draws_passing(seen->draws, draw);
        sample[n] = sampled_log_density(seen, draw * chains + n % chains);
    }
    qsort(sample, DENSITIES_SAMPLED, sizeof *sample, ascending);
    return 2 * sample[DENSITIES_SAMPLED / 20] - sample[DENSITIES_SAMPLED / 2];
}

/* Failures grow with the run and their limit with its root, so a longer run settles it. */
bool edge_is_unsettled(const evidence *seen) {
    return seen->edge.failures > 0 && !edge_hides_much(seen);
}

static bool check_failed_arithmetic(const evidence *seen, findings *found) {
    const edge_evidence *edge = &seen->edge;
    if (!edge_hides_much(seen))
        return false;
    finding one = {FINDING_FAILED_ARITHMETIC, VALUES(edge->failures, NAN)};
    double furthest = 0;
    for (size_t p = 0; p < seen->goal.count; p++) {
        const metro_statistics *row = parameter_row(seen, p);
        double distance = fabs(edge->place[p] - row->mean) / row->sd;
        if (row->q5 < row->q95 && distance > furthest) {
            furthest = distance;
            one.names[0] = row->name;
            one.values[1] = edge->place[p];
        }
    }
    return findings_add(found, seen, one);
}

/* In a compiled model, plus infinity has one usual cause. */
bool check_arithmetic(const evidence *seen, findings *found) {
    double count = (double)seen->infinities;
    if (seen->is_compiled && edge_hides_much(seen) && too_many(seen, count))
        return findings_add(found, seen, (finding){FINDING_INFINITE_DENSITY, VALUES(count)});
    return check_failed_arithmetic(seen, found);
}

static bool check_frozen(const evidence *seen, findings *found) {
    return seen->frozen_chains && seen->sampled >= LEAST_FROZEN &&
           findings_add(found, seen,
                        (finding){FINDING_FROZEN, VALUES((double)seen->frozen_chains,
                                                         (double)seen->first_frozen + 1)});
}

static bool check_sticky_tail(const evidence *seen, findings *found) {
    outer_tail worst = tails_worst(seen);
    double shortfall = tail_shortfall(seen, worst);
    return (worst.is_blocked || (worst.is_sticky && shortfall > 1)) &&
           findings_add(found, seen,
                        (finding){FINDING_STICKY_TAIL,
                                  {parameter_row(seen, worst.parameter)->name},
                                  VALUES(worst.side, worst.edge, worst.acceptance, worst.usual,
                                         worst.visits, shortfall * worst.visits)});
}

/* For each parameter, the divergent draws above its median less those below. Gives their number. */
static double count_sides(const evidence *seen, double *sides) {
    double marked = 0;
    for (size_t n = 0; n < row_count(seen); n++) {
        const double *row = row_in_passing(seen, n);
        marked += row[COLUMN_DIVERGENT];
        for (size_t p = 0; row[COLUMN_DIVERGENT] > 0 && p < seen->goal.count; p++)
            sides[p] += copysign(1, row[seen->goal.first + p] - parameter_row(seen, p)->q50);
    }
    return marked;
}

/* Those of the last probation count too: nothing has been done about them. A kernel that has no
 * second try turns back well before the place where it would diverge, so each hides more. */
bool divergences_are_many(const evidence *seen) {
    bool turns_back = step_is_tuned(seen) && !seen->sampler.refines && seen->dim > 1;
    double weight = turns_back ? UNREFINED_WEIGHT : 1;
    return seen->sampler.can_diverge &&
           too_many(seen, weight * (double)seen->divergences + (double)seen->warmup.diverged);
}

/* It names a parameter if they lie mostly on one side of its median. */
static bool check_divergences(const evidence *seen, findings *found) {
    double count = (double)(seen->divergences + seen->warmup.diverged), strongest = 0.5;
    if (!divergences_are_many(seen))
        return false;
    double *sides = calloc(seen->goal.count, sizeof *sides);
    found->failed |= !sides;
    if (!sides)
        return true;
    finding one = {FINDING_DIVERGENCES, VALUES(count)};
    double marked = count_sides(seen, sides) + 5; /* A handful shows nothing. */
    for (size_t p = 0; p < seen->goal.count; p++) {
        double own = parameter_row(seen, p)->sd > 0 ? sides[p] / marked : 0;
        if (fabs(own) > fabs(strongest)) {
            strongest = own;
            one = (finding){FINDING_DIVERGENCES,
                            {parameter_row(seen, p)->name},
                            VALUES(count, copysign(1, own))};
        }
    }
    free(sides);
    return findings_add(found, seen, one);
}

bool check_transitions(const evidence *seen, findings *found) {
    return check_divergences(seen, found) || check_sticky_tail(seen, found) ||
           check_frozen(seen, found);
}
