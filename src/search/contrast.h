/* How a second mode differs from a region, in the model's own parameters. */
#ifndef METRO_SEARCH_CONTRAST_H
#define METRO_SEARCH_CONTRAST_H

#include "density/region.h"
#include "search/explorer.h"

typedef struct contrast {
    enum { CONTRAST_PLAIN, CONTRAST_SWAP, CONTRAST_SIGN } kind; /* The last two are mirrors. */
    bool is_concentric; /* They share a centre, and differ in width. */
    size_t column;      /* Of the target: the one that differs most. */
    size_t partner;     /* In a swap, the one whose value it takes. */
    double here, there, sd_here, sd_there;
} contrast;

/* The mode is at x, and its peak has that log density. Its sd is taken to be the region's. */
metro_status contrast_with(explorer *e, const region *here, const double *x, double peak,
                           contrast *found);

metro_status contrast_regions(explorer *e, const region *here, const region *there,
                              contrast *found);

#endif
