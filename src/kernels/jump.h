/* Sampling a target that has several regions, after Pompe, Holmes and Latuszynski (2020). A chain
 * at x draws a region r with the chance s_r(x) that regions_share gives, so the pair has the
 * density p(x) s_r(x). Each move leaves that density as it is, and so too p. */
#ifndef METRO_KERNELS_JUMP_H
#define METRO_KERNELS_JUMP_H

#include "density/region.h"
#include "kernels/group.h"

/* In lanes, for each group. */
static inline size_t jump_memory(size_t dim) {
    return 1 + 4 * dim;
}

/* Proposes the point that has the same whitened coordinates, or their negatives, in another region.
 * That is always accepted between normals of the estimated weights. */
metro_status jump_between_regions(group *chains, const region_list *regions, lanes *memory);

/* What a group keeps while it makes one move. */
typedef struct local_move {
    const preconditioner *usual_shape;
    preconditioner shape;
    lane_shapes by_lane;
    lanes share, steps;
    point_extent known;
} local_move;

/* Around a reversible move: gives each lane its region's preconditioner, and scales the step in
 * `slot` to suit. The second then keeps the move from x to y with the chance s_r(y) / s_r(x). */
void local_move_begin(local_move *made, group *chains, const region_list *regions, size_t slot,
                      lanes *memory);
void local_move_end(const local_move *made, group *chains, const region_list *regions, size_t slot,
                    lanes *memory);

#endif
