/* An iteration, made of steps that each leave the target invariant. Every choice among them is the
 * same for all the chains and does not depend on their states, so each chain stays valid. */
#include <string.h>

#include "kernels/jump.h"
#include "kernels/plan.h"

typedef metro_status step_function(group *chains, const move *self);

typedef struct iteration {
    const sampling_plan *plan;
    group *chains;
    lanes *memory; /* For jump.h. */
} iteration;

static metro_status step_within_regions(const iteration *it, const move *self) {
    local_move made;
    group *chains = it->chains;
    TRY(group_know(chains, self->kernel->needs_gradient ? WITH_GRADIENT : WITH_DENSITY));
    local_move_begin(&made, chains, it->plan->regions, self->first_slot, it->memory);
    metro_status status = self->kernel->advance(chains, self);
    local_move_end(&made, chains, it->plan->regions, self->first_slot, it->memory);
    return status;
}

/* Every step goes through here: that of the move `self`, or of a side move that goes with it. It
 * uses the first `slots` of that move's slots. */
static metro_status take_step(const iteration *it, step_function *step, const move *self,
                              size_t slots) {
    group *chains = it->chains;
    bool is_own = step == self->kernel->advance;
    bool is_local = is_own && it->plan->shapes_by_region && self->kernel->preconditioned;
    size_t first = self->first_slot;
    for (size_t s = first; s < first + slots; s++) {
        memset(&chains->latest[s].met, 0, sizeof chains->latest[s].met);
        if (it->plan->steps)
            chains->steps[s] = it->plan->steps[s];
    }
    TRY(is_local ? step_within_regions(it, self) : step(chains, self));
    for (size_t s = first; s < first + slots; s++)
        tally_add(&chains->count, &chains->latest[s]);
    chains->last_mover = is_own && !is_local ? self : NULL;
    chains->transitions++;
    return METRO_OK;
}

double total_weight(move_range moves) {
    double total = 0;
    for (const move *self = moves.first; self < moves.end; self++)
        total += self->settings.weight;
    return total;
}

static move_range pick_move(move_range moves, group *chains) {
    double rest = total_weight(moves) * stream_uniform(&chains->shared);
    const move *picked = moves.first;
    for (; picked + 1 < moves.end && rest >= picked->settings.weight; picked++)
        rest -= picked->settings.weight;
    return (move_range){picked, picked + 1};
}

static metro_status make_move(const iteration *it, const move *self) {
    stream *shared = &it->chains->shared;
    double rate = it->plan->sides->scaling.rate, share = it->plan->sides->independence.share;
    size_t scalings = rate > 0 ? (size_t)(rate + stream_uniform(shared)) : 0;
    for (size_t n = 0; n < scalings; n++)
        TRY(take_step(it, scaling_step, self, 0));
    if (share > 0 && stream_uniform(shared) < share)
        return take_step(it, independence_step, self, 1);
    return take_step(it, self->kernel->advance, self, self->needs.slots);
}

metro_status plan_iterate(const sampling_plan *plan, group *chains, lanes *memory,
                          move_range *made) {
    if (plan->regions)
        TRY(jump_between_regions(chains, plan->regions, memory));
    *made = moves_in_use(plan->moves, plan->move_count);
    if (plan->mixture && made->first + 1 < made->end)
        *made = pick_move(*made, chains);
    for (const move *self = made->first; self < made->end; self++)
        TRY(make_move(&(iteration){plan, chains, memory}, self));
    return METRO_OK;
}
