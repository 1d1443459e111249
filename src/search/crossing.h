/* If modes A and B differ from a mode O in separate coordinates, A + B - O is likely one too. */
#ifndef METRO_SEARCH_CROSSING_H
#define METRO_SEARCH_CROSSING_H

#include "search/peaks.h"

/* Tries the sums that have the summit of `here` as a term. Leaves in the explorer's `now` the
 * highest of those that are at no known mode, and nearly as high as their terms foretell. */
metro_status cross_modes(const peak_list *peaks, explorer *e, const region *here, lane_set *found);

#endif
