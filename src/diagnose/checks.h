/* The checks. Each adds what it finds, and gives whether that fails the draws. They need a complete
 * summary and its standing. */
#ifndef METRO_DIAGNOSE_CHECKS_H
#define METRO_DIAGNOSE_CHECKS_H

#include "diagnose/findings.h"
#include "diagnose/policy.h"

/* mixing.c: for any draws. */
bool check_mixing(const evidence *seen, findings *found);
bool check_copies(const evidence *seen, findings *found);
bool check_divergent_column(const evidence *seen, findings *found);
void note_uncertain_tau(const evidence *seen, findings *found);

/* The rest are for runs. */
bool check_modes(const evidence *seen, findings *found);
bool check_rounding(const evidence *seen, findings *found);
bool check_infinities(const evidence *seen, findings *found);
bool check_transitions(const evidence *seen, findings *found);

/* doubts.c. Some targets have a part that chains reach seldom and leave slowly. A run that meets it
 * goes on for long, and one that does not stops early and without it, so stopping at the goal would
 * favour the runs that are wrong. The first says whether a run at its goal should go well past it;
 * the second, whether a kernel that cannot refine its steps has clearly met a neck. */
bool doubts_remain(const evidence *seen, int prolongations);
bool doubts_blocked_neck(const evidence *seen);

#endif
