/* Component-wise Metropolis: a sweep proposes and tests each block in turn, with its own delta.
 * Between blocks `next.x` equals `now.x`, so a block costs only its own size and an evaluation. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "kernels/kernel.h"

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    (void)error;
    const metro_callbacks *c = target_callbacks(target);
    self->needs.slots = c->block_count ? c->block_count : target->dim;
    self->needs.evaluations = c->change ? 4 : (double)self->needs.slots;
    self->needs.operations += 100 * (double)self->needs.slots;
    self->needs.memory = c->change ? 2 * target->dim : 0;
    return METRO_OK;
}

/* For `change`, the move's memory holds each lane's point on the user's scale, and then the values
 * that are proposed for it. */
static double *own_point(const group *chains, const move *self, int lane) {
    return (double *)(chains->memory + self->first_memory) + 2 * (size_t)lane * chains->dim;
}

static void fill_own_points(group *chains, const move *self) {
    FOR_LANES_IN (k, chains->live) {
        double *x = own_point(chains, self, k);
        for (size_t i = 0; i < chains->dim; i++)
            x[i] = extras_constrain(chains->target->extras, i, chains->now.x[i].at[k]).value;
    }
}

static double log_density_change(group *chains, const metro_block *block, int lane, double *x) {
    const target_extras *extras = chains->target->extras;
    double *values = x + chains->dim, jacobian_change = 0;
    for (size_t j = 0; j < block->count; j++) {
        size_t i = block->indexes[j];
        mapped to = extras_constrain(extras, i, chains->next.x[i].at[lane]);
        if (!interval_holds(extras->support[i], to.value))
            return -INFINITY;
        values[j] = to.value;
        jacobian_change +=
            to.log_slope - extras_constrain(extras, i, chains->now.x[i].at[lane]).log_slope;
    }
    return extras->callbacks.change(x, block, values, extras->callbacks.user) + jacobian_change;
}

static metro_status test_by_change(group *chains, const move *self, const metro_block *block,
                                   size_t slot, lane_set *accepted) {
    FOR_LANES_IN (k, chains->live)
        chains->next.log_density->at[k] =
            chains->now.log_density->at[k] +
            log_density_change(chains, block, k, own_point(chains, self, k));
    TRY(extras_fault(chains->target->extras, &chains->worker->error));
    *accepted = metropolis_test(chains, slot, NULL, chains->live);
    FOR_LANES_IN (k, *accepted) {
        double *x = own_point(chains, self, k);
        for (size_t j = 0; j < block->count; j++)
            x[block->indexes[j]] = x[chains->dim + j];
    }
    return METRO_OK;
}

static metro_status update_block(group *chains, const move *self, const metro_block *block,
                                 size_t slot, bool by_change) {
    lanes *now = chains->now.x, *next = chains->next.x;
    walk_noise(chains, self->settings.walk, block->count, chains->noise);
    for (size_t j = 0; j < block->count; j++) {
        size_t i = block->indexes[j];
        chains->ops->combine(1, &ONES, &now[i], &chains->steps[slot], &chains->noise[j], &next[i]);
    }
    lane_set accepted = 0;
    if (by_change) {
        TRY(test_by_change(chains, self, block, slot, &accepted));
    } else {
        TRY(group_evaluate(chains, &chains->next, WITH_DENSITY, chains->live));
        accepted = metropolis_test(chains, slot, NULL, chains->live);
    }
    chains->ops->copy_where(1, accepted, chains->next.log_density, chains->now.log_density);
    for (size_t j = 0; j < block->count; j++) {
        size_t i = block->indexes[j];
        chains->ops->copy_where(1, accepted, &next[i], &now[i]);
        next[i] = now[i];
    }
    return METRO_OK;
}

/* A fresh evaluation after each sweep stops rounding from piling up, and exposes a wrong `change`.
 */
static metro_status audit_changes(group *chains, const lanes *before) {
    lanes summed = *chains->now.log_density;
    TRY(group_evaluate(chains, &chains->now, WITH_DENSITY, chains->live));
    FOR_LANES_IN (k, chains->live) {
        double fresh = chains->now.log_density->at[k];
        if (fabs(fresh - summed.at[k]) <= 1e-6 * (1 + fabs(summed.at[k]) + fabs(before->at[k])))
            continue;
        char what[160];
        format_into(what, sizeof what,
                    "the change callback adds up to %.9g over a sweep, but the log density changed "
                    "by %.9g",
                    summed.at[k] - before->at[k], fresh - before->at[k]);
        return group_fail(chains, 1U << k, what, chains->now.x, "the two must agree");
    }
    return METRO_OK;
}

static metro_status advance(group *chains, const move *self) {
    const metro_callbacks *c = target_callbacks(chains->target);
    lanes before = *chains->now.log_density;
    memcpy(chains->next.x, chains->now.x, chains->dim * sizeof(lanes));
    chains->known = WITH_DENSITY;
    if (c->change)
        fill_own_points(chains, self);
    for (size_t b = 0; b < self->needs.slots; b++) {
        const metro_block single = {.indexes = &b, .count = 1};
        TRY(update_block(chains, self, c->block_count ? &c->blocks[b] : &single,
                         self->first_slot + b, c->change != NULL));
    }
    return c->change ? audit_changes(chains, &before) : METRO_OK;
}

/* Gelman, Roberts and Gilks (1996) give this step, and the acceptance rate, for one dimension. */
static double usual_step(size_t dim) {
    (void)dim;
    return 2.4;
}

const kernel componentwise_kernel = {.name = "componentwise",
                                     .accept = 0.44,
                                     .usual_step = usual_step,
                                     .step_power = 1,
                                     .plan = plan,
                                     .advance = advance};
