#include "kernels/jump.h"

#include <math.h>
#include <string.h>

/* Sets each region's lanes, by chances that add up to 1. */
static void draw_regions(group *chains, size_t count, const lanes *chances, lane_set *members) {
    const lanes *u = lane_stream_next(&chains->uniforms);
    lanes covered = ZEROS;
    lane_set left = ALL_LANES;
    for (size_t r = 0; r < count; left &= ~members[r++]) {
        chains->ops->combine(1, &ONES, &covered, &ONES, &chances[r], &covered);
        members[r] = r + 1 < count ? left & chains->ops->less(u, &covered) : left;
    }
}

/* Each lane's entry for its own region. */
static lanes own_entries(const group *chains, size_t count, const lanes *entries,
                         const lane_set *members) {
    lanes own = ZEROS;
    for (size_t r = 0; r < count; r++)
        chains->ops->copy_where(1, members[r], &entries[r], &own);
    return own;
}

/* A light region is proposed more often than its weight, which may be too low. */
static void chances_of_proposal(const region_list *regions, lanes *chances) {
    double total = 0;
    for (size_t r = 0; r < regions->count; r++)
        total += sqrt(regions->at[r].facts.weight) + 0.02;
    for (size_t r = 0; r < regions->count; r++)
        chances[r] = lanes_of((sqrt(regions->at[r].facts.weight) + 0.02) / total);
}

/* log(s_r(x) det R_r / the chance of proposing r), for each lane's region. */
static lanes log_factor(const region_list *regions, const lanes *shares, const lanes *chances,
                        const lane_set *members) {
    lanes factor = ZEROS;
    for (size_t r = 0; r < regions->count; r++) {
        FOR_LANES_IN (k, members[r])
            factor.at[k] =
                log(shares[r].at[k] / chances[r].at[k]) + regions->at[r].facts.log_volume;
    }
    return factor;
}

static void map_points(group *chains, const region_list *regions, const lane_set *from,
                       const lane_set *to, lanes *z) {
    const lane_ops *ops = chains->ops;
    lanes sign = *lane_stream_next(&chains->uniforms);
    FOR_LANES (k)
        sign.at[k] = sign.at[k] < 0.5 ? -1 : 1;
    for (size_t r = 0; r < regions->count; r++) {
        if (!from[r])
            continue;
        (void)region_whiten(&regions->at[r], chains->now.x, chains->shift);
        ops->copy_where(chains->dim, from[r], chains->shift, z);
    }
    for (size_t r = 0; r < regions->count; r++) {
        if (!to[r])
            continue;
        ops->combine(chains->dim, &sign, z, &ZEROS, z, chains->shift);
        preconditioner_move(&regions->at[r].shape, regions->at[r].centre, chains->shift,
                            chains->noise);
        ops->copy_where(chains->dim, to[r], chains->noise, chains->next.x);
    }
}

/* A chain may draw its own region, or else two of equal weight would alternate without fail. */
metro_status jump_between_regions(group *chains, const region_list *regions, lanes *memory) {
    lanes shares[MOST_REGIONS], chances[MOST_REGIONS];
    lane_set from[MOST_REGIONS], to[MOST_REGIONS];
    point_extent extent = chains->known > WITH_DENSITY ? WITH_GRADIENT : WITH_DENSITY;
    regions_share(regions, chains->now.x, shares, chains->shift);
    chances_of_proposal(regions, chances);
    draw_regions(chains, regions->count, shares, from);
    draw_regions(chains, regions->count, chances, to);
    lanes back = log_factor(regions, shares, chances, from);
    map_points(chains, regions, from, to, memory);
    TRY(group_evaluate(chains, &chains->next, extent, chains->live));
    regions_share(regions, chains->next.x, shares, chains->shift);
    lanes log_hastings = log_factor(regions, shares, chances, to);
    FOR_LANES (k)
        log_hastings.at[k] -= back.at[k];
    group_accept(chains, metropolis_test_aside(chains, &log_hastings), extent);
    chains->last_mover = NULL;
    return METRO_OK;
}

static point_extent unwhitened(point_extent known) {
    return known < WITH_GRADIENT ? known : WITH_GRADIENT;
}

/* The first region's step is the one that was tuned last. */
void local_move_begin(local_move *made, group *chains, const region_list *regions, size_t slot,
                      lanes *memory) {
    lanes shares[MOST_REGIONS];
    lane_shapes *by_lane = &made->by_lane;
    *by_lane = (lane_shapes){.count = regions->count, .work = memory + 1 + 2 * chains->dim};
    regions_share(regions, chains->now.x, shares, chains->shift);
    draw_regions(chains, regions->count, shares, by_lane->members);
    made->share = own_entries(chains, regions->count, shares, by_lane->members);
    made->steps = chains->steps[slot];
    for (size_t r = 0; r < regions->count; r++) {
        by_lane->shapes[r] = &regions->at[r].shape;
        FOR_LANES_IN (k, by_lane->members[r])
            chains->steps[slot].at[k] *= regions->at[r].facts.step / regions->at->facts.step;
    }
    made->usual_shape = chains->shape;
    made->shape = (preconditioner){.ops = chains->ops,
                                   .dim = chains->dim,
                                   .scales = chains->shape->scales,
                                   .by_lane = by_lane};
    chains->shape = &made->shape;
    made->known = chains->known = unwhitened(chains->known);
    chains->last_mover = NULL;
    memcpy(memory, chains->now.log_density, (1 + 2 * chains->dim) * sizeof *memory);
}

void local_move_end(const local_move *made, group *chains, const region_list *regions, size_t slot,
                    lanes *memory) {
    lanes shares[MOST_REGIONS], bar = *lane_stream_next(&chains->uniforms);
    chains->shape = made->usual_shape;
    chains->steps[slot] = made->steps;
    regions_share(regions, chains->now.x, shares, chains->shift);
    lanes share = own_entries(chains, regions->count, shares, made->by_lane.members);
    FOR_LANES (k)
        bar.at[k] *= made->share.at[k];
    lane_set undone = chains->live & ~chains->ops->less(&bar, &share);
    FOR_LANES_IN (k, undone)
        chains->latest[slot].energy.at[k] += chains->now.log_density->at[k] - memory->at[k];
    chains->ops->copy_where(1 + 2 * chains->dim, undone, memory, chains->now.log_density);
    chains->known = unwhitened(chains->known < made->known ? chains->known : made->known);
}
