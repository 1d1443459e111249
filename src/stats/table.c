/* Works out a summary's missing rows, on as many threads as pay. */
#include "stats/table.h"

#include <stdlib.h>

#include "stats/ranks.h"
#include "target/data.h"

/* With less work than this for each, threads cost more than they save. */
enum { VALUES_PER_THREAD = 32768 };

/* The draws of one column that all threads together may hold, at about 110 bytes each. */
enum { MOST_DRAWS_AT_WORK = 1 << 20 };

/* Each thread that copies a panel has a window of the file in memory. */
enum { MOST_COPYING = 4 };

void table_release_scratch(metro_summary *summary) {
    for (size_t t = 0; summary->workspaces && t < summary->threads; t++) {
        free(summary->workspaces[t]);
        summary->workspaces[t] = NULL;
    }
    table_release_panel(summary);
    pool_stop(summary->pool);
    summary->pool = NULL;
    free(summary->scores);
    summary->scores = NULL;
}

metro_status table_follow(metro_summary *summary, draws_view draws, metro_error *error) {
    if (draws.draws == summary->draws && draws.chains == summary->chains)
        return METRO_OK;
    if (draws.chains == 0 || draws.chains > INT32_MAX || draws.draws > INT32_MAX / draws.chains)
        return fail(error, METRO_ERROR_USAGE,
                    "a summary takes at least one chain and at most %d draws in all, not %zu "
                    "chains of %zu",
                    INT32_MAX, draws.chains, draws.draws);
    table_release_scratch(summary);
    summary->draws = draws.draws;
    summary->chains = draws.chains;
    for (size_t i = 0; i < summary->shown_count; i++)
        summary->missing[summary->shown[i]] = true;
    return METRO_OK;
}

static size_t useful_threads(const metro_summary *summary, draws_view draws) {
    size_t by_blocks = (summary->shown_count + COLUMN_BLOCK - 1) / COLUMN_BLOCK;
    size_t by_values = 1 + summary->shown_count * draws.draws * draws.chains / VALUES_PER_THREAD;
    size_t useful = by_blocks < by_values ? by_blocks : by_values;
    size_t by_memory = MOST_DRAWS_AT_WORK / (draws.draws * draws.chains + 1) + 1;
    useful = useful < by_memory ? useful : by_memory;
    return useful < summary->threads ? useful : summary->threads;
}

static bool prepare_scratch(metro_summary *summary, draws_view draws, size_t threads) {
    if (threads > 1 && !summary->pool)
        summary->pool = pool_start(threads);
    size_t ranked = ranked_count(draws);
    if (ranked && !summary->scores && !(summary->scores = normal_scores_new(ranked)))
        return false;
    for (size_t t = 0; t < threads; t++) {
        if (!summary->workspaces[t])
            summary->workspaces[t] = column_workspace_new(draws, summary->scores, summary->level);
        if (!summary->workspaces[t])
            return false;
    }
    return true;
}

typedef struct fill_job {
    metro_summary *summary;
    draws_view draws;
    size_t first, end;
    size_t offset; /* The column with which `draws` begins. */
} fill_job;

static void fill_block(void *context, size_t block, size_t thread) {
    const fill_job *job = context;
    metro_summary *summary = job->summary;
    size_t start = job->first + block * COLUMN_BLOCK;
    size_t end = start + COLUMN_BLOCK < job->end ? start + COLUMN_BLOCK : job->end;
    for (size_t stop = start; start < end; start = ++stop) {
        for (; stop < end && summary->missing[stop]; stop++)
            summary->missing[stop] = false;
        if (stop > start)
            describe_columns(summary->workspaces[thread], job->draws, start - job->offset,
                             stop - start, summary->rows + start);
    }
}

static size_t next_missing(const metro_summary *summary, size_t first, size_t end) {
    while (first < end && !summary->missing[first])
        first++;
    return first;
}

typedef struct copy_job {
    const metro_summary *summary;
    draws_view draws;
    size_t parts;
} copy_job;

static void copy_part(void *context, size_t part, size_t thread) {
    const copy_job *job = context;
    const column_panel *panel = &job->summary->panel;
    (void)thread;
    draws_copy_rows(job->draws, job->draws.draws * part / job->parts,
                    job->draws.draws * (part + 1) / job->parts, panel->first, panel->count,
                    panel->values);
}

/* Makes the panel hold the column `first`. It takes later columns too, which a check's next round
 * will want. False if no panel pays, or there is no memory for one. */
static bool cover_by_panel(metro_summary *summary, draws_view draws, size_t first, size_t threads) {
    column_panel *panel = &summary->panel;
    if (first >= panel->first && first < panel->first + panel->count)
        return true;
    const size_t width = draws_panel_width(draws) / COLUMN_BLOCK * COLUMN_BLOCK;
    if (width >= 2 * (size_t)COLUMN_BLOCK && !panel->values)
        panel->values = new_doubles(draws.draws * draws.chains * width);
    if (!panel->values)
        return false;
    panel->first = first;
    panel->count = width < draws.columns - first ? width : draws.columns - first;
    copy_job job = {summary, draws, threads < MOST_COPYING ? threads : MOST_COPYING};
    pool_run(threads > 1 ? summary->pool : NULL, copy_part, &job, job.parts);
    return true;
}

void table_release_panel(metro_summary *summary) {
    free(summary->panel.values);
    summary->panel = (column_panel){0};
}

metro_status table_fill(metro_summary *summary, draws_view draws, size_t first, size_t end,
                        metro_error *error) {
    first = next_missing(summary, first, end);
    if (first == end)
        return METRO_OK;
    if (chains_are_long(draws))
        return table_fill_long(summary, draws, first, end, error);
    const bool has_blocks = end - first > COLUMN_BLOCK;
    size_t threads = has_blocks ? useful_threads(summary, draws) : 1;
    if (!prepare_scratch(summary, draws, threads))
        return fail_memory(error);
    while (first < end) {
        const column_panel *panel = &summary->panel;
        fill_job job = {summary, draws, first, end, 0};
        if (has_blocks && cover_by_panel(summary, draws, first, threads)) {
            job.draws = (draws_view){panel->values, draws.draws, draws.chains, panel->count, NULL};
            job.offset = panel->first;
            job.end = panel->first + panel->count < end ? panel->first + panel->count : end;
        }
        pool_run(threads > 1 ? summary->pool : NULL, fill_block, &job,
                 (job.end - first + COLUMN_BLOCK - 1) / COLUMN_BLOCK);
        first = next_missing(summary, job.end, end);
    }
    return METRO_OK;
}

metro_status summary_complete(metro_summary *summary, draws_view draws, metro_error *error) {
    metro_status status = table_follow(summary, draws, error);
    if (!status)
        status = table_fill(summary, draws, 0, summary->columns, error);
    table_release_scratch(summary);
    return status;
}
