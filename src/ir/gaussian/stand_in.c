/* Each predictor is moved a standard deviation either way, and its slope is regressed on its value.
 * With the spread of draws from the map itself, that is a step to the nearest Gaussian (Salimans
 * and Knowles 2013); with a slight one, it is Newton's. Predictors of different colours move by
 * orthogonal patterns of signs, so that one's effect on another's slope cancels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ir/gaussian/map.h"
#include "lanes/ops.h"

/* A term that is straight or convex is given the curvature that puts its peak this far away, plus
 * the predictor's own size. It counts as straight if it has under this share of that. */
static const double ASSUMED_PEAK = 10, STRAIGHT = 0.01;

enum { COLOURS = LANES - 1, MOST_VISITS = 200 };

typedef struct colouring {
    const graph *g;
    const gaussian_block *members;
    unsigned char *colours; /* By node, from 1. */
    int *seen_in;           /* By node, the latest term that reached it. */
    int term, visits, found[MOST_VISITS], found_count;
} colouring;

static void find_predictors_of(colouring *c, int at) {
    if (!c->members->degrees[at] || c->seen_in[at] == c->term || c->visits == MOST_VISITS)
        return;
    c->seen_in[at] = c->term;
    c->visits++;
    const graph_node *n = &c->g->nodes.at[at];
    if (c->members->degrees[at] == DEGREE_AFFINE) {
        c->found[c->found_count++] = at;
        return;
    }
    find_predictors_of(c, n->a);
    find_predictors_of(c, n->b);
    find_predictors_of(c, n->c);
}

static void colour_term(colouring *c, int term) {
    unsigned taken = 1;
    c->term = term;
    c->visits = c->found_count = 0;
    find_predictors_of(c, term);
    for (int k = 0; k < c->found_count; k++)
        taken |= 1U << c->colours[c->found[k]];
    for (int k = 0; k < c->found_count; k++) {
        const int lowest_free = __builtin_ctz(~taken), at = c->found[k];
        if (!c->colours[at])
            c->colours[at] =
                (unsigned char)(lowest_free <= COLOURS ? lowest_free : 1 + at % COLOURS);
        taken |= 1U << c->colours[at];
    }
}

/* At first it holds each predictor near 0. */
void stand_in_build(stand_in *s, arena *kept, graph *g, const gaussian_block *members,
                    const density_forms *forms) {
    const int count = forms->predictors.count;
    colouring c = {g, members, ARENA_ARRAY(g->pool, unsigned char, members->node_count),
                   .seen_in = ARENA_ARRAY(g->pool, int, members->node_count)};
    for (int k = forms->other_terms.count; k--;)
        colour_term(&c, forms->other_terms.at[k]);
    s->predictor_count = (size_t)count;
    s->colours = ARENA_ARRAY(kept, unsigned char, count);
    s->coefficients = ARENA_ARRAY(kept, double, 2 * s->predictor_count);
    s->aside_coefficients = ARENA_ARRAY(kept, double, 2 * s->predictor_count);
    multiple *predictors = ARENA_ARRAY(g->pool, multiple, count);
    for (int k = 0; k < count; k++) {
        predictors[k] = graph_whole(forms->predictors.at[k]);
        s->colours[k] = c.colours[predictors[k].node] ? c.colours[predictors[k].node] : COLOURS;
        s->coefficients[2 * (size_t)k + 1] = -0.5;
    }
    circuit_of_outputs(&s->predictors, kept, g, predictors, count, false);
    circuit_from_nodes(&s->remainder, kept, g, forms->remainder, forms->predictors.at, count);
}

static void find_constants(const stand_in *s, const double *coefficients, double *constants) {
    memcpy(constants, s->exact, s->entry_count * sizeof *constants);
    for (const entry_share *share = s->shares; share < s->shares + s->share_count; share++)
        constants[share->entry] += share->factor * coefficients[share->coefficient];
}

void stand_in_apply(gaussian_map *map) {
    find_constants(&map->quadratic, map->quadratic.coefficients, map->entries.constants);
}

void stand_in_set_aside(coordinate_map *base, map_switch where) {
    gaussian_map *map = (gaussian_map *)base;
    stand_in *s = &map->quadratic;
    s->aside = where;
    memcpy(s->aside_coefficients, s->coefficients, 2 * s->predictor_count * sizeof(double));
    find_constants(s, s->aside_coefficients, map->aside_entries.constants);
}

static double mean_of(const lanes *values) {
    double mean = 0;
    FOR_LANES (k)
        mean += values->at[k] / LANES;
    return mean;
}

/* Says whether the term is convex there. */
static bool fit_predictor(const lanes *values, const lanes *slopes, double weight,
                          double coefficients[2]) {
    const double value = mean_of(values), slope = mean_of(slopes);
    double spread = 0, rise = 0;
    FOR_LANES (k) {
        spread += (values->at[k] - value) * (values->at[k] - value);
        rise += (values->at[k] - value) * (slopes->at[k] - slope);
    }
    double assumed = fabs(slope) / (ASSUMED_PEAK + fabs(value));
    double curvature = -rise / spread > STRAIGHT * assumed ? -rise / spread : assumed;
    double linear = slope + curvature * value;
    if (!isfinite(linear))
        return false;
    coefficients[0] += weight * (linear - coefficients[0]);
    coefficients[1] += weight * (-curvature / 2 - coefficients[1]);
    return rise / spread > STRAIGHT * assumed;
}

/* The signs are a row of Hadamard's matrix. */
static void spread_evenly(lanes *values, unsigned colour) {
    const double mean = mean_of(values);
    double variance = 0;
    FOR_LANES (k)
        variance += (values->at[k] - mean) * (values->at[k] - mean) / LANES;
    const double sd = sqrt(variance);
    FOR_LANES (k)
        values->at[k] = mean + (__builtin_parity(colour & (unsigned)k) ? sd : -sd);
}

bool stand_in_fit(coordinate_map *base, const lanes *model_x, double weight) {
    gaussian_map *map = (gaussian_map *)base;
    stand_in *s = &map->quadratic;
    const circuit_ops *ops = SIMD_PICK(circuit_op_table, base->target.level);
    const size_t dim = base->target.dim, inputs = dim + s->predictor_count;
    const size_t gates = (size_t)s->remainder.gate_count;
    const size_t room = gates + gates_of_either(&s->remainder, &s->predictors);
    if (!s->work && !(s->work = lanes_alloc(2 * inputs + room)))
        return false;
    lanes *x = s->work, *slopes = x + inputs;
    lanes *adjoints = slopes + inputs, *values = adjoints + gates;
    for (size_t i = 0; i < dim; i++)
        x[i] = lanes_of(mean_of(&model_x[i]));
    ops->forward(&s->predictors, model_x, values);
    for (size_t k = 0; k < s->predictor_count; k++) {
        circuit_get(&s->predictors, (int)k, values, &x[dim + k]);
        spread_evenly(&x[dim + k], s->colours[k]);
    }
    ops->forward(&s->remainder, x, values);
    memset(slopes, 0, (inputs + gates) * sizeof *slopes);
    circuit_seed(&s->remainder, 0, &ONES, adjoints);
    ops->backward(&s->remainder, values, adjoints, slopes);
    base->has_outliers = false;
    for (size_t k = 0; k < s->predictor_count; k++)
        base->has_outliers |=
            fit_predictor(&x[dim + k], &slopes[dim + k], weight, &s->coefficients[2 * k]);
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
    stand_in *s = &map->quadratic;
    serialise_same(c, s->predictor_count);
    SERIALISE_ARRAY(c, s->coefficients, 2 * s->predictor_count);
    SERIALISE(c, s->aside);
    c->failed |= s->aside.coordinate >= base->target.dim;
    const bool has_aside = s->aside.steepness != 0 && base->has_stand_in;
    SERIALISE_ARRAY(c, s->aside_coefficients, has_aside ? 2 * s->predictor_count : 0);
    if (c->from)
        stand_in_apply(map);
    if (c->from && has_aside)
        find_constants(s, s->aside_coefficients, map->aside_entries.constants);
}
