#include "search/mass.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "search/climb.h"

/* Differences at one step resolve widths up to this many times the near region's. */
static const double RESOLVED = 1e3;
static const double EXTENT_MARGIN = 0.3; /* Of the range: about 1.5 standard deviations. */
enum { IMPORTANCE_PASSES = 6, MOST_WIDENINGS = 3, CHEAP_DENSE = 150 };

static double log_normal_volume(const region *part) {
    return part->facts.log_volume + 0.5 * (double)part->shape.dim * log(2 * M_PI);
}

/* Leaves in `shift` the whitened gradients at x + step R e_j, for the LANES directions from
 * `first`.
 */
static metro_status step_along(group *g, const preconditioner *near, const double *x, size_t first,
                               double step) {
    for (size_t i = 0; i < g->dim; i++) {
        g->next.x[i] = lanes_of(x[i]);
        FOR_LANES (k)
            g->shift[i].at[k] = i == first + (size_t)k ? step : 0;
    }
    preconditioner_move(near, g->next.x, g->shift, g->next.x);
    TRY(evaluate_with_slope(g, &g->next, ALL_LANES));
    preconditioner_whiten(near, g->next.gradient, g->shift);
    return METRO_OK;
}

/* Minus the Hessian in the whitened coordinates: its diagonal and, unless that is NULL, the whole.
 */
static metro_status find_curvature(group *g, const preconditioner *near, const double *x,
                                   double width, double *slope, double *diagonal, double *whole) {
    double step = width * (g->target->has_gradient ? 1e-4 : 1e-2);
    size_t dim = g->dim;
    for (size_t first = dim / LANES * LANES; first <= dim; first -= LANES) {
        TRY(step_along(g, near, x, first, step));
        if (first + LANES > dim) /* The lanes past the last direction are at x itself. */
            lane_get(g->shift, LANES - 1, dim, slope);
        for (size_t j = first; j < first + LANES && j < dim; j++) {
            diagonal[j] = (slope[j] - g->shift[j].at[j - first]) / step;
            for (size_t i = 0; whole && i < dim; i++) {
                double half = 0.5 * (slope[i] - g->shift[i].at[j - first]) / step;
                whole[i * dim + j] += half;
                whole[j * dim + i] += half;
            }
        }
    }
    return METRO_OK;
}

/* Sets each width that is still 0, if the diagonal resolves it. Gives how many it does not. */
static size_t resolve_widths(size_t dim, const double *diagonal, double widest, double *widths) {
    size_t left = 0;
    for (size_t i = 0; i < dim; i++) {
        double width = isfinite(diagonal[i]) ? 1 / sqrt(fabs(diagonal[i])) : 1;
        widths[i] = widths[i] == 0 && width < widest ? width : widths[i];
        left += widths[i] == 0;
    }
    return left;
}

static void leave_out(size_t dim, size_t held, double *slope, double *diagonal, double *whole) {
    slope[held] = 0;
    diagonal[held] = 1;
    for (size_t i = 0; whole && i < dim; i++)
        whole[i * dim + held] = whole[held * dim + i] = i == held;
}

/* A profile has many points, so its factorisations must cost no more than its gradients. */
static bool can_factorise(const explorer *e, bool is_profile) {
    size_t dim = e->lanes.dim;
    double cost = e->lanes.target->cost;
    return dim <= MOST_AUTOMATIC_DENSE &&
           (!is_profile || dim <= CHEAP_DENSE || cost == 0 || (double)(dim * dim) < 3 * cost);
}

/* Leaves it in `shift`, and gives what it would gain on a normal. `work` has dim entries. */
static double find_newton_step(group *g, const double *factor, const double *slope, double *work) {
    double gain = 0;
    matrix_solve_factored(g->dim, factor, memcpy(work, slope, g->dim * sizeof *work));
    for (size_t i = 0; i < g->dim; i++) {
        g->shift[i] = lanes_of(work[i]);
        gain += slope[i] * work[i] / 2;
    }
    return gain;
}

/* Away from a mode the curvature need not be definite, and then its diagonal stands in. */
metro_status laplace_at(explorer *e, const preconditioner *near, const double *x,
                        const lanes *is_free, laplace *fit) {
    size_t dim = e->lanes.dim, entries = fit->is_mode && can_factorise(e, is_free) ? dim * dim : 0;
    double *slope = calloc(3 * dim + entries, sizeof *slope);
    if (!slope)
        return fail_memory(&e->lanes.worker->error);
    double *diagonal = slope + dim, *widths = diagonal + dim,
           *whole = entries ? widths + dim : NULL;
    double widest = 1;
    metro_status status = METRO_OK;
    for (int widening = 0; !status && widening <= fit->is_mode * MOST_WIDENINGS; widening++) {
        status = find_curvature(&e->lanes, near, x, widest, slope, diagonal, whole);
        for (size_t i = 0; is_free && i < dim; i++) {
            if (is_free[i].at[0] == 0)
                leave_out(dim, i, slope, diagonal, whole);
        }
        if (!resolve_widths(dim, diagonal, widest *= RESOLVED, widths))
            break;
        whole = NULL;
    }
    double rise = 0; /* Twice what Newton's method would gain. */
    for (size_t i = 0; i < dim; i++)
        rise += pow(slope[i] * (widths[i] > 0 ? widths[i] : widest), 2);
    bool is_definite = !status && whole && matrix_cholesky(dim, whole);
    fit->newton_gain = is_definite ? find_newton_step(&e->lanes, whole, slope, diagonal)
                       : whole     ? NAN
                                   : 0;
    fit->is_mode &= rise < 4;
    fit->least_width = INFINITY;
    fit->log_volume = preconditioner_log_volume(near) + 0.5 * (double)dim * log(2 * M_PI);
    for (size_t i = 0; i < dim; i++) {
        double width = widths[i] > 0 ? widths[i] : RESOLVED;
        fit->least_width = fmin(fit->least_width, width);
        fit->log_volume += log(is_definite ? fmin(1 / whole[i * dim + i], RESOLVED) : width);
    }
    free(slope);
    return status;
}

/* The log of a mean of exponentials. Starts with `most` at minus infinity. */
typedef struct log_mean {
    double most, sum, count;
} log_mean;

static void log_mean_add(log_mean *mean, double term) {
    mean->count++;
    if (!isfinite(term))
        return;
    mean->sum = term > mean->most ? mean->sum * exp(mean->most - term) + 1
                                  : mean->sum + exp(term - mean->most);
    mean->most = fmax(mean->most, term);
}

static double log_mean_of(const log_mean *mean) {
    return mean->most + log(mean->sum / mean->count);
}

/* Counts from 0, and spoils the values. */
static double nth_highest(double *values, size_t count, size_t n) {
    for (;; n--) {
        size_t top = 0;
        for (size_t k = 1; k < count; k++)
            top = values[k] > values[top] ? k : top;
        if (!n)
            return values[top];
        values[top] = -INFINITY;
    }
}

/* The least and the most of a snapshot's entry, in all but a quarter of the chains. A few of them
 * may have been in another mode. */
static void find_range(const history *past, size_t entry, double *least, double *most) {
    double lows[LANES], highs[LANES];
    size_t count = past->all->chains < LANES ? past->all->chains : LANES;
    for (size_t c = 0; c < count; c++) {
        lows[c] = -(highs[c] = -INFINITY);
        for (size_t n = 0; n < past->length; n++) {
            double x = history_at(past, 0, n)[entry].at[c];
            lows[c] = x < lows[c] ? x : lows[c];
            highs[c] = x > highs[c] ? x : highs[c];
        }
        lows[c] = -lows[c];
    }
    *least = -nth_highest(lows, count, count / 4);
    *most = nth_highest(highs, count, count / 4);
}

/* It reaches some way beyond the range. A normal's peak is dim / 2 above its mean log density. */
static void measure_extent(region *part, const history *past) {
    double dim = (double)past->all->dim, mean, least, most;
    (void)history_spread(past, SNAPSHOT_LOG_DENSITY, &mean);
    find_range(past, SNAPSHOT_LOG_DENSITY, &least, &most);
    part->facts = (struct region_facts){.lowest = least - EXTENT_MARGIN * (most - least),
                                        .mean = mean,
                                        .highest = fmax(most, mean + dim / 2 + sqrt(dim)) + 1,
                                        .peak = -INFINITY};
    for (size_t i = 0; i < past->all->dim; i++) {
        find_range(past, SNAPSHOT_X + i, &least, &most);
        part->least[i] = lanes_of(least - EXTENT_MARGIN * (most - least));
        part->most[i] = lanes_of(most + EXTENT_MARGIN * (most - least));
    }
}

/* The mean of q / p over the chains' points is at most 1 / mass, and most often less. */
static void weigh_window(region *part, const history *past, lanes *work) {
    const ensemble *all = past->all;
    log_mean inverse = {.most = -INFINITY};
    for (size_t g = 0; g < all->group_count; g++) {
        for (size_t n = 0; n < past->length; n++) {
            const lanes *snapshot = history_at(past, g, n);
            lanes squared = region_whiten(part, snapshot + SNAPSHOT_X, work);
            FOR_LANES_IN (k, all->groups[g].live)
                log_mean_add(&inverse, -0.5 * squared.at[k] - snapshot->at[k]);
        }
    }
    part->facts.most_log_mass = log_normal_volume(part) - log_mean_of(&inverse);
}

/* Draws that the region does not hold may belong to another. */
static metro_status weigh_draws(region *part, explorer *e) {
    group *g = &e->lanes;
    log_mean mass = {.most = -INFINITY};
    lane_stream normals;
    lane_stream_open(&normals, g->target->level,
                     stream_open(e->past->all->seed + 1, STREAM_NORMALS, 0));
    for (int pass = 0; pass < IMPORTANCE_PASSES; pass++) {
        lanes squared;
        lane_stream_draw(&normals, g->shift, g->dim);
        g->ops->dot(g->dim, g->shift, g->shift, &squared);
        preconditioner_move(&part->shape, part->centre, g->shift, g->next.x);
        TRY(explorer_evaluate(e));
        FOR_LANES (k) {
            double log_density = g->next.log_density->at[k];
            log_mean_add(&mass, log_density < part->facts.highest ? log_density + squared.at[k] / 2
                                                                  : -INFINITY);
        }
    }
    double least = log_normal_volume(part) + log_mean_of(&mass), most = part->facts.most_log_mass;
    /* log mass = E log p + entropy. The fitted normal's stands in where the bounds are wide. */
    double typical = part->facts.mean + log_normal_volume(part) + (double)g->dim / 2;
    part->facts.least_log_mass = fmin(fmax(least, typical - 10 - (double)g->dim), most);
    part->facts.most_log_mass = fmax(least, most);
    part->facts.log_mass =
        fmin(fmax(typical, part->facts.least_log_mass), part->facts.most_log_mass);
    return METRO_OK;
}

metro_status region_measure(region *part, explorer *e) {
    measure_extent(part, e->past);
    part->facts.log_volume = preconditioner_log_volume(&part->shape);
    history_find_centre(e->past, &part->shape, part->centre);
    memcpy(part->points, e->chains, e->lanes.dim * sizeof(lanes));
    memcpy(e->lanes.next.x, part->centre, e->lanes.dim * sizeof(lanes));
    TRY(explorer_evaluate(e));
    part->facts.central = e->lanes.next.log_density->at[0];
    weigh_window(part, e->past, e->lanes.shift);
    return weigh_draws(part, e);
}
