/* The unadjusted Langevin algorithm: an Euler-Maruyama step that is always taken. */
#include <math.h>

#include "kernels/kernel.h"

/* A chain has exploded once its log density has fallen this many times 1 + |that of its start|. */
static const double EXPLOSION = 1e10;

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    (void)target;
    if (self->settings.step == 0)
        return fail(error, METRO_ERROR_USAGE,
                    "ula needs a step: it has no acceptance rate to tune one by");
    self->needs.memory = 1;
    return METRO_OK;
}

static metro_status start(group *chains, const move *self) {
    FOR_LANES (k) {
        double first = chains->now.log_density->at[k];
        chains->memory[self->first_memory].at[k] = first - EXPLOSION * (1 + fabs(first));
    }
    return METRO_OK;
}

static metro_status advance(group *chains, const move *self) {
    const point *next = &chains->next;
    lanes spread;
    TRY(langevin_propose(chains, &chains->steps[self->first_slot], &spread));
    lane_set sound = chains->ops->finite(1 + 2 * chains->dim, next->log_density) &
                     chains->ops->less(&chains->memory[self->first_memory], next->log_density);
    if (chains->live & ~sound)
        return group_fail(chains, chains->live & ~sound, "ULA exploded or left the support",
                          next->x, "it cannot reject a move, so use a smaller step, or mala");
    group_accept(chains, chains->live, WITH_WHITENED);
    record_of_move(chains, self)->met.accepted = chains->live;
    return METRO_OK;
}

const kernel ula_kernel = {.name = "ula",
                           .needs_gradient = true,
                           .preconditioned = true,
                           .unadjusted = true,
                           .usual_step = langevin_usual_step,
                           .step_power = 2,
                           .plan = plan,
                           .start = start,
                           .advance = advance};
