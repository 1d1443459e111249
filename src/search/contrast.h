/* How a second mode differs from a region, in the model's own parameters. */
#ifndef METRO_SEARCH_CONTRAST_H
#define METRO_SEARCH_CONTRAST_H

#include "density/region.h"
#include "search/explorer.h"

typedef struct contrast {
    enum { CONTRAST_PLAIN, CONTRAST_SWAP, CONTRAST_SIGN } kind; /* The last two are mirrors. */
    size_t column,
        partner; /* Of the target: the one that differs most, and whose value it takes. */
    double here, there;
} contrast;

/* The mode is at x, and its peak has that log density. */
metro_status contrast_with(explorer *e, const region *here, const double *x, double peak,
                           contrast *found);

#endif
