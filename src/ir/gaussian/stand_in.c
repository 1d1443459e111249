/* Each predictor's slope is regressed on its value. Over draws from the map itself, that is a step
 * to the nearest Gaussian (Salimans and Knowles 2013); over close points, it is Newton's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ir/gaussian/map.h"
#include "lanes/ops.h"

/* A term that is straight or convex is given the curvature that puts its peak this far away, plus
 * the predictor's own size. It counts as straight if it has under this share of that. */
static const double ASSUMED_PEAK = 10, STRAIGHT = 0.01;

void stand_in_apply(gaussian_map *map) {
    const stand_in *s = &map->quadratic;
    double *constants = memcpy(map->entries.constants, s->exact, s->entry_count * sizeof(double));
    for (const entry_share *share = s->shares; share < s->shares + s->share_count; share++)
        constants[share->entry] += share->factor * s->coefficients[share->coefficient];
}

static void fit_predictor(const lanes *values, const lanes *slopes, double weight,
                          double coefficients[2]) {
    double value = 0, slope = 0, spread = 0, rise = 0;
    FOR_LANES (k) {
        value += values->at[k] / LANES;
        slope += slopes->at[k] / LANES;
    }
    FOR_LANES (k) {
        spread += (values->at[k] - value) * (values->at[k] - value);
        rise += (values->at[k] - value) * (slopes->at[k] - slope);
    }
    double assumed = fabs(slope) / (ASSUMED_PEAK + fabs(value));
    double curvature = -rise / spread > STRAIGHT * assumed ? -rise / spread : assumed;
    double linear = slope + curvature * value;
    if (!isfinite(linear))
        return;
    coefficients[0] += weight * (linear - coefficients[0]);
    coefficients[1] += weight * (-curvature / 2 - coefficients[1]);
}

bool stand_in_fit(coordinate_map *base, const lanes *model_x, double weight) {
    gaussian_map *map = (gaussian_map *)base;
    stand_in *s = &map->quadratic;
    const circuit_ops *ops = SIMD_PICK(circuit_op_table, base->target.level);
    const size_t gates = (size_t)s->remainder.gate_count;
    if (!s->work && !(s->work = lanes_alloc(2 * gates)))
        return false;
    lanes *values = s->work, *adjoints = memset(values + gates, 0, gates * sizeof(lanes));
    ops->forward(&s->remainder, model_x, values);
    adjoints[s->result] = lanes_of(s->weight);
    ops->backward(&s->remainder, values, adjoints, NULL);
    for (size_t k = 0; k < s->predictor_count; k++)
        fit_predictor(&values[s->predictors[k]], &adjoints[s->predictors[k]], weight,
                      &s->coefficients[2 * k]);
    stand_in_apply(map);
    return true;
}

void stand_in_freeze(coordinate_map *base) {
    stand_in *s = &((gaussian_map *)base)->quadratic;
    free(s->work);
    s->work = NULL;
}

void stand_in_serialise(serialiser *c, coordinate_map *base) {
    gaussian_map *map = (gaussian_map *)base;
    serialise_same(c, map->quadratic.predictor_count);
    SERIALISE_ARRAY(c, map->quadratic.coefficients, 2 * map->quadratic.predictor_count);
    if (c->from)
        stand_in_apply(map);
}
