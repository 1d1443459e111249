#include "temper/stones.h"

#include <math.h>

typedef struct stone_sum stone_sum;

static const double NOTHING = -1e300; /* A log that can be subtracted from itself. */

static void add_sum(const lane_ops *ops, stone_sum *sum, const lanes *most, const lanes *scaled) {
    lanes shrink[2];
    FOR_LANES (k) {
        double larger = most->at[k] > sum->most.at[k] ? most->at[k] : sum->most.at[k];
        shrink[0].at[k] = sum->most.at[k] - larger;
        shrink[1].at[k] = most->at[k] - larger;
        sum->most.at[k] = larger;
    }
    ops->exp(2, shrink, shrink);
    ops->combine(1, &shrink[0], &sum->scaled, &shrink[1], scaled, &sum->scaled);
}

static void join_pairs(stones *own, const lane_ops *ops, size_t rungs) {
    for (size_t batch = 0; batch < STONE_BATCHES / 2; batch++) {
        for (size_t r = 0; r < rungs; r++) {
            const stone_sum *later = &own->sums[2 * batch + 1][r];
            own->sums[batch][r] = own->sums[2 * batch][r];
            add_sum(ops, &own->sums[batch][r], &later->most, &later->scaled);
        }
    }
    own->batch_length *= 2;
}

void stones_add(stones *own, const lane_ops *ops, size_t rungs, const lanes *log_weights) {
    own->batch_length += !own->batch_length;
    if (own->count == STONE_BATCHES * own->batch_length)
        join_pairs(own, ops, rungs);
    stone_sum *sums = own->sums[own->count / own->batch_length];
    for (size_t r = 0; r < rungs; r++) {
        if (own->count % own->batch_length == 0)
            sums[r] = (stone_sum){.most = lanes_of(NOTHING)};
        add_sum(ops, &sums[r], &log_weights[r], &ONES);
    }
    own->count++;
}

/* Batch number n counts through each ladder's batches in turn. */
static double log_sum_of(const stones *groups, size_t ladders, size_t n, size_t rung) {
    size_t ladder = n % ladders;
    const stone_sum *sum = &groups[ladder / LANES].sums[n / ladders][rung];
    return sum->most.at[ladder % LANES] + log(sum->scaled.at[ladder % LANES]);
}

static double log_total(const stones *groups, size_t ladders, size_t batches, size_t rung) {
    double most = NOTHING, sum = 0;
    for (size_t n = 0; n < batches; n++)
        most = fmax(most, log_sum_of(groups, ladders, n, rung));
    for (size_t n = 0; n < batches; n++)
        sum += exp(log_sum_of(groups, ladders, n, rung) - most);
    return most + log(sum);
}

estimate stones_estimate(const stones *groups, size_t ladders, size_t rungs) {
    uint64_t count = groups->count, length = groups->batch_length;
    if (!count)
        return (estimate){NAN, NAN};
    size_t batches = ladders * (size_t)((count + length - 1) / length);
    double totals[MOST_RUNGS], all = (double)count * (double)ladders, value = 0, squares = 0;
    for (size_t r = 0; r < rungs; r++) {
        totals[r] = log_total(groups, ladders, batches, r);
        value += totals[r] - log(all);
    }
    for (size_t n = 0; n < batches; n++) {
        uint64_t left = count - n / ladders * length;
        double share = (double)(left < length ? left : length) / all, excess = 0;
        for (size_t r = 0; r < rungs; r++)
            excess += exp(log_sum_of(groups, ladders, n, r) - totals[r]) - share;
        squares += excess * excess;
    }
    return (estimate){value, sqrt(squares * (double)batches / ((double)batches - 1))};
}
