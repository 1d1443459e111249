/* Which coordinates meet in a term of the log density. */
#ifndef METRO_SEARCH_COUPLING_H
#define METRO_SEARCH_COUPLING_H

#include "search/explorer.h"

/* Marks a large set of coordinates of which none moves the slope of another, as a hierarchy's
 * effects are. The Hessian's block for them is diagonal. It marks none where the whole Hessian
 * would take no more passes than finding them does, which is about log(dim). */
metro_status find_uncoupled(explorer *e, const double *scales, bool *is_uncoupled);

#endif
