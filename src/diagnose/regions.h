/* Whether the draws cover the regions of the target that warm-up knows of. */
#ifndef METRO_DIAGNOSE_REGIONS_H
#define METRO_DIAGNOSE_REGIONS_H

#include "adapt/visits.h"
#include "monitor/occupancy.h"

typedef struct region_evidence {
    region_report report;
    contrast passed_over;    /* See visits.h. */
    const region_list *list; /* Those that the chains jump between, or NULL. */
    occupancy draws;
} region_evidence;

struct evidence;
struct findings;

/* As the checks of checks.h. */
bool check_regions(const struct evidence *seen, struct findings *found);

/* Whether the chains jump between regions that are each nearly normal. */
bool regions_are_normal(const struct evidence *seen);

/* How many times as long a run the regions' weights need. Above 1, sampling does not stop. */
double regions_shortfall(const struct evidence *seen);

/* Whether no more sampling can mend what check_regions finds. It is asked at each check of the
 * draws, and ends the run. */
bool regions_are_hopeless(const struct evidence *seen);

#endif
