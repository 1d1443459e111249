/* The checks. Each adds what it finds, and gives whether that fails the draws. They need a complete
 * summary and its standing. */
#ifndef METRO_DIAGNOSE_CHECKS_H
#define METRO_DIAGNOSE_CHECKS_H

#include "base/policy.h"
#include "diagnose/findings.h"

/* mixing.c: for any draws. */
bool check_mixing(const evidence *seen, findings *found);
bool check_copies(const evidence *seen, findings *found);
bool check_divergent_column(const evidence *seen, findings *found);
void note_uncertain_tau(const evidence *seen, findings *found);

/* The rest are for runs. */
void note_derived(const evidence *seen, findings *found);
bool check_modes(const evidence *seen, findings *found);
bool check_rounding(const evidence *seen, findings *found);
bool check_arithmetic(const evidence *seen, findings *found);
bool check_transitions(const evidence *seen, findings *found);
bool edge_is_unsettled(const evidence *seen);
bool divergences_are_many(const evidence *seen);

#endif
