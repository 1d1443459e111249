/* The Metropolis-adjusted Langevin algorithm (Roberts and Tweedie 1996; their h is our 2 tau). */
#include <math.h>

#include "kernels/kernel.h"

void langevin_spread(const group *chains, const lanes *tau, lanes *spread) {
    chains->ops->combine(1, &ONES, tau, &ONES, tau, spread);
    chains->ops->sqrt(1, spread, spread);
}

metro_status langevin_propose(group *chains, const lanes *tau, lanes *spread) {
    TRY(group_know(chains, WITH_WHITENED));
    langevin_spread(chains, tau, spread);
    lane_stream_draw(&chains->normals, chains->noise, chains->dim);
    chains->ops->combine(chains->dim, tau, chains->now.whitened, spread, chains->noise,
                         chains->shift);
    preconditioner_move(chains->shape, chains->now.x, chains->shift, chains->next.x);
    return group_evaluate(chains, &chains->next, WITH_WHITENED, chains->live);
}

/* With m = R' (grad(x) + grad(y)), the move back needs the noise -(xi + sqrt(tau / 2) m). So
 *     log q(x|y) - log q(y|x) = -sqrt(tau / 2) m.xi - (tau / 4) m.m,
 * which, unlike a difference of squared norms, loses nothing when tau is small. */
static lanes log_hastings(group *chains, const lanes *tau, const lanes *spread) {
    lanes along, squared, result, *m = chains->shift;
    chains->ops->combine(chains->dim, &ONES, chains->now.whitened, &ONES, chains->next.whitened, m);
    chains->ops->dot(chains->dim, m, chains->noise, &along);
    chains->ops->dot(chains->dim, m, m, &squared);
    FOR_LANES (k)
        result.at[k] = -0.5 * spread->at[k] * along.at[k] - 0.25 * tau->at[k] * squared.at[k];
    return result;
}

static metro_status advance(group *chains, const move *self) {
    const lanes *tau = &chains->steps[self->first_slot];
    lanes spread;
    TRY(langevin_propose(chains, tau, &spread));
    lanes hastings = log_hastings(chains, tau, &spread);
    group_accept(chains, metropolis_test(chains, self->first_slot, &hastings, chains->live),
                 WITH_WHITENED);
    return METRO_OK;
}

double langevin_usual_step(size_t dim) {
    return 1.36 / cbrt((double)dim);
}

const kernel mala_kernel = {.name = "mala",
                            .needs_gradient = true,
                            .preconditioned = true,
                            .accept = 0.574,
                            .usual_step = langevin_usual_step,
                            .step_power = 2,
                            .advance = advance};
