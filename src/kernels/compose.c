/* An iteration, made of steps that each leave the target invariant. Every choice among them is the
 * same for all the chains and does not depend on their states, so each chain stays valid. */
#include <string.h>

#include "kernels/ensemble.h"
#include "kernels/jump.h"

typedef metro_status step_function(group *chains, const move *self);

static lanes *jump_memory_of(const ensemble *all, const group *chains) {
    return all->jump_memory + chains->first_chain / LANES * jump_memory(all->dim);
}

static metro_status step_within_regions(const ensemble *all, group *chains, const move *self) {
    local_move made;
    lanes *memory = jump_memory_of(all, chains);
    TRY(group_know(chains, self->kernel->needs_gradient ? WITH_GRADIENT : WITH_DENSITY));
    local_move_begin(&made, chains, &all->regions, self->first_slot, memory);
    metro_status status = self->kernel->advance(chains, self);
    local_move_end(&made, chains, &all->regions, self->first_slot, memory);
    return status;
}

/* Every step goes through here: that of the move `self`, or of a side move that goes with it. */
static metro_status take_step(const ensemble *all, group *chains, step_function *step,
                              const move *self) {
    bool is_own = step == self->kernel->advance;
    bool is_local = is_own && all->shapes_by_region && self->kernel->preconditioned;
    transition *records = record_of_move(chains, self);
    size_t slots = step == scaling_step && !is_own ? 0 : self->needs.slots;
    for (size_t s = 0; s < slots; s++)
        memset(&records[s].met, 0, sizeof records[s].met);
    TRY(is_local ? step_within_regions(all, chains, self) : step(chains, self));
    for (size_t s = 0; s < slots; s++)
        tally_add(&chains->count, &records[s]);
    chains->last_mover = is_own && !is_local ? self : NULL;
    chains->transitions++;
    return METRO_OK;
}

double ensemble_total_weight(const ensemble *all) {
    double total = 0;
    for (size_t m = 0; m < all->move_count; m++)
        total += all->moves[m].settings.weight;
    return total;
}

static const move *pick_move(const ensemble *all, group *chains) {
    double rest = ensemble_total_weight(all) * stream_uniform(&chains->shared);
    const move *picked = all->moves;
    for (; picked + 1 < all->moves + all->move_count && rest >= picked->settings.weight; picked++)
        rest -= picked->settings.weight;
    return picked;
}

static metro_status make_move(const ensemble *all, group *chains, const move *self) {
    double rate = all->sides.scaling.rate, share = all->sides.independence.share;
    size_t scalings = rate > 0 ? (size_t)(rate + stream_uniform(&chains->shared)) : 0;
    for (size_t n = 0; n < scalings; n++)
        TRY(take_step(all, chains, scaling_step, self));
    bool is_replaced = share > 0 && stream_uniform(&chains->shared) < share;
    return take_step(all, chains, is_replaced ? independence_step : self->kernel->advance, self);
}

metro_status ensemble_iterate(const ensemble *all, group *chains, move_range *made) {
    if (ensemble_jumps(all))
        TRY(jump_between_regions(chains, &all->regions, jump_memory_of(all, chains)));
    made->first = all->mixture ? pick_move(all, chains) : all->moves;
    made->end = made->first + (all->mixture ? 1 : all->move_count);
    for (const move *self = made->first; self < made->end; self++)
        TRY(make_move(all, chains, self));
    return METRO_OK;
}
