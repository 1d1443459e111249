/* Manifold MALA (Girolami and Calderhead 2011). With A = G(x)^-1 it proposes
 *     y ~ N(x + tau A grad + tau div A, 2 tau A),  where (div A)_i = sum over j of dA_ij/dx_j.
 * That is the drift of Xifara et al. (2014); the simplified form leaves div A out. */
#include <math.h>
#include <string.h>

#include "kernels/kernel.h"
#include "kernels/metric.h"

enum { MOST_DIM = 500 };

/* The three follow one another in memory. With G = L L', the mean is x + tau L'^-1 pull. */
typedef struct geometry {
    lanes *log_root_det; /* log det L; NaN where G is not positive definite. */
    lanes *pull, *factor;
} geometry;

enum { NOW, NEXT, SCRATCH };

static size_t geometry_size(size_t dim) {
    return 1 + dim + dim * dim;
}

static lanes *memory_part(const group *chains, const move *self, size_t part) {
    return chains->memory + self->first_memory + part * geometry_size(chains->dim);
}

static geometry geometry_of(const group *chains, const move *self, size_t part) {
    lanes *first = memory_part(chains, self, part);
    return (geometry){first, first + 1, first + 1 + chains->dim};
}

static bool is_full(const move *self) {
    return self->kernel == &mmala_kernel;
}

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    if (target->dim > MOST_DIM)
        return fail(error, METRO_ERROR_USAGE,
                    "%s is limited to %d dimensions, and the target has %zu; use mala",
                    self->kernel->name, MOST_DIM, target->dim);
    double dim = (double)target->dim;
    self->needs.memory =
        2 * geometry_size(target->dim) + metric_scratch_size(target, is_full(self));
    self->needs.evaluations += is_full(self) ? 3 * dim : dim;
    self->needs.operations += (is_full(self) ? 4 : 1) * (dim * dim * (dim + 20) + 2000);
    return METRO_OK;
}

/* Near a singular Hessian div A grows so fast that no move into that region would be accepted. So
 * for SoftAbs its squared length under G is held to dim. */
static metro_status add_divergence(group *chains, const point *at, geometry local, lanes *scratch,
                                   lane_set valid, lane_set plain) {
    lanes *term = chains->next.whitened, squared, weight;
    bool limited = !target_callbacks(chains->target)->metric;
    double most = (double)chains->dim;
    TRY(metric_correction(chains, at, local.factor, scratch, valid, plain, term));
    chains->ops->solve_lower(chains->dim, local.factor, term);
    chains->ops->dot(chains->dim, term, term, &squared);
    FOR_LANES (k)
        weight.at[k] = limited && squared.at[k] > most ? -sqrt(most / squared.at[k]) : -1;
    chains->ops->combine(chains->dim, &ONES, local.pull, &weight, term, local.pull);
    return METRO_OK;
}

static metro_status survey(group *chains, const move *self, size_t part, lane_set valid) {
    const point *at = part == NOW ? &chains->now : &chains->next;
    const lane_ops *ops = chains->ops;
    geometry local = geometry_of(chains, self, part);
    lanes *scratch = memory_part(chains, self, SCRATCH);
    size_t dim = chains->dim;
    lane_set plain;
    TRY(metric_factor(chains, at, local.factor, scratch, &valid, &plain));
    ops->solve_lower(dim, local.factor, memcpy(local.pull, at->gradient, dim * sizeof(lanes)));
    if (is_full(self))
        TRY(add_divergence(chains, at, local, scratch, valid, plain));
    FOR_LANES (k)
        local.log_root_det->at[k] = lane_in(valid, k) ? 0 : NAN;
    for (size_t i = 0; i < dim; i++) {
        lanes term;
        ops->log(1, &local.factor[i * dim + i], &term);
        ops->combine(1, &ONES, local.log_root_det, &ONES, &term, local.log_root_det);
    }
    return METRO_OK;
}

static metro_status survey_now(group *chains, const move *self) {
    if (chains->last_mover == self)
        return METRO_OK;
    TRY(group_know(chains, WITH_GRADIENT));
    return survey(chains, self, NOW, chains->live);
}

/* The lanes in which the metric is positive definite. */
static lane_set definite(const group *chains, geometry local) {
    return chains->live & chains->ops->finite(1, local.log_root_det);
}

static metro_status start(group *chains, const move *self) {
    TRY(survey_now(chains, self));
    lane_set singular = chains->live & ~definite(chains, geometry_of(chains, self, NOW));
    if (singular)
        return group_fail(chains, singular, "the metric is singular, or not positive definite,",
                          chains->now.x, "start elsewhere, or change the metric");
    return METRO_OK;
}

/* The move back needs the noise (L_y' (x - y) - tau pull_y) / sqrt(2 tau). */
static lanes log_hastings(group *chains, geometry now, geometry next, const lanes *tau) {
    const lane_ops *ops = chains->ops;
    lanes *back = chains->shift, forward_squared, back_squared, result;
    ops->multiply_upper(chains->dim, next.factor, back);
    ops->combine(chains->dim, &ONES, back, tau, next.pull, back);
    ops->dot(chains->dim, back, back, &back_squared);
    ops->dot(chains->dim, chains->noise, chains->noise, &forward_squared);
    FOR_LANES (k)
        result.at[k] = forward_squared.at[k] / 2 - back_squared.at[k] / (4 * tau->at[k]) +
                       next.log_root_det->at[k] - now.log_root_det->at[k];
    return result;
}

static metro_status advance(group *chains, const move *self) {
    const lane_ops *ops = chains->ops;
    const lanes *tau = &chains->steps[self->first_slot];
    geometry now = geometry_of(chains, self, NOW), next = geometry_of(chains, self, NEXT);
    TRY(survey_now(chains, self));
    lanes spread;
    langevin_spread(chains, tau, &spread);
    lane_set proposed = definite(chains, now);
    lane_stream_draw(&chains->normals, chains->noise, chains->dim);
    ops->combine(chains->dim, tau, now.pull, &spread, chains->noise, chains->shift);
    ops->solve_upper(chains->dim, now.factor, chains->shift);
    ops->combine(chains->dim, &ONES, chains->now.x, &ONES, chains->shift, chains->next.x);
    TRY(group_evaluate(chains, &chains->next, WITH_GRADIENT, proposed));
    TRY(survey(chains, self, NEXT, proposed & ops->finite(1, chains->next.log_density)));
    lanes hastings = log_hastings(chains, now, next, tau);
    lane_set accepted = metropolis_test(chains, self->first_slot, &hastings, proposed);
    group_accept(chains, accepted, WITH_GRADIENT);
    ops->copy_where(geometry_size(chains->dim), accepted, next.log_root_det, now.log_root_det);
    return METRO_OK;
}

#define MANIFOLD_KERNEL(its_name)                                                                  \
    {                                                                                              \
        .name = (its_name), .needs_gradient = true, .accept = 0.574,                               \
        .usual_step = langevin_usual_step, .step_power = 2, .plan = plan, .start = start,          \
        .advance = advance                                                                         \
    }
const kernel mmala_kernel = MANIFOLD_KERNEL("mmala"), smmala_kernel = MANIFOLD_KERNEL("smmala");
