/* What a checkpoint holds of the chains, their moves and their preconditioner. */
#include "kernels/ensemble.h"

static void serialise_move(serialiser *c, move *self) {
    serialise_same(c, self->needs.slots);
    serialise_same(c, self->needs.memory);
    SERIALISE_STRUCT(c, self, EXCEPT(self->kernel), EXCEPT(self->state));
    if (self->state)
        self->kernel->serialise_state(c, self->state);
}

static void serialise_group(serialiser *c, const ensemble *all, group *chains) {
    serialise_same(c, chains->opaque_stride);
    SERIALISE_STRUCT(c, chains, EXCEPT(chains->normals), EXCEPT(chains->uniforms),
                     EXCEPT(chains->log_uniforms), EXCEPT(chains->target), EXCEPT(chains->ops),
                     EXCEPT(chains->shape), EXCEPT(chains->worker), EXCEPT(chains->now),
                     EXCEPT(chains->next), EXCEPT(chains->last_mover), EXCEPT(chains->noise),
                     EXCEPT(chains->shift), EXCEPT(chains->steps), EXCEPT(chains->latest),
                     EXCEPT(chains->memory), EXCEPT(chains->learnt), EXCEPT(chains->sides),
                     EXCEPT(chains->lost));
    lane_stream_serialise(c, &chains->normals);
    lane_stream_serialise(c, &chains->uniforms);
    lane_stream_serialise(c, &chains->log_uniforms);
    SERIALISE_ARRAY(c, chains->now.log_density, 1 + 3 * all->dim);
    SERIALISE_ARRAY(c, chains->now.opaque, LANES * chains->opaque_stride);
    SERIALISE_ARRAY(c, chains->lost, chains->has_lost ? all->dim : 0);
    SERIALISE_ARRAY(c, chains->steps, all->slot_count);
    SERIALISE_ARRAY(c, chains->latest, all->slot_count);

    const move *moves = all->frozen ? all->frozen->moves : all->moves;
    size_t mover = chains->last_mover ? (size_t)(chains->last_mover - moves) : all->move_count;
    mover = serialise_number(c, mover, all->move_count);
    chains->last_mover = mover < all->move_count ? &moves[mover] : NULL;
    for (const move *self = moves; self < moves + all->move_count; self++) {
        if (self->kernel->serialise)
            self->kernel->serialise(c, chains, self);
        else
            serialise(c, chains->memory + self->first_memory, self->needs.memory * sizeof(lanes));
    }
}

/* A frozen plan is made again from the draft, in which nothing that it uses has changed since. */
void ensemble_serialise(serialiser *c, ensemble *all) {
    bool is_frozen = serialise_number(c, all->frozen != NULL, 1);
    if (c->from)
        ensemble_thaw(all);
    serialise_same(c, all->dim);
    serialise_same(c, all->chains);
    serialise_same(c, all->move_count);
    serialise_same(c, all->slot_count);
    serialise_same(c, all->needs_gradient);
    SERIALISE_STRUCT(c, all, EXCEPT(all->target), EXCEPT(all->ops), EXCEPT(all->groups),
                     EXCEPT(all->shape), EXCEPT(all->moves), EXCEPT(all->learnt),
                     EXCEPT(all->tried), EXCEPT(all->frozen), EXCEPT(all->regions),
                     EXCEPT(all->jump_memory), EXCEPT(all->sides.independence.centre),
                     EXCEPT(all->sides.scaling.tails));
    SERIALISE_ARRAY(c, all->sides.independence.centre, all->dim);
    SERIALISE_ARRAY(c, all->sides.scaling.tails, all->dim);
    for (size_t m = 0; m < all->move_count; m++)
        serialise_move(c, &all->moves[m]);
    preconditioner_serialise(c, &all->shape);
    regions_serialise(c, &all->regions, all->ops, all->dim);
    if (serialise_number(c, ensemble_jumps(all), 1) && !ensemble_jumps(all))
        c->failed |= c->lacked_memory |=
            ensemble_begin_jumps(all, all->shapes_by_region, NULL) != METRO_OK;
    archive_serialise(c, &all->learnt);
    SERIALISE_ARRAY(c, all->tried, all->group_count);
    for (size_t g = 0; g < all->group_count; g++)
        serialise_group(c, all, &all->groups[g]);
    if (c->from && is_frozen && !c->failed)
        c->failed = c->lacked_memory = ensemble_freeze(all, NULL) != METRO_OK;
}
