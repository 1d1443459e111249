/* One iteration of a group's ladders: a jump at the cold end, a fresh draw at the hot one, a move
 * on every other rung, and then swaps between the even pairs of rungs or the odd ones, in turn.
 *
 * While the swaps are made, a rung's point holds V = log p - log q and its gradient in place of
 * its own log density and gradient. V is the same at every rung, so a swap costs no evaluation. */
#include <math.h>
#include <string.h>

#include "temper/ladders.h"

static point_extent extent_of(const ladders *l) {
    return l->tiers->all.needs_gradient ? WITH_GRADIENT : WITH_DENSITY;
}

static size_t point_size(const ladders *l) {
    return 1 + (extent_of(l) == WITH_GRADIENT ? 2 : 1) * l->cold->dim;
}

static lanes betas_of(const ladders *l, size_t t) {
    lanes betas;
    memcpy(betas.at, &l->state.betas[1 + t * LANES], sizeof betas.at);
    return betas;
}

/* A point's log density becomes own times itself plus hot times log q, and so does its gradient. */
static void mix(const ladders *l, const ladder_group *own, const point *at, const lanes *own_share,
                const lanes *hot_share) {
    const lane_ops *ops = l->cold->ops;
    size_t dim = l->cold->dim;
    lanes *gradient = extent_of(l) == WITH_GRADIENT ? own->scratch + 2 * dim : NULL;
    lanes hot = reference_density(&l->hot, at->x, gradient, own->scratch);
    ops->combine(1, own_share, at->log_density, hot_share, &hot, at->log_density);
    if (gradient)
        ops->combine(dim, own_share, at->gradient, hot_share, gradient, at->gradient);
}

static void to_log_ratio(const ladders *l, const ladder_group *own, const point *at,
                         const lanes *betas) {
    lanes inverse, minus_inverse;
    FOR_LANES (k) {
        inverse.at[k] = 1 / betas->at[k];
        minus_inverse.at[k] = -inverse.at[k];
    }
    mix(l, own, at, &inverse, &minus_inverse);
}

/* The run counts all the evaluations, and the cold rung's proposals. */
static void pass_on_counts(group *chains, int lane, group *rungs, bool is_coldest) {
    tally *to = &chains->count;
    const tally *from = &rungs->count;
    to->densities += from->densities;
    to->gradients += from->gradients;
    to->passes += from->passes;
    if (is_coldest) {
        to->accepted[lane] += from->accepted[LANES - 1];
        to->diverged[lane] += from->diverged[LANES - 1];
        to->infinities[lane] += from->infinities[LANES - 1];
        to->nans += from->nans;
        if (from->nans && lane_in(rungs->has_lost, LANES - 1)) {
            for (size_t i = 0; i < chains->dim; i++)
                chains->lost[i].at[lane] = rungs->lost[i].at[LANES - 1];
            chains->has_lost |= 1U << lane;
        }
        to->tests += lane == 0 ? from->tests : 0;
    }
    rungs->count = (tally){0};
}

static metro_status move_tier(ladders *l, ladder_group *own, size_t t, group *rungs) {
    lanes *before = own->scratch + (LADDER_SCRATCH - 1) * rungs->dim;
    move_range made;
    if (!own->state.is_fresh)
        TRY(group_evaluate(rungs, &rungs->now, extent_of(l), ALL_LANES));
    rungs->known = extent_of(l);
    rungs->last_mover = NULL;
    if (l->state.is_tuning)
        memcpy(before, rungs->now.x, rungs->dim * sizeof *before);
    TRY(ensemble_iterate(&l->tiers[t].all, rungs, &made));
    TRY(group_know(rungs, extent_of(l)));
    if (l->state.is_tuning)
        tuning_observe(l, own, t, rungs, made, before);
    return METRO_OK;
}

/* Fills in each rung's V. */
static metro_status move_rungs(ladders *l, ladder_group *own, group *chains, lanes *ratios) {
    for (size_t t = 0; t < tier_count(l); t++) {
        own->betas = betas_of(l, t);
        FOR_LANES_IN (k, chains->live) {
            group *rungs = &l->tiers[t].all.groups[chains->first_chain + (size_t)k];
            metro_status status = move_tier(l, own, t, rungs);
            if (status)
                return fail(&own->outer->error, status, "%s", own->lent.error.message);
            pass_on_counts(chains, k, rungs, t + 1 == tier_count(l));
            to_log_ratio(l, own, &rungs->now, &own->betas);
            lane_put(ratios + 1 + t * LANES, k, LANES, rungs->now.log_density->at);
        }
    }
    own->state.is_fresh = true;
    return METRO_OK;
}

/* The ladders find the modes. Between those that are known, an independence proposal is faster. */
static metro_status jump_cold_end(const ladders *l, const ladder_group *own, group *chains) {
    if (!l->modes.state->components)
        return METRO_OK;
    chains->learnt = &l->modes;
    lanes hastings = propose_by_mixture(chains, true, 0, own->scratch);
    TRY(group_evaluate(chains, &chains->next, extent_of(l), chains->live));
    lane_set accepted = metropolis_test_aside(chains, &hastings);
    size_t top = l->state.rungs;
    FOR_LANES_IN (k, accepted)
        copy_lane(chains->next.log_density, k,
                  rung_group(l, chains->first_chain + (size_t)k, top)->now.log_density,
                  rung_lane(top), point_size(l));
    return METRO_OK;
}

/* Rung 0 of each ladder is a lane of the group's `next`. */
static metro_status draw_hot_end(const ladders *l, const ladder_group *own, group *chains,
                                 lanes *ratio) {
    reference_draw(&l->hot, chains);
    TRY(group_evaluate(chains, &chains->next, extent_of(l), chains->live));
    to_log_ratio(l, own, &chains->next, &ONES);
    lane_set inside = chains->live & chains->ops->finite(1, chains->next.log_density);
    FOR_LANES (k)
        ratio->at[k] = lane_in(inside, k) ? chains->next.log_density->at[k] : -INFINITY;
    return METRO_OK;
}

static void swap_rungs(const ladders *l, ladder_group *own, const group *chains, int lane,
                       size_t rung) {
    size_t ladder = chains->first_chain + (size_t)lane;
    lanes *hotter = rung ? rung_group(l, ladder, rung)->now.log_density : chains->next.log_density;
    lanes *colder = rung_group(l, ladder, rung + 1)->now.log_density;
    int a = rung ? rung_lane(rung) : lane, b = rung_lane(rung + 1);
    for (size_t i = 0; i < point_size(l); i++) {
        double kept = hotter[i].at[a];
        hotter[i].at[a] = colder[i].at[b];
        colder[i].at[b] = kept;
    }
    enum heading heading = own->state.headings[rung][lane];
    own->state.headings[rung][lane] = own->state.headings[rung + 1][lane];
    own->state.headings[rung + 1][lane] = heading;
}

/* A draw that the target rules out is no offer: no choice of betas could help it. */
static void tally_chance(ladder_group *own, const lane_ops *ops, size_t rung,
                         const lanes *log_ratio) {
    lanes chance;
    FOR_LANES (k) {
        chance.at[k] = log_ratio->at[k] < 0 ? log_ratio->at[k] : 0;
        own->tally.offers[rung].at[k] += log_ratio->at[k] > -INFINITY;
    }
    ops->exp(1, &chance, &chance);
    ops->combine(1, &ONES, &own->tally.chances[rung], &ONES, &chance, &own->tally.chances[rung]);
}

/* Neighbours swap with probability exp((beta[r + 1] - beta[r]) (V[r] - V[r + 1])). */
static void offer_swaps(const ladders *l, ladder_group *own, group *chains, const lanes *ratios) {
    lanes log_weights[MOST_RUNGS];
    for (size_t r = 0; r < l->state.rungs; r++) {
        double gap = l->state.betas[r + 1] - l->state.betas[r];
        lanes log_ratio;
        FOR_LANES (k) {
            log_weights[r].at[k] = gap * ratios[r].at[k];
            log_ratio.at[k] = gap * (ratios[r].at[k] - ratios[r + 1].at[k]);
        }
        tally_chance(own, chains->ops, r, &log_ratio);
        if ((r + own->state.scans) % 2)
            continue;
        lane_set swapped = chains->ops->less(lane_stream_next(&chains->log_uniforms), &log_ratio);
        FOR_LANES_IN (k, swapped & chains->live)
            swap_rungs(l, own, chains, k, r);
    }
    own->state.scans++;
    if (!l->state.is_tuning)
        stones_add(&l->stones[chains->first_chain / LANES], chains->ops, l->state.rungs,
                   log_weights);
}

/* A round trip is from the hot end to the cold one and back. */
static void finish_ladder(const ladders *l, ladder_group *own, group *chains, int lane) {
    size_t ladder = chains->first_chain + (size_t)lane, top = l->state.rungs;
    enum heading *hot = &own->state.headings[0][lane], *cold = &own->state.headings[top][lane];
    own->tally.round_trips.at[lane] += *hot == HEADING_HOT;
    *hot = HEADING_COLD;
    *cold = *cold == HEADING_NOWHERE ? HEADING_NOWHERE : HEADING_HOT;
    for (size_t t = 0; t < tier_count(l); t++) {
        lanes betas = betas_of(l, t);
        mix(l, own, &l->tiers[t].all.groups[ladder].now, &betas, &ONES);
    }
    copy_lane(rung_group(l, ladder, top)->now.log_density, rung_lane(top), chains->now.log_density,
              lane, 1 + chains->dim);
}

metro_status ladders_scan(ladders *l, group *chains) {
    ladder_group *own = &l->groups[chains->first_chain / LANES];
    lanes ratios[MOST_RUNGS + 1];
    memset(ratios, 0, (l->state.rungs + 1) * sizeof *ratios);
    own->outer = chains->worker;
    own->lent.x = chains->worker->x;
    TRY(jump_cold_end(l, own, chains));
    TRY(draw_hot_end(l, own, chains, &ratios[0]));
    TRY(move_rungs(l, own, chains, ratios));
    offer_swaps(l, own, chains, ratios);
    FOR_LANES_IN (k, chains->live)
        finish_ladder(l, own, chains, k);
    chains->known = WITH_DENSITY;
    return METRO_OK;
}
