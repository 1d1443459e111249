/* A true derivative lies between the forward and the backward difference, at a kink too. A gradient
 * is refused only if it lies outside them at every step size, so noise raises no false alarm. */
#include <math.h>

#include "base/text.h"
#include "search/start.h"

enum { CHECKED_LANES = 0x7, MOST_COORDINATES = 100 };
static const double STEPS[] = {1e-6, 1e-4, 1e-8, 1e-2};

typedef struct probe {
    group *chains;
    lanes log_density, *gradient; /* At `next.x`. */
} probe;

/* The slope from the probe to a point `step` along coordinate i. NaN outside the support. */
static metro_status difference(const probe *at, size_t i, double step, lane_set wanted,
                               lanes *slope) {
    point *next = &at->chains->next;
    lanes origin = next->x[i];
    FOR_LANES (k)
        next->x[i].at[k] += step * (1 + fabs(origin.at[k]));
    metro_status status = group_evaluate(at->chains, next, WITH_DENSITY, wanted);
    FOR_LANES (k) {
        double rise = next->log_density->at[k] - at->log_density.at[k];
        slope->at[k] = isfinite(rise) ? rise / (next->x[i].at[k] - origin.at[k]) : NAN;
    }
    next->x[i] = origin;
    return status;
}

static metro_status refuse(const probe *at, size_t i, lane_set wrong, const lanes *estimate) {
    group *chains = at->chains;
    int lane = __builtin_ctz(wrong);
    mapped own = extras_constrain(chains->target->extras, i, chains->next.x[i].at[lane]);
    double given = (at->gradient[i].at[lane] - own.bend) / own.slope;
    double found = (estimate->at[lane] - own.bend) / own.slope;
    char what[320];
    format_into(what, sizeof what,
                "the gradient in '%.100s' is %.6g, but finite differences give %.6g,",
                chains->target->column_names[i], given, found);
    group_fail(
        chains, wrong, what, chains->next.x,
        fabs(given + found) < 0.01 * fabs(found)
            ? "its sign is flipped: give the gradient of the log density, not of its negative"
            : "it must be the gradient of the log density");
    return chains->worker->error.status = METRO_ERROR_MODEL;
}

static metro_status check_coordinate(const probe *at, size_t i, lane_set doubted) {
    lanes forward, backward, estimate = lanes_of(NAN);
    for (size_t s = 0; doubted && s < COUNT_OF(STEPS); s++) {
        TRY(difference(at, i, STEPS[s], doubted, &forward));
        TRY(difference(at, i, -STEPS[s], doubted, &backward));
        FOR_LANES_IN (k, doubted) {
            double given = at->gradient[i].at[k], middle = (forward.at[k] + backward.at[k]) / 2;
            double rounding = 1e-15 * (1 + fabs(at->log_density.at[k])) / STEPS[s];
            estimate.at[k] = isnan(estimate.at[k]) ? middle : estimate.at[k];
            double noise = 0.05 * fabs(middle - estimate.at[k]); /* As in single precision. */
            double room = fabs(forward.at[k] - middle) + 1e-3 * fabs(given) + rounding + noise;
            if (fabs(given - middle) <= room)
                doubted &= ~(1U << k);
        }
    }
    doubted &= at->chains->ops->finite(1, &estimate);
    return doubted ? refuse(at, i, doubted, &estimate) : METRO_OK;
}

/* The points are nudged, since a given start is often one at which every formula gives 0. */
metro_status check_gradient(group *chains) {
    point *next = &chains->next;
    stream random = stream_open(0, STREAM_PROBES, 0);
    for (size_t i = 0; i < chains->dim; i++) {
        FOR_LANES (k)
            next->x[i].at[k] = chains->now.x[i].at[k] + 0.2 * (stream_uniform(&random) - 0.5);
    }
    lane_set checked = chains->live & CHECKED_LANES;
    TRY(group_evaluate(chains, next, WITH_GRADIENT, checked));
    checked &= chains->ops->finite(1 + 2 * chains->dim, next->log_density);
    probe at = {chains, *next->log_density, next->gradient};
    size_t count = chains->dim < MOST_COORDINATES ? chains->dim : MOST_COORDINATES;
    for (size_t n = 0; n < count; n++)
        TRY(check_coordinate(&at, count > 1 ? n * (chains->dim - 1) / (count - 1) : 0, checked));
    return METRO_OK;
}
