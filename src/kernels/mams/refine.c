#include "kernels/mams/refine.h"

#include <string.h>

enum { DIVISOR = 3, MOST_LEVELS = 5 };

lane_set refine_rough(const group *chains, const lanes *log_ratio) {
    const lanes least = lanes_of(-ROUGH_ENERGY), most = lanes_of(ROUGH_ENERGY);
    return chains->ops->less(log_ratio, &least) | chains->ops->less(&most, log_ratio);
}

/* Integrates `again` for as long as `first`, with each step cut in `parts`. */
static metro_status integrate_finer(group *chains, const trajectory *first, size_t parts,
                                    const lanes *aim, trajectory *again, lane_set *rough) {
    FOR_LANES (k)
        again->step.at[k] = first->step.at[k] / (double)parts;
    again->steps = first->steps * parts;
    again->made = first->made;
    again->paired = first->paired;
    again->velocity = memcpy(first->velocity, aim, chains->dim * sizeof *aim);
    TRY(trajectory_integrate(chains, again));
    lanes log_ratio = trajectory_log_ratio(again);
    *rough = refine_rough(chains, &log_ratio);
    return METRO_OK;
}

/* Makes the `smooth` lanes of `again` the proposal, and notes the way `back` from them. */
static void propose(group *chains, trajectory *path, trajectory *again, lane_set smooth,
                    lanes *back) {
    const lane_ops *ops = chains->ops;
    trajectory_reverse(chains, again);
    ops->copy_where(chains->dim, smooth, again->velocity, back);
    ops->copy_where(1 + 2 * chains->dim, smooth, again->to->log_density, path->to->log_density);
    ops->copy_where(1, smooth, &again->log_hastings, &path->log_hastings);
    path->inside |= smooth;
}

metro_status refine_trajectory(group *chains, trajectory *path, const lanes *aim, lane_set rough,
                               size_t finest, lanes *memory) {
    point spare = point_at(memory, chains->dim);
    lanes *back = memory + 1 + 2 * chains->dim;
    lane_set rough_at[MOST_LEVELS];
    size_t levels = 0, parts = DIVISOR;
    path->inside &= ~rough;
    do {
        trajectory again = {.from = path->from, .to = &spare, .inside = rough};
        rough_at[levels++] = rough;
        TRY(integrate_finer(chains, path, parts, aim, &again, &rough));
        propose(chains, path, &again, again.inside & ~rough, back);
        path->made->met.deep += levels == 1 ? (unsigned)__builtin_popcount(rough) : 0;
        parts *= DIVISOR;
    } while (rough && levels < MOST_LEVELS && path->steps * parts <= finest);
    path->made->met.diverged = rough;

    parts = 1;
    for (size_t level = 0; level < levels; level++, parts *= DIVISOR) {
        lane_set checked = rough_at[level] & path->inside;
        if (!checked)
            break;
        trajectory reverse = {.from = path->to, .to = &spare, .inside = checked};
        TRY(integrate_finer(chains, path, parts, back, &reverse, &rough));
        path->inside &= ~checked | rough;
    }
    return METRO_OK;
}
