/* Warm-up for the ladders, in rounds of growing length. Each round refits the reference, the betas
 * and the preconditioners. The reference is at first far wider than the chains' points, until
 * enough round trips have searched for other modes, and then near them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "adapt/learn.h"
#include "base/policy.h"
#include "temper/ladders.h"

static bool fits_shapes(const ladders *l) {
    return l->plan.form != METRO_PRECONDITION_NONE && !l->plan.matrix;
}

/* Only directions count (Tyler 1987), so rungs of any width can be pooled and no outlier matters.
 * Neither gradients nor jumps see the distance between modes. */
void tuning_observe(ladders *l, ladder_group *own, size_t t, group *rungs, move_range made,
                    const lanes *before) {
    tier *each = &l->tiers[t];
    const preconditioner *shape = &each->all.shape;
    const lane_ops *ops = rungs->ops;
    tuner_observe(&each->tuner, rungs, made);
    learn_observe(&each->all, rungs, made);
    if (!fits_shapes(l))
        return;
    size_t dim = rungs->dim;
    lanes *v = own->scratch, *other = v + dim, size, minus_one = lanes_of(-1);
    if (each->all.needs_gradient) {
        memcpy(v, rungs->now.gradient, dim * sizeof *v);
        preconditioner_whiten(shape, v, other);
    } else {
        ops->combine(dim, &ONES, rungs->now.x, &minus_one, before, v);
        preconditioner_undo(shape, memcpy(other, v, dim * sizeof *v));
    }
    ops->dot(dim, other, other, &size);
    FOR_LANES (k)
        size.at[k] = 1 / sqrt(size.at[k]);
    ops->combine(dim, &size, v, &ZEROS, v, v);
    lane_set usable = ops->finite(dim, v);
    ops->copy_where(dim, usable, v, memset(other, 0, dim * sizeof *other));
    size_t first = (size_t)(own - l->groups) * scatter_size(shape);
    scatter_add(shape, other, each->scatters + first);
    own->tally.scattered[t] += __builtin_popcount(usable);
}

/* A determinant of 1 leaves each rung's width to its step. */
static void refit_tier(ladders *l, size_t t) {
    tier *each = &l->tiers[t];
    preconditioner *shape = &each->all.shape;
    size_t size = scatter_size(shape);
    double count = l->groups->tally.scattered[t];
    for (size_t g = 1; g < l->cold->group_count; g++) {
        lanes *other = each->scatters + g * size;
        l->cold->ops->combine(size, &ONES, each->scatters, &ONES, other, each->scatters);
        memset(other, 0, size * sizeof *other);
        count += l->groups[g].tally.scattered[t];
    }
    scatter_fit(shape, each->scatters,
                (scatter_use){count, 1 / count, 0,
                              each->all.needs_gradient ? AS_PRECISION : AS_COVARIANCE});
    scatter_multiply_root(shape, exp(-preconditioner_log_volume(shape) / (double)shape->dim));
}

/* The rejection rates of the swaps, added up from 0 at the hot end. The last is the global barrier.
 */
static void find_barriers(const ladders *l, double *barriers) {
    for (size_t r = 0; r < l->state.rungs; r++)
        barriers[r + 1] = barriers[r] + fmax(1 - ladders_swap_rate(l, r), 1e-3);
}

/* Between two rungs the barrier is taken to grow with log beta. Below the first it grows with beta,
 * but a rate near 1 shows only that the rung must be far hotter. */
static double beta_at(const double *betas, const double *barriers, double barrier) {
    size_t r = 0;
    while (barriers[r + 1] < barrier)
        r++;
    double rate = barriers[r + 1] - barriers[r], share = (barrier - barriers[r]) / rate;
    return r ? betas[r] * pow(betas[r + 1] / betas[r], share)
             : betas[1] * pow(share, 1 / fmax(1 - rate, 1.0 / 8));
}

/* Round trips are most frequent for their cost with equal rates, and about twice as many rungs as
 * the barrier is high (Syed et al. 2022, section 5). */
static metro_status respace(ladders *l, bool *is_steady, metro_error *error) {
    double barriers[MOST_RUNGS + 1] = {0}, old[MOST_RUNGS + 1];
    find_barriers(l, barriers);
    memcpy(old, l->state.betas, sizeof old);
    double barrier = barriers[l->state.rungs];
    size_t tiers = tier_count(l), needed = (size_t)fmin(ceil(2 * barrier / LANES), MOST_TIERS);
    *is_steady = needed <= tiers && 2.5 * barrier > (double)((tiers - 1) * LANES);
    if (!*is_steady)
        TRY(ladders_resize(l, needed > tiers ? needed : tiers - 1, error));
    for (size_t t = tiers; fits_shapes(l) && t < tier_count(l); t++)
        preconditioner_copy(&l->tiers[t].all.shape, &l->tiers[tiers - 1].all.shape);
    size_t top = l->state.rungs;
    for (size_t r = 1; r < top; r++)
        l->state.betas[r] =
            fmax(beta_at(old, barriers, barrier * (double)r / (double)top), LEAST_BETA * (double)r);
    l->state.betas[top] = 1;
    return METRO_OK;
}

/* The reference, and any archives, follow the points of the cold chains. */
static metro_status learn_from_cold(ladders *l, history *past, uint64_t now, metro_error *error) {
    if (!history_survey(past, now / 2))
        return METRO_OK;
    lanes *scatter = lanes_alloc(scatter_size(&l->hot.whitener));
    if (!scatter)
        return fail_memory(error);
    reference_fit(&l->hot, past, l->state.width, scatter);
    free(scatter);
    for (size_t t = 0; t < tier_count(l); t++)
        TRY(learn_archive(&l->tiers[t].all, past, now, 0, false, error));
    /* Within a mode, the window's points are as good as independent. */
    bool is_turning_point = l->state.near_since == now || l->state.ready_at;
    return is_turning_point ? fill_archive(&l->modes, past, INFINITY, error) : METRO_OK;
}

static void count_round(struct ladder_state *s, uint64_t now, bool is_steady, far_search search,
                        double trips) {
    s->steady_rounds = is_steady ? s->steady_rounds + 1 : 0;
    s->far_trips += trips;
    bool is_enough = now >= MOST_FAR || s->far_trips >= FAR_TRIPS;
    if (s->width == REFERENCE_NEAR) {
        s->ready_at = s->steady_rounds >= STEADY_ROUNDS && trips > 0 ? now : 0;
    } else if (search == SEARCH_END || (search == SEARCH_AS_NEEDED && is_enough)) {
        s->width = REFERENCE_NEAR;
        s->steady_rounds = 0;
        s->near_since = now;
    }
    uint64_t grown = (now - s->near_since) / 6 + s->near_since / 32;
    s->next_round = now + (grown > LEAST_ROUND ? grown : LEAST_ROUND);
}

metro_status tuning_review(ladders *l, history *past, uint64_t now, far_search search,
                           metro_error *error) {
    if (l->state.ready_at || now < l->state.next_round || now < LEAST_ROUND)
        return METRO_OK;
    for (size_t t = 0; fits_shapes(l) && t < tier_count(l); t++)
        refit_tier(l, t);
    bool is_steady;
    TRY(respace(l, &is_steady, error));
    count_round(&l->state, now, is_steady, search, ladders_round_trips(l));
    TRY(learn_from_cold(l, past, now, error));
    tuning_pool_steps(l);
    for (size_t t = 0; t < tier_count(l); t++)
        tuner_part(&l->tiers[t].tuner, l->state.ready_at ? now : GENTLENESS);
    for (size_t g = 0; g < l->cold->group_count; g++)
        l->groups[g].state.is_fresh = false;
    ladders_clear_tallies(l);
    return METRO_OK;
}

static void pool_slot(const ensemble *all, size_t slot) {
    lanes mean = ZEROS, each, share = lanes_of(1 / (double)all->group_count);
    for (size_t g = 0; g < all->group_count; g++) {
        all->ops->log(1, &all->groups[g].steps[slot], &each);
        all->ops->combine(1, &ONES, &mean, &share, &each, &mean);
    }
    for (size_t g = 0; g < all->group_count; g++)
        all->ops->exp(1, &mean, &all->groups[g].steps[slot]);
}

void tuning_pool_steps(ladders *l) {
    for (size_t t = 0; t < tier_count(l); t++) {
        const ensemble *all = &l->tiers[t].all;
        for (const move *self = all->moves; self < all->moves + all->move_count; self++) {
            for (size_t s = 0; move_is_tuned(self) && s < self->needs.slots; s++)
                pool_slot(all, self->first_slot + s);
        }
    }
}
