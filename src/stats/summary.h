/* The statistics of a growing array of draws. A column is worked out once for each length of the
 * array, so the check that ends a run has done most of the final summary. */
#ifndef METRO_STATS_SUMMARY_H
#define METRO_STATS_SUMMARY_H

#include "base/serialiser.h"
#include "metrolane.h"
#include "stats/draws.h"

enum { PLAIN_SLACK = 10 };

/* What the columns [first, first + count) must reach. */
typedef struct summary_goal {
    size_t first, count;
    double ess;  /* Bulk and tail, at least. */
    double rhat; /* At most. */
    bool nested; /* The chains of each family started together. Then `rhat` bounds the nested R-hat,
                    and the plain one may be PLAIN_SLACK times as far from 1. */
} summary_goal;

/* The worst that a check saw. Undefined diagnostics count as an ESS of 0 and an infinite R-hat. A
 * constant column, such as a Cholesky factor's zero, is passed over unless all are constant. */
typedef struct summary_standing {
    bool met;
    double ess, rhat;
    size_t ess_column, rhat_column;
} summary_standing;

/* Copies the names. Release it with metro_summary_free. Results do not depend on `threads`. */
metro_summary *summary_new(const char *const *names, size_t columns, int threads,
                           metro_error *error);

/* The stopping check. It tries the likeliest failures first and gives up soon after finding one,
 * so while the goal is not met it is cheap, and `standing` may be a little too hopeful. After
 * summary_complete it costs nothing and covers every column of the goal. */
metro_status summary_check(metro_summary *summary, draws_view draws, summary_goal goal,
                           summary_standing *standing, metro_error *error);

/* What one check passes on to the next. */
void summary_serialise(serialiser *c, metro_summary *summary);

/* Works out whatever is missing. Call it before the summary is read or saved. */
metro_status summary_complete(metro_summary *summary, draws_view draws, metro_error *error);

/* Sets what metro_summary_passes and metro_summary_verdict give. Copies `verdict`. */
metro_status summary_set_verdict(metro_summary *summary, bool passes, const char *verdict,
                                 metro_error *error);

#endif
