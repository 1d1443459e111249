/* What the steps of find_observations share. */
#ifndef METRO_STAN_POINTWISE_FINDER_H
#define METRO_STAN_POINTWISE_FINDER_H

#include "stan/pointwise/observations.h"
#include "target/data.h"

/* Elements of variables are numbered through all variables, and are called rows here. */
typedef struct data_rows {
    const char *name;
    int table, rank;
    size_t shape[MAX_RANK];
    long first, count;
    bool has_density;                /* So it is an outcome, and not a bound of censoring. */
    bool repeats, has_own_rows;      /* Of a bound. */
    const struct data_rows *decider; /* What the condition around its densities reads, or NULL. */
    int leader; /* The first of the variables that are observed jointly with it. */
} data_rows;

/* A row of the data, or else one use of a value that many observations share. */
typedef struct node {
    long leader; /* Toward the first of the nodes that make one observation. */
    int variable;
    int offset; /* Of a term that joins it with others. */
    bool is_met, has_density, is_taken;
    bool admits_density; /* A density ran under a condition on this row. */
    long observation;
} node;

typedef struct row_set {
    compilation *c;
    const source_file *source;
    LIST(data_rows) variables;
    LIST(node) nodes;
    long row_count; /* The other nodes come after these. */
} row_set;

enum { NO_NODE = -1, MANY_NODES = -2 };

/* What a source holds densities of. */
typedef struct content {
    long row; /* One of them, an outcome if there is any; or NO_NODE. */
    bool is_whole, is_first_row, has_prior;
    bool has_many_rows; /* Of one variable. */
    const char *fault;
} content;

typedef struct join {
    long sources[2];
    int offset; /* Of a term that observes it, plus 1; or 0. */
    content holds;
} join;

/* A statement as it ran once, or a pass through a loop. */
typedef struct neighbourhood {
    long node;  /* Its one observation, or NO_NODE or MANY_NODES. */
    long slice; /* Likewise, the first row with the same first index as all of them. */
    bool has_prior;
} neighbourhood;

typedef struct statement_run {
    neighbourhood own;
    int loop, pass, first_term, term_count;
    long condition;
} statement_run;

typedef struct term_run {
    int statement, number, offset, flags;
    int first, count; /* Its elements. */
    double weight;
} term_run;

typedef struct element {
    int term;
    long source, node;
    bool is_prior;
} element;

/* What a term of the text adds up to, over the whole draw. */
typedef struct tally {
    double observing, unplaced;
    const term_run *any;
    bool with_parameter;
} tally;

typedef struct finder {
    row_set rows;
    LIST(join) joins;
    LIST(statement_run) statements;
    LIST(term_run) terms;
    LIST(element) elements;
    LIST(neighbourhood) passes;
    LIST(bool) loop_observes;
    LIST(tally) tallies;
    observation_set found;
} finder;

/* read.c */

void read_records(finder *f, const double *output, const char *const *names);
void read_joins(finder *f);
long add_node(finder *f, int variable);
data_rows *variable_of(const finder *f, long at);
content content_of(const finder *f, long source);

/* Whether the node is a row of a container that has a density. */
bool is_outcome(const finder *f, long row);

/* A density that is taken away only normalises another, and a tail with no parameter is a constant.
 */
bool observes(const term_run *t, bool is_whole);

/* arrange.c */

long leader_of(row_set *rows, long at);
void join_rows(row_set *rows, long a, long b);

/* Numbers the observations of the nodes that were met, by variable and then by row. */
void arrange_observations(row_set *rows, observation_set *found);

#endif
