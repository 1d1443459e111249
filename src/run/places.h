/* Where the chains stand, and whether the target still has the log densities that it had there. A
 * chain's place is its log density, and then its coordinates or its opaque state. */
#ifndef METRO_RUN_PLACES_H
#define METRO_RUN_PLACES_H

#include "run/run.h"

typedef enum agreement { SAME_BITS, SAME_BUT_ROUNDING, DIFFERENT } agreement;

/* Those of all the chains. */
size_t places_bytes(const metro_run *run);
void places_put(record_writer *out, const metro_run *run);

/* Leaves the places in each group's `next`, and finds how the target agrees with them. */
metro_status places_try(metro_run *run, const char *places, agreement *worst, metro_error *error);

/* After that: the least and the most by which their log densities are above the target's. */
void places_measure_change(const metro_run *run, const char *places, double *least, double *most);

/* Callbacks may depend on data that the library never sees. These refuse any that have changed
 * since the chains got where they are, or since the last saved draw. */
metro_status places_check_now(metro_run *run, metro_error *error);
metro_status places_check_last_draw(metro_run *run, metro_error *error);

metro_status fail_other_density(metro_error *error);

#endif
