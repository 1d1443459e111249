#include "search/probes.h"

#include <math.h>
#include <string.h>

#include "base/cutoff.h"
#include "base/policy.h"
#include "search/climb.h"
#include "search/scales.h"
#include "target/extras.h"

enum { BOXES = 3, AXIS_PASSES = 4, MOST_TURNS = 4 * LANES };

/* Two rays in three follow an axis, one way and then the other. The third goes through the origin,
 * or either way along the diagonal. Gives the ray's direction, and how often it has been taken. */
static size_t aim_ray(const region *here, const double *falls, size_t ray, double *way) {
    size_t dim = here->shape.dim, turn = ray / 3, round = turn / (ray % 3 < 2 ? dim : 3);
    for (size_t i = 0; i < dim; i++) {
        if (ray % 3 < 2)
            way[i] = i != turn % dim ? 0 : ray % 3 ? -1 : 1;
        else
            way[i] = falls[i] != 0   ? 0
                     : turn % 3 == 0 ? -here->centre[i].at[0]
                     : turn % 3 == 1 ? 1
                                     : -1;
    }
    return round;
}

/* Sets `next` to points along a ray from the centre, at distances in a geometric series. */
static void lay_ray(explorer *e, const region *here, const double *falls, size_t ray) {
    size_t dim = e->lanes.dim;
    double *way = (double *)e->lanes.shift, squared = 0, end = INFINITY;
    size_t round = aim_ray(here, falls, ray, way);
    for (size_t i = 0; i < dim; i++) {
        if (way[i] == 0)
            continue;
        squared += pow(way[i] / here->shape.scales[i], 2);
        end = fmin(end, most_move(e, falls, i) / fabs(way[i]));
    }
    double start = squared > 0 ? fmin(NEAREST_ON_RAY / sqrt(squared), end / 2) : 0;
    double ratio = fmin(RAY_RATIO, pow(end / start, 1.0 / LANES));
    double offset = fmod(0.618034 * (double)round + (double)(e->past->all->seed % 16) / 16, 1);
    lanes distance;
    FOR_LANES (k)
        distance.at[k] = start * pow(ratio, k + offset);
    for (size_t i = 0; i < dim; i++) {
        FOR_LANES (k)
            e->lanes.next.x[i].at[k] = here->centre[i].at[0] + way[i] * distance.at[k];
    }
}

/* Sets `next` from `shift`, which is in (-1, 1), to points of the range in which modes are likely.
 * Without bounds, that is a box round the origin from which the centre might have been drawn. */
static void lay_in_range(explorer *e, const region *here, const double *falls) {
    group *g = &e->lanes;
    double squared = 0, count = 0;
    for (size_t i = 0; i < g->dim; i++) {
        squared += falls[i] == 0 ? 1 + pow(here->centre[i].at[0] / here->shape.scales[i], 2) : 0;
        count += falls[i] == 0;
    }
    double reach = RANGE_REACH * sqrt(squared / fmax(count, 1));
    for (size_t i = 0; i < g->dim; i++) {
        bool is_boxed = target_is_boxed(g->target, i);
        FOR_LANES (k) {
            /* In many dimensions the middle of a box is nearer to any point than its bulk is. */
            double u = g->shift[i].at[k] * (1 - 0.5 * k / LANES), scale = here->shape.scales[i];
            g->next.x[i].at[k] = is_boxed        ? 2 * atanh(u)
                                 : falls[i] == 0 ? u * reach * scale
                                                 : here->centre[i].at[0] + u * scale;
        }
    }
}

/* Sets `next` to points that fill a box: two around the region's centre and the whole range take
 * turns. They are terms of the sequence frac(n / root^i), where root^(dim + 1) = root + 1, which
 * leaves no wide gap. */
static void lay_box(explorer *e, const region *here, const double *falls, double root,
                    size_t pass) {
    group *g = &e->lanes;
    stream shifts = stream_open(e->past->all->seed, STREAM_PROBES, 0);
    size_t first = pass / BOXES * LANES, box = pass % BOXES;
    double stride = 1, reach = box ? NEAREST_ON_RAY * (double)box : 1;
    for (size_t i = 0; i < g->dim; i++) {
        double shift = stream_uniform(&shifts);
        stride /= root;
        FOR_LANES (k) {
            double place = shift + stride * (double)((long)first + k);
            g->shift[i].at[k] = reach * (2 * (place - (double)(long)place) - 1);
        }
    }
    if (box)
        preconditioner_move(&here->shape, here->centre, g->shift, g->next.x);
    else
        lay_in_range(e, here, falls);
}

/* Sets `shift` to the way to `next` from the top of the region whose normal is highest there. */
static void find_way_out(explorer *e, bool from_summit) {
    group *g = &e->lanes;
    const region_list *regions = &e->past->all->regions;
    const lanes minus_one = lanes_of(-1);
    lanes best = lanes_of(-INFINITY);
    for (const region *part = regions->at; part < regions->at + regions->count; part++) {
        lanes height = regions->count > 1 ? region_whiten(part, g->next.x, g->shift) : ZEROS;
        FOR_LANES (k)
            height.at[k] = part->facts.mean - height.at[k] / 2;
        lane_set nearer = part == regions->at ? ALL_LANES : g->ops->less(&best, &height);
        const lanes *top = from_summit && part->facts.has_summit ? part->summit : part->centre;
        g->ops->copy_where(1, nearer, &height, &best);
        g->ops->copy_where(g->dim, nearer, top, g->noise);
    }
    g->ops->combine(g->dim, &ONES, g->next.x, &minus_one, g->noise, g->shift);
}

/* Evaluates `next`, and gives the lanes where the density rises on the way out. */
static metro_status find_rising(explorer *e, bool from_summit, lane_set *rising) {
    group *g = &e->lanes;
    const lanes minus_one = lanes_of(-1), back = lanes_of(-1e-3);
    lanes slope;
    find_way_out(e, from_summit);
    if (g->target->has_gradient) {
        TRY(group_evaluate(g, &g->next, WITH_GRADIENT, ALL_LANES));
        g->ops->dot(g->dim, g->next.gradient, g->shift, &slope);
    } else {
        g->ops->combine(g->dim, &ONES, g->next.x, &back, g->shift, g->noise);
        TRY(group_evaluate(g, &(point){.log_density = &slope, .x = g->noise}, WITH_DENSITY,
                           ALL_LANES));
        TRY(group_evaluate(g, &g->next, WITH_DENSITY, ALL_LANES));
        g->ops->combine(1, &ONES, g->next.log_density, &minus_one, &slope, &slope);
    }
    *rising = g->ops->less(&ZEROS, &slope) & g->ops->finite(1, &slope) &
              g->ops->finite(1, g->next.log_density);
    return METRO_OK;
}

/* The lanes of `next` that are as high as the region's points, and above its normal. */
static lane_set lanes_above_normal(explorer *e, const region *here) {
    if (!region_is_normal(here))
        return 0;
    const lanes squared = region_whiten(here, e->lanes.next.x, e->lanes.shift);
    lane_set above = 0;
    FOR_LANES (k) {
        double bar = fmax(here->facts.lowest, here->facts.central - squared.at[k] / 2 + ROUGH_PEAK);
        above |= (lane_set)(e->lanes.next.log_density->at[k] > bar) << k;
    }
    return above & e->lanes.ops->finite(1, e->lanes.next.log_density);
}

/* A cheap target gets several passes here for the work of one in a climb, and is charged for one.
 */
metro_status probe_boxes(explorer *e, const region *here, const double *falls, size_t batch,
                         lanes *heights) {
    double cost = e->lanes.target->cost, dim = (double)e->lanes.dim;
    double worth = cost > 0 ? (cost + climb_overhead(e->lanes.dim)) / (cost + 50 + 20 * dim) : 1;
    size_t passes = (size_t)(worth * RAYS);
    double root = 2;
    for (int n = 0; n < 30; n++)
        root = pow(1 + root, 1 / (dim + 1));
    uint64_t before = e->lanes.count.passes;
    for (size_t pass = 0; pass < passes && !cutoff_is_due(); pass++) {
        lane_set rising;
        lay_box(e, here, falls, root, batch * passes + pass);
        TRY(find_rising(e, true, &rising));
        rising |= lanes_above_normal(e, here);
        FOR_LANES_IN (k, rising)
            explorer_offer(e, k, heights);
    }
    e->lanes.count.passes = before + (e->lanes.count.passes - before) * RAYS / passes;
    return METRO_OK;
}

metro_status probe_rays(explorer *e, const region *here, const double *falls, size_t batch,
                        lanes *heights) {
    for (size_t ray = 0; ray < RAYS && !cutoff_is_due(); ray++) {
        lane_set rising;
        lay_ray(e, here, falls, batch * RAYS + ray);
        TRY(find_rising(e, false, &rising));
        FOR_LANES_IN (k, rising)
            explorer_offer(e, k, heights);
    }
    return METRO_OK;
}

/* How far lane k goes out in a pass, in sd. Passes come in pairs, for the two sides. */
static double axis_distance(int pass, int lane) {
    return NEAREST_ON_RAY * pow(AXIS_RATIO, lane - (pass < 2 ? 0.5 : 0));
}

/* Sets `ways` to a step of one sd along each axis that is probed, with a sign that looks random. */
static void aim_axes(const explorer *e, const region *here, const double *falls, int pass,
                     double *ways) {
    const bool *is_whitened = e->lanes.target->is_whitened;
    stream signs = stream_open((uint64_t)pass / 2, STREAM_PROBES, 0);
    for (size_t i = 0; i < e->lanes.dim; i++) {
        const bool is_probed = is_whitened ? is_whitened[i] : most_move(e, falls, i) == INFINITY;
        const double sign = (stream_bits(&signs) ^ (unsigned)pass) & 1 ? 1 : -1;
        ways[i] = is_probed ? sign * here->shape.scales[i] : 0;
    }
}

/* The furthest lane in which the density rises outwards along the axis, if it falls in another; or
 * -1. In a normal the others' moves may make it rise, but at every distance alike. */
static int find_turn(const lanes *slopes, double way, lane_set valid) {
    int turn = -1;
    bool has_fallen = false;
    FOR_LANES_IN (k, valid) {
        turn = slopes->at[k] * way > 0 ? k : turn;
        has_fallen |= slopes->at[k] * way < 0;
    }
    return has_fallen ? turn : -1;
}

typedef struct axis_point {
    size_t coordinate;
    double offset, rise;
} axis_point;

/* When the list is full, that which rises least gives way. */
static void keep_turn(axis_point *turns, int *count, axis_point found) {
    int least = *count < MOST_TURNS ? (*count)++ : -1;
    if (least >= 0) {
        turns[least] = found;
        return;
    }
    for (int n = 0; n < MOST_TURNS; n++)
        least = least < 0 || turns[n].rise < turns[least].rise ? n : least;
    turns[least] = found.rise > turns[least].rise ? found : turns[least];
}

static metro_status confirm_turns(explorer *e, const region *here, const axis_point *turns,
                                  int count, lanes *heights) {
    lane_set rising;
    memcpy(e->lanes.next.x, here->centre, e->lanes.dim * sizeof(lanes));
    for (int k = 0; k < count; k++)
        e->lanes.next.x[turns[k].coordinate].at[k] += turns[k].offset;
    TRY(find_rising(e, false, &rising));
    FOR_LANES_IN (k, rising & ((1U << count) - 1))
        explorer_offer(e, k, heights);
    return METRO_OK;
}

metro_status probe_axes_together(explorer *e, const region *here, const double *falls,
                                 lanes *heights) {
    group *g = &e->lanes;
    double *ways = (double *)e->is_free;
    for (int pass = 0; pass < AXIS_PASSES && g->target->has_gradient; pass++) {
        axis_point turns[MOST_TURNS];
        int count = 0;
        lanes distances;
        FOR_LANES (k)
            distances.at[k] = axis_distance(pass, k);
        aim_axes(e, here, falls, pass, ways);
        for (size_t i = 0; i < g->dim; i++) {
            FOR_LANES (k)
                g->next.x[i].at[k] = here->centre[i].at[0] + ways[i] * distances.at[k];
        }
        TRY(group_evaluate(g, &g->next, WITH_GRADIENT, ALL_LANES));
        const lane_set valid = g->ops->finite(1, g->next.log_density);
        for (size_t i = 0; i < g->dim; i++) {
            const int turn = find_turn(&g->next.gradient[i], ways[i], valid);
            if (turn < 0)
                continue;
            const double offset = ways[i] * distances.at[turn];
            keep_turn(turns, &count,
                      (axis_point){i, offset, offset * g->next.gradient[i].at[turn]});
        }
        for (int first = 0; first < count; first += LANES)
            TRY(confirm_turns(e, here, turns + first, count - first < LANES ? count - first : LANES,
                              heights));
    }
    return METRO_OK;
}
