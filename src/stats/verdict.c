/* Diagnostics in plain words. */
#include "stats/table.h"

#include <math.h>
#include <string.h>

/* Each chain is compared with this many, which keeps the search for copies linear. */
enum { MOST_ORIGINALS = 1024 };

static void name_with_others(text *out, const char *name, size_t count) {
    text_format(out, "%s", name);
    if (count > 1)
        text_format(out, " (the worst of %zu such variables)", count);
}

static void explain_caveat(const metro_summary *summary, summary_goal goal, metro_caveat caveat,
                           const char *problem, text *out) {
    size_t count = 0;
    for (size_t j = goal.first; j < goal.first + goal.count; j++) {
        if (summary->rows[j].caveat == caveat && count++ == 0)
            text_format(out, "R-hat and ESS are undefined for %s", summary->rows[j].name);
    }
    if (count > 1)
        text_format(out, " and %zu more", count - 1);
    if (count)
        text_format(out, ": %s.\n", problem);
}

static void quote_rhat(const metro_statistics *row, summary_goal goal, text *out) {
    bool nested = is_nested(row, goal) && row->nested_rhat > goal.rhat;
    double rhat = nested ? row->nested_rhat : row->rhat;
    double limit = is_nested(row, goal) && !nested ? 1 + PLAIN_SLACK * (goal.rhat - 1) : goal.rhat;
    text_format(out, "%sR-hat is %.*f, above %g, for ", nested ? "the nested " : "",
                rhat < limit + 0.001 ? 5 : 3, rhat, limit);
}

/* Over the rows that have diagnostics. */
static void explain_shortfalls(const metro_summary *summary, summary_goal goal, text *out) {
    const metro_statistics *least = NULL, *highest = NULL;
    size_t short_of_ess = 0, over_rhat = 0;
    for (size_t j = goal.first; j < goal.first + goal.count; j++) {
        const metro_statistics *row = &summary->rows[j];
        if (row->ess_bulk > 0 && lesser_ess(row) < goal.ess) {
            least = !least || lesser_ess(row) < lesser_ess(least) ? row : least;
            short_of_ess++;
        }
        if (judged_rhat(row, goal) > goal.rhat) {
            highest =
                !highest || judged_rhat(row, goal) > judged_rhat(highest, goal) ? row : highest;
            over_rhat++;
        }
    }
    if (highest) {
        text_format(out,
                    "The %s disagree: ", summary->chains > 1 ? "chains" : "halves of the chain");
        quote_rhat(highest, goal, out);
        name_with_others(out, highest->name, over_rhat);
        text_format(out, ".\n");
    }
    if (least) {
        text_format(out, "Too few effective draws: the %s ESS is %.0f, below %.0f, for ",
                    least->ess_tail < least->ess_bulk ? "tail" : "bulk", floor(lesser_ess(least)),
                    goal.ess);
        name_with_others(out, least->name, short_of_ess);
        text_format(out, ".\n");
    }
}

void summary_explain(const metro_summary *summary, summary_goal goal, text *out) {
    if (summary->draws < LEAST_DRAWS_TO_TELL) {
        text_format(out,
                    "The chains are too short to tell: they need %d draws each, and have %zu.\n",
                    LEAST_DRAWS_TO_TELL, summary->draws);
        return;
    }
    if (isinf(table_standing(summary, goal).ess))
        explain_caveat(summary, goal, METRO_CAVEAT_CONSTANT, "all draws are equal", out);
    explain_caveat(summary, goal, METRO_CAVEAT_NOT_FINITE, "some draws are NaN or infinite", out);
    explain_caveat(summary, goal, METRO_CAVEAT_FROZEN, "the chains are frozen at different values",
                   out);
    explain_shortfalls(summary, goal, out);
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

static void explain_copies(draws_view draws, text *out) {
    for (size_t b = 1; b < draws.chains && draws.draws >= LEAST_DRAWS_TO_TELL; b++) {
        for (size_t a = 0; a < b && a < MOST_ORIGINALS; a++) {
            if (are_copies(draws, a, b)) {
                text_format(out,
                            "Chains %zu and %zu are identical, which R-hat and ESS cannot see.\n",
                            a + 1, b + 1);
                return;
            }
        }
    }
}

static void explain_divergences(const metro_summary *summary, draws_view draws, text *out) {
    for (size_t j = 0; j < draws.columns; j++) {
        if (strcmp(summary->rows[j].name, "divergent__") != 0)
            continue;
        size_t count = 0, rows = draws.draws * draws.chains;
        for (size_t i = 0; i < rows; i++) {
            if (i % draws.chains == 0)
                draws_passing(draws, i / draws.chains);
            count += draws.values[i * draws.columns + j] > 0;
        }
        if (count)
            text_format(out, "%zu of the %zu transitions diverged, so the draws may be biased.\n",
                        count, rows);
    }
}

static void explain_shortness(const metro_summary *summary, text *out) {
    for (size_t j = 0; j < summary->columns && summary->draws >= LEAST_DRAWS_TO_TELL; j++) {
        const metro_statistics *row = &summary->rows[j];
        if (row->caveat == METRO_CAVEAT_TOO_SHORT) {
            text_format(out,
                        "The chains are too short to tell the correlation time of %s, which may be "
                        "far above the %.3g draws shown.\n",
                        row->name, row->tau);
            return;
        }
    }
}

metro_status summary_judge(metro_summary *summary, draws_view draws, metro_error *error) {
    summary_goal goal = {.count = summary->columns, .ess = ADVISED_ESS, .rhat = ADVISED_RHAT};
    text verdict = {0};
    summary_explain(summary, goal, &verdict);
    explain_copies(draws, &verdict);
    explain_divergences(summary, draws, &verdict);
    bool passes = verdict.length == 0;
    if (passes) {
        summary_standing worst = table_standing(summary, goal);
        text_format(&verdict, "The diagnostics pass: R-hat is at most %.3f, and ESS at least %.0f.",
                    worst.rhat, floor(worst.ess));
    } else {
        explain_shortness(summary, &verdict);
        text_format(&verdict, "These draws should not be trusted yet.");
    }
    metro_status status = verdict.failed
                              ? fail_memory(error)
                              : summary_set_verdict(summary, passes, verdict.chars, error);
    text_free(&verdict);
    return status;
}
