/* The check that decides when sampling ends. */
#include "stats/table.h"

#include <math.h>

enum { SCREENED_ROWS = 512, SCREENED_COLUMNS = 64, FIRST_ROUND = 2 * COLUMN_BLOCK };

static bool is_judged(const metro_summary *summary, size_t column) {
    const metro_statistics *row = &summary->rows[column];
    return !summary->missing[column] && row->caveat != METRO_CAVEAT_CONSTANT && row->ess_bulk != 0;
}

summary_standing table_standing(const metro_summary *summary, summary_goal goal) {
    summary_standing worst = {.ess = INFINITY, .ess_column = goal.first, .rhat_column = goal.first};
    for (size_t j = goal.first; j < goal.first + goal.count; j++) {
        if (!is_judged(summary, j))
            continue;
        const metro_statistics *row = &summary->rows[j];
        bool defined = !isnan(row->ess_bulk) && summary->draws >= LEAST_DRAWS_TO_TELL;
        double ess = defined ? lesser_ess(row) : 0;
        double rhat = defined ? judged_rhat(row, goal) : INFINITY;
        if (ess < worst.ess) {
            worst.ess = ess;
            worst.ess_column = j;
        }
        if (rhat > worst.rhat) {
            worst.rhat = rhat;
            worst.rhat_column = j;
        }
    }
    worst.met = worst.ess >= goal.ess && worst.rhat <= goal.rhat;
    return worst;
}

/* Over the latest draws, the mean square step as a share of the variance: 2 (1 - rho) at lag 1. */
static void measure_mobility(draws_view draws, size_t first, size_t count, double *mobility) {
    size_t rows = draws.draws * draws.chains, step = draws.chains * draws.columns;
    size_t used = rows - draws.chains < SCREENED_ROWS ? rows - draws.chains : SCREENED_ROWS;
    const double *origin = draws.values + (rows - used) * draws.columns + first;
    double sums[SCREENED_COLUMNS] = {0}, squares[SCREENED_COLUMNS] = {0};
    double steps[SCREENED_COLUMNS] = {0};
    for (size_t i = 0; i < used; i++) {
        const double *now = origin + i * draws.columns, *before = now - step;
        for (size_t j = 0; j < count; j++) {
            double offset = now[j] - origin[j], move = now[j] - before[j];
            sums[j] += offset;
            squares[j] += offset * offset;
            steps[j] += move * move;
        }
    }
    for (size_t j = 0; j < count; j++)
        mobility[j] = steps[j] / (squares[j] - sums[j] * sums[j] / (double)used);
}

static size_t slowest_column(draws_view draws, summary_goal goal) {
    size_t slowest = goal.first, end = goal.first + goal.count;
    double least = INFINITY, mobility[SCREENED_COLUMNS];
    for (size_t first = goal.first; first < end; first += SCREENED_COLUMNS) {
        size_t count = end - first < SCREENED_COLUMNS ? end - first : SCREENED_COLUMNS;
        measure_mobility(draws, first, count, mobility);
        for (size_t j = 0; j < count; j++) {
            if (mobility[j] < least) {
                least = mobility[j];
                slowest = first + j;
            }
        }
    }
    return slowest;
}

/* The worst columns of the last check, or else the one that looks slowest. */
static metro_status fill_suspects(metro_summary *summary, draws_view draws, summary_goal goal,
                                  metro_error *error) {
    size_t suspects[2] = {summary->suspects.ess_column, summary->suspects.rhat_column};
    if (!summary->has_suspects)
        suspects[0] = suspects[1] = slowest_column(draws, goal);
    metro_status status = table_fill(summary, draws, suspects[0], suspects[0] + 1, error);
    return status ? status : table_fill(summary, draws, suspects[1], suspects[1] + 1, error);
}

/* Rounds grow, so that threads have work, and are the same for any number of threads. */
static metro_status fill_until_failure(metro_summary *summary, draws_view draws, summary_goal goal,
                                       metro_error *error) {
    metro_status status = METRO_OK;
    if (goal.count > 1 && draws.draws > 1)
        status = fill_suspects(summary, draws, goal, error);
    for (size_t done = 0; !status && done < goal.count && table_standing(summary, goal).met;) {
        size_t next = done + FIRST_ROUND + done / 2 / COLUMN_BLOCK * COLUMN_BLOCK;
        next = next < goal.count ? next : goal.count;
        status = table_fill(summary, draws, goal.first + done, goal.first + next, error);
        done = next;
    }
    return status;
}

metro_status summary_check(metro_summary *summary, draws_view draws, summary_goal goal,
                           summary_standing *standing, metro_error *error) {
    metro_status status = table_follow(summary, draws, error);
    if (!status)
        status = fill_until_failure(summary, draws, goal, error);
    table_release_panel(summary);
    if (status)
        return status;
    *standing = summary->suspects = table_standing(summary, goal);
    summary->has_suspects = goal.count > 0;
    if (goal.count > 0 && isinf(standing->ess)) /* Nothing moved at all. */
        *standing = (summary_standing){false, 0, INFINITY, goal.first, goal.first};
    return METRO_OK;
}

void summary_serialise(serialiser *c, metro_summary *summary) {
    summary_standing *worst = &summary->suspects;
    SERIALISE(c, summary->has_suspects);
    worst->ess_column = serialise_number(c, worst->ess_column, summary->columns);
    worst->rhat_column = serialise_number(c, worst->rhat_column, summary->columns);
}
