/* src/kernels/barker.c: the Barker proposal. Each whitened coordinate takes a normal step s, which
 * keeps its sign with the chance 1 / (1 + exp(-s g)), where g is the gradient. */
#include <math.h>

#include "kernels/kernel.h"

static double log_chance(double step, double gradient) {
    double z = step * gradient;
    return fmin(z, 0) - log1p(exp(-fabs(z)));
}

static metro_status advance(group *chains, const move *self) {
    const lanes *delta = &chains->steps[self->first_slot];
    lanes *step = chains->noise, *shift = chains->shift, log_hastings = ZEROS;
    TRY(group_know(chains, WITH_WHITENED));
    lane_stream_draw(&chains->normals, step, chains->dim);
    lane_stream_draw(&chains->log_uniforms, shift, chains->dim);
    for (size_t i = 0; i < chains->dim; i++) {
        FOR_LANES (k) {
            double s = delta->at[k] * step[i].at[k], g = chains->now.whitened[i].at[k];
            s = shift[i].at[k] < log_chance(s, g) ? s : -s;
            step[i].at[k] = shift[i].at[k] = s;
            log_hastings.at[k] -= log_chance(s, g);
        }
    }
    preconditioner_move(chains->shape, chains->now.x, shift, chains->next.x);
    TRY(group_evaluate(chains, &chains->next, WITH_WHITENED, chains->live));
    for (size_t i = 0; i < chains->dim; i++) {
        FOR_LANES (k)
            log_hastings.at[k] += log_chance(-step[i].at[k], chains->next.whitened[i].at[k]);
    }
    lane_set accepted = metropolis_test(chains, self->first_slot, &log_hastings, chains->live);
    group_accept(chains, accepted, WITH_WHITENED);
    return METRO_OK;
}

const kernel barker_kernel = {.name = "barker",
                              .needs_gradient = true,
                              .preconditioned = true,
                              .accept = 0.574,
                              .usual_step = leapfrog_usual_step,
                              .step_power = 1,
                              .advance = advance};
