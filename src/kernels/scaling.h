/* A move for heavy tails, which trajectories of a fixed length reach too seldom and leave too
 * slowly. It multiplies the distance of k coordinates from their centre by a factor f, where log f
 * is uniform about 0. That is a random walk on the log of the distance, whose tails are exponential
 * if the target's are polynomial (Johnson and Geyer 2012). The Hastings ratio is |f|^k. */
#ifndef METRO_KERNELS_SCALING_H
#define METRO_KERNELS_SCALING_H

#include "kernels/kernel.h"

/* The most that a move changes the log of a distance. */
#define SCALING_REACH 2.5

/* An array of these has an entry for each coordinate. */
typedef struct tail {
    double centre, spread;
    bool is_heavy;
    bool has_low_index; /* As adapt/tail_index.h last found. */
} tail;

typedef struct scaling_settings {
    double rate; /* The mean number of such moves in an iteration. */
    size_t heavy_count;
    tail *tails;
    size_t next_ray; /* For adapt/tail_index.h. */
} scaling_settings;

/* Scales one of the heavy coordinates, or all of them, or every coordinate. One alone may also
 * cross its centre. Its test does not count as one of the move that it comes `before`. */
metro_status scaling_step(group *chains, const move *before);

#endif
