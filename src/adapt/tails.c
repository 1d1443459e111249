#include "adapt/tails.h"

#include <math.h>
#include <string.h>

#include "base/policy.h"

static double sd_over_deviation(const history *past, size_t i) {
    size_t chains = past->all->chains, count = chains * past->length;
    double mean, variance = history_spread(past, SNAPSHOT_X + i, &mean), sum = 0;
    for (size_t c = 0; c < chains; c++) {
        for (size_t n = 0; n < past->length; n++)
            sum += fabs(history_value(past, c, SNAPSHOT_X + i, n) - mean);
    }
    return sqrt(variance) * (double)count / sum;
}

static bool lies_on_ridge(const ensemble *all, size_t i) {
    lanes precision, *unit = memset(all->groups->shift, 0, all->dim * sizeof *unit);
    unit[i] = ONES;
    preconditioner_undo(&all->shape, unit);
    all->ops->dot(all->dim, unit, unit, &precision);
    return preconditioner_variance(&all->shape, i) * precision.at[0] > RIDGE;
}

/* Every ray of a tail probe leaves a ridge, so there the points must tell. Elsewhere, heavy points
 * are more often the mark of a funnel, which scaling does not help. */
static bool has_heavy_ridge(const history *past, size_t i, bool was_heavy) {
    return past->all->shape.factor &&
           sd_over_deviation(past, i) > (was_heavy ? LIGHT_POINTS : HEAVY_POINTS) &&
           lies_on_ridge(past->all, i);
}

/* Two for each coordinate, but from a quarter to the whole of a trajectory's work. */
static double scaling_rate(size_t heavy_count, const move *only) {
    double wanted = 2 * (double)heavy_count;
    return wanted > 0 ? fmin(fmax(wanted, only->length / 4), fmax(2, only->length)) : 0;
}

void tails_review(ensemble *all, const history *past, bool climbing) {
    scaling_settings *scaling = &all->sides.scaling;
    scaling->heavy_count = 0;
    for (size_t i = 0; i < all->dim; i++) {
        tail *own = &scaling->tails[i];
        own->is_heavy =
            own->has_low_index || (!climbing && has_heavy_ridge(past, i, own->is_heavy));
        if (own->is_heavy)
            own->spread = history_robust_spread(past, SNAPSHOT_X + i, &own->centre);
        scaling->heavy_count += own->is_heavy;
    }
    scaling->rate = scaling_rate(scaling->heavy_count, ensemble_lead(all));
}

bool tails_are_suspect(const ensemble *all) {
    const scaling_settings *scaling = &all->sides.scaling;
    bool any = scaling->heavy_count > 0;
    for (size_t i = 0; i < all->dim; i++)
        any |= scaling->tails[i].has_low_index;
    return any;
}

static void winsorise(history *winsorised, size_t i, double centre, double reach) {
    for (size_t g = 0; g < winsorised->all->group_count; g++) {
        for (size_t n = 0; n < winsorised->length; n++) {
            lanes *x = history_at(winsorised, g, n) + SNAPSHOT_X + i;
            FOR_LANES (k)
                x->at[k] = fmin(fmax(x->at[k], centre - reach), centre + reach);
        }
    }
}

metro_status tails_winsorise(const history *past, history *winsorised, metro_error *error) {
    TRY(history_copy(past, winsorised, error));
    const tail *tails = past->all->sides.scaling.tails;
    for (size_t i = 0; i < past->all->dim; i++) {
        if (tails[i].is_heavy && tails[i].spread > 0)
            winsorise(winsorised, i, tails[i].centre, WINSOR_LIMIT * tails[i].spread);
    }
    history_measure(winsorised);
    return METRO_OK;
}
