#include "search/contrast.h"

#include <math.h>
#include <stdlib.h>

#include "search/policy.h"

static void write_point(const explorer *e, const double *x, double *columns) {
    stream random = stream_open(0, STREAM_GENERATED_QUANTITIES, 0);
    (void)e->lanes.target->methods->write(e->lanes.worker->workspace, x, &random, columns,
                                          &(metro_error){0});
}

/* The mean squared offsets of the region's points from its centre. */
static void measure_columns(const explorer *e, const region *here, double *centre, double *squares,
                            double *scratch) {
    double *x = (double *)e->lanes.shift;
    lane_get(here->centre, 0, e->lanes.dim, x);
    write_point(e, x, centre);
    FOR_LANES (k) {
        lane_get(here->points, k, e->lanes.dim, x);
        write_point(e, x, scratch);
        for (size_t j = 0; j < e->lanes.target->parameter_column_count; j++)
            squares[j] += pow(scratch[j] - centre[j], 2) / LANES;
    }
}

/* Mirror images are equally high, and there the column has another's value, or minus its own. */
static void find_mirror(const double *here, const double *there, const double *squares,
                        size_t count, contrast *found) {
    size_t i = found->column;
    double least = fabs(there[i] - here[i]) / 4;
    if (fabs(there[i] + here[i]) < fmin(least, 2 * sqrt(squares[i])))
        found->kind = CONTRAST_SIGN;
    for (size_t j = 0; j < count; j++) {
        double miss = fabs(there[i] - here[j]);
        bool has_moved = fabs(there[j] - here[j]) > 2 * sqrt(squares[j]);
        if (j != i && has_moved && miss < fmin(least, 2 * sqrt(squares[j]))) {
            least = miss;
            found->kind = CONTRAST_SWAP;
            found->partner = j;
        }
    }
}

metro_status contrast_with(explorer *e, const region *here, const double *x, double peak,
                           contrast *found) {
    size_t width = e->lanes.target->column_count, count = e->lanes.target->parameter_column_count;
    double *centre = calloc(3 * width, sizeof *centre), *there = centre + width;
    if (!centre)
        return fail_memory(&e->lanes.worker->error);
    double *squares = there + width, furthest = 0;
    measure_columns(e, here, centre, squares, there);
    write_point(e, x, there);
    *found = (contrast){.here = *centre, .there = *there};
    for (size_t j = 0; j < count; j++) {
        double distance = squares[j] > 0 ? fabs(there[j] - centre[j]) / sqrt(squares[j]) : 0;
        if (distance > furthest)
            *found = (contrast){.column = j, .here = centre[j], .there = there[j]};
        furthest = fmax(furthest, distance);
    }
    if (fabs(peak - here->facts.peak) < SAME_PEAK)
        find_mirror(centre, there, squares, count, found);
    free(centre);
    return METRO_OK;
}
