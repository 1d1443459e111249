/* A first guess at the mass around a point, from the curvature there. */
#ifndef METRO_SEARCH_LAPLACE_H
#define METRO_SEARCH_LAPLACE_H

#include "search/explorer.h"

typedef struct laplace {
    bool is_mode; /* It is cleared if x is on a slope. If it comes clear, only the diagonal is used.
                   */
    /* NaN at a saddle, and 0 if it is unknown. Otherwise the whitened step is in `shift`. */
    double newton_gain;
    bool is_definite;   /* The whole curvature was resolved, and is that of a peak. */
    double log_volume;  /* Of the mass over the density at x. */
    double least_width; /* Along a direction of `near`, in its units. */
} laplace;

/* For a point of a profile (profile.h). */
typedef struct profile_shape {
    const lanes *is_free;     /* As in climb.h. A coordinate that is not keeps its width. */
    const bool *is_uncoupled; /* See coupling.h. */
} profile_shape;

/* Laplace's approximation at x, from differences along the directions of `near`. */
metro_status laplace_at(explorer *e, const preconditioner *near, const double *x,
                        const profile_shape *profile, laplace *fit);

/* Whether it would use the whole of the curvature. */
bool laplace_factorises_profile(const explorer *e, const bool *is_uncoupled);

/* Makes `shape`, which is near the mode x, the covariance of the normal there. If `held`
 * is a coordinate and not dim, it keeps its width, and `shape` must come with no correlations. */
metro_status laplace_fit_shape(explorer *e, const double *x, size_t held, preconditioner *shape,
                               bool *fits);

#endif
