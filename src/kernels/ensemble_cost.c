/* What an iteration costs, in operations, and so how many a run can afford. */
#include <math.h>

#include "kernels/ensemble.h"
#include "kernels/mams/mams.h"

static double share_of(const ensemble *all, const move *self) {
    return all->mixture ? self->settings.weight / total_weight(ensemble_moves(all)) : 1;
}

static double evaluations_of(const ensemble *all, const move *self) {
    double replaced = all->sides.independence.share;
    double length = replaced + (1 - replaced) * self->length;
    return self->needs.evaluations * length * (mams_is_probing(self) ? 2 : self->overrun) +
           all->sides.scaling.rate;
}

double ensemble_evaluations(const ensemble *all) {
    double total = 0;
    FOR_MOVES (self, all)
        total += share_of(all, self) * evaluations_of(all, self);
    return total;
}

double ensemble_evaluation_cost(const ensemble *all) {
    return all->target->cost > 0 ? all->target->cost : 500 + 100 * (double)all->dim;
}

double ensemble_cost(const ensemble *all) {
    double evaluation = ensemble_evaluation_cost(all), total = 0;
    FOR_MOVES (self, all) {
        double shaping =
            self->kernel->preconditioned ? preconditioner_cost(&all->shape, all->shape.rank) : 0;
        double each = (evaluation + shaping) * (self->kernel->needs_gradient ? 1 : 0.5) +
                      self->needs.operations_each;
        total += share_of(all, self) * (self->needs.operations + evaluations_of(all, self) * each);
    }
    return total;
}

void ensemble_measure(ensemble *all, uint64_t iterations, double weight) {
    move *only = ensemble_lead(all);
    double passes = (double)(all->groups->count.passes - all->measured_passes);
    all->measured_passes = all->groups->count.passes;
    bool varies = only->kernel == &nuts_kernel || (mams_refines(only) && !mams_is_probing(only));
    if (ensemble_has_one_move(all) && varies && iterations)
        only->overrun *=
            1 + weight * (fmax(1, passes / (double)iterations) / evaluations_of(all, only) - 1);
}

/* The finest trajectory takes under a second, unless it is no longer than a tree of NUTS. */
void ensemble_allow_refining(ensemble *all) {
    double affordable = 5e7 / (ensemble_evaluation_cost(all) + 300);
    for (move *self = all->moves; self < all->moves + all->move_count; self++) {
        if (self->kernel->can_probe && move_is_tuned(self))
            mams_allow_refining(self, (size_t)fmin(fmax(affordable, 1024), 1 << 14));
    }
}

/* Some seconds of work, within limits that give a costly model its chance and end a cheap, hopeless
 * one quickly. */
uint64_t ensemble_budget(const ensemble *all, double ess) {
    double least = fmax(1e5 / ensemble_evaluations(all), 2000);
    double usual = fmin(fmax(4e9 / ensemble_cost(all), least), 2e6);
    double load = fmax(ess, 1000) / 1000 * LANES / (double)all->chains;
    return (uint64_t)fmax(usual * load, least / 2);
}
