#ifndef METRO_ADAPT_STRAYS_H
#define METRO_ADAPT_STRAYS_H

#include "base/text.h"
#include "monitor/history.h"
#include "search/divides.h"

/* Moves each chain that a surveyed window shows to be stuck in a region of negligible mass, or
 * frozen at a negligible density, to where a sound chain is. Adds a line to `notes` if there are
 * any, and then the window must be surveyed again. */
metro_status restart_strays(ensemble *all, history *past, uint64_t now, text *notes, bool *any,
                            metro_error *error);

/* Adds a divide wherever two chains are at rest, far apart, in regions of comparable mass.
 * Forgets those between regions that have turned out to be negligible. */
void note_divides(const history *past, divide_list *divides);

/* Sets its share of the mass, beside that of the region where the chains are. */
void weigh_summit(const history *past, summit *top);

#endif
