/* The statistics of a few adjacent columns of draws. */
#ifndef METRO_STATS_COLUMN_H
#define METRO_STATS_COLUMN_H

#include "lanes/lanes.h"
#include "metrolane.h"
#include "stats/draws.h"

/* Adjacent columns share cache lines, so they are copied out together. */
enum { COLUMN_BLOCK = 8 };

/* With fewer draws in a chain, the sum of correlations has no room to start. */
enum { LEAST_DRAWS_TO_TELL = 10 };

/* Scratch memory for one thread and one shape of draws. */
typedef struct column_workspace column_workspace;

/* The number of values that are ranked: of an odd number of draws, the middle one is left out. */
static inline size_t ranked_count(draws_view draws) {
    return draws.draws / 2 * 2 * draws.chains;
}

/* `scores` is from normal_scores_new(ranked_count(draws)), and must outlive the result. Release it
 * with free(). NULL if memory runs out. */
column_workspace *column_workspace_new(draws_view draws, const double *scores, simd_level level);

metro_statistics undefined_statistics(const char *name);

/* Fills all but the name of each of rows[0 .. count), where count <= COLUMN_BLOCK. */
void describe_columns(column_workspace *w, draws_view draws, size_t first, size_t count,
                      metro_statistics *rows);

#endif
