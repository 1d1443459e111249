/* Stepping stones (Xie et al. 2011). With V = log p - log q, the target's normalising constant is
 * the product over the rungs of the mean of exp((beta[r + 1] - beta[r]) V) at rung r. */
#ifndef METRO_TEMPER_STONES_H
#define METRO_TEMPER_STONES_H

#include "lanes/ops.h"

enum { MOST_RUNGS = METRO_MOST_TEMPERATURES - 1, STONE_BATCHES = 8 };

/* The sums of up to LANES ladders, in batches of iterations. Starts as {0}. */
typedef struct stones {
    struct stone_sum {
        lanes most, scaled; /* The sum is exp(most) times `scaled`. */
    } sums[STONE_BATCHES][MOST_RUNGS];
    uint64_t count, batch_length;
} stones;

/* One iteration's (beta[r + 1] - beta[r]) V for each r below `rungs`. None may be NaN. */
void stones_add(stones *own, const lane_ops *ops, size_t rungs, const lanes *log_weights);

typedef struct estimate {
    double value, error;
} estimate;

/* The log of the constant. Its error comes from the spread of the batches, by the delta method, so
 * it allows for correlation in time and between rungs. `groups` has the sums of `ladders` ladders.
 */
estimate stones_estimate(const stones *groups, size_t ladders, size_t rungs);

#endif
