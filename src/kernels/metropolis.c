/* Random-walk Metropolis (Metropolis et al. 1953): y = x + delta R z, a symmetric proposal. */
#include <math.h>

#include "kernels/kernel.h"

void walk_noise(group *chains, metro_walk walk, size_t count, lanes *noise) {
    if (walk == METRO_WALK_NORMAL) {
        lane_stream_draw(&chains->normals, noise, count);
        return;
    }
    lane_stream_draw(&chains->uniforms, noise, count);
    for (size_t i = 0; i < count; i++) {
        FOR_LANES (k)
            noise[i].at[k] = 2 * noise[i].at[k] - 1;
    }
}

void walk_propose(group *chains, metro_walk walk, const lanes *delta) {
    walk_noise(chains, walk, chains->dim, chains->noise);
    chains->ops->combine(chains->dim, delta, chains->noise, &ZEROS, chains->noise, chains->shift);
    preconditioner_move(chains->shape, chains->now.x, chains->shift, chains->next.x);
}

static metro_status advance(group *chains, const move *self) {
    walk_propose(chains, self->settings.walk, &chains->steps[self->first_slot]);
    TRY(group_evaluate(chains, &chains->next, WITH_DENSITY, chains->live));
    group_accept(chains, metropolis_test(chains, self->first_slot, NULL, chains->live),
                 WITH_DENSITY);
    return METRO_OK;
}

double walk_usual_step(size_t dim) {
    return 2.38 / sqrt((double)dim);
}

const kernel metropolis_kernel = {.name = "metropolis",
                                  .preconditioned = true,
                                  .accept = 1.0 / 3,
                                  .usual_step = walk_usual_step,
                                  .step_power = 1,
                                  .advance = advance};
