/* The gain is judged along lines through the mode. */
#include "adapt/map/fitter.h"
#include "adapt/pilot.h"

/* A coordinate that is off by much counts as one that is off by two sds, or a factor of e^2. */
static double bounded_square(double x) {
    return isfinite(x) ? x * x / (1 + x * x / 4) : 4;
}

static const lanes OFFSETS = {{-5, -1.5, -0.5, -0.1, 0.1, 0.5, 1.5, 5}};
enum { JUST_BELOW = 3, JUST_ABOVE = 4, FAR_LANES = 0xc3 };

/* Each is a sum of squares over the block, in units of its sd given t. */
typedef struct departures {
    lanes of_scales; /* From those at the mode. */
    lanes of_mean;   /* From a straight line through the mode. */
    lanes of_map;    /* Of the map's mean, from the true one. */
    lanes narrowing; /* No sum, but the greatest factor by which a scale has shrunk. */
} departures;

static metro_status measure_departures(const map_fitter *f, departures *out) {
    mapped_points at;
    TRY(fitter_convert(f, f->g->now.x, false, &at));
    *out = (departures){0};
    for (size_t i = 0; i < f->map->block_size; i++) {
        FOR_LANES (k) {
            double change =
                2 * (at.scales[i].at[k] - f->scales[i]) / (at.scales[i].at[k] + f->scales[i]);
            out->narrowing.at[k] = fmax(out->narrowing.at[k], f->scales[i] / at.scales[i].at[k]);
            out->of_scales.at[k] += 2 * change * change;
        }
    }
    for (size_t i = 0; i < f->dim; i++) {
        double slope = (at.x[i].at[JUST_ABOVE] - at.x[i].at[JUST_BELOW]) /
                       (OFFSETS.at[JUST_ABOVE] - OFFSETS.at[JUST_BELOW]);
        FOR_LANES (k)
            f->points[i].at[k] = f->block[i] + slope * OFFSETS.at[k];
    }
    TRY(fitter_convert(f, f->points, true, &at));
    for (size_t i = 0; i < f->dim; i++) {
        FOR_LANES_IN (k, f->map->is_mapped[i] ? ALL_LANES : 0) {
            out->of_mean.at[k] += bounded_square(at.x[i].at[k]);
            out->of_map.at[k] += pow(f->g->now.gradient[i].at[k] - f->gradient[i], 2);
        }
    }
    return METRO_OK;
}

/* Over one sd of a mover. A fall of d in the marginal density counts as sqrt(2 d) sds. */
typedef struct effects {
    double change; /* Of the block, beyond what a preconditioner could take away. */
    double error;  /* Of the map's mean. */
    double neck;   /* The least fall at which the block has become far narrower. */
} effects;

/* Where a mover is far out and still plausible, every z should be pulled back as in N(0, 1). Their
 * signs alternate, so that their moves do not add up. */
static metro_status check_long_tails(const map_fitter *f, int mover) {
    const lanes bar = lanes_of(f->peak - LONG_TAIL_FALL);
    const lane_set far = f->g->ops->less(&bar, f->g->now.log_density) & FAR_LANES;
    for (int side = -1; far && f->map->has_stand_in && side <= 1; side += 2) {
        fitter_go_to_mode(f);
        for (size_t i = 0; i < f->dim; i++) {
            FOR_LANES (k)
                f->g->now.x[i].at[k] += (int)i == mover
                                            ? OFFSETS.at[k]
                                            : (i % 2 ? 2 : -2) * side * f->map->is_mapped[i];
        }
        TRY(group_evaluate(f->g, &f->g->now, WITH_GRADIENT, ALL_LANES));
        const lane_set valid = far & fitter_valid_lanes(f);
        for (size_t i = 0; i < f->dim; i++) {
            FOR_LANES_IN (k, f->map->is_mapped[i] ? valid : 0)
                f->map->misfits_tail |= fabs(f->g->now.gradient[i].at[k]) < 2 * SLACK_PULL;
        }
    }
    return METRO_OK;
}

static metro_status measure_along(const map_fitter *f, int mover, effects *most) {
    departures found;
    TRY(fitter_move_along(f, mover, &OFFSETS));
    TRY(measure_departures(f, &found));
    FOR_LANES_IN (k, fitter_valid_lanes(f)) {
        double fall = f->peak - f->g->now.log_density->at[k], squared_sds = fmax(1, 2 * fabs(fall));
        double change = (found.of_scales.at[k] + found.of_mean.at[k] / squared_sds) / squared_sds;
        if (fall < PLAUSIBLE_FALL || k == JUST_BELOW || k == JUST_ABOVE)
            most->change = fmax(most->change, change);
        if (found.narrowing.at[k] > NECK_NARROWING)
            most->neck = fmin(most->neck, fall);
        /* The error itself lowers the density at z = 0, by about half of its square. */
        double true_fall = fabs(fall - found.of_map.at[k] / 2);
        if (true_fall < PLAUSIBLE_FALL)
            most->error = fmax(most->error, found.of_map.at[k] / pow(fmax(1, 2 * true_fall), 2));
    }
    return check_long_tails(f, mover);
}

metro_status measure_gain(const map_fitter *f, double *gain) {
    const coordinate_map *map = f->map;
    const double dearer = step_work(&map->target) / step_work(map->model);
    const size_t probes = fitter_probe_count(f, MOST_MOVERS);
    effects most = {.neck = INFINITY};
    double total = 0;
    *gain = 0;
    for (size_t n = 0; n < probes; n++) {
        effects own = {.neck = INFINITY};
        TRY(measure_along(f, fitter_probed_mover(f, n, MOST_MOVERS), &own));
        most = (effects){fmax(most.change, own.change), fmax(most.error, own.error),
                         fmin(most.neck, own.neck)};
        /* An exact map takes away every mover's change, and those probed stand for the rest. */
        total += own.change * (double)map->mover_count / (double)probes;
        const double change = map->has_stand_in ? most.change : total;
        f->map->hides_neck = most.neck < NECK_FALL;
        if (most.change > LEAST_CHANGE)
            *gain = (map->hides_neck ? GAIN_FOR_NECK : 1) * (1 + GAIN_FOR_CHANGE * change) /
                    (1 + GAIN_FOR_CHANGE * most.error) / dearer;
    }
    return METRO_OK;
}
