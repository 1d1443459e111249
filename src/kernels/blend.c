/* Two kernels that need no gradient. Each iteration makes one of these proposals, by the shares
 * that warm-up chose:
 *   a walk        y = x + delta R z
 *   a difference  y = x + delta (a - b) / sqrt(2), for points a and b of the archive (ter Braak and
 *                 Vrugt 2008); one in ten is y = x + a - b, which can cross between modes
 *   independent   y ~ q, the t_mixture fitted to the archive, with log q(x) - log q(y) in the test
 * `de` makes only the first two. Its walks reach whatever the archive does not span. */
#include <math.h>

#include "kernels/kernel.h"

static const double FULL_DIFFERENCES = 0.1;
static const double LEAST_FRESH = 0.02; /* Of the variance. It is log-uniform from there to 1. */

static metro_status plan(move *self, const metro_target *target, metro_error *error) {
    (void)error;
    size_t dim = target->dim;
    self->needs.memory = mixture_normals(dim, false);
    if (self->kernel == &blend_kernel && dim <= MOST_MIXTURE_DIM)
        self->needs.operations += 300 + 3 * (double)(dim * dim);
    return METRO_OK;
}

static void propose_difference(group *chains, const lanes *multiple) {
    const archive_state *state = chains->learnt->state;
    size_t dim = chains->dim, count = state->blocks * LANES;
    lanes picks[2];
    lane_stream_draw(&chains->uniforms, picks, 2);
    FOR_LANES (k) {
        size_t a = (size_t)(picks[0].at[k] * (double)count) % count;
        size_t b = (a + 1 + (size_t)(picks[1].at[k] * (double)(count - 1))) % count;
        for (size_t i = 0; i < dim; i++)
            chains->shift[i].at[k] = state->points[a / LANES * dim + i].at[a % LANES] -
                                     state->points[b / LANES * dim + i].at[b % LANES];
    }
    chains->ops->combine(dim, &ONES, chains->now.x, multiple, chains->shift, chains->next.x);
}

/* `noise` and `shift` follow one another, and serve as one work space. */
lanes propose_by_mixture(group *chains, bool independent, double luck, lanes *normals) {
    t_mixture parts = archive_mixture(chains->learnt);
    lanes shares[MOST_COMPONENTS];
    lanes hastings = mixture_log_density(&parts, chains->now.x, shares, chains->noise);
    mixture_move how = {.from = independent ? NULL : chains->now.x,
                        .shares = shares,
                        .kept = independent ? 0 : sqrt(1 - pow(LEAST_FRESH, luck)),
                        .choice = *lane_stream_next(&chains->uniforms),
                        .normals = normals};
    lane_stream_draw(&chains->normals, normals, mixture_normals(chains->dim, independent));
    mixture_draw(&parts, &how, chains->next.x, chains->noise);
    lanes forward = mixture_log_density(&parts, chains->next.x, shares, chains->noise);
    FOR_LANES (k)
        hastings.at[k] -= forward.at[k];
    return hastings;
}

/* The lanes whose point lies beyond the archive's range by more than that range's length. */
static lane_set remote_lanes(const group *chains, const lanes *x) {
    lane_set remote = 0;
    for (size_t i = 0; i < chains->dim; i++) {
        const double *range = chains->learnt->ranges[i].at;
        lanes least = lanes_of(2 * range[0] - range[1]), most = lanes_of(2 * range[1] - range[0]);
        remote |= chains->ops->less(&x[i], &least) | chains->ops->less(&most, &x[i]);
    }
    return remote;
}

/* A Cauchy's draw can be absurd, above all on a log scale, and a user's function may fail there. So
 * no independence proposal goes to a remote point or, for the balance, from one. Batches keep their
 * size. */
static void refuse_remote(group *chains, lanes *hastings) {
    const lanes never = lanes_of(-INFINITY);
    lane_set refused = remote_lanes(chains, chains->now.x) | remote_lanes(chains, chains->next.x);
    chains->ops->copy_where(chains->dim, refused, chains->now.x, chains->next.x);
    chains->ops->copy_where(1, refused, &never, hastings);
}

static lanes squared_jump(const group *chains, lane_set accepted) {
    lanes squared = ZEROS;
    for (size_t i = 0; accepted && i < chains->dim; i++) {
        double whitener = 1 / chains->shape->scales[i];
        FOR_LANES (k) {
            double jump = (chains->next.x[i].at[k] - chains->now.x[i].at[k]) * whitener;
            squared.at[k] += jump * jump;
        }
    }
    FOR_LANES (k)
        squared.at[k] = lane_in(accepted, k) ? squared.at[k] / (double)chains->dim : 0;
    return squared;
}

/* Every chain makes the same kind of proposal, which depends on none of their states. */
static blend_kind pick_kind(group *chains, const move *self) {
    const double *shares = chains->learnt->state->shares;
    double rest = stream_uniform(&chains->shared);
    if (self->kernel == &de_kernel)
        rest *= shares[BLEND_WALK] + shares[BLEND_DIFFERENCE];
    int kind = BLEND_WALK;
    for (; kind + 1 < BLEND_KINDS && shares[kind + 1] > 0 && rest >= shares[kind]; kind++)
        rest -= shares[kind];
    return (blend_kind)kind;
}

static metro_status advance(group *chains, const move *self) {
    transition *made = record_of_move(chains, self);
    const lanes *step = &chains->steps[self->first_slot];
    blend_kind kind = pick_kind(chains, self);
    double luck = stream_uniform(&chains->shared);
    bool uses_step = kind == BLEND_WALK || (kind == BLEND_DIFFERENCE && luck > FULL_DIFFERENCES);
    lanes hastings = ZEROS, multiple;
    FOR_LANES (k)
        multiple.at[k] = uses_step ? step->at[k] * M_SQRT1_2 : 1;
    if (kind >= BLEND_NEARBY)
        hastings = propose_by_mixture(chains, kind == BLEND_INDEPENDENT, luck,
                                      chains->memory + self->first_memory);
    else if (kind == BLEND_DIFFERENCE)
        propose_difference(chains, &multiple);
    else
        walk_propose(chains, METRO_WALK_NORMAL, step);
    if (kind >= BLEND_NEARBY)
        refuse_remote(chains, &hastings);
    TRY(group_evaluate(chains, &chains->next, WITH_DENSITY, chains->live));
    lane_set accepted = metropolis_test(chains, self->first_slot, &hastings, chains->live);
    made->squared_jump = squared_jump(chains, accepted);
    made->met.kind = (int)kind;
    group_accept(chains, accepted, WITH_DENSITY);
    if (!uses_step) /* The test says nothing of the step, so the tuner is shown what it aims for. */
        made->log_ratio = lanes_of(log(self->settings.accept));
    return METRO_OK;
}

const kernel de_kernel = {.name = "de",
                          .preconditioned = true,
                          .uses_archive = true,
                          .accept = 0.28,
                          .usual_step = walk_usual_step,
                          .step_power = 1,
                          .plan = plan,
                          .advance = advance};

const kernel blend_kernel = {.name = "blend",
                             .preconditioned = true,
                             .uses_archive = true,
                             .accept = 0.28,
                             .usual_step = walk_usual_step,
                             .step_power = 1,
                             .plan = plan,
                             .advance = advance};
