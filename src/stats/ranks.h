/* Rank normalisation (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021). */
#ifndef METRO_STATS_RANKS_H
#define METRO_STATS_RANKS_H

#include "stats/sort.h"

/* The normal scores of the ranks 1, 1.5, 2, ..., count, which ties can all give. Release them with
 * free(). NULL if memory runs out. */
double *normal_scores_new(size_t count);

/* Gives each sorted value the score of its average rank, at the place that it came from. Overwrites
 * the sorter's keys. */
void assign_scores(const sorter *s, size_t count, const double *scores, double *out);

/* The same for the distances of an even number of values from their median. Overwrites all of the
 * sorter. */
void assign_folded_scores(const sorter *s, size_t count, const double *scores, double *out);

#endif
