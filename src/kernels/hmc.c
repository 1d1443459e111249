/* Hamiltonian Monte Carlo (Duane et al. 1987) with inverse mass matrix A. The momentum is kept
 * whitened, as R' p, so it is drawn from N(0, I). One leapfrog step is MALA with tau = eps^2 / 2.
 */
#include <math.h>

#include "base/policy.h"
#include "kernels/kernel.h"

static const double JITTER = 0.2;

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    (void)target, (void)error;
    self->needs.evaluations = (double)self->settings.leapfrog;
    self->needs.operations *= (1 + self->needs.evaluations) / 2;
    return METRO_OK;
}

/* A tuned step is jittered, lest the trajectory's length match a period of the target. */
static lanes choose_step(group *chains, const move *self) {
    lanes epsilon = chains->steps[self->first_slot];
    if (self->settings.step == 0 && self->settings.leapfrog > 1) {
        const lanes *u = lane_stream_next(&chains->uniforms);
        FOR_LANES (k)
            epsilon.at[k] *= 1 + JITTER * (2 * u->at[k] - 1);
    }
    return epsilon;
}

/* Meeting a wall at an ordinary speed is no divergence. */
static void note_losses(group *chains, transition *made, lane_set lost, const lanes *momentum) {
    lanes squared;
    chains->ops->dot(chains->dim, momentum, momentum, &squared);
    FOR_LANES_IN (k, lost) {
        if (chains->next.log_density->at[k] != -INFINITY)
            transition_note_nan(made, k, chains->next.log_density->at[k]);
        made->met.diverged |=
            (lane_set) !(squared.at[k] / 2 < DIVERGENT_ENERGY + (double)chains->dim) << k;
    }
}

/* Ends in `next`. A lane that passes a point of zero density leaves `inside`: the gradient means
 * nothing there, and the reversed trajectory would pass the same point. */
static metro_status leapfrog(group *chains, const move *self, const lanes *epsilon, lanes *momentum,
                             lane_set *inside) {
    const lane_ops *ops = chains->ops;
    lanes half;
    FOR_LANES (k)
        half.at[k] = epsilon->at[k] / 2;
    const point *from = &chains->now;
    for (size_t n = 0; n < self->settings.leapfrog && *inside; n++, from = &chains->next) {
        ops->combine(chains->dim, &ONES, momentum, n ? epsilon : &half, from->whitened, momentum);
        ops->combine(chains->dim, epsilon, momentum, &ZEROS, momentum, chains->shift);
        preconditioner_move(chains->shape, from->x, chains->shift, chains->next.x);
        TRY(group_evaluate(chains, &chains->next, WITH_WHITENED, *inside));
        lane_set lost = *inside & ~ops->finite(1, chains->next.log_density);
        if (lost)
            note_losses(chains, record_of_move(chains, self), lost, momentum);
        *inside &= ~lost;
    }
    ops->combine(chains->dim, &ONES, momentum, &half, chains->next.whitened, momentum);
    return METRO_OK;
}

static metro_status advance(group *chains, const move *self) {
    TRY(group_know(chains, WITH_WHITENED));
    lanes epsilon = choose_step(chains, self), before, after, kinetic_drop;
    lanes *momentum = chains->noise;
    lane_set inside = chains->live;
    lane_stream_draw(&chains->normals, momentum, chains->dim);
    chains->ops->dot(chains->dim, momentum, momentum, &before);
    TRY(leapfrog(chains, self, &epsilon, momentum, &inside));
    chains->ops->dot(chains->dim, momentum, momentum, &after);
    FOR_LANES (k)
        kinetic_drop.at[k] = (before.at[k] - after.at[k]) / 2;
    lane_set accepted = metropolis_test(chains, self->first_slot, &kinetic_drop, inside);
    group_accept(chains, accepted, WITH_WHITENED);
    FOR_LANES (k) {
        double squared = lane_in(accepted, k) ? after.at[k] : before.at[k];
        record_of_move(chains, self)->energy.at[k] = squared / 2 - chains->now.log_density->at[k];
    }
    transition_note_divergences(record_of_move(chains, self), inside);
    return METRO_OK;
}

double leapfrog_usual_step(size_t dim) {
    return 1.5 / pow((double)dim, 0.25);
}

const kernel hmc_kernel = {.name = "hmc",
                           .needs_gradient = true,
                           .preconditioned = true,
                           .can_diverge = true,
                           .has_energy = true,
                           .accept = 0.8,
                           .leapfrog = 10,
                           .usual_step = leapfrog_usual_step,
                           .step_power = 1,
                           .plan = plan,
                           .advance = advance};
