#include "kernels/independence.h"

#include <math.h>

#include "density/student.h"
#include "kernels/side_moves.h"

static const double LEAN = 0.4;

/* Of the variance. The squared distance varies by a share that goes as 1 / sqrt(dim). */
static double widening(size_t dim) {
    return 1 + 0.25 / sqrt((double)dim);
}

/* Even. In many dimensions a t with few would put the distance in the wrong place too often. */
static size_t freedom(size_t dim) {
    return 2 * (2 + 3 * dim / 2);
}

static lanes log_t(const group *chains, const lanes *squared) {
    lanes narrowed = lanes_of(1 / widening(chains->dim));
    FOR_LANES (k)
        narrowed.at[k] *= squared->at[k];
    return student_log_density(chains->ops, chains->dim, (double)freedom(chains->dim), 0,
                               &narrowed);
}

static lanes squared_length(const group *chains, const lanes *z) {
    lanes squared;
    chains->ops->dot(chains->dim, z, z, &squared);
    return squared;
}

static lanes whiten_point(group *chains, const lanes *centre, const lanes *x) {
    const lanes minus = lanes_of(-1);
    chains->ops->combine(chains->dim, &ONES, x, &minus, centre, chains->shift);
    preconditioner_undo(chains->shape, chains->shift);
    return squared_length(chains, chains->shift);
}

lanes independence_log_density(group *chains, const lanes *centre, const lanes *x) {
    lanes squared = whiten_point(chains, centre, x);
    return log_t(chains, &squared);
}

/* sqrt(over / under) */
static lanes root_of_ratio(const group *chains, const lanes *over, const lanes *under) {
    lanes ratio;
    FOR_LANES (k)
        ratio.at[k] = over->at[k] / under->at[k];
    chains->ops->sqrt(1, &ratio, &ratio);
    return ratio;
}

static void widen_to_t(group *chains, lanes *squared) {
    lanes factor = student_widening(&chains->log_uniforms, freedom(chains->dim));
    double wider = widening(chains->dim);
    FOR_LANES (k)
        squared->at[k] *= wider * factor.at[k];
}

/* The length of the noise is independent of its direction, so it serves for the distance. */
metro_status independence_step(group *chains, const move *replaced) {
    const lanes *centre = chains->sides->independence.centre;
    const lane_ops *ops = chains->ops;
    lanes *z = chains->shift, before = whiten_point(chains, centre, chains->now.x);
    lane_stream_draw(&chains->normals, chains->noise, chains->dim);
    lanes after = squared_length(chains, chains->noise);
    lanes lean = root_of_ratio(chains, &after, &before);
    FOR_LANES (k)
        lean.at[k] *= -LEAN;
    ops->combine(chains->dim, &ONES, chains->noise, &lean, z, z);
    widen_to_t(chains, &after);
    lanes leaning = squared_length(chains, z), factor = root_of_ratio(chains, &after, &leaning);
    ops->combine(chains->dim, &factor, z, &ZEROS, z, z);
    preconditioner_move(chains->shape, centre, z, chains->next.x);
    /* A compiled model would have to be built again to give its density alone, for little gain. */
    point_extent extent = chains->target->extras ? WITH_DENSITY : WITH_GRADIENT;
    TRY(group_evaluate(chains, &chains->next, extent, chains->live));

    lanes back = log_t(chains, &before), forth = log_t(chains, &after), log_hastings;
    FOR_LANES (k)
        log_hastings.at[k] = back.at[k] - forth.at[k];
    extent = extent < chains->known ? extent : chains->known;
    group_accept(chains, metropolis_test(chains, replaced->first_slot, &log_hastings, chains->live),
                 extent);
    return METRO_OK;
}
