/* What the checks find. To add a kind, give it a row here, a function in wording.c and a row in
 * docs/diagnostics.md. */
#ifndef METRO_DIAGNOSE_FINDINGS_H
#define METRO_DIAGNOSE_FINDINGS_H

#include "base/arena.h"
#include "diagnose/evidence.h"

/* A FAULT fails the draws. So does a HALT, whose words open the verdict. */
typedef enum finding_role { NOTE, FAULT, HALT } finding_role;

/* clang-format off */
#define FINDINGS(X) \
    X(ERROR, error, HALT) \
    X(INTERRUPTED, interrupted, HALT) \
    X(NOT_CAUGHT_UP, not_caught_up, HALT) \
    X(NO_DRAWS, no_draws, HALT) \
    X(NOT_JUDGED, not_judged, HALT) \
    X(TOO_SHORT, too_short, FAULT) \
    X(CONSTANT, constant, FAULT) \
    X(NOT_FINITE, not_finite, FAULT) \
    X(FROZEN_APART, frozen_apart, FAULT) \
    X(HIGH_RHAT, high_rhat, FAULT) \
    X(HIGH_NESTED_RHAT, high_nested_rhat, FAULT) \
    X(LOW_BULK_ESS, low_bulk_ess, FAULT) \
    X(LOW_TAIL_ESS, low_tail_ess, FAULT) \
    X(IDENTICAL_CHAINS, identical_chains, FAULT) \
    X(SEPARATE_MODES, separate_modes, FAULT) \
    X(MISSED_MODE, missed_mode, FAULT) \
    X(MANY_MODES, many_modes, FAULT) \
    X(UNWEIGHED_MODES, unweighed_modes, FAULT) \
    X(SEVERAL_MODES, several_modes, NOTE) \
    X(MIRRORED, mirrored, NOTE) \
    X(MIRRORS_LEFT_OUT, mirrors_left_out, NOTE) \
    X(PARTIAL_SEARCH, partial_search, NOTE) \
    X(NO_SEARCH, no_search, NOTE) \
    X(FEW_ROUND_TRIPS, few_round_trips, FAULT) \
    X(RUNAWAY, runaway, FAULT) \
    X(PILED_UP, piled_up, FAULT) \
    X(FEW_VALUES, few_values, FAULT) \
    X(HUGE_LOG_DENSITY, huge_log_density, FAULT) \
    X(INFINITE_DENSITY, infinite_density, FAULT) \
    X(FAILED_ARITHMETIC, failed_arithmetic, FAULT) \
    X(FROZEN, frozen, FAULT) \
    X(DIVERGENCES, divergences, FAULT) \
    X(STICKY_TAIL, sticky_tail, FAULT) \
    X(TRANSIENT, transient, FAULT) \
    X(STEP_COLLAPSED, step_collapsed, FAULT) \
    X(IN_DOUBT, in_doubt, FAULT) \
    X(OUT_OF_TIME, out_of_time, FAULT) \
    X(OUT_OF_DRAWS, out_of_draws, FAULT) \
    X(OUT_OF_BUDGET, out_of_budget, FAULT) \
    X(UNCERTAIN_TAU, uncertain_tau, NOTE) \
    X(SLOW_QUANTITIES, slow_quantities, NOTE) \
    X(FAILED_QUANTITIES, failed_quantities, NOTE) \
    X(NAN_REJECTIONS, nan_rejections, NOTE) \
    X(FEW_DIVERGENCES, few_divergences, NOTE) \
    /* The end. */
/* clang-format on */

#define FINDING_KIND(KIND, name, role) FINDING_##KIND,
typedef enum finding_kind { FINDINGS(FINDING_KIND) } finding_kind;

enum { MOST_NAMED = 8, MOST_VALUES_FOUND = 8 };

typedef struct finding {
    finding_kind kind;
    const char *names[MOST_NAMED]; /* Of variables, up to the first NULL. */
    double values[MOST_VALUES_FOUND];
    size_t value_count;
} finding;

/* Within the initialiser of a finding. */
#define VALUES(...)                                                                                \
    .values = {__VA_ARGS__}, .value_count = sizeof((double[]){__VA_ARGS__}) / sizeof(double)

/* Starts as {0}. It owns all that its findings point to. */
typedef struct findings {
    arena memory;
    metro_finding *each;
    size_t count;
    bool is_halted; /* The first is a HALT. */
    bool failed;    /* Memory ran out. */
} findings;

/* Puts it into words that suit the evidence, and adds it. Gives whether it fails the draws. */
bool findings_add(findings *found, const evidence *seen, finding one);
bool findings_pass(const findings *found);
void findings_free(findings *found);

/* wording.c. The first appends one line, without its newline. The second appends the verdict, and
 * for a run, a line of `notes` for each finding that does not fail it. */
void word_finding(const finding *one, const evidence *seen, text *out);
void word_verdict(const findings *found, const evidence *seen, text *verdict, text *notes);

#endif
