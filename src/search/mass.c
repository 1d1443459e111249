#include "search/mass.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "search/climb.h"
#include "stats/median.h"

/* Differences at one step resolve widths up to this many times the near region's. */
static const double RESOLVED = 1e3;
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
    if ((fit->has_step = is_definite && is_free)) {
        matrix_solve_factored(dim, whole, slope);
        for (size_t i = 0; i < dim; i++)
            e->lanes.shift[i] = lanes_of(slope[i]);
    }
    fit->is_mode &= rise < 4;
    fit->is_saddle = whole && !is_definite;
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

/* A spike that few of the chains have found is no part of their region. */
static double usual_highest(const history *past) {
    double highest[LANES];
    size_t count = past->all->chains < LANES ? past->all->chains : LANES;
    for (size_t c = 0; c < count; c++) {
        highest[c] = -INFINITY;
        for (size_t n = 0; n < past->length; n++)
            highest[c] = fmax(highest[c], history_value(past, c, SNAPSHOT_LOG_DENSITY, n));
    }
    return lower_median(highest, count);
}

/* It reaches a standard deviation beyond the window's points. */
static void measure_extent(region *part, const history *past) {
    const ensemble *all = past->all;
    size_t width = SNAPSHOT_X + all->dim;
    for (size_t i = 0; i < width; i++) {
        double mean, sd = sqrt(history_spread(past, i, &mean)), least = mean, most = mean;
        for (size_t g = 0; g < all->group_count; g++) {
            for (size_t n = 0; n < past->length; n++) {
                const lanes *x = history_at(past, g, n) + i;
                FOR_LANES_IN (k, all->groups[g].live) {
                    least = x->at[k] < least ? x->at[k] : least;
                    most = x->at[k] > most ? x->at[k] : most;
                }
            }
        }
        if (i == SNAPSHOT_LOG_DENSITY) { /* A normal's peak is dim / 2 above the mean. */
            double dim = (double)all->dim;
            part->facts = (struct region_facts){
                .lowest = least - 1,
                .mean = mean,
                .highest = fmax(usual_highest(past), mean + dim / 2 + sqrt(dim)) + 1,
                .peak = -INFINITY};
            continue;
        }
        part->least[i - SNAPSHOT_X] = lanes_of(least - sd);
        part->most[i - SNAPSHOT_X] = lanes_of(most + sd);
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
