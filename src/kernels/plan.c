#include "kernels/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a frozen plan points to. */
typedef struct frozen_plan {
    sampling_plan plan;
    move *moves;
    lanes *steps;
    side_moves sides;
    preconditioner shape;
    archive learnt;
    region_list regions;
} frozen_plan;

/* NULL if memory runs out. */
static void *duplicate(const void *bytes, size_t size) {
    void *copy = lanes_alloc(size / sizeof(lanes) + 1);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static bool copy_moves(frozen_plan *own, const sampling_plan *draft) {
    if (!(own->moves = calloc(draft->move_count, sizeof(move))))
        return false;
    for (size_t m = 0; m < draft->move_count; m++) {
        move *self = &own->moves[m];
        *self = draft->moves[m];
        if (self->state && !(self->state = duplicate(self->state, self->kernel->state_size)))
            return false;
    }
    return true;
}

static bool copy_side_moves(side_moves *own, const side_moves *draft, size_t dim) {
    *own = *draft;
    own->independence.centre = duplicate(draft->independence.centre, dim * sizeof(lanes));
    own->scaling.tails = duplicate(draft->scaling.tails, dim * sizeof(tail));
    return own->independence.centre && own->scaling.tails;
}

static metro_status copy_fits(frozen_plan *own, const sampling_plan *draft) {
    const preconditioner *shape = draft->shape;
    TRY(preconditioner_open(&own->shape, shape->ops, shape->form, shape->dim, NULL));
    preconditioner_copy(&own->shape, shape);
    TRY(archive_copy(&own->learnt, draft->learnt, NULL));
    return draft->regions ? regions_copy(&own->regions, draft->regions, NULL) : METRO_OK;
}

static void release(frozen_plan *own) {
    for (size_t m = 0; own->moves && m < own->plan.move_count; m++)
        free(own->moves[m].state);
    free(own->moves);
    free(own->steps);
    free(own->sides.independence.centre);
    free(own->sides.scaling.tails);
    preconditioner_close(&own->shape);
    archive_close(&own->learnt);
    regions_close(&own->regions);
    free(own);
}

const sampling_plan *plan_freeze(const sampling_plan *draft, const lanes *steps,
                                 size_t slot_count) {
    frozen_plan *own = calloc(1, sizeof *own);
    if (!own)
        return NULL;
    own->plan = *draft;
    own->steps = duplicate(steps, slot_count * sizeof *steps);
    if (!own->steps || !copy_moves(own, draft) ||
        !copy_side_moves(&own->sides, draft->sides, draft->shape->dim) || copy_fits(own, draft)) {
        release(own);
        return NULL;
    }
    own->plan.moves = own->moves;
    own->plan.steps = own->steps;
    own->plan.sides = &own->sides;
    own->plan.shape = &own->shape;
    own->plan.learnt = &own->learnt;
    own->plan.regions = draft->regions ? &own->regions : NULL;
    return &own->plan;
}

void plan_release(const sampling_plan *frozen) {
    if (frozen)
        release((frozen_plan *)frozen);
}

double move_step(const move *self, const lanes *steps, int lane) {
    size_t slots = self->needs.slots;
    if (self->settings.step > 0)
        return self->settings.step;
    if (slots == 1)
        return steps[self->first_slot].at[lane];
    double log_sum = 0;
    for (size_t s = 0; s < slots; s++)
        log_sum += log(steps[self->first_slot + s].at[lane]);
    return exp(log_sum / (double)slots);
}
