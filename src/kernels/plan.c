#include "kernels/plan.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/ensemble.h"

enum { MOST_SIDE_MOVES = 3 };

metro_status plan_open(sampling_plan *plan, const ensemble *all, metro_error *error) {
    *plan = (sampling_plan){.moves.at = calloc(all->move_count, sizeof(planned_move)),
                            .side_moves.at = calloc(MOST_SIDE_MOVES, sizeof(planned_side_move))};
    return plan->moves.at && plan->side_moves.at ? METRO_OK : fail_memory(error);
}

void plan_close(sampling_plan *plan) {
    free(plan->moves.at);
    free(plan->side_moves.at);
}

static planned_move describe_move(const ensemble *all, const move *self, size_t chain) {
    const kernel *method = self->kernel;
    double length = method->can_probe ? self->length : (double)self->settings.leapfrog;
    return (planned_move){.name = method->name,
                          .step = ensemble_move_step(all, self, chain),
                          .length = method->leapfrog ? length : NAN,
                          .accept = move_is_tuned(self) ? self->settings.accept : NAN,
                          .weight = ensemble_share(all, self)};
}

static void add_side_move(plan_list *list, const char *name, double share) {
    planned_side_move *sides = list->at;
    if (share > 0)
        sides[list->count++] = (planned_side_move){name, share};
}

void plan_freeze(sampling_plan *plan, const ensemble *all, size_t chain, size_t thin) {
    planned_move *moves = plan->moves.at;
    plan->moves.count = all->move_count;
    for (size_t m = 0; m < all->move_count; m++)
        moves[m] = describe_move(all, &all->moves[m], chain);
    plan->side_moves.count = 0;
    add_side_move(&plan->side_moves, "independence", all->sides.independence.share);
    add_side_move(&plan->side_moves, "scaling", all->sides.scaling.rate);
    add_side_move(&plan->side_moves, "jump", ensemble_jumps(all));
    plan->precondition = precondition_names[all->shape.form];
    plan->rank = all->shape.rank;
    plan->thin = thin;
}
