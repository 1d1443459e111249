#include "search/mirror.h"

#include <math.h>

#include "base/cutoff.h"
#include "base/policy.h"
#include "search/climb.h"
#include "search/laplace.h"

/* The search's own climbs end a fraction of a standard deviation short, where the curvature can be
 * another. The clock may not cut this one, since it would then decide the verdict. */
static metro_status climb_both(explorer *e, const region *here, const double *x) {
    group *g = &e->lanes;
    for (size_t i = 0; i < g->dim; i++) {
        g->now.x[i] = here->summit[i];
        g->now.x[i].at[1] = x[i];
    }
    TRY(group_evaluate(g, &g->now, g->target->has_gradient ? WITH_GRADIENT : WITH_DENSITY, 3));
    climb_plan plan = {3, 4 * CLIMB_ROUNDS, FINE_GAIN, .shape = &here->shape};
    cutoff outer = cutoff_swap((cutoff){0});
    metro_status status = climb_to_modes(g, plan, &(lane_set){0});
    cutoff_swap(outer);
    return status;
}

/* In many dimensions only the diagonal of the curvature is taken, and only along the axes is that
 * the same for mirror images. */
metro_status mirror_compare_peaks(explorer *e, const region *here, const double *x, double *peaks,
                                  bool *agree) {
    const size_t dim = e->lanes.dim;
    const preconditioner axes = preconditioner_axes(&here->shape);
    TRY(climb_both(e, here, x));
    const double *log_densities = e->lanes.now.log_density->at;
    laplace fits[2] = {{.is_mode = true}, {.is_mode = true}};
    for (int k = 0; k < 2; k++) {
        double *peak = peaks + (size_t)k * dim;
        lane_get(e->lanes.now.x, k, dim, peak);
        TRY(laplace_at(e, &axes, peak, NULL, &fits[k]));
    }
    *agree = fabs(log_densities[1] - log_densities[0]) < SAME_MINOR_PEAK &&
             fabs(fits[1].log_volume - fits[0].log_volume) < SAME_PEAK;
    return METRO_OK;
}

/* In standard deviations. A constant column never moves. */
static double distance_moved(const peak_columns *at, size_t i) {
    return at->sd[i] > 0 ? fabs(at->there[i] - at->here[i]) / at->sd[i] : 0;
}

static double mirror_miss(double a, double b) {
    return fabs(fabs(a) - fabs(b));
}

static bool is_complement(double a, double b, double tolerance) {
    return fmin(a, b) > tolerance && fabs(a + b - 1) < tolerance;
}

/* The column whose value column i takes there; or, going `back`, the one that takes its value.
 * Gives the count if there is none. */
static size_t find_partner(const peak_columns *at, size_t i, bool back, bool *by_complement) {
    if (fabs(at->there[i] + at->here[i]) < SAME_PLACE * at->sd[i])
        return i;
    size_t found = at->count;
    double least = SAME_PLACE;
    for (size_t j = 0; j < at->count; j++) {
        size_t from = back ? i : j, to = back ? j : i;
        if (!(distance_moved(at, j) > SAME_PLACE / 2))
            continue;
        double miss = mirror_miss(at->here[from], at->there[to]) / at->sd[from];
        found = miss < least ? j : found;
        least = fmin(least, miss);
        *by_complement |= is_complement(at->here[from], at->there[to], SAME_PLACE * at->sd[from]);
    }
    return found;
}

void mirror_explain(const peak_columns *at, contrast *found) {
    contrast best = *found;
    double furthest = 0;
    for (size_t i = 0; i < at->count; i++) {
        double distance = distance_moved(at, i);
        if (!(distance > SAME_PLACE))
            continue;
        bool takes = false, gives = false;
        size_t source = find_partner(at, i, false, &takes);
        bool has_heir = find_partner(at, i, true, &gives) < at->count || gives;
        if (!has_heir || (source == at->count && !takes))
            return;
        if (source < at->count && distance > furthest) {
            furthest = distance;
            best.kind = source == i ? CONTRAST_SIGN : CONTRAST_SWAP;
            best.column = i;
            best.partner = source;
        }
    }
    *found = best;
}
