#include "search/plateau.h"

#include <math.h>
#include <string.h>

#include "base/policy.h"
#include "search/laplace.h"
#include "search/spread.h"

static const double SPACING = 0.1;

/* A normal as wide as the exponential would reach well into the region that the plateau leaves. */
static const double NARROWING = 0.7;

typedef struct moments {
    double mass, first, second;
} moments;

static void add_piece(moments *sum, double mass, double mean, double sd) {
    sum->mass += mass;
    sum->first += mass * mean;
    sum->second += mass * (mean * mean + sd * sd);
}

plateau plateau_beyond(double edge, const double *distances, const double *log_densities,
                       int count) {
    moments sum = {0};
    double rate = 0, end = distances[count - 1], start = fmax(edge, end);
    for (int n = 1; n < count; n++) {
        double from = fmax(edge, distances[n - 1]), pieces = ceil((distances[n] - from) / SPACING);
        rate = (log_densities[n - 1] - log_densities[n]) / (distances[n] - distances[n - 1]);
        for (int piece = 0; isfinite(rate) && piece < pieces; piece++) {
            double width = (distances[n] - from) / pieces, at = from + (piece + 0.5) * width;
            add_piece(&sum, width * exp(log_densities[n] + rate * (distances[n] - at)), at, 0);
        }
    }
    if (isfinite(rate)) {
        double length = 1 / fmax(rate, 1 / LONGEST_PLATEAU);
        add_piece(&sum, length * exp(log_densities[count - 1] - (start - end) / length),
                  start + length, length);
    }
    double mean = sum.first / sum.mass;
    return (plateau){
        .mean = mean, .sd = sqrt(sum.second / sum.mass - mean * mean), .log_mass = log(sum.mass)};
}

/* With the first region's scales, and room for correlations if those are cheap. */
static metro_status add_blank_region(region_list *list, plateau found, metro_error *error) {
    const preconditioner axes = preconditioner_axes(&list->at->shape);
    bool is_dense = list->at->shape.factor || axes.dim <= MOST_FIRST_DENSE;
    preconditioner shape;
    TRY(preconditioner_open(&shape, axes.ops,
                            is_dense ? METRO_PRECONDITION_DENSE : METRO_PRECONDITION_DIAG, axes.dim,
                            error));
    for (size_t i = 0; i < axes.dim; i++) {
        shape.scales[i] = i == found.coordinate ? NARROWING * found.sd : axes.scales[i];
        if (is_dense)
            shape.factor[i * axes.dim + i] = shape.scales[i];
    }
    metro_status status = regions_add(list, &shape, error);
    preconditioner_close(&shape);
    return status;
}

metro_status plateau_add_region(region_list *list, explorer *e, plateau found, const double *x) {
    TRY(add_blank_region(list, found, &e->lanes.worker->error));
    region *part = &list->at[list->count - 1];
    bool fits;
    TRY(laplace_fit_shape(e, x, found.coordinate, &part->shape, &fits));
    region_centre_at(part, x);
    stream random = stream_open(e->past->all->seed, STREAM_PROBES, 0);
    spread_points(&random, e->lanes.dim, 1, e->lanes.shift);
    preconditioner_move(&part->shape, part->centre, e->lanes.shift, part->points);
    memcpy(e->lanes.next.x, part->points, e->lanes.dim * sizeof(lanes));
    TRY(explorer_evaluate(e));
    part->facts = (struct region_facts){.peak = -INFINITY,
                                        .log_volume = preconditioner_log_volume(&part->shape),
                                        .least_log_mass = found.log_mass - PLATEAU_ERROR,
                                        .log_mass = found.log_mass,
                                        .most_log_mass = found.log_mass + PLATEAU_ERROR,
                                        .step = list->at->facts.step};
    if (!fits || e->lanes.ops->finite(1, e->lanes.next.log_density) != ALL_LANES)
        regions_remove(list, list->count - 1);
    return METRO_OK;
}
