#include "search/laplace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/matrix.h"
#include "search/climb.h"

/* Differences at one step resolve widths up to this many times the near region's. */
static const double RESOLVED = 1e3;
enum { MOST_WIDENINGS = 3, CHEAP_DENSE = 150 };

/* Without the whole Hessian, directions that are this far apart share a lane, with signs that look
 * random (Bekas et al. 2007). So the cost is linear in the dimension. */
enum { DIRECTIONS_APART = 32 * LANES };

static double sign_of(size_t direction, size_t period) {
    return direction >= period && __builtin_parityll(direction * 0x9e3779b97f4a7c15) ? -1 : 1;
}

/* Leaves in `shift` the whitened gradients at x + step R e_j, for the LANES directions from `first`
 * and those a multiple of `period` after them. */
static metro_status step_along(group *g, const preconditioner *near, const double *x, size_t first,
                               size_t period, double step) {
    for (size_t i = 0; i < g->dim; i++) {
        g->next.x[i] = lanes_of(x[i]);
        g->shift[i] = ZEROS;
    }
    for (size_t k = 0; k < LANES && first + k < period; k++) {
        for (size_t j = first + k; j < g->dim; j += period)
            g->shift[j].at[k] = step * sign_of(j, period);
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
    size_t dim = g->dim, period = whole || dim < DIRECTIONS_APART ? dim : DIRECTIONS_APART;
    for (size_t first = period / LANES * LANES; first <= period; first -= LANES) {
        TRY(step_along(g, near, x, first, period, step));
        if (first + LANES > period) /* The lanes past the last direction are at x itself. */
            lane_get(g->shift, LANES - 1, dim, slope);
        for (size_t k = 0; k < LANES && first + k < period; k++) {
            for (size_t j = first + k; j < dim; j += period)
                diagonal[j] = (slope[j] - g->shift[j].at[k]) / step * sign_of(j, period);
            for (size_t i = 0; whole && i < dim; i++) {
                double half = 0.5 * (slope[i] - g->shift[i].at[k]) / step;
                whole[i * dim + first + k] += half;
                whole[(first + k) * dim + i] += half;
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
bool laplace_can_factorise(const explorer *e, bool is_profile) {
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
    size_t dim = e->lanes.dim,
           entries = fit->is_mode && laplace_can_factorise(e, is_free) ? dim * dim : 0;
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
    fit->is_definite = is_definite;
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

/* With H = L L' in the whitened coordinates, the covariance is B B', where B = R L'^-1. */
static bool reshape_dense(preconditioner *shape, double *curvature, double *work) {
    size_t dim = shape->dim;
    if (!matrix_cholesky(dim, curvature))
        return false;
    matrix_invert_lower(dim, curvature, work);
    for (size_t n = 0; n < dim * dim; n++) {
        curvature[n] = 0;
        for (size_t k = 0; k <= n / dim && k <= n % dim; k++)
            curvature[n] += shape->factor[n / dim * dim + k] * work[n % dim * dim + k];
    }
    for (size_t n = 0; n < dim * dim; n++) {
        work[n] = 0;
        for (size_t k = 0; k < dim; k++)
            work[n] += curvature[n / dim * dim + k] * curvature[n % dim * dim + k];
    }
    return !preconditioner_set_matrix(shape, work, &(metro_error){0});
}

metro_status laplace_fit_shape(explorer *e, const double *x, size_t held, preconditioner *shape,
                               bool *fits) {
    size_t dim = shape->dim, entries = shape->factor ? dim * dim : 0;
    double *slope = calloc(2 * (dim + entries), sizeof *slope);
    if (!slope)
        return fail_memory(&e->lanes.worker->error);
    double *diagonal = slope + dim, *whole = entries ? diagonal + dim : NULL;
    if (!whole)
        shape->rank = 0;
    metro_status status =
        find_curvature(&e->lanes, shape, x, 1 / sqrt(RESOLVED), slope, diagonal, whole);
    if (held < dim)
        leave_out(dim, held, slope, diagonal, whole);
    *fits = !status && (!whole || reshape_dense(shape, whole, whole + entries));
    for (size_t i = 0; *fits && !whole && i < dim; i++)
        *fits = isnormal(shape->scales[i] /= sqrt(diagonal[i]));
    free(slope);
    return status;
}
