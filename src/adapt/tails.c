#include "adapt/tails.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stats/median.h"

/* Soundings are taken at these multiples of a chain's offset from the centre. */
static const double NEARER = 10, FURTHER = 30;
static const double WELL_OUT = 8;     /* In standard deviations. */
static const double MOST_INDEX = 3.5; /* Of a tail whose mass beyond r goes as r^-index. */
static const double DEEPEST = 12;     /* A plateau that is lower would never be reached. */
enum { ENOUGH_SIGNS = 2 };

/* The sd over the mean absolute deviation is 1.25 for a normal, 1.41 for a Laplace, and 1.57 for
 * Student's t with three degrees of freedom. Between these bounds a coordinate keeps its kind. */
static const double LIGHT = 1.35, HEAVY = 1.6;
static const double RIDGE = 4; /* A coordinate's variance, over that given the others. */

static const double TAME_REACH = 8; /* In median absolute deviations. */

static void place_far(group *chains, const tail *tails, size_t i, int lane, double factor) {
    double centre = tails[i].centre;
    chains->next.x[i].at[lane] = centre + factor * (chains->now.x[i].at[lane] - centre);
}

static bool is_well_out(const group *chains, const tail *tails, size_t i, int lane) {
    return fabs(chains->next.x[i].at[lane] - tails[i].centre) > WELL_OUT * tails[i].sd;
}

/* Sets each of `powers` to -(x - centre) d log p / dx at `next.x`, and `joint` to their sum. */
static metro_status sound(group *chains, const tail *tails, lane_set *wanted, lanes *powers,
                          lanes *joint) {
    const point *far = &chains->next;
    TRY(group_evaluate(chains, &chains->next, WITH_GRADIENT, *wanted));
    *wanted &= chains->ops->finite(1, far->log_density);
    *joint = ZEROS;
    for (size_t i = 0; i < chains->dim; i++) {
        FOR_LANES (k) {
            powers[i].at[k] = (tails[i].centre - far->x[i].at[k]) * far->gradient[i].at[k];
            joint->at[k] += powers[i].at[k];
        }
    }
    return METRO_OK;
}

/* Only what may be heavy goes further, since a model can be very costly out there, as a stiff ODE
 * is. Narrows `wanted` to the lanes that moved, and returns those in which every coordinate did. */
static lane_set go_further(group *chains, const tail *tails, const lanes *powers,
                           const lanes *joint, lane_set *wanted) {
    lane_set whole = 0, moved = 0;
    FOR_LANES_IN (k, *wanted) {
        whole |= (lane_set)(fabs(joint->at[k] - (double)chains->dim) < 2 * MOST_INDEX) << k;
        for (size_t i = 0; i < chains->dim; i++) {
            if (!lane_in(whole, k) && !(fabs(powers[i].at[k]) < 2 * MOST_INDEX))
                continue;
            place_far(chains, tails, i, k, FURTHER);
            moved |= (lane_set)is_well_out(chains, tails, i, k) << k;
        }
    }
    *wanted = moved;
    return whole;
}

/* Over `count` coordinates, a power law has the power count + index however far out. An exponential
 * tail's grows in proportion to the distance, and a normal's as its square. */
static unsigned count_power_laws(const lanes *nearer, const lanes *further, size_t count,
                                 lane_set among) {
    unsigned found = 0;
    FOR_LANES_IN (k, among) {
        double index = further->at[k] - (double)count;
        found += index > 0 && index < MOST_INDEX && fabs(further->at[k] / nearer->at[k] - 1) < 0.25;
    }
    return found;
}

/* The coordinate that the far point of a lane has taken well out, and that is most nearly level
 * there; or dim. */
static size_t flattest(const group *chains, const tail *tails, const lanes *powers, int lane) {
    size_t found = chains->dim;
    for (size_t i = 0; i < chains->dim; i++) {
        double power = powers[i].at[lane];
        if (fabs(power) < 1 && is_well_out(chains, tails, i, lane) &&
            (found == chains->dim || fabs(power) < fabs(powers[found].at[lane])))
            found = i;
    }
    return found;
}

/* A tail that does not fall is a plateau, or the slab of a mixture. It matters if the density is
 * still high when that coordinate goes out alone. Stretches then take the chains there. */
static void sound_plateaus(group *chains, tail *tails, const lanes *powers, lane_set among) {
    const point *far = &chains->next;
    size_t flat[LANES];
    FOR_LANES_IN (k, among) {
        flat[k] = flattest(chains, tails, powers, k);
        among &= flat[k] < chains->dim ? ALL_LANES : ~(1U << k);
        for (size_t i = 0; i < chains->dim; i++)
            far->x[i].at[k] = (i == flat[k] ? far : &chains->now)->x[i].at[k];
    }
    if (group_evaluate(chains, &chains->next, WITH_GRADIENT, among))
        return;
    FOR_LANES_IN (k, among)
        tails[flat[k]].signs += far->log_density->at[k] > chains->now.log_density->at[k] - DEEPEST;
}

/* A user's function may well raise an error at a point so far from any that it was written for. */
static bool may_sound(const metro_target *target) {
    return !target->extras;
}

/* A model that fails so far out only goes unsounded. */
void tails_sound(group *chains, tail *tails) {
    lanes *nearer = chains->noise, *further = chains->shift, joint[2];
    lane_set inside = chains->live;
    if (!may_sound(chains->target))
        return;
    for (size_t i = 0; i < chains->dim; i++) {
        FOR_LANES (k)
            place_far(chains, tails, i, k, NEARER);
    }
    if (sound(chains, tails, &inside, nearer, &joint[0]))
        return;
    lane_set whole = go_further(chains, tails, nearer, &joint[0], &inside);
    if (sound(chains, tails, &inside, further, &joint[1]))
        return;
    unsigned together = count_power_laws(&joint[0], &joint[1], chains->dim, inside & whole);
    for (size_t i = 0; i < chains->dim; i++)
        tails[i].signs += together + count_power_laws(&nearer[i], &further[i], 1, inside);
    sound_plateaus(chains, tails, further, inside);
}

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

/* Heavy points are often the mark of a funnel, which stretches do not help. So they count only
 * where a sounding cannot serve, as along a ridge, which it would leave. */
static bool has_heavy_points(const history *past, size_t i, bool was_heavy) {
    bool is_sounded = may_sound(past->all->target);
    return (!is_sounded || past->all->shape.factor) &&
           sd_over_deviation(past, i) > (was_heavy ? LIGHT : HEAVY) &&
           (!is_sounded || lies_on_ridge(past->all, i));
}

/* Of coordinate i over the window; or, given its centre, of the distance from that. */
static double median_of(const history *past, size_t i, const double *centre, double *scratch) {
    size_t chains = past->all->chains, count = chains * past->length;
    for (size_t j = 0; j < count; j++) {
        double x = history_value(past, j % chains, SNAPSHOT_X + i, j / chains);
        scratch[j] = centre ? fabs(x - *centre) : x;
    }
    return lower_median(scratch, count);
}

static double *window_scratch(const history *past) {
    return malloc(past->all->chains * past->length * sizeof(double));
}

/* Two for each coordinate, but from a quarter to the whole of a trajectory's work. */
static double scaling_rate(size_t heavy_count, const move *only) {
    double wanted = 2 * (double)heavy_count;
    return wanted > 0 ? fmin(fmax(wanted, only->length / 4), fmax(2, only->length)) : 0;
}

metro_status tails_review(ensemble *all, const history *past, bool climbing, metro_error *error) {
    scaling_settings *scaling = &all->sides.scaling;
    tail *tails = scaling->tails;
    scaling->heavy_count = 0;
    for (size_t i = 0; i < all->dim; i++) {
        tails[i].sd = sqrt(history_spread(past, SNAPSHOT_X + i, &tails[i].centre));
        tails[i].is_heavy = tails[i].signs >= ENOUGH_SIGNS ||
                            (!climbing && has_heavy_points(past, i, tails[i].is_heavy));
        scaling->heavy_count += tails[i].is_heavy;
    }
    scaling->rate = scaling_rate(scaling->heavy_count, all->moves);
    if (!scaling->heavy_count)
        return METRO_OK;
    double *scratch = window_scratch(past);
    if (!scratch)
        return fail_memory(error);
    for (size_t i = 0; i < all->dim; i++)
        tails[i].centre = tails[i].is_heavy ? median_of(past, i, NULL, scratch) : tails[i].centre;
    free(scratch);
    return METRO_OK;
}

static void draw_in(history *tamed, size_t i, double centre, double reach) {
    for (size_t g = 0; g < tamed->all->group_count; g++) {
        for (size_t n = 0; n < tamed->length; n++) {
            lanes *x = history_at(tamed, g, n) + SNAPSHOT_X + i;
            FOR_LANES (k)
                x->at[k] = fmin(fmax(x->at[k], centre - reach), centre + reach);
        }
    }
}

metro_status tails_tame(const history *past, history *tamed, metro_error *error) {
    TRY(history_copy(past, tamed, error));
    double *scratch = window_scratch(past);
    if (!scratch)
        return fail_memory(error);
    const tail *tails = past->all->sides.scaling.tails;
    for (size_t i = 0; i < past->all->dim; i++) {
        double spread = tails[i].is_heavy ? median_of(past, i, &tails[i].centre, scratch) : 0;
        if (spread > 0)
            draw_in(tamed, i, tails[i].centre, TAME_REACH * spread);
    }
    free(scratch);
    history_measure(tamed);
    return METRO_OK;
}
