/* Which terms of a model block are its likelihood, and which observation each belongs to. */
#ifndef METRO_STAN_OBSERVATIONS_H
#define METRO_STAN_OBSERVATIONS_H

#include "stan/ast.h"

/* What a value may depend on. */
enum {
    FLOW_PARAMETER = 1,
    FLOW_DATA = 2,   /* Other than as the settings of a prior. */
    FLOW_ROWS = 4,   /* Such data as may be observations. */
    FLOW_SCORE = 8,  /* A density of data. */
    FLOW_MIXED = 16, /* A density of something made of both rows and parameters. */
    FLOW_PRIOR = 32, /* A density of parameters, but not a tail. */
};

typedef struct flows {
    int *of_variable; /* By index. */
} flows;

/* flows.c */

flows find_flows(stan_program *program);
int flow_of(const flows *known, const stan_expr *expr);

/* What decides whether the statement's body runs, and how often. */
int flow_of_control(const flows *known, const stan_stmt *statement);

/* A call of a log density; and that or a call of a log tail. */
bool is_whole_density(const stan_expr *expr);
bool is_density_call(const stan_expr *expr);

/* A term of the likelihood. One with a `pass` is part of the observation that a pass through that
 * loop makes. Any other is an observation for each element of its outcome. */
typedef struct observed_term {
    const stan_stmt *statement, *pass;
    stan_expr *value;
    bool is_negated;
} observed_term;

typedef LIST(observed_term) observed_terms;

/* observations.c. Reports a statement that cannot be placed for certain. */
observed_terms find_observations(stan_program *program, const flows *known);

/* Whether the density takes its outcome's elements one at a time; or else in slices. */
bool is_mapped_density(const stan_expr *call);

#endif
