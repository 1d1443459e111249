#include "kernels/mams/trajectory.h"

#include <math.h>

/* The share of a step that the turn at each end of a step or a pair lasts. That of a pair is
 * from Blanes, Casas and Sanz-Serna (2014). */
static double outer_share(const trajectory *path) {
    return path->paired ? 2 * 0.21178 : 0.5;
}

static const trajectory_ops *ops_of(const group *chains) {
    return SIMD_PICK(trajectory_op_table, chains->target->level);
}

/* Uses `next.whitened` and `shift` as scratch. */
static void find_pull(group *chains, const point *at, const lanes *velocity, pull *force) {
    const preconditioner *shape = chains->shape;
    force->shape = shape;
    force->gradient = at->gradient;
    force->whole = chains->next.whitened;
    if (preconditioner_is_general(shape)) {
        preconditioner_whiten(shape, at->gradient, chains->shift);
        preconditioner_move(shape, NULL, chains->shift, chains->next.whitened);
    } else if (shape->rank) {
        matrix_view project = view_rows(shape->scaled, shape->rank, shape->dim);
        chains->ops->multiply(&project, at->gradient, NULL, force->along);
    }
    ops_of(chains)->measure(force, velocity);
}

void trajectory_draw_velocity(group *chains, lanes *velocity) {
    lanes *direction = chains->shift, factor;
    lane_stream_draw(&chains->normals, direction, chains->dim);
    chains->ops->dot(chains->dim, direction, direction, &factor);
    FOR_LANES (k)
        factor.at[k] = (double)chains->dim / factor.at[k];
    chains->ops->sqrt(1, &factor, &factor);
    chains->ops->combine(chains->dim, &factor, direction, &ZEROS, direction, direction);
    preconditioner_move(chains->shape, NULL, direction, velocity);
}

static void drop_lost(group *chains, trajectory *path) {
    lane_set lost = path->inside & ~chains->ops->finite(1, path->to->log_density);
    if (!lost)
        return;
    FOR_LANES_IN (k, lost) {
        path->made->met.walls++;
        if (path->to->log_density->at[k] != -INFINITY)
            transition_note_nan(path->made, k, path->to->log_density->at[k]);
    }
    path->inside &= ~lost;
}

/* A change in the log density that is far more than the gradients at both ends could make. */
static void count_jumps(group *chains, const trajectory *path, const lanes *before,
                        const lanes *size_before, const lanes *size) {
    double speed = sqrt((double)chains->dim);
    FOR_LANES_IN (k, path->inside) {
        double slope = size->at[k] + size_before->at[k];
        path->made->met.jumps += fabs(path->to->log_density->at[k] - before->at[k]) >
                                 0.2 + 3 * path->step.at[k] * speed * slope;
    }
}

/* Two turns in a row are made as one. */
metro_status trajectory_integrate(group *chains, trajectory *path) {
    const trajectory_ops *ops = ops_of(chains);
    const point *at = path->from;
    double outer = outer_share(path), share = outer;
    lanes sum = ZEROS;
    pull force;
    find_pull(chains, at, path->velocity, &force);
    for (size_t taken = 1; taken <= path->steps && path->inside; taken++, at = path->to) {
        lanes before = *at->log_density, size_before = force.size;
        ops->advance(&force, &path->step, share, &sum, path->velocity, at->x, path->to->x);
        TRY(group_evaluate(chains, path->to, WITH_GRADIENT, path->inside));
        drop_lost(chains, path);
        find_pull(chains, path->to, path->velocity, &force);
        if (path->watch)
            count_jumps(chains, path, &before, &size_before, &force.size);
        bool midway = path->paired && taken % 2;
        share = 2 * (midway ? 1 - outer : outer);
        if (midway || !(path->watch || taken == path->steps))
            continue;
        path->log_hastings = sum;
        ops->work(&force, &path->step, outer, &path->log_hastings);
        if (path->watch)
            path->watch(chains, path, taken, path->context);
    }
    return METRO_OK;
}

void trajectory_reverse(group *chains, trajectory *path) {
    const lanes back = lanes_of(-1);
    lanes work = ZEROS;
    pull force;
    find_pull(chains, path->to, path->velocity, &force);
    ops_of(chains)->advance(&force, &path->step, outer_share(path), &work, path->velocity,
                            path->to->x, chains->shift);
    chains->ops->combine(chains->dim, &back, path->velocity, &ZEROS, path->velocity,
                         path->velocity);
}

lanes trajectory_log_ratio(const trajectory *path) {
    lanes ratio;
    FOR_LANES (k)
        ratio.at[k] = path->to->log_density->at[k] - path->from->log_density->at[k] +
                      path->log_hastings.at[k];
    FOR_LANES_IN (k, ALL_LANES & ~path->inside)
        ratio.at[k] = NAN;
    return ratio;
}
