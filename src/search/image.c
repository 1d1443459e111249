#include "search/image.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"
#include "search/laplace.h"

enum { RATIOS = 2 * LANES, TRIMMED = 2 };

/* Along each axis. */
static metro_status find_widths(explorer *e, const region *near, const double *x, double *widths,
                                bool *are_found) {
    preconditioner axes = preconditioner_axes(&near->shape);
    axes.scales = memcpy(widths, axes.scales, axes.dim * sizeof *widths);
    return laplace_fit_shape(e, x, axes.dim, &axes, are_found);
}

static void stretch_shape(preconditioner *shape, const double *factors) {
    size_t dim = shape->dim;
    for (size_t i = 0; i < dim; i++) {
        shape->scales[i] *= factors[i];
        for (size_t j = 0; shape->factor && j <= i; j++)
            shape->factor[i * dim + j] *= factors[i];
        for (size_t r = 0; r < shape->rank; r++)
            shape->scaled[r * dim + i] *= factors[i];
    }
}

static void map_places(region *part, const region *source, const double *x, const double *factors) {
    lanes *to[] = {part->centre, part->least, part->most, part->points, part->summit};
    const lanes *from[] = {source->centre, source->least, source->most, source->points,
                           source->summit};
    for (size_t n = 0; n < sizeof to / sizeof *to; n++) {
        for (size_t i = 0; i < part->shape.dim; i++) {
            FOR_LANES (k)
                to[n][i].at[k] = x[i] + factors[i] * (from[n][i].at[k] - source->summit[i].at[0]);
        }
    }
}

/* At the region's points, and then at their reflections in its centre. */
static metro_status evaluate_points(explorer *e, const region *part, double *log_densities) {
    for (size_t side = 0; side < 2; side++) {
        const lanes of_centre = lanes_of(side ? 2 : 0), of_point = lanes_of(side ? -1 : 1);
        e->lanes.ops->combine(e->lanes.dim, &of_centre, part->centre, &of_point, part->points,
                              e->lanes.next.x);
        TRY(explorer_evaluate(e));
        memcpy(log_densities + side * LANES, e->lanes.next.log_density, sizeof(lanes));
    }
    return METRO_OK;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median log ratio of the densities, or NaN if the ratios disagree. A few may, since a chain
 * can have been in another mode. */
static metro_status find_rise(explorer *e, const region *part, const region *source, double *rise) {
    double ratios[RATIOS], at_source[RATIOS];
    TRY(evaluate_points(e, part, ratios));
    TRY(evaluate_points(e, source, at_source));
    bool are_valid = true; /* Chains will start from the points. */
    for (size_t n = 0; n < RATIOS; n++) {
        are_valid &= n >= LANES || isfinite(ratios[n]);
        ratios[n] = isnan(ratios[n] - at_source[n]) ? INFINITY : ratios[n] - at_source[n];
    }
    qsort(ratios, RATIOS, sizeof *ratios, by_value);
    bool agree = ratios[RATIOS - 1 - TRIMMED] - ratios[TRIMMED] < IMAGE_MISFIT;
    *rise = are_valid && agree ? ratios[LANES] : NAN;
    return METRO_OK;
}

static struct region_facts raised(struct region_facts facts, double rise, double log_volume) {
    double gain = rise + log_volume - facts.log_volume;
    facts.lowest += rise;
    facts.mean += rise;
    facts.highest += rise;
    facts.central += rise;
    facts.log_volume = log_volume;
    facts.least_log_mass += gain;
    facts.log_mass += gain;
    facts.most_log_mass += gain;
    facts.sampled_log_mass += gain;
    return facts;
}

/* A peak within the source may be its own summit, or one of many that are alike. */
static bool is_distinct(const region *part, const region *source) {
    bool is_apart = preconditioner_log_volume(&part->shape) < source->facts.log_volume - VALLEY / 2;
    for (size_t i = 0; !is_apart && i < part->shape.dim; i++)
        is_apart = !region_spans(source, i, part->centre[i].at[0], 1);
    return is_apart;
}

/* `work` has 3 dim entries. */
static metro_status map_region(region *part, const region *source, explorer *e, const double *x,
                               double *work, double *rise) {
    size_t dim = e->lanes.dim;
    double *factors = work, *widths = work + dim, *summit = work + 2 * dim;
    bool are_found;
    lane_get(source->summit, 0, dim, summit);
    TRY(find_widths(e, source, x, factors, &are_found));
    TRY(are_found ? find_widths(e, source, summit, widths, &are_found) : METRO_OK);
    if (!are_found)
        return METRO_OK;
    for (size_t i = 0; i < dim; i++)
        factors[i] /= widths[i];
    stretch_shape(&part->shape, factors);
    map_places(part, source, x, factors);
    return is_distinct(part, source) ? find_rise(e, part, source, rise) : METRO_OK;
}

metro_status region_from_image(region *part, const region *source, explorer *e, const double *x,
                               double log_density, bool *fits) {
    double *work = calloc(3 * e->lanes.dim, sizeof *work), rise = NAN;
    metro_status status =
        work ? map_region(part, source, e, x, work, &rise) : fail_memory(&e->lanes.worker->error);
    free(work);
    *fits = fabs(source->facts.peak + rise - log_density) < IMAGE_MISFIT;
    part->facts = raised(source->facts, rise, preconditioner_log_volume(&part->shape));
    part->facts.peak = log_density;
    return status;
}
