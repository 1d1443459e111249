#include "temper/ladders.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"

static size_t scatter_lanes(const ladders *l, const tier *each) {
    return l->plan.matrix ? 1 : l->cold->group_count * scatter_size(&each->all.shape);
}

/* A tier has random streams of its own, by a seed of its own. */
static metro_status open_tier(ladders *l, metro_error *error) {
    const ensemble *cold = l->cold;
    const ladder_plan *plan = &l->plan;
    tier *fresh = &l->tiers[l->opened++];
    TRY(ensemble_plan(&fresh->all, &l->path, plan->moves, plan->move_count, plan->mixture, error));
    TRY(ensemble_open(&fresh->all, LANES * cold->chains,
                      cold->seed + l->opened * 0x9E3779B97F4A7C15U, plan->form, error));
    if (plan->matrix)
        TRY(preconditioner_set_matrix(&fresh->all.shape, plan->matrix, error));
    for (size_t ladder = 0; ladder < cold->chains; ladder++)
        fresh->all.groups[ladder].worker = &l->groups[ladder / LANES].lent;
    if (!(fresh->scatters = lanes_alloc(scatter_lanes(l, fresh))))
        return fail_memory(error);
    return tuner_open(&fresh->tuner, &fresh->all, error);
}

static metro_status open_tiers(ladders *l, size_t count, metro_error *error) {
    while (l->opened < count)
        TRY(open_tier(l, error));
    return METRO_OK;
}

metro_status ladders_open(ladders *l, ensemble *cold, metro_error *error) {
    size_t groups = cold->group_count;
    *l = (ladders){.cold = cold,
                   .plan = l->plan,
                   .groups =
                       (ladder_group *)lanes_alloc(groups * (sizeof(ladder_group) / sizeof(lanes))),
                   .stones = (stones *)lanes_alloc(groups * (sizeof(stones) / sizeof(lanes))),
                   .state = {.rungs = (size_t)FIRST_TIERS * LANES, .is_tuning = true}};
    path_open(l);
    if (!l->groups || !l->stones)
        return fail_memory(error);
    TRY(reference_open(&l->hot, cold->ops, cold->dim, error));
    TRY(archive_open(&l->modes, cold->ops, cold->dim, true, error));
    cold->uses_archive = true;
    for (ladder_group *own = l->groups; own < l->groups + groups; own++) {
        own->lent.workspace = own;
        own->owner = l;
        if (!(own->scratch = lanes_alloc(LADDER_SCRATCH * cold->dim + mixture_normals(0, true))))
            return fail_memory(error);
    }
    for (size_t r = 1, top = l->state.rungs; r <= top; r++)
        l->state.betas[r] = pow(FIRST_BETA, (double)(top - r) / (double)(top - 1));
    return open_tiers(l, FIRST_TIERS, error);
}

void ladders_close(ladders *l) {
    for (tier *each = l->tiers; each < l->tiers + l->opened; each++) {
        tuner_close(&each->tuner);
        ensemble_close(&each->all);
        free(each->scatters);
    }
    for (size_t g = 0; l->groups && g < l->cold->group_count; g++)
        free(l->groups[g].scratch);
    free(l->groups);
    free(l->stones);
    free(l->plan.moves);
    free(l->plan.matrix);
    reference_close(&l->hot);
    archive_close(&l->modes);
}

void ladders_serialise(serialiser *c, ladders *l) {
    size_t opened = serialise_number(c, l->opened, MOST_TIERS);
    c->failed |= open_tiers(l, opened, NULL) != METRO_OK;
    if (c->failed)
        return;
    SERIALISE(c, l->state);
    reference_serialise(c, &l->hot);
    archive_serialise(c, &l->modes);
    for (tier *each = l->tiers; each < l->tiers + opened; each++) {
        ensemble_serialise(c, &each->all);
        tuner_serialise(c, &each->tuner, &each->all);
        SERIALISE_ARRAY(c, each->scatters, scatter_lanes(l, each));
    }
    for (size_t g = 0; g < l->cold->group_count; g++) {
        SERIALISE(c, l->groups[g].state);
        SERIALISE(c, l->groups[g].tally);
        SERIALISE(c, l->stones[g]);
    }
}

void ladders_start(ladders *l) {
    struct ladder_state *s = &l->state;
    s->width = REFERENCE_FAR;
    s->next_round = s->near_since = s->ready_at = 0;
    s->far_trips = s->steady_rounds = 0;
    l->modes.state->components = 0;
    for (size_t g = 0; g < l->cold->group_count; g++)
        l->groups[g].state.is_fresh = false;
    for (size_t ladder = 0; ladder < l->cold->chains; ladder++) {
        for (size_t r = 1; r <= l->state.rungs; r++)
            copy_lane(l->cold->groups[ladder / LANES].now.x, (int)(ladder % LANES),
                      rung_group(l, ladder, r)->now.x, rung_lane(r), l->cold->dim);
    }
}

/* The order of the copies is such that none overwrites a source that is still needed. */
metro_status ladders_resize(ladders *l, size_t tiers, metro_error *error) {
    size_t old = l->state.rungs, rungs = tiers * LANES;
    TRY(open_tiers(l, tiers, error));
    for (size_t n = 1; n <= rungs; n++) {
        size_t r = rungs > old ? rungs + 1 - n : n, source = (r * old + rungs - 1) / rungs;
        for (size_t ladder = 0; ladder < l->cold->chains; ladder++) {
            const group *from = rung_group(l, ladder, source);
            group *to = rung_group(l, ladder, r);
            copy_lane(from->now.x, rung_lane(source), to->now.x, rung_lane(r), l->cold->dim);
            copy_lane(from->steps, rung_lane(source), to->steps, rung_lane(r),
                      l->tiers->all.slot_count);
        }
    }
    l->state.rungs = rungs;
    for (size_t g = 0; g < l->cold->group_count; g++)
        memset(l->groups[g].state.headings, 0, sizeof l->groups[g].state.headings);
    return METRO_OK;
}

metro_status ladders_follow_cold(ladders *l, metro_error *error) {
    for (tier *each = l->tiers; each < l->tiers + tier_count(l); each++) {
        ensemble_thaw(&each->all);
        TRY(l->cold->frozen ? ensemble_freeze(&each->all, error) : METRO_OK);
    }
    return METRO_OK;
}

void ladders_clear_tallies(ladders *l) {
    for (size_t g = 0; g < l->cold->group_count; g++) {
        memset(&l->groups[g].tally, 0, sizeof l->groups[g].tally);
        l->stones[g].count = l->stones[g].batch_length = 0;
    }
}

double ladders_round_trips(const ladders *l) {
    double sum = 0;
    for (size_t ladder = 0; ladder < l->cold->chains; ladder++)
        sum += l->groups[ladder / LANES].tally.round_trips.at[ladder % LANES];
    return sum;
}

double ladders_swap_rate(const ladders *l, size_t rung) {
    double chances = 0, offers = 0;
    for (size_t ladder = 0; ladder < l->cold->chains; ladder++) {
        const struct ladder_group_tally *own = &l->groups[ladder / LANES].tally;
        chances += own->chances[rung].at[ladder % LANES];
        offers += own->offers[rung].at[ladder % LANES];
    }
    return offers > 0 ? chances / offers : 0;
}
