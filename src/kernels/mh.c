/* Metropolis-Hastings (Hastings 1970) with the user's proposal J, on a real vector or an opaque
 * state. It accepts with probability min(1, J(x|y) f(y) / (J(y|x) f(x))). */
#include <math.h>
#include <string.h>

#include "kernels/kernel.h"

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    size_t count = target_callbacks(target)->proposal_count;
    if (!count)
        return fail(error, METRO_ERROR_USAGE,
                    "the sampler mh needs a function, in C or Python, that comes with a proposal");
    if (self->settings.proposal >= count)
        return fail(error, METRO_ERROR_USAGE, "a move names proposals[%zu], but there are only %zu",
                    self->settings.proposal, count);
    return METRO_OK;
}

static double log_proposal_ratio(const metro_proposal *proposal, const void *x, const void *y,
                                 void *user) {
    if (proposal->kind == METRO_PROPOSAL_SYMMETRIC)
        return 0;
    bool independent = proposal->kind == METRO_PROPOSAL_INDEPENDENT;
    double forward = proposal->log_density(independent ? NULL : x, y, user);
    return proposal->log_density(independent ? NULL : y, x, user) - forward;
}

static double propose_opaque(group *chains, const metro_proposal *proposal, int lane) {
    void *user = chains->target->extras->callbacks.user;
    void *x = group_opaque(chains, &chains->now, lane);
    void *y = memcpy(group_opaque(chains, &chains->next, lane), x, chains->opaque_stride);
    proposal->draw(y, &chains->user_random[lane], user);
    return log_proposal_ratio(proposal, x, y, user);
}

/* J is a density on the user's scale, so the target's Jacobian is taken out of the ratio again.
 * False if the proposal is out of bounds. */
static bool propose_real(group *chains, const metro_proposal *proposal, int lane, transition *made,
                         double *log_hastings) {
    const target_extras *extras = chains->target->extras;
    double *x = (double *)chains->noise, *y = (double *)chains->shift;
    *log_hastings = 0;
    for (size_t i = 0; i < chains->dim; i++) {
        mapped own = extras_constrain(extras, i, chains->now.x[i].at[lane]);
        x[i] = y[i] = own.value;
        *log_hastings += own.log_slope;
    }
    proposal->draw(y, &chains->user_random[lane], extras->callbacks.user);
    for (size_t i = 0; i < chains->dim; i++) {
        if (!interval_holds(extras->support[i], y[i])) {
            made->met.nans += isnan(y[i]) != 0;
            return false;
        }
        double u = y[i] == x[i] ? chains->now.x[i].at[lane] : extras_unconstrain(extras, i, y[i]);
        chains->next.x[i].at[lane] = u;
        *log_hastings -= extras_constrain(extras, i, u).log_slope;
    }
    *log_hastings += log_proposal_ratio(proposal, x, y, extras->callbacks.user);
    return true;
}

static metro_status advance(group *chains, const move *self) {
    const target_extras *extras = chains->target->extras;
    const metro_proposal *proposal = &extras->callbacks.proposals[self->settings.proposal];
    lanes hastings = {0};
    lane_set proposed = chains->live;
    FOR_LANES_IN (k, chains->live) {
        if (chains->now.opaque)
            hastings.at[k] = propose_opaque(chains, proposal, k);
        else if (!propose_real(chains, proposal, k, record_of_move(chains, self), &hastings.at[k]))
            proposed &= ~(1U << k);
    }
    TRY(extras_fault(extras, &chains->worker->error));
    TRY(group_evaluate(chains, &chains->next, WITH_DENSITY, proposed));
    group_accept(chains, metropolis_test(chains, self->first_slot, &hastings, proposed),
                 WITH_DENSITY);
    return METRO_OK;
}

const kernel mh_kernel = {.name = "mh", .plan = plan, .advance = advance};
