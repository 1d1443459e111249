/* Fits t components by EM (Peel and McLachlan 2000). It starts from one, and splits the least
 * normal for as long as that gains more than a penalty. A last, Cauchy component covers the
 * whole sample, so that far from it the target is seldom much heavier than the mixture. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "adapt/learn.h"
#include "base/policy.h"

enum { ROUNDS = 8 };

typedef struct fitting {
    t_mixture parts;
    const lanes *points;
    size_t dim, blocks;
    double effective_size;
    lanes *shares; /* Of each block, for each component in turn. */
    lanes *work, *sums;
    double *centre, *scale;
    double *whole_centre, *whole_scale, *saved;
} fitting;

/* A split gives a new component the points of an old one that lie far along a whitened coordinate:
 * on its positive side or, for heavy tails, on both. */
typedef struct split {
    size_t component, coordinate;
    bool both_sides;
    double evidence;
} split;

static double lane_sum(const lanes *x) {
    double sum = 0;
    FOR_LANES (k)
        sum += x->at[k];
    return sum;
}

/* Sets `centre` and `scale` to the weighted mean and sum of squares. Returns the total weight. */
static double take_moments(const fitting *fit, const lanes *weights) {
    const lane_ops *ops = fit->parts.ops;
    size_t dim = fit->dim;
    lanes total = ZEROS, *sums = fit->sums, *offset = fit->work;
    memset(sums, 0, dim * sizeof *sums);
    for (size_t b = 0; b < fit->blocks; b++) {
        ops->combine(1, &ONES, &total, &ONES, &weights[b], &total);
        ops->combine(dim, &ONES, sums, &weights[b], fit->points + b * dim, sums);
    }
    for (size_t i = 0; i < dim; i++)
        fit->centre[i] = lane_sum(&sums[i]) / lane_sum(&total);
    memset(sums, 0, dim * dim * sizeof *sums);
    for (size_t b = 0; b < fit->blocks; b++) {
        for (size_t i = 0; i < dim; i++) {
            lanes weighted;
            FOR_LANES (k) {
                offset[i].at[k] = fit->points[b * dim + i].at[k] - fit->centre[i];
                weighted.at[k] = offset[i].at[k] * weights[b].at[k];
            }
            ops->combine(i + 1, &ONES, sums + i * dim, &weighted, offset, sums + i * dim);
        }
    }
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j <= i; j++)
            fit->scale[i * dim + j] = fit->scale[j * dim + i] = lane_sum(&sums[i * dim + j]);
    }
    return lane_sum(&total);
}

/* The M step, which spoils the shares. A `robust` one discounts far points, as a t does. That suits
 * a lone component; among several, the outer ones must reach those points. */
static bool refit_component(const fitting *fit, size_t c, bool robust) {
    component *part = mixture_component(&fit->parts, c);
    lanes *weights = fit->shares + c * fit->blocks;
    double freedom = (double)mixture_freedom(fit->dim), mass = 0;
    for (size_t b = 0; b < fit->blocks; b++) {
        mass += lane_sum(&weights[b]);
        if (!robust)
            continue;
        lanes squared = mixture_whiten(&fit->parts, c, fit->points + b * fit->dim, fit->work);
        FOR_LANES (k)
            weights[b].at[k] *= (freedom + (double)fit->dim) / (freedom + squared.at[k]);
    }
    part->weight = mass / (double)(fit->blocks * LANES);
    double total = take_moments(fit, weights), own = part->weight * fit->effective_size;
    double prior = 0.6 * (double)fit->dim; /* Points with the whole sample's covariance. */
    for (size_t i = 0; i < fit->dim * fit->dim; i++)
        fit->scale[i] = (own * fit->scale[i] / total + prior * fit->whole_scale[i]) / (own + prior);
    return component_set(part, fit->dim, freedom, fit->centre, fit->scale);
}

/* The E step. Returns the mean log density. */
static double share_points(const fitting *fit) {
    double sum = 0;
    for (size_t b = 0; b < fit->blocks; b++) {
        lanes terms[MOST_COMPONENTS];
        lanes whole =
            mixture_log_density(&fit->parts, fit->points + b * fit->dim, terms, fit->work);
        sum += lane_sum(&whole);
        for (size_t c = 0; c < fit->parts.count; c++)
            fit->shares[c * fit->blocks + b] = terms[c];
    }
    return sum / (double)(fit->blocks * LANES);
}

/* From the shares as they are. Returns the mean log density, or NaN if a component collapses. */
static double iterate(const fitting *fit, int rounds) {
    double score = NAN;
    for (int round = 0; round < rounds; round++) {
        for (size_t c = 0; c < fit->parts.count; c++) {
            if (!refit_component(fit, c, round > 0 && fit->parts.count == 1))
                return NAN;
        }
        score = share_points(fit);
    }
    return score;
}

/* The evidence is the statistic of Jarque and Bera, but kinder to the small components in tails. */
static void consider_splits(const fitting *fit, size_t c, split *best) {
    enum { POWERS = 3 }; /* The second, third and fourth. */
    double mass = mixture_component(&fit->parts, c)->weight * (double)(fit->blocks * LANES);
    memset(fit->sums, 0, POWERS * fit->dim * sizeof *fit->sums);
    for (size_t b = 0; b < fit->blocks; b++) {
        (void)mixture_whiten(&fit->parts, c, fit->points + b * fit->dim, fit->work);
        for (size_t i = 0; i < fit->dim; i++) {
            FOR_LANES (k) {
                double z = fit->work[i].at[k],
                       square = fit->shares[c * fit->blocks + b].at[k] * z * z;
                fit->sums[POWERS * i].at[k] += square;
                fit->sums[POWERS * i + 1].at[k] += square * z;
                fit->sums[POWERS * i + 2].at[k] += square * z * z;
            }
        }
    }
    for (size_t i = 0; i < fit->dim; i++) {
        const lanes *sums = fit->sums + POWERS * i;
        double variance = lane_sum(sums) / mass;
        double skew = lane_sum(sums + 1) / mass / pow(variance, 1.5);
        double excess = lane_sum(sums + 2) / mass / (variance * variance) - 3;
        double evidence = sqrt(mass) * (skew * skew + excess * excess / 4);
        if (evidence > best->evidence)
            *best = (split){c, i, excess > 3 * skew * skew, evidence};
    }
}

static void make_split(fitting *fit) {
    split best = {.evidence = 0};
    for (size_t c = 0; c < fit->parts.count; c++)
        consider_splits(fit, c, &best);
    lanes *from = fit->shares + best.component * fit->blocks;
    lanes *to = fit->shares + fit->parts.count * fit->blocks;
    for (size_t b = 0; b < fit->blocks; b++) {
        (void)mixture_whiten(&fit->parts, best.component, fit->points + b * fit->dim, fit->work);
        FOR_LANES (k) {
            double z = fit->work[best.coordinate].at[k];
            to[b].at[k] = (best.both_sides ? fabs(z) > 1 : z > 0) ? from[b].at[k] : 0;
            from[b].at[k] -= to[b].at[k];
        }
    }
    fit->parts.count++;
}

/* A split that gains little may prepare one that gains much, so two more are always tried. */
static void grow(fitting *fit, double score) {
    double dim = (double)fit->dim, penalty = (dim + 1) * (dim + 2) / 2 / fit->effective_size;
    size_t best = 1, bytes = component_doubles(fit->dim) * sizeof(double);
    memcpy(fit->saved, fit->parts.storage, bytes);
    while (fit->parts.count + 1 < MOST_COMPONENTS && fit->parts.count < best + 3 &&
           penalty * (double)fit->parts.count < 1) {
        make_split(fit);
        double reached = iterate(fit, ROUNDS);
        if (isnan(reached))
            break;
        double charges = (best == 1) + LATER_PENALTY * (double)(fit->parts.count - best);
        if (reached > score + penalty * charges + (best == 1 ? LEAST_MIXTURE_GAIN * dim : 0)) {
            score = reached;
            best = fit->parts.count;
            memcpy(fit->saved, fit->parts.storage, best * bytes);
        }
    }
    memcpy(fit->parts.storage, fit->saved, best * bytes);
    fit->parts.count = best;
}

/* Proposing too often in a tail costs little, and too seldom makes the chains stick there. */
static void favour_light_components(const t_mixture *parts) {
    double sum = 0;
    for (size_t c = 0; c < parts->count; c++)
        sum += sqrt(mixture_component(parts, c)->weight);
    for (size_t c = 0; c < parts->count; c++) {
        component *part = mixture_component(parts, c);
        part->weight = (1 - CAUCHY_WEIGHT) * sqrt(part->weight) / sum;
    }
}

/* Returns the number of components. */
static size_t fit_all(fitting *fit) {
    for (size_t b = 0; b < fit->blocks; b++)
        fit->shares[b] = ONES;
    double total = take_moments(fit, fit->shares);
    memcpy(fit->whole_centre, fit->centre, fit->dim * sizeof(double));
    for (size_t i = 0; i < fit->dim * fit->dim; i++)
        fit->whole_scale[i] = fit->scale[i] / total;
    fit->parts.count = 1;
    double score = iterate(fit, 2);
    if (!isfinite(score))
        return 0;
    grow(fit, score);
    favour_light_components(&fit->parts);
    component *last = mixture_component(&fit->parts, fit->parts.count);
    last->weight = CAUCHY_WEIGHT;
    bool covered = component_set(last, fit->dim, 1, fit->whole_centre, fit->whole_scale);
    return covered ? fit->parts.count + 1 : 0;
}

metro_status fit_mixture(const archive *learnt, double effective_size, metro_error *error) {
    size_t dim = learnt->fitted.dim, blocks = learnt->state->blocks;
    size_t vectors = MOST_COMPONENTS * blocks + 2 * dim + dim * (dim + 3);
    size_t doubles = 2 * dim * (dim + 1) + MOST_COMPONENTS * component_doubles(dim);
    fitting fit = {.parts = learnt->fitted,
                   .points = learnt->state->points,
                   .dim = dim,
                   .blocks = blocks,
                   .effective_size = effective_size,
                   .shares = lanes_alloc(vectors + doubles / LANES + 1)};
    if (!fit.shares)
        return fail_memory(error);
    fit.work = fit.shares + MOST_COMPONENTS * blocks;
    fit.sums = fit.work + 2 * dim;
    fit.centre = (double *)(fit.shares + vectors);
    fit.whole_centre = fit.centre + dim;
    fit.scale = fit.whole_centre + dim;
    fit.whole_scale = fit.scale + dim * dim;
    fit.saved = fit.whole_scale + dim * dim;
    learnt->state->components = effective_size > (double)dim ? fit_all(&fit) : 0;
    free(fit.shares);
    return METRO_OK;
}
