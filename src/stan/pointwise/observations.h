/* From the records of one draw to the observations: which term belongs to which. */
#ifndef METRO_STAN_POINTWISE_OBSERVATIONS_H
#define METRO_STAN_POINTWISE_OBSERVATIONS_H

#include "stan/pointwise/records.h"
#include "target/data.h"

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

/* What the steps of that share. */

/* Elements of variables are numbered through all variables, and are called rows here. */
typedef struct data_rows {
    const char *name;
    int table, rank;
    size_t shape[MAX_RANK];
    long first, count;
    bool has_density;           /* So it is an outcome, and not a bound of censoring. */
    bool repeats, has_own_rows; /* Of a bound. */
    int leader;                 /* The first of the variables that are observed jointly with it. */
} data_rows;

/* A row of the data, or else one use of a value that many observations share. */
typedef struct node {
    long leader; /* Toward the first of the nodes that make one observation. */
    int variable;
    int offset; /* Of a term that joins it with others. */
    bool is_met, has_density, is_taken;
    long observation;
} node;

typedef struct row_set {
    compilation *c;
    const source_file *source;
    LIST(data_rows) variables;
    LIST(node) nodes;
    long row_count; /* The other nodes come after these. */
} row_set;

/* arrange.c */

long leader_of(row_set *rows, long at);
void join_rows(row_set *rows, long a, long b);

/* Numbers the observations of the nodes that were met, by variable and then by row. */
void arrange_observations(row_set *rows, observation_set *found);

#endif
