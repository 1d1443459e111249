/* Probes that find the coordinates that are scales, and what lies along them. */
#ifndef METRO_SEARCH_SCALES_H
#define METRO_SEARCH_SCALES_H

#include "density/region.h"
#include "search/explorer.h"

/* A scale is known by its effect and not by its type, so a log that the user has taken counts too.
 */
typedef struct scale_list {
    double *falls;   /* Of the log density on each one's steep side, signed by that side; else 0. */
    bool *is_sd;     /* It falls as a standard deviation's does, and not as a log rate's. */
    bool *is_skewed; /* It may be a scale, though the falls could differ so by chance. */
    bool *is_uncoupled; /* For their profiles; see coupling.h. */
} scale_list;

metro_status find_scales(explorer *e, const region *here, scale_list scales);

/* How far the search may move a coordinate. A scale is an exponent, and a logit soon meets its
 * bounds. */
double most_move(const explorer *e, const double *falls, size_t i);

/* The scale after `last`, from the steepest down. The order begins and ends with dim. */
size_t next_scale(const double *falls, size_t dim, size_t last);

/* Moves all the standard deviations at once, and lets the rest climb. Those that would then go
 * further out `are_suspect`. The lane of `now` with the most of them is the `best`. */
metro_status probe_sds_together(explorer *e, const region *here, scale_list scales,
                                bool *are_suspect, int *best);

/* A mode of the distance from the region's centre, beyond the region: a wider one around it. If the
 * log mass is finite, its point is in `x`. */
metro_status probe_radius(explorer *e, const region *here, double *x, double *log_density,
                          double *log_mass);

#endif
