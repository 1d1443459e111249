/* What any draws show by themselves: R-hat, ESS, and what those cannot see. */
#include <string.h>

#include "diagnose/checks.h"
#include "stats/table.h"

/* Each chain is compared with this many, which keeps the search for copies linear. */
enum { MOST_ORIGINALS = 1024 };

static bool check_caveat(const evidence *seen, metro_caveat caveat, finding_kind kind,
                         findings *found) {
    const char *first = NULL;
    double count = 0;
    for (size_t j = seen->goal.first; j < seen->goal.first + seen->goal.count; j++) {
        const metro_statistics *row = &seen->summary->rows[j];
        first = !first && row->caveat == caveat ? row->name : first;
        count += row->caveat == caveat;
    }
    return first && findings_add(found, seen, (finding){kind, {first}, VALUES(count)});
}

static bool check_rhat(const evidence *seen, findings *found) {
    summary_goal goal = seen->goal;
    const metro_statistics *worst = NULL;
    double count = 0;
    for (size_t j = goal.first; j < goal.first + goal.count; j++) {
        const metro_statistics *row = &seen->summary->rows[j];
        if (judged_rhat(row, goal) > goal.rhat) {
            worst = !worst || judged_rhat(row, goal) > judged_rhat(worst, goal) ? row : worst;
            count++;
        }
    }
    if (!worst)
        return false;
    finding one = {FINDING_HIGH_RHAT, {worst->name}, VALUES(worst->rhat, goal.rhat, count)};
    if (is_nested(worst, goal) && worst->nested_rhat > goal.rhat) {
        one.kind = FINDING_HIGH_NESTED_RHAT;
        one.values[0] = worst->nested_rhat;
    } else if (is_nested(worst, goal)) {
        one.values[1] = 1 + PLAIN_SLACK * (goal.rhat - 1);
    }
    return findings_add(found, seen, one);
}

static bool check_ess(const evidence *seen, findings *found) {
    summary_goal goal = seen->goal;
    const metro_statistics *worst = NULL;
    double count = 0;
    for (size_t j = goal.first; j < goal.first + goal.count; j++) {
        const metro_statistics *row = &seen->summary->rows[j];
        if (row->ess_bulk > 0 && lesser_ess(row) < goal.ess) {
            worst = !worst || lesser_ess(row) < lesser_ess(worst) ? row : worst;
            count++;
        }
    }
    if (!worst)
        return false;
    finding_kind kind =
        worst->ess_tail < worst->ess_bulk ? FINDING_LOW_TAIL_ESS : FINDING_LOW_BULK_ESS;
    return findings_add(found, seen,
                        (finding){kind, {worst->name}, VALUES(lesser_ess(worst), goal.ess, count)});
}

/* A constant, such as a Cholesky factor's zero, is passed over so long as something else moves. */
bool check_mixing(const evidence *seen, findings *found) {
    if (seen->draws.draws < LEAST_DRAWS_TO_TELL)
        return findings_add(
            found, seen,
            (finding){FINDING_TOO_SHORT, VALUES((double)seen->draws.draws, LEAST_DRAWS_TO_TELL)});
    bool fails = isinf(table_standing(seen->summary, seen->goal).ess) &&
                 check_caveat(seen, METRO_CAVEAT_CONSTANT, FINDING_CONSTANT, found);
    fails |= check_caveat(seen, METRO_CAVEAT_NOT_FINITE, FINDING_NOT_FINITE, found);
    fails |= check_caveat(seen, METRO_CAVEAT_FROZEN, FINDING_FROZEN_APART, found);
    fails |= check_rhat(seen, found);
    fails |= check_ess(seen, found);
    return fails;
}

static bool are_copies(draws_view draws, size_t a, size_t b) {
    for (size_t t = draws.draws; t-- > 0;) {
        const double *draw = draws.values + t * draws.chains * draws.columns;
        if (memcmp(draw + a * draws.columns, draw + b * draws.columns,
                   draws.columns * sizeof *draw) != 0)
            return false;
    }
    return true;
}

bool check_copies(const evidence *seen, findings *found) {
    draws_view draws = seen->draws;
    for (size_t b = 1; b < draws.chains && draws.draws >= LEAST_DRAWS_TO_TELL; b++) {
        for (size_t a = 0; a < b && a < MOST_ORIGINALS; a++) {
            if (are_copies(draws, a, b))
                return findings_add(
                    found, seen,
                    (finding){FINDING_IDENTICAL_CHAINS, VALUES((double)a + 1, (double)b + 1)});
        }
    }
    return false;
}

bool check_divergent_column(const evidence *seen, findings *found) {
    double count = 0;
    for (size_t j = 0; j < seen->draws.columns; j++) {
        bool is_flag = strcmp(seen->summary->rows[j].name, "divergent__") == 0;
        for (size_t row = 0; is_flag && row < row_count(seen); row++)
            count += row_in_passing(seen, row)[j] > 0;
    }
    return count > 0 && findings_add(found, seen, (finding){FINDING_DIVERGENCES, VALUES(count)});
}

void note_uncertain_tau(const evidence *seen, findings *found) {
    for (size_t j = 0; j < seen->draws.columns && seen->draws.draws >= LEAST_DRAWS_TO_TELL; j++) {
        const metro_statistics *row = &seen->summary->rows[j];
        if (row->caveat == METRO_CAVEAT_TOO_SHORT) {
            findings_add(found, seen,
                         (finding){FINDING_UNCERTAIN_TAU, {row->name}, VALUES(row->tau)});
            return;
        }
    }
}

/* The worst come first. */
static void note_worst(const evidence *seen, finding_kind kind,
                       double (*badness)(const evidence *, const metro_statistics *),
                       findings *found) {
    const metro_statistics *worst[MOST_NAMED + 1] = {0};
    size_t count = 0;
    for (size_t i = 1; i < seen->shown->shown_count; i++) {
        const metro_statistics *row = metro_summary_row(seen->shown, i);
        if (!(badness(seen, row) > 1))
            continue;
        size_t place = count < MOST_NAMED ? count : MOST_NAMED;
        for (count++; place && badness(seen, worst[place - 1]) < badness(seen, row); place--)
            worst[place] = worst[place - 1];
        worst[place] = row;
    }
    if (!count)
        return;
    finding one = {kind, VALUES((double)count, lesser_ess(*worst), (*worst)->rhat)};
    for (size_t i = 0; i < count && i < MOST_NAMED; i++)
        one.names[i] = worst[i]->name;
    findings_add(found, seen, one);
}

static double slowness(const evidence *seen, const metro_statistics *row) {
    if (row->caveat == METRO_CAVEAT_FROZEN)
        return INFINITY;
    return fmax(DERIVED_ESS_SHARE * seen->goal.ess / lesser_ess(row),
                (judged_rhat(row, seen->goal) - 1) / (DERIVED_RHAT - 1));
}

static double failure(const evidence *seen, const metro_statistics *row) {
    (void)seen;
    return row->caveat == METRO_CAVEAT_NOT_FINITE ? INFINITY : 0;
}

/* The parameters have met the goal, so whatever is found here is none of them. */
void note_derived(const evidence *seen, findings *found) {
    note_worst(seen, FINDING_SLOW_QUANTITIES, slowness, found);
    note_worst(seen, FINDING_FAILED_QUANTITIES, failure, found);
}
