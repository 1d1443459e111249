/* What a surveyed window says of how the chains are mixing. */
#ifndef METRO_MONITOR_MIXING_H
#define METRO_MONITOR_MIXING_H

#include "monitor/history.h"

/* The correlation time, in iterations, of the slowest coordinate. Chains that disagree make it
 * long, and chains that all stand still make it infinite. */
metro_status mixing_time(const history *past, double *tau, metro_error *error);

/* Whether the log density is clearly higher or lower at the window's end than at its start. */
bool mixing_drifts(const history *past);

/* The iteration after the last at which some chain was far below where all are now; or 0. */
uint64_t mixing_arrival(const history *past);

#endif
