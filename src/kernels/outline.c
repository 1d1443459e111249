#include "kernels/outline.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/plan.h"

enum { MOST_SIDE_MOVES = 3 };

metro_status outline_open(plan_outline *outline, size_t move_count, metro_error *error) {
    *outline = (plan_outline){.moves.at = calloc(move_count, sizeof(planned_move)),
                              .side_moves.at = calloc(MOST_SIDE_MOVES, sizeof(planned_side_move))};
    return outline->moves.at && outline->side_moves.at ? METRO_OK : fail_memory(error);
}

void outline_close(plan_outline *outline) {
    free(outline->moves.at);
    free(outline->side_moves.at);
}

static void add_move(plan_list *list, const move *self, double step, double weight) {
    const kernel *method = self->kernel;
    double length = method->can_probe ? self->length : (double)self->settings.leapfrog;
    planned_move *moves = list->at;
    moves[list->count++] =
        (planned_move){.name = method->name,
                       .step = step,
                       .length = method->leapfrog ? length : NAN,
                       .accept = move_is_tuned(self) ? self->settings.accept : NAN,
                       .weight = weight};
}

static void add_side_move(plan_list *list, const char *name, double share) {
    planned_side_move *sides = list->at;
    if (share > 0)
        sides[list->count++] = (planned_side_move){name, share};
}

void outline_fill(plan_outline *outline, const sampling_plan *plan, int lane, size_t thin) {
    move_range used = moves_in_use(plan->moves, plan->move_count);
    double total = total_weight(used);
    outline->moves.count = outline->side_moves.count = 0;
    for (const move *self = used.first; self < used.end; self++)
        add_move(&outline->moves, self, move_step(self, plan->steps, lane),
                 plan->mixture ? self->settings.weight / total : 1);
    add_side_move(&outline->side_moves, "independence", plan->sides->independence.share);
    add_side_move(&outline->side_moves, "scaling", plan->sides->scaling.rate);
    add_side_move(&outline->side_moves, "jump", plan->regions != NULL);
    outline->precondition = precondition_names[plan->shape->form];
    outline->rank = plan->shape->rank;
    outline->thin = thin;
}
