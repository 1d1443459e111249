/* Whether two modes are mirror images: copies of one another under a change of signs or of labels.
 *
 * The map itself cannot be read off and applied, since columns that barely move may or may not take
 * part in it. So this tests what any such map implies. The peaks are equally high, they have the
 * same mass by Laplace's approximation, and every column that moves takes another's value, or minus
 * a value, or for a probability its complement. */
#ifndef METRO_SEARCH_MIRROR_H
#define METRO_SEARCH_MIRROR_H

#include "search/contrast.h"

/* Climbs from the region's summit, and from x, to the very peaks. Leaves those in `peaks`, which
 * has room for two points, and says whether they agree in height and in mass. */
metro_status mirror_compare_peaks(explorer *e, const region *here, const double *x, double *peaks,
                                  bool *agree);

/* The parameters' columns at the two peaks, and their sd around the first. */
typedef struct peak_columns {
    size_t count;
    const double *here, *there, *sd;
} peak_columns;

/* If every column that moves is explained, sets the kind, and the column that shows it best. */
void mirror_explain(const peak_columns *at, contrast *found);

#endif
