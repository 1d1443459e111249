/* Chains that have settled apart from the others. They are gathered, so that one preconditioner and
 * one step can suit them all, and the search remembers where they were. */
#ifndef METRO_ADAPT_STRAYS_H
#define METRO_ADAPT_STRAYS_H

#include "base/text.h"
#include "monitor/history.h"
#include "search/search.h"

/* Moves those whose regions have a negligible mass, with a line in `notes`. If `search` is not
 * NULL, also moves those in other modes, which become its candidates. If there were `any`, the
 * window must be surveyed again. */
metro_status gather_strays(ensemble *all, history *past, region_search *search, text *notes,
                           bool *any, metro_error *error);

/* Of the regions that the chains have covered one by one, taken to be products of normals. */
double heaviest_log_mass(const history *past);

#endif
