#include "search/contrast.h"

#include <math.h>
#include <stdlib.h>

#include "base/policy.h"
#include "search/mirror.h"

/* Pairs are for here and there. */
typedef struct comparison {
    explorer *e;
    double *centres[2], *sd[2], *scratch[2]; /* Columns. */
    double *points;                          /* Room for two. */
} comparison;

static bool comparison_open(comparison *c, explorer *e) {
    size_t width = e->lanes.target->column_count;
    *c = (comparison){.e = e, .points = calloc(2 * e->lanes.dim + 6 * width, sizeof(double))};
    for (size_t side = 0; c->points && side < 2; side++) {
        c->centres[side] = c->points + 2 * e->lanes.dim + 3 * side * width;
        c->sd[side] = c->centres[side] + width;
        c->scratch[side] = c->sd[side] + width;
    }
    return c->points;
}

static size_t parameter_count(const comparison *c) {
    return c->e->lanes.target->parameter_column_count;
}

static void write_point(const comparison *c, const double *x, double *columns) {
    const group *g = &c->e->lanes;
    stream random = stream_open(0, STREAM_GENERATED_QUANTITIES, 0);
    (void)g->target->methods->write(g->worker->workspace, x, &random, columns, &(metro_error){0});
}

/* The sd is that of the region's points about its centre. */
static void measure_region(comparison *c, int side, const region *part) {
    double *centre = c->centres[side], *sd = c->sd[side], *columns = c->scratch[0];
    lane_get(part->centre, 0, part->shape.dim, c->points);
    write_point(c, c->points, centre);
    FOR_LANES (k) {
        lane_get(part->points, k, part->shape.dim, c->points);
        write_point(c, c->points, columns);
        for (size_t j = 0; j < parameter_count(c); j++)
            sd[j] = hypot(sd[j], (columns[j] - centre[j]) / sqrt(LANES));
    }
}

/* Chooses the column that tells them apart: by its place, or failing that by its width. */
static contrast tell_apart(const comparison *c, bool differ_in_width) {
    size_t furthest = 0, most_unequal = 0;
    double greatest_distance = 0, greatest_ratio = 0;
    for (size_t j = 0; j < parameter_count(c); j++) {
        double wider = fmax(c->sd[0][j], c->sd[1][j]);
        if (!(wider > 0))
            continue;
        double distance = fabs(c->centres[1][j] - c->centres[0][j]) / wider;
        double ratio = wider / fmin(c->sd[0][j], c->sd[1][j]);
        furthest = distance > greatest_distance ? j : furthest;
        most_unequal = ratio > greatest_ratio ? j : most_unequal;
        greatest_distance = fmax(greatest_distance, distance);
        greatest_ratio = fmax(greatest_ratio, ratio);
    }
    bool is_concentric = differ_in_width && greatest_distance < SAME_CENTRE;
    return (contrast){.is_concentric = is_concentric,
                      .column = is_concentric ? most_unequal : furthest};
}

static metro_status look_for_mirror(comparison *c, const region *here, const double *x,
                                    contrast *found) {
    bool agree;
    TRY(mirror_compare_peaks(c->e, here, x, c->points, &agree));
    if (!agree)
        return METRO_OK;
    for (size_t side = 0; side < 2; side++)
        write_point(c, c->points + side * here->shape.dim, c->scratch[side]);
    mirror_explain(&(peak_columns){parameter_count(c), c->scratch[0], c->scratch[1], c->sd[0]},
                   found);
    return METRO_OK;
}

/* Closes the comparison. The other mode has its peak near x. */
static metro_status conclude(comparison *c, const region *here, const double *x, double peak,
                             contrast *found) {
    bool may_mirror = !found->is_concentric && fabs(peak - here->facts.peak) < ROUGH_PEAK;
    metro_status status = may_mirror ? look_for_mirror(c, here, x, found) : METRO_OK;
    found->here = c->centres[0][found->column];
    found->there = c->centres[1][found->column];
    found->sd_here = c->sd[0][found->column];
    found->sd_there = c->sd[1][found->column];
    free(c->points);
    return status;
}

metro_status contrast_with(explorer *e, const region *here, const double *x, double peak,
                           contrast *found) {
    comparison c;
    if (!comparison_open(&c, e))
        return fail_memory(&e->lanes.worker->error);
    measure_region(&c, 0, here);
    write_point(&c, x, c.centres[1]);
    c.sd[1] = c.sd[0];
    *found = tell_apart(&c, peak > here->facts.highest);
    return conclude(&c, here, x, peak, found);
}

metro_status contrast_regions(explorer *e, const region *here, const region *there,
                              contrast *found) {
    comparison c;
    if (!comparison_open(&c, e))
        return fail_memory(&e->lanes.worker->error);
    measure_region(&c, 0, here);
    measure_region(&c, 1, there);
    *found = tell_apart(&c, fabs(there->facts.log_volume - here->facts.log_volume) > 1);
    lane_get(there->summit, 0, e->lanes.dim, c.points);
    return conclude(&c, here, c.points, there->facts.peak, found);
}
