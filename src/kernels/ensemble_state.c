/* What a checkpoint holds of the chains, their moves and their preconditioner. */
#include "kernels/ensemble.h"

/* Warm-up may have put one kernel in the place of another. */
static void carry_move(carrier *c, move *self) {
    carry_same(c, self->needs.slots);
    carry_same(c, self->needs.memory);
    CARRY_STRUCT(c, self, APART(self->kernel), APART(self->probe_centre));
    metro_sampler sampler = METRO_SAMPLER_AUTO + 1;
    while (kernel_of(sampler) && kernel_of(sampler) != self->kernel)
        sampler++;
    CARRY(c, sampler);
    self->kernel = kernel_of(sampler) ? kernel_of(sampler) : self->kernel;
}

static void carry_shape(carrier *c, preconditioner *shape) {
    carry_same(c, shape->may_change);
    if (!shape->may_change)
        carry_same(c, shape->form);
    CARRY_STRUCT(c, shape, APART(shape->ops), APART(shape->scales), APART(shape->factor),
                 APART(shape->directions), APART(shape->scaled));
    preconditioner_take_form(shape, shape->form);
    CARRY_ARRAY(c, shape->scales, shape->dim);
    CARRY_ARRAY(c, shape->factor, shape->dim * shape->dim);
    CARRY_ARRAY(c, shape->directions, shape->rank * shape->dim);
    CARRY_ARRAY(c, shape->scaled, shape->rank * shape->dim);
}

static void carry_group(carrier *c, const ensemble *all, group *chains) {
    carry_same(c, chains->opaque_stride);
    CARRY_STRUCT(c, chains, APART(chains->normals), APART(chains->uniforms),
                 APART(chains->log_uniforms), APART(chains->target), APART(chains->ops),
                 APART(chains->shape), APART(chains->worker), APART(chains->now),
                 APART(chains->next), APART(chains->last_mover), APART(chains->noise),
                 APART(chains->shift), APART(chains->steps), APART(chains->log_ratios),
                 APART(chains->memory), APART(chains->learnt));
    lane_stream_carry(c, &chains->normals);
    lane_stream_carry(c, &chains->uniforms);
    lane_stream_carry(c, &chains->log_uniforms);
    CARRY_ARRAY(c, chains->now.log_density, 1 + 3 * all->dim);
    CARRY_ARRAY(c, chains->now.opaque, LANES * chains->opaque_stride);
    CARRY_ARRAY(c, chains->steps, all->slot_count);
    CARRY_ARRAY(c, chains->log_ratios, all->slot_count);

    size_t mover = chains->last_mover ? (size_t)(chains->last_mover - all->moves) : all->move_count;
    mover = carry_number(c, mover, all->move_count);
    chains->last_mover = mover < all->move_count ? &all->moves[mover] : NULL;
    for (const move *self = all->moves; self < all->moves + all->move_count; self++) {
        if (self->kernel->carry)
            self->kernel->carry(c, chains, self);
        else
            carry(c, chains->memory + self->first_memory, self->needs.memory * sizeof(lanes));
    }
}

void ensemble_carry(carrier *c, ensemble *all) {
    carry_same(c, all->dim);
    carry_same(c, all->chains);
    carry_same(c, all->move_count);
    carry_same(c, all->slot_count);
    carry_same(c, all->needs_gradient);
    CARRY_STRUCT(c, all, APART(all->target), APART(all->ops), APART(all->groups), APART(all->shape),
                 APART(all->moves), APART(all->learnt));
    for (size_t m = 0; m < all->move_count; m++)
        carry_move(c, &all->moves[m]);
    carry_shape(c, &all->shape);
    archive_carry(c, &all->learnt);
    for (size_t g = 0; g < all->group_count; g++)
        carry_group(c, all, &all->groups[g]);
}
