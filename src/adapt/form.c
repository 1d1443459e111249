#include "adapt/form.h"

#include <math.h>

#include "base/policy.h"

static double step_cost(const ensemble *all, const preconditioner *shape) {
    return ensemble_evaluation_cost(all) + all->moves->needs.operations_each +
           preconditioner_cost(shape, shape->rank);
}

/* The trace of the square of the whitened gradients' covariance, which is the mean of (g.h)^2 for
 * independent g and h. They are taken from the snapshots from `first` on. */
static double stiffness(const preconditioner *shape, const history *past, size_t first) {
    const ensemble *all = past->all;
    lanes *early = all->groups->noise, *late = all->groups->shift;
    size_t lag = (past->length - first) / 2;
    double sum = 0;
    for (size_t g = 0; g < all->group_count; g++) {
        for (size_t n = first; n < first + lag; n++) {
            lanes product;
            preconditioner_whiten(shape, history_at(past, g, n) + SNAPSHOT_X + all->dim, early);
            preconditioner_whiten(shape, history_at(past, g, n + lag) + SNAPSHOT_X + all->dim,
                                  late);
            all->ops->dot(all->dim, early, late, &product);
            FOR_LANES_IN (k, all->groups[g].live)
                sum += product.at[k] * product.at[k];
        }
    }
    return sum / (double)(lag * all->chains);
}

/* Relative to those for N(0, I). A step shrinks as the stiffness to the power -1/4, and must cross
 * the widest coordinate. That ratio is squared: directions that are no coordinate are wider still,
 * by about as much again. */
static double steps_across(const preconditioner *shape, const history *past, size_t first) {
    double widest = 0;
    for (size_t i = 0; i < shape->dim; i++) {
        double variance = history_spread(past, SNAPSHOT_X + i, &(double){0});
        widest = fmax(widest, variance / preconditioner_variance(shape, i));
    }
    return sqrt(stiffness(shape, past, first) / (double)shape->dim) * widest;
}

/* A dense matrix can fit the very points that it was made from, so it is judged on others. */
static metro_status fit_rival(preconditioner *rival, const history *past, fit_advice advice,
                              size_t *unseen, metro_error *error) {
    history older = *past;
    *unseen = rival->factor ? past->length - past->length / 4 : 0;
    older.length = rival->factor ? *unseen : past->length;
    return fit_preconditioner(rival, &older, advice, error);
}

/* At best a dense rival leaves N(0, I), and a cheap one takes no more steps than the dense one. */
static bool could_repay(const ensemble *all, const preconditioner *rival, const history *past,
                        double steps, double work) {
    double points = 0.75 * (double)(past->length * all->chains), dim = (double)all->dim;
    if (rival->factor && points < LEAST_DENSE_POINTS * dim)
        return false;
    double best = step_cost(all, rival) * (rival->factor ? FORM_MARGIN : steps);
    double saving = 1 - FORM_MARGIN * best / (step_cost(all, &all->shape) * steps);
    return saving * work * (double)all->chains > 4 * fit_cost(rival, past);
}

static metro_status try_rival(ensemble *all, preconditioner *rival, const history *past,
                              fit_advice advice, double work, metro_error *error) {
    preconditioner *shape = &all->shape;
    if (!could_repay(all, rival, past, steps_across(shape, past, 0), work))
        return METRO_OK;
    preconditioner_imitate(rival, shape);
    size_t unseen;
    TRY(fit_rival(rival, past, advice, &unseen, error));
    double price = step_cost(all, shape) * steps_across(shape, past, unseen);
    double offer = step_cost(all, rival) * steps_across(rival, past, unseen);
    if (FORM_MARGIN * offer < price) {
        preconditioner beaten = *shape;
        *shape = *rival;
        *rival = beaten;
    }
    return METRO_OK;
}

metro_status form_review(ensemble *all, const history *past, fit_advice advice, double work,
                         metro_error *error) {
    if (!all->shape.may_change || past->length < 8)
        return METRO_OK;
    preconditioner rival;
    TRY(preconditioner_open(&rival, all->ops, METRO_PRECONDITION_AUTO, all->dim, error));
    preconditioner_take_form(&rival, all->shape.factor ? METRO_PRECONDITION_LOWRANK
                                                       : METRO_PRECONDITION_DENSE);
    metro_status status = try_rival(all, &rival, past, advice, work, error);
    preconditioner_close(&rival);
    return status;
}
