/* The inside of a summary, for the files of this folder and the report. */
#ifndef METRO_STATS_TABLE_H
#define METRO_STATS_TABLE_H

#include <math.h>

#include "base/arena.h"
#include "base/pool.h"
#include "stats/column.h"
#include "stats/summary.h"

/* A copy of some adjacent columns of a large file. */
typedef struct column_panel {
    double *values;
    size_t first, count;
} column_panel;

struct metro_summary {
    arena memory;
    size_t columns, chains, draws;
    metro_statistics *rows; /* One for each column. That of a sampler's own stays zero. */
    bool *missing;          /* Which rows are wanted and not yet worked out for `draws`. */
    size_t *shown, shown_count;
    bool passes;
    char *verdict;

    bool has_suspects;
    summary_standing suspects; /* From the latest check. */

    simd_level level;
    size_t threads;

    /* These are made when first needed, and last for one length of the draws. */
    thread_pool *pool;
    double *scores;
    column_workspace **workspaces; /* One for each thread. */
    column_panel panel;            /* It lasts for one check. */
};

static inline double lesser_ess(const metro_statistics *row) {
    return fmin(row->ess_bulk, row->ess_tail);
}

static inline bool is_nested(const metro_statistics *row, summary_goal goal) {
    return goal.nested && row->nested_rhat >= 1;
}

/* What goal.rhat bounds. If every family splits alike between two modes, only the plain one tells.
 */
static inline double judged_rhat(const metro_statistics *row, summary_goal goal) {
    return is_nested(row, goal) ? fmax(row->nested_rhat, 1 + (row->rhat - 1) / PLAIN_SLACK)
                                : row->rhat;
}

/* Forgets the rows unless they are for these draws. */
metro_status table_follow(metro_summary *summary, draws_view draws, metro_error *error);

/* Works out the rows that are missing in [first, end). */
metro_status table_fill(metro_summary *summary, draws_view draws, size_t first, size_t end,
                        metro_error *error);

void table_release_panel(metro_summary *summary);
void table_release_scratch(metro_summary *summary); /* That too. */

/* long_chains.c: the same, for more draws than are worth sorting. */
bool chains_are_long(draws_view draws);
metro_status table_fill_long(metro_summary *summary, draws_view draws, size_t first, size_t end,
                             metro_error *error);

/* Over the goal's rows that are not missing or constant. If there are none the ESS is infinite. */
summary_standing table_standing(const metro_summary *summary, summary_goal goal);

#endif
