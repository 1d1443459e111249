/* Whether draws can be trusted: they pass when no finding fails them. */
#ifndef METRO_DIAGNOSE_VERDICT_H
#define METRO_DIAGNOSE_VERDICT_H

#include "diagnose/findings.h"

/* Adds the findings: the symptoms, then their cause, then notes. Any summary must be complete. */
metro_outcome diagnose(const evidence *seen, findings *found);

/* Gives a complete summary its verdict from the draws alone, where no run vouches for them. */
metro_status diagnose_draws(metro_summary *summary, draws_view draws, metro_error *error);

#endif
