/* Which of a target's columns a run keeps. */
#ifndef METRO_RUN_SELECTION_H
#define METRO_RUN_SELECTION_H

#include "target/target.h"

/* `keep` lists variables and elements with commas between them, as in "mu, L[2,1], theta.3". Sets
 * the entry of `chosen` for each column that it names. */
metro_status select_columns(const metro_target *target, const char *keep, bool *chosen,
                            metro_error *error);

#endif
