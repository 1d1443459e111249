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
 * random (Bekas et al. 2007). So the cost is linear in the dimension. They are closer, down to the
 * second, in proportion as uncoupled ones have been taken out. */
enum { DIRECTIONS_APART = 32 * LANES, CLOSEST_DIRECTIONS = 8 * LANES - 1 };

static double sign_of(size_t direction, size_t period) {
    return direction >= period && __builtin_parityll(direction * 0x9e3779b97f4a7c15) ? -1 : 1;
}

/* Minus the Hessian, in the whitened coordinates. The first `coupled` directions of the `order` may
 * have a `whole` matrix. The rest do not meet one another, and have rows of the same length after
 * it; unless a map has made them nearly independent of the first too. */
typedef struct curvature {
    size_t *order, coupled, rows;
    double *slope, *diagonal, *whole;
} curvature;

typedef struct partition {
    const bool *is_uncoupled; /* NULL if none is. */
    size_t coupled, rows;
} partition;

/* A few uncoupled coordinates are as cheap to treat in full. */
static partition partition_of(const explorer *e, const bool *is_uncoupled) {
    const metro_target *target = e->lanes.target;
    const bool *marks = target->is_whitened ? target->is_whitened : is_uncoupled;
    size_t coupled = target->dim;
    for (size_t i = 0; marks && i < target->dim; i++)
        coupled -= marks[i];
    if (coupled + 2 * (size_t)LANES >= target->dim)
        return (partition){NULL, target->dim, target->dim};
    return (partition){marks, coupled, target->is_whitened ? coupled : target->dim};
}

/* `spare` more numbers follow the diagonal. */
static bool curvature_open(curvature *c, size_t dim, partition parts, bool is_whole, size_t spare) {
    const size_t entries = is_whole ? parts.rows * parts.coupled : 0;
    double *numbers = calloc(3 * dim + spare + entries, sizeof *numbers);
    if (!numbers)
        return false;
    *c = (curvature){(size_t *)numbers, parts.coupled,
                     parts.rows,        numbers + dim,
                     numbers + 2 * dim, is_whole ? numbers + 3 * dim + spare : NULL};
    for (size_t i = 0, early = 0, late = parts.coupled; i < dim; i++)
        c->order[parts.is_uncoupled && parts.is_uncoupled[i] ? late++ : early++] = i;
    return true;
}

/* Some of the order: lane k takes directions first + k, first + k + period, ..., before `end`. */
typedef struct direction_set {
    size_t first, lanes, period, end;
} direction_set;

/* Leaves in `shift` the whitened gradients at x + step R e, for each lane's sum e of directions. */
static metro_status step_along(group *g, const preconditioner *near, const double *x,
                               const curvature *c, direction_set set, double step) {
    for (size_t i = 0; i < g->dim; i++) {
        g->next.x[i] = lanes_of(x[i]);
        g->shift[i] = ZEROS;
    }
    for (size_t k = 0; k < set.lanes; k++) {
        for (size_t j = set.first + k; j < set.end; j += set.period)
            g->shift[c->order[j]].at[k] = step * sign_of(j, set.period);
    }
    preconditioner_move(near, g->next.x, g->shift, g->next.x);
    TRY(evaluate_with_slope(g, &g->next, ALL_LANES));
    preconditioner_whiten(near, g->next.gradient, g->shift);
    return METRO_OK;
}

static void take_differences(const group *g, const curvature *c, direction_set set, double step) {
    for (size_t k = 0; k < set.lanes; k++) {
        for (size_t j = set.first + k; j < set.end; j += set.period) {
            const size_t i = c->order[j];
            c->diagonal[i] = (c->slope[i] - g->shift[i].at[k]) / step * sign_of(j, set.period);
        }
        for (size_t j = 0; c->whole && set.first < c->coupled && j < c->rows; j++) {
            double half = 0.5 * (c->slope[c->order[j]] - g->shift[c->order[j]].at[k]) / step;
            c->whole[j * c->coupled + set.first + k] += half;
            c->whole[j < c->coupled ? (set.first + k) * c->coupled + j
                                    : j * c->coupled + set.first + k] += half;
        }
    }
}

static metro_status find_curvature(group *g, const preconditioner *near, const double *x,
                                   double width, const curvature *c) {
    double step = width * (g->target->has_gradient ? 1e-4 : 1e-2);
    size_t period = DIRECTIONS_APART * c->coupled / g->dim;
    period = period > CLOSEST_DIRECTIONS ? period : CLOSEST_DIRECTIONS;
    period = c->whole || c->coupled < period ? c->coupled : period;
    for (size_t first = period / LANES * LANES; first <= period; first -= LANES) {
        direction_set set = {first, period - first < LANES ? period - first : LANES, period,
                             c->coupled};
        TRY(step_along(g, near, x, c, set, step));
        if (set.lanes < LANES) /* The lanes past the last direction are at x itself. */
            lane_get(g->shift, LANES - 1, g->dim, c->slope);
        take_differences(g, c, set, step);
    }
    if (c->coupled == g->dim)
        return METRO_OK;
    const direction_set rest = {c->coupled, LANES, LANES, g->dim};
    TRY(step_along(g, near, x, c, rest, step));
    take_differences(g, c, rest, step);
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

static void leave_out(const curvature *c, size_t place) {
    c->slope[c->order[place]] = 0;
    c->diagonal[c->order[place]] = 1;
    for (size_t j = 0; c->whole && place < c->rows && j < c->coupled; j++)
        c->whole[place * c->coupled + j] = 0;
    for (size_t j = 0; c->whole && place < c->coupled && j < c->rows; j++)
        c->whole[j * c->coupled + place] = j == place;
}

/* A profile has many points, so its factorisations must cost no more than its gradients. */
static bool can_factorise(const explorer *e, partition parts, bool is_profile) {
    const double entries = (double)parts.coupled * (double)parts.rows, cost = e->lanes.target->cost;
    const double most = is_profile && cost > 0 ? fmax(CHEAP_DENSE * CHEAP_DENSE, 3 * cost)
                                               : MOST_AUTOMATIC_DENSE * MOST_AUTOMATIC_DENSE;
    return parts.rows <= MOST_AUTOMATIC_DENSE && entries <= most;
}

bool laplace_factorises_profile(const explorer *e, const bool *is_uncoupled) {
    return can_factorise(e, partition_of(e, is_uncoupled), true);
}

/* Of the Schur complement, A - B' D^-1 B, where B is the later rows and D their diagonal. */
static bool factorise(const curvature *c) {
    const size_t n = c->coupled;
    for (size_t j = n; j < c->rows; j++) {
        const double *row = c->whole + j * n, pivot = c->diagonal[c->order[j]];
        if (!(pivot > 0))
            return false;
        for (size_t a = 0; a < n; a++) {
            const double share = row[a] / pivot;
            for (size_t b = 0; share != 0 && b < n; b++)
                c->whole[a * n + b] -= share * row[b];
        }
    }
    return matrix_cholesky(n, c->whole);
}

/* Leaves it in `shift`, and gives what it would gain on a normal. It spoils the diagonal. */
static double find_newton_step(group *g, const curvature *c, const double *widths) {
    double gain = 0, *step = c->diagonal;
    for (size_t j = 0; j < g->dim; j++)
        step[j] = c->slope[c->order[j]] * (j < c->coupled ? 1 : pow(widths[c->order[j]], 2));
    for (size_t j = c->coupled; j < c->rows; j++) {
        for (size_t a = 0; a < c->coupled; a++)
            step[a] -= c->whole[j * c->coupled + a] * step[j];
    }
    matrix_solve_factored(c->coupled, c->whole, step);
    for (size_t j = 0; j < g->dim; j++) {
        const double variance = widths[c->order[j]] * widths[c->order[j]];
        for (size_t a = 0; j >= c->coupled && j < c->rows && a < c->coupled; a++)
            step[j] -= variance * c->whole[j * c->coupled + a] * step[a];
        g->shift[c->order[j]] = lanes_of(step[j]);
        gain += c->slope[c->order[j]] * step[j] / 2;
    }
    return gain;
}

static void describe_fit(explorer *e, const curvature *c, const double *widths, double widest,
                         laplace *fit) {
    const size_t dim = e->lanes.dim;
    double rise = 0; /* Twice what Newton's method would gain. */
    for (size_t i = 0; i < dim; i++)
        rise += pow(c->slope[i] * (widths[i] > 0 ? widths[i] : widest), 2);
    fit->is_definite = c->whole && factorise(c);
    fit->newton_gain = fit->is_definite ? find_newton_step(&e->lanes, c, widths)
                       : c->whole       ? NAN
                                        : 0;
    fit->is_mode &= rise < 4;
    fit->least_width = INFINITY;
    for (size_t j = 0; j < dim; j++) {
        double width = widths[c->order[j]] > 0 ? widths[c->order[j]] : RESOLVED;
        fit->least_width = fmin(fit->least_width, width);
        fit->log_volume += log(fit->is_definite && j < c->coupled
                                   ? fmin(1 / c->whole[j * c->coupled + j], RESOLVED)
                                   : width);
    }
}

/* Away from a mode the curvature need not be definite, and then its diagonal stands in. */
metro_status laplace_at(explorer *e, const preconditioner *near, const double *x,
                        const profile_shape *profile, laplace *fit) {
    const size_t dim = e->lanes.dim;
    const partition parts = partition_of(e, profile ? profile->is_uncoupled : NULL);
    const preconditioner axes = preconditioner_axes(near);
    curvature c;
    if (!curvature_open(&c, dim, parts, fit->is_mode && can_factorise(e, parts, profile), dim))
        return fail_memory(&e->lanes.worker->error);
    near = c.coupled < dim ? &axes : near;
    double *widths = c.diagonal + dim, widest = 1;
    metro_status status = METRO_OK;
    for (int widening = 0; !status && widening <= fit->is_mode * MOST_WIDENINGS; widening++) {
        status = find_curvature(&e->lanes, near, x, widest, &c);
        for (size_t j = 0; profile && j < dim; j++) {
            if (profile->is_free[c.order[j]].at[0] == 0)
                leave_out(&c, j);
        }
        if (!resolve_widths(dim, c.diagonal, widest *= RESOLVED, widths))
            break;
        c.whole = NULL;
    }
    fit->log_volume = preconditioner_log_volume(near) + 0.5 * (double)dim * log(2 * M_PI);
    if (!status)
        describe_fit(e, &c, widths, widest, fit);
    free(c.order);
    return status;
}

/* out = a b' */
static void multiply_by_transpose(size_t dim, const double *a, const double *b, double *out) {
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j < dim; j++) {
            double sum = 0;
            for (size_t k = 0; k < dim; k++)
                sum += a[i * dim + k] * b[j * dim + k];
            out[i * dim + j] = sum;
        }
    }
}

/* With H = L L' in the whitened coordinates, the covariance is B B', where B = R L'^-1. */
static bool reshape_dense(preconditioner *shape, double *hessian, double *work) {
    size_t dim = shape->dim;
    if (!matrix_cholesky(dim, hessian))
        return false;
    matrix_invert_lower(dim, hessian, work);
    multiply_by_transpose(dim, shape->factor, work, hessian);
    multiply_by_transpose(dim, hessian, hessian, work);
    return !preconditioner_set_matrix(shape, work, &(metro_error){0});
}

metro_status laplace_fit_shape(explorer *e, const double *x, size_t held, preconditioner *shape,
                               bool *fits) {
    const size_t dim = shape->dim;
    curvature c;
    if (!curvature_open(&c, dim, (partition){NULL, dim, dim}, shape->factor,
                        shape->factor ? dim * dim : 0))
        return fail_memory(&e->lanes.worker->error);
    if (!c.whole)
        shape->rank = 0;
    metro_status status = find_curvature(&e->lanes, shape, x, 1 / sqrt(RESOLVED), &c);
    if (held < dim)
        leave_out(&c, held);
    *fits =
        !status && (!c.whole || (shape->factor && reshape_dense(shape, c.whole, c.diagonal + dim)));
    for (size_t i = 0; *fits && !c.whole && i < dim; i++)
        *fits = isnormal(shape->scales[i] /= sqrt(c.diagonal[i]));
    free(c.order);
    return status;
}
