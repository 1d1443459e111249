/* Where the target's arithmetic gives out. A sampler rejects NaN or plus infinity as it does a
 * point outside the support, which is harmless only if the density has fallen to nothing by there.
 */
#ifndef METRO_MONITOR_EDGES_H
#define METRO_MONITOR_EDGES_H

#include "kernels/group.h"

typedef struct edge_survey {
    int tried, notable; /* Of the lanes. */
    double reach; /* How much more mass lies past the first notable edge than proposals find there;
                     from 1. */
    metro_error reason; /* Why the target fails past it, if it can say. */
} edge_survey;

/* Bisects between each chain and the latest point at which it met either, and adds to the survey.
 * An edge is notable if the log density there is above `least` and not on its way to minus
 * infinity. The first such edge goes into `place`, which has dim entries. The chains are left as
 * they are. */
metro_status edges_survey(const group *chains, void *workspace, double least, edge_survey *survey,
                          double *place, metro_error *error);

#endif
