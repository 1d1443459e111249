#ifndef METRO_STATS_DRAWS_H
#define METRO_STATS_DRAWS_H

#include <stddef.h>

/* Draws that something else owns, laid out as in draws.npy: (draws, chains, columns). */
typedef struct draws_view {
    const double *values;
    size_t draws, chains, columns;
    const double *mapped; /* The same as `values`, if those are a read-only mapping of a file. */
} draws_view;

void draws_let_go(draws_view draws, size_t draw);

/* Whoever reads all the draws in order calls this before each. Then a large file never takes up
 * more than a window of this process's memory. */
static inline void draws_passing(draws_view draws, size_t draw) {
    if (draws.mapped && draws.mapped == draws.values)
        draws_let_go(draws, draw);
}

/* Each pass over such a file costs as much as mapping it, so many passes over a few columns should
 * read a copy of many. This is how many, or 0 if passes are cheap. */
size_t draws_panel_width(draws_view draws);
draws_view draws_copy_panel(draws_view draws, size_t first, size_t count, double *panel);
void draws_copy_rows(draws_view draws, size_t from, size_t to, size_t first, size_t count,
                     double *panel); /* A part of that: the draws in [from, to). */

/* Of more than MOST_UNNESTED chains, chain c belongs to family c % FAMILIES. */
enum { FAMILIES = 8, MOST_UNNESTED = 16 };

/* `out` is chains x draws x count. */
void draws_copy_by_chain(draws_view draws, const size_t *columns, size_t count, double *out);

#endif
