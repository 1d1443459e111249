/* A part of the target in which chains have settled, and the normal that was fitted to it. */
#ifndef METRO_DENSITY_REGION_H
#define METRO_DENSITY_REGION_H

#include <math.h>

#include "base/serialiser.h"
#include "density/preconditioner.h"

enum { MOST_REGIONS = MOST_SHAPES };

typedef struct region {
    preconditioner shape;
    lanes *centre, *least, *most; /* Of each coordinate, and the same in every lane. */
    lanes *points;                /* Where chains stood at the end. */
    lanes *summit;                /* Where the highest climb from them ended. */
    struct region_facts {
        double lowest, mean, highest; /* Log densities that are usual in it. */
        double central;               /* That at the centre. */
        double peak;                  /* The highest that a climb from it reached. */
        bool has_summit;              /* That climb arrived at a mode. */
        double log_volume;            /* log det R */
        double least_log_mass, log_mass, most_log_mass;
        double sampled_log_mass; /* By importance sampling alone, which seldom overstates it. */
        double beyond_laplace;   /* How much more log mass it has than its peak shows. */
        double weight; /* Its estimated share, among the regions that chains jump between. */
        double step;   /* As it was tuned there. */
        size_t hits;   /* The climbs from random points that led to it. */
    } facts;
} region;

/* Starts as {0}. */
typedef struct region_list {
    region at[MOST_REGIONS];
    size_t count;
} region_list;

#define FOR_REGIONS(part, list)                                                                    \
    for (region *part = (list)->at; part < (list)->at + (list)->count; part++)

/* Appends one with a copy of `shape`. The list must have room. */
metro_status regions_add(region_list *list, const preconditioner *shape, metro_error *error);

/* `copy` starts as {0}. */
metro_status regions_copy(region_list *copy, const region_list *model, metro_error *error);
void regions_remove(region_list *list, size_t index);
void regions_close(region_list *list);
void regions_serialise(serialiser *c, region_list *list, const lane_ops *ops, size_t dim);

/* Whether its normal fits it closely. Only then do the bounds on its mass meet. */
static inline bool region_is_normal(const region *part) {
    return part->facts.most_log_mass - part->facts.least_log_mass < 0.2;
}

/* No normal comes near to describing it, as when its chains were in different modes. */
static inline bool region_is_mixed(const region *part) {
    return part->facts.most_log_mass - part->facts.least_log_mass > 3;
}

/* Makes x its centre and its summit, with the extent of its normal. */
void region_centre_at(region *part, const double *x);

/* Sets z = R^-1 (x - centre), and returns its sum of squares. */
lanes region_whiten(const region *part, const lanes *x, lanes *z);

/* Whether a coordinate's value is within its extent, if that is made so many times as wide. */
static inline bool region_spans(const region *part, size_t i, double x, double times) {
    double least = part->least[i].at[0], most = part->most[i].at[0];
    return fabs(2 * x - least - most) < times * (most - least);
}

static inline bool region_surrounds(const region *part, const double *x) {
    bool spans = true;
    for (size_t i = 0; spans && i < part->shape.dim; i++)
        spans = region_spans(part, i, x[i], 1);
    return spans;
}

/* The lanes whose x is well inside a normal region, at a log density that is usual there. `work` is
 * dim lanes.
 */
lane_set region_holds(const region *part, const lanes *log_density, const lanes *x, lanes *work);

/* Each region's share of the density at x, in a mixture of Student's t with their weights. */
void regions_share(const region_list *list, const lanes *x, lanes *shares, lanes *work);

#endif
