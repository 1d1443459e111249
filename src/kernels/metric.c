#include "kernels/metric.h"

#include <math.h>
#include <string.h>

#include "base/matrix.h"

/* SoftAbs (Betancourt 2013) turns an eigenvalue l into l coth(ALPHA l), which is |l| but never less
 * than 1 / ALPHA. Above LINEAR / ALPHA it is l to the last bit. */
static const double ALPHA = 1e6, LINEAR = 20;

static const double HESSIAN_STEP = 1e-6; /* Relative to 1 + |x_i|. */

/* In the metric's own units of length. A Hessian is itself a difference, so it is the noisier. */
static const double METRIC_STEP = 1e-3, USER_METRIC_STEP = 1e-6;

/* Scratch, carved up. Plain doubles take an eighth of the lanes that they are given. */
typedef struct layout {
    point probe;              /* For differences. */
    lanes *direction, *bend;  /* A vector, and the Hessian's derivative along it, times it. */
    lanes *curvatures, *axes; /* Where SoftAbs acts: eigenvalues, and eigenvectors by rows. */
    lanes *here, *there;      /* The metric, and another matrix. */
    double *x, *values, *work, *matrix, *softened;
    double *derivatives;
} layout;

static layout carve(lanes *next, size_t dim) {
    layout parts = {0};
    parts.probe = (point){.log_density = next, .x = next + 1, .gradient = next + 1 + dim};
    parts.direction = parts.probe.gradient + dim;
    parts.bend = parts.direction + dim;
    parts.curvatures = parts.bend + dim;
    parts.axes = parts.curvatures + dim;
    parts.here = parts.axes + dim * dim;
    parts.there = parts.here + dim * dim;
    parts.x = (double *)(parts.there + dim * dim);
    parts.values = parts.x + dim;
    parts.work = parts.values + dim;
    parts.matrix = parts.work + EIGEN_WORK * dim;
    parts.softened = parts.matrix + dim * dim;
    parts.derivatives = parts.softened + dim * dim;
    return parts;
}

size_t metric_scratch_size(const metro_target *target, bool with_derivatives) {
    size_t dim = target->dim, square = dim * dim;
    size_t doubles = (2 + EIGEN_WORK) * dim + 2 * square;
    if (with_derivatives && target_callbacks(target)->metric_derivatives)
        doubles += dim * square;
    return 1 + 5 * dim + 3 * square + doubles / LANES + 1;
}

/* Leaves the user's point in parts->x and its transform's slopes and bends in
 * parts->values and parts->work. */
static void take_own_point(const group *chains, const lanes *x, int lane, const layout *parts) {
    for (size_t i = 0; i < chains->dim; i++) {
        mapped own = extras_constrain(chains->target->extras, i, x[i].at[lane]);
        parts->x[i] = own.value;
        parts->values[i] = own.slope;
        parts->work[i] = own.bend;
    }
}

/* A metric transforms as a tensor: G_ij gains the factor (dx_i/du_i) (dx_j/du_j). */
static metro_status user_metric(group *chains, const lanes *x, lane_set wanted, const layout *parts,
                                lanes *metric) {
    const metro_callbacks *c = target_callbacks(chains->target);
    size_t dim = chains->dim;
    FOR_LANES_IN (k, wanted) {
        take_own_point(chains, x, k, parts);
        memset(parts->matrix, 0, dim * dim * sizeof(double));
        c->metric(parts->x, parts->matrix, c->user);
        for (size_t i = 0; i < dim; i++) {
            for (size_t j = 0; j <= i; j++)
                metric[i * dim + j].at[k] = metric[j * dim + i].at[k] =
                    parts->matrix[i * dim + j] * parts->values[i] * parts->values[j];
        }
    }
    return extras_fault(chains->target->extras, &chains->worker->error);
}

/* Evaluates the gradient at a probe, and makes it NaN where the density is zero. */
static metro_status probe_gradient(group *chains, point probe, lane_set wanted) {
    TRY(group_evaluate(chains, &probe, WITH_GRADIENT, wanted));
    lane_set outside = wanted & ~chains->ops->finite(1, probe.log_density);
    FOR_LANES_IN (k, outside)
        probe.gradient[0].at[k] = NAN;
    return METRO_OK;
}

/* By forward differences, made symmetric. */
static metro_status negative_hessian(group *chains, const point *at, lane_set wanted,
                                     const layout *parts, lanes *hessian) {
    size_t dim = chains->dim;
    lanes *x = memcpy(parts->probe.x, at->x, dim * sizeof(lanes));
    for (size_t i = 0; i < dim; i++) {
        lanes weight, opposite;
        FOR_LANES (k) {
            x[i].at[k] += HESSIAN_STEP * (1 + fabs(x[i].at[k]));
            weight.at[k] = 1 / (x[i].at[k] - at->x[i].at[k]);
            opposite.at[k] = -weight.at[k];
        }
        TRY(probe_gradient(chains, parts->probe, wanted));
        chains->ops->combine(dim, &weight, at->gradient, &opposite, parts->probe.gradient,
                             hessian + i * dim);
        x[i] = at->x[i];
    }
    const lanes half = lanes_of(0.5);
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j < i; j++) {
            lanes *lower = &hessian[i * dim + j], *upper = &hessian[j * dim + i];
            chains->ops->combine(1, &half, lower, &half, upper, lower);
            *upper = *lower;
        }
    }
    return METRO_OK;
}

static double soft_abs(double value) {
    if (fabs(ALPHA * value) > LINEAR)
        return fabs(value);
    return fabs(ALPHA * value) > 1e-8 ? value / tanh(ALPHA * value) : 1 / ALPHA;
}

static void soften(size_t dim, lanes *hessian, int lane, const layout *parts) {
    lane_get(hessian, lane, dim * dim, parts->matrix);
    if (!matrix_eigen(dim, parts->matrix, parts->values, parts->work)) {
        hessian[0].at[lane] = NAN;
        return;
    }
    lane_put(parts->curvatures, lane, dim, parts->values);
    lane_put(parts->axes, lane, dim * dim, parts->matrix);
    for (size_t i = 0; i < dim; i++)
        parts->values[i] = soft_abs(parts->values[i]);
    matrix_from_eigen(dim, parts->matrix, parts->values, parts->softened);
    lane_put(hessian, lane, dim * dim, parts->softened);
}

/* A Cholesky factorisation shows, far more cheaply than eigenvalues, where SoftAbs does nothing. */
static metro_status metric_at(group *chains, const point *at, lane_set wanted, const layout *parts,
                              lanes *metric, lane_set *plain) {
    size_t dim = chains->dim;
    *plain = 0;
    if (target_callbacks(chains->target)->metric)
        return user_metric(chains, at->x, wanted, parts, metric);
    TRY(negative_hessian(chains, at, wanted, parts, metric));
    memcpy(parts->there, metric, dim * dim * sizeof(lanes));
    for (size_t i = 0; i < dim; i++) {
        FOR_LANES (k)
            parts->there[i * dim + i].at[k] -= LINEAR / ALPHA;
    }
    *plain = wanted & chains->ops->cholesky(dim, parts->there);
    FOR_LANES_IN (k, wanted & ~*plain)
        soften(dim, metric, k, parts);
    return METRO_OK;
}

/* Leaves G itself in the scratch, with any eigenvectors, for metric_correction. */
metro_status metric_factor(group *chains, const point *at, lanes *factor, lanes *scratch,
                           lane_set *valid, lane_set *plain) {
    size_t dim = chains->dim;
    layout parts = carve(scratch, dim);
    TRY(metric_at(chains, at, *valid, &parts, parts.here, plain));
    memcpy(factor, parts.here, dim * dim * sizeof(lanes));
    *valid &= chains->ops->cholesky(dim, factor);
    return METRO_OK;
}

/* r = L'^-1 e_m. Summed over m, r r' is G^-1, and so (the derivative of G along r) r is c. */
static void frame_vector(const group *chains, const lanes *factor, size_t m, lanes *r) {
    memset(r, 0, chains->dim * sizeof *r);
    r[m] = lanes_of(1);
    chains->ops->solve_upper(chains->dim, factor, r);
}

static void step_along(const group *chains, const point *at, const lanes *r, double length,
                       lanes *to) {
    const lanes step = lanes_of(length);
    chains->ops->combine(chains->dim, &ONES, at->x, &step, r, to);
}

/* With H minus the Hessian, (the derivative of H along r) r is minus the gradient's second one. */
static metro_status measure_bend(group *chains, const point *at, lane_set wanted,
                                 const layout *parts) {
    memset(parts->bend, 0, chains->dim * sizeof(lanes));
    for (int side = -1; side <= 1; side += 2) {
        step_along(chains, at, parts->direction, side * METRIC_STEP, parts->probe.x);
        TRY(probe_gradient(chains, parts->probe, wanted));
        for (size_t i = 0; i < chains->dim; i++) {
            FOR_LANES_IN (k, wanted)
                parts->bend[i].at[k] += (at->gradient[i].at[k] - parts->probe.gradient[i].at[k]) *
                                        (1 / (METRIC_STEP * METRIC_STEP));
        }
    }
    return METRO_OK;
}

/* (f(a) - f(b)) / (a - b) for SoftAbs's f, which is its slope where the two are close. */
static double divided_difference(double a, double b) {
    double at_b = soft_abs(b), least = 1e-6 * at_b, gap = fabs(a - b) > least ? a - b : least;
    return (soft_abs(b + gap) - at_b) / gap;
}

/* Where SoftAbs acts, the frame is that of H's eigenvectors q, with r = q_m / sqrt(f(l_m)). Then G
 * changes as H does, except that the part along q_i gains the divided difference of f at l_i and
 * l_m (Betancourt 2013). So no eigenvalue is needed at any other point. */
static metro_status add_soft_abs_term(group *chains, const point *at, size_t m, lane_set valid,
                                      lane_set plain, const layout *parts, lanes *c) {
    size_t dim = chains->dim;
    lane_set soft = valid & ~plain;
    FOR_LANES_IN (k, soft) {
        double length = 1 / sqrt(soft_abs(parts->curvatures[m].at[k]));
        for (size_t i = 0; i < dim; i++)
            parts->direction[i].at[k] = length * parts->axes[m * dim + i].at[k];
    }
    TRY(measure_bend(chains, at, valid, parts));
    lanes *softened = memset(parts->there, 0, dim * sizeof(lanes));
    for (size_t i = 0; soft && i < dim; i++) {
        lanes part;
        chains->ops->dot(dim, parts->axes + i * dim, parts->bend, &part);
        FOR_LANES_IN (k, soft)
            part.at[k] *=
                divided_difference(parts->curvatures[i].at[k], parts->curvatures[m].at[k]);
        chains->ops->combine(dim, &ONES, softened, &part, parts->axes + i * dim, softened);
    }
    chains->ops->copy_where(dim, soft, softened, parts->bend);
    chains->ops->combine(dim, &ONES, c, &ONES, parts->bend, c);
    return METRO_OK;
}

static metro_status add_difference_term(group *chains, const point *at, lane_set wanted,
                                        const layout *parts, lanes *c) {
    size_t dim = chains->dim;
    step_along(chains, at, parts->direction, USER_METRIC_STEP, parts->probe.x);
    TRY(user_metric(chains, parts->probe.x, wanted, parts, parts->there));
    for (size_t i = 0; i < dim; i++) {
        lanes there, here;
        chains->ops->dot(dim, parts->there + i * dim, parts->direction, &there);
        chains->ops->dot(dim, parts->here + i * dim, parts->direction, &here);
        FOR_LANES_IN (k, wanted)
            c[i].at[k] += (there.at[k] - here.at[k]) / USER_METRIC_STEP;
    }
    return METRO_OK;
}

/* With slopes s = dx/du and bends b = (log s)', the user's metric U, and G and A = G^-1 in the
 * unconstrained coordinates, summing over j and l,
 *     c_i = s_i s_j s_l A_jl dU_il/dx_j + G_ij A_jj b_j + b_i. */
static void correct_lane(group *chains, const point *at, int lane, const layout *parts, lanes *c) {
    const metro_callbacks *user = target_callbacks(chains->target);
    size_t dim = chains->dim;
    const double *s = parts->values, *b = parts->work;
    take_own_point(chains, at->x, lane, parts);
    memset(parts->derivatives, 0, dim * dim * dim * sizeof(double));
    user->metric_derivatives(parts->x, parts->derivatives, user->user);
    for (size_t i = 0; i < dim; i++) {
        double sum = b[i];
        for (size_t j = 0; j < dim; j++) {
            const double *derivative = parts->derivatives + (j * dim + i) * dim;
            const lanes *inverse = parts->there + j * dim;
            for (size_t l = 0; l < dim; l++)
                sum += s[i] * s[j] * s[l] * inverse[l].at[lane] * derivative[l];
            sum += parts->here[i * dim + j].at[lane] * inverse[j].at[lane] * b[j];
        }
        c[i].at[lane] = sum;
    }
}

static metro_status correct_by_derivatives(group *chains, const point *at, const lanes *factor,
                                           lane_set valid, const layout *parts, lanes *c) {
    size_t dim = chains->dim;
    memset(parts->there, 0, dim * dim * sizeof(lanes));
    for (size_t j = 0; j < dim; j++) {
        lanes *inverse_row = parts->there + j * dim;
        inverse_row[j] = lanes_of(1);
        chains->ops->solve_lower(dim, factor, inverse_row);
        chains->ops->solve_upper(dim, factor, inverse_row);
    }
    FOR_LANES_IN (k, valid)
        correct_lane(chains, at, k, parts, c);
    return extras_fault(chains->target->extras, &chains->worker->error);
}

metro_status metric_correction(group *chains, const point *at, const lanes *factor, lanes *scratch,
                               lane_set valid, lane_set plain, lanes *c) {
    size_t dim = chains->dim;
    layout parts = carve(scratch, dim);
    memset(c, 0, dim * sizeof *c);
    if (target_callbacks(chains->target)->metric_derivatives)
        return correct_by_derivatives(chains, at, factor, valid, &parts, c);
    for (size_t m = 0; m < dim; m++) {
        frame_vector(chains, factor, m, parts.direction);
        TRY(target_callbacks(chains->target)->metric
                ? add_difference_term(chains, at, valid, &parts, c)
                : add_soft_abs_term(chains, at, m, valid, plain, &parts, c));
    }
    /* At the very edge of the support there is no difference to take. Any drift is valid. */
    lane_set undefined = valid & ~chains->ops->finite(dim, c);
    memset(parts.direction, 0, dim * sizeof(lanes));
    chains->ops->copy_where(dim, undefined, parts.direction, c);
    return METRO_OK;
}
