#include "diagnose/verdict.h"

#include "diagnose/checks.h"
#include "stats/table.h"

static bool add_plain(const evidence *seen, finding_kind kind, findings *found) {
    return findings_add(found, seen, (finding){.kind = kind});
}

static void check_halt(const evidence *seen, findings *found) {
    double draws = (double)seen->draws.draws;
    if (seen->ending == ENDED_BY_ERROR)
        add_plain(seen, FINDING_ERROR, found);
    else if (seen->unreached)
        findings_add(found, seen,
                     (finding){FINDING_NOT_CAUGHT_UP, VALUES((double)seen->unreached)});
    else if (seen->ending == ENDED_BY_INTERRUPT)
        findings_add(found, seen, (finding){FINDING_INTERRUPTED, VALUES(draws)});
    else if (!seen->draws.draws)
        findings_add(found, seen,
                     (finding){FINDING_NO_DRAWS,
                               {seen->warmup.slowest},
                               VALUES((double)seen->iterations, seen->warmup.tau)});
    else if (!seen->summary && !seen->sampler.unadjusted)
        add_plain(seen, FINDING_NOT_JUDGED, found);
}

static bool check_round_trips(const evidence *seen, findings *found) {
    return seen->sampler.tempered && seen->round_trips < LEAST_ROUND_TRIPS &&
           findings_add(
               found, seen,
               (finding){FINDING_FEW_ROUND_TRIPS, VALUES(seen->round_trips, LEAST_ROUND_TRIPS)});
}

static bool find_cause(const evidence *seen, findings *found) {
    if (check_rounding(seen, found) || check_regions(seen, found) || check_modes(seen, found) ||
        check_arithmetic(seen, found))
        return true;
    bool any = check_transitions(seen, found);
    /* Ranks hide a short excursion from R-hat, however far it goes. */
    any |= seen->kept_transient && add_plain(seen, FINDING_TRANSIENT, found);
    return any;
}

static void explain_ending(const evidence *seen, findings *found) {
    if (seen->step_size < COLLAPSED_STEP && !seen->sampler.step_is_fixed) {
        findings_add(found, seen, (finding){FINDING_STEP_COLLAPSED, VALUES(seen->step_size)});
        return;
    }
    finding_kind kind = seen->ending == ENDED_BY_TIME ? FINDING_OUT_OF_TIME
                        : seen->wanted_draws          ? FINDING_OUT_OF_DRAWS
                                                      : FINDING_OUT_OF_BUDGET;
    double factor = seen->draws_needed / (double)seen->draws.draws;
    const char *slowest = parameter_row(seen, seen->standing.ess_column - seen->goal.first)->name;
    findings_add(found, seen, (finding){kind, {slowest}, VALUES((double)seen->iterations, factor)});
}

static void check_run(const evidence *seen, findings *found) {
    bool is_short = check_mixing(seen, found), explained = find_cause(seen, found);
    explained |= check_round_trips(seen, found);
    if (seen->is_in_doubt && !is_short && !explained)
        is_short = add_plain(seen, FINDING_IN_DOUBT, found);
    if (is_short && !explained && seen->ending != ENDED_BY_INTERRUPT)
        explain_ending(seen, found);
}

static void add_notes(const evidence *seen, findings *found) {
    if (seen->shown && seen->standing.met)
        note_derived(seen, found);
    if (seen->nans > seen->evaluations / 100 || edge_is_unsettled(seen))
        findings_add(
            found, seen,
            (finding){FINDING_NAN_REJECTIONS, VALUES((double)seen->nans, seen->edge.failures)});
    if (seen->divergences && findings_pass(found))
        findings_add(found, seen,
                     (finding){FINDING_FEW_DIVERGENCES, VALUES((double)seen->divergences)});
}

static metro_outcome diagnose_run(const evidence *seen, findings *found) {
    check_halt(seen, found);
    if (seen->ending == ENDED_BY_ERROR)
        return METRO_NOT_CONVERGED;
    if (seen->summary && seen->dim)
        check_run(seen, found);
    add_notes(seen, found);
    if (seen->ending == ENDED_BY_INTERRUPT)
        return METRO_INTERRUPTED;
    if (seen->sampler.unadjusted && !found->is_halted)
        return METRO_APPROXIMATE;
    return findings_pass(found) ? METRO_CONVERGED : METRO_NOT_CONVERGED;
}

metro_outcome diagnose(const evidence *seen, findings *found) {
    if (seen->is_of_run)
        return diagnose_run(seen, found);
    check_mixing(seen, found);
    check_copies(seen, found);
    check_divergent_column(seen, found);
    if (findings_pass(found))
        return METRO_CONVERGED;
    note_uncertain_tau(seen, found);
    return METRO_NOT_CONVERGED;
}

metro_status diagnose_draws(metro_summary *summary, draws_view draws, metro_error *error) {
    summary_goal goal = {.count = draws.columns, .ess = ADVISED_ESS, .rhat = ADVISED_RHAT};
    evidence seen = {.summary = summary,
                     .draws = draws,
                     .goal = goal,
                     .standing = table_standing(summary, goal)};
    findings found = {0};
    text verdict = {0};
    bool passes = diagnose(&seen, &found) == METRO_CONVERGED;
    word_verdict(&found, &seen, &verdict, NULL);
    metro_status status = found.failed || verdict.failed
                              ? fail_memory(error)
                              : summary_set_verdict(summary, passes, verdict.chars, error);
    findings_free(&found);
    text_free(&verdict);
    return status;
}
