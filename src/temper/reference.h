/* The hot end of a ladder: a multivariate Student's t on the unconstrained scale. Its tails are
 * heavier than those of most targets, which keeps the variance of the stepping stones finite. */
#ifndef METRO_TEMPER_REFERENCE_H
#define METRO_TEMPER_REFERENCE_H

#include "monitor/history.h"
#include "temper/scatter.h"

typedef struct reference {
    preconditioner whitener; /* Its R is L^-1, where L L' is the scale matrix. */
    lanes *centre;           /* The same in every lane. */
    double log_constant;
} reference;

/* How a reference covers the points that it is fitted to. */
typedef enum reference_width {
    REFERENCE_FAR, /* Several units beyond them, to find other modes. */
    REFERENCE_NEAR
} reference_width;

/* Starts as REFERENCE_FAR around the origin. */
metro_status reference_open(reference *q, const lane_ops *ops, size_t dim, metro_error *error);
void reference_close(reference *q);
void reference_serialise(serialiser *c, reference *q);

/* To the history's window. `scatter` is zeroed scratch, of scatter_size lanes. */
void reference_fit(reference *q, const history *past, reference_width width, lanes *scatter);

/* The normalised log density. `gradient` may be NULL. `scratch` is 2 dim lanes. */
lanes reference_density(const reference *q, const lanes *x, lanes *gradient, lanes *scratch);

/* Sets `next.x` of the group, with its random numbers. */
void reference_draw(const reference *q, group *chains);

#endif
