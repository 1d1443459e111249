/* Moves that warm-up may add to the one that was asked for. They have no step to tune. The ensemble
 * owns their parameters, which the groups only read. */
#ifndef METRO_KERNELS_SIDE_MOVES_H
#define METRO_KERNELS_SIDE_MOVES_H

#include "kernels/independence.h"
#include "kernels/scaling.h"

typedef struct side_moves {
    independence_settings independence;
    scaling_settings scaling;
} side_moves;

#endif
