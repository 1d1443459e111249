/* An iteration, made of steps that each leave the target invariant. Every choice among them is the
 * same for all the chains and does not depend on their states, so each chain stays valid. */
#include "kernels/ensemble.h"

typedef metro_status step_function(group *chains, const move *self);

/* Every step goes through here: that of the move `self`, or of a side move that goes with it. */
static metro_status take_step(group *chains, step_function *step, const move *self) {
    TRY(step(chains, self));
    chains->last_mover = step == self->kernel->advance ? self : NULL;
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

static metro_status make_move(const side_moves *sides, group *chains, const move *self) {
    double rate = sides->scaling.rate, share = sides->independence.share;
    size_t scalings = rate > 0 ? (size_t)(rate + stream_uniform(&chains->shared)) : 0;
    for (size_t n = 0; n < scalings; n++)
        TRY(take_step(chains, scaling_step, self));
    bool is_replaced = share > 0 && stream_uniform(&chains->shared) < share;
    return take_step(chains, is_replaced ? independence_step : self->kernel->advance, self);
}

metro_status ensemble_iterate(const ensemble *all, group *chains, move_range *made) {
    made->first = all->mixture ? pick_move(all, chains) : all->moves;
    made->end = made->first + (all->mixture ? 1 : all->move_count);
    for (const move *self = made->first; self < made->end; self++)
        TRY(make_move(&all->sides, chains, self));
    return METRO_OK;
}
