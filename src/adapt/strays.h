#ifndef METRO_ADAPT_STRAYS_H
#define METRO_ADAPT_STRAYS_H

#include "adapt/history.h"
#include "base/text.h"

/* Moves each chain that a surveyed window shows to be stuck in a region of negligible mass, or
 * frozen at a negligible density, to where a sound chain is. Adds a line to `notes` if there are
 * any, and then the window must be surveyed again. */
metro_status restart_strays(ensemble *all, history *past, text *notes, bool *any,
                            metro_error *error);

#endif
