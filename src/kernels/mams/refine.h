/* A second chance for trajectories that the step cannot follow, as in the neck of a funnel.
 *
 * A trajectory is rough if its energy error is large, either way. It is then integrated again from
 * the same start with ever smaller steps, until it is smooth. Its end may be accepted only if the
 * way back is rough at each of the larger steps too, so that the reverse move would have chosen the
 * same step, and detailed balance holds (as in Kleppe 2016, and Biron-Lattes et al. 2024). */
#ifndef METRO_KERNELS_MAMS_REFINE_H
#define METRO_KERNELS_MAMS_REFINE_H

#include "kernels/mams/trajectory.h"

#include "base/policy.h"

/* In lanes, for each group. */
static inline size_t refine_memory(size_t dim) {
    return 1 + 3 * dim;
}

/* The lanes in which a log ratio is rough. One that is NaN is not. */
lane_set refine_rough(const group *chains, const lanes *log_ratio);

/* `path` has been integrated from `now` to `next` with the velocity `aim`. Refines its `rough`
 * lanes, in up to `finest` steps but at least once, and corrects `next`, `log_hastings` and
 * `inside`. */
metro_status refine_trajectory(group *chains, trajectory *path, const lanes *aim, lane_set rough,
                               size_t finest, lanes *memory);

#endif
