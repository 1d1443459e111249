/* From the records of one draw to the observations: which term belongs to which. */
#ifndef METRO_STAN_POINTWISE_OBSERVATIONS_H
#define METRO_STAN_POINTWISE_OBSERVATIONS_H

#include "stan/pointwise/records.h"

/* The value of an element of a term is at `position` in the output. */
typedef struct share {
    size_t position;
    long observation; /* Among those of all variables; or NO_OBSERVATION, for the prior. */
    int offset;       /* Of the term, in the text. */
} share;

enum { NO_OBSERVATION = -1 };

typedef struct observation_set {
    LIST(metro_observed) variables;
    size_t count;
    LIST(share) shares;
} observation_set;

/* `names` are those of the records' variables. The result is in c's pool. Reports a term that
 * cannot be placed for certain. */
observation_set find_observations(compilation *c, const source_file *source, const double *output,
                                  const char *const *names);

#endif
