/* Signs of a part of the target that chains reach seldom and leave slowly. */
#include <math.h>

#include "diagnose/checks.h"

enum { MOST_SEARCHES = 1000 };

typedef struct heights {
    double mean, sd, skew;
} heights;

static heights heights_of_draws(const evidence *seen) {
    size_t rows = row_count(seen);
    double origin = *row_in_passing(seen, 0), first = 0, second = 0, third = 0;
    for (size_t row = 0; row < rows; row++) {
        double offset = *row_in_passing(seen, row) - origin, share = offset / (double)rows;
        first += share;
        second += share * offset;
        third += share * offset * offset;
    }
    double variance = second - first * first;
    return (heights){origin + first, sqrt(variance),
                     (third - first * (3 * variance + first * first)) / pow(variance, 1.5)};
}

/* Many targets trouble a kernel here and there. A neck does so at unusually high densities. The
 * `caution` is in standard errors of a mean of independent draws. */
static bool is_high(heights usual, double count, double sum, double caution) {
    return count > 0 && sum / count - usual.mean > usual.sd * (0.9 + caution / sqrt(count));
}

static bool troubled_at_heights(const evidence *seen, heights usual, double caution) {
    troubles met = seen->troubles;
    stall_totals stuck = seen->stalls;
    return is_high(usual, (double)met.hopeless, met.rough_log_densities, caution) ||
           is_high(usual, stuck.stalls, stuck.heights, caution);
}

/* A first prolongation follows from any sign of a neck, and a second from a few visits to one. A
 * kernel that cannot enter a neck has only a few failures at its mouth to go by. */
static bool suggests_neck(const evidence *seen, int prolongations) {
    troubles met = seen->troubles;
    if (met.deep >= LEAST_DEEP && (double)met.deep > DEEP_SHARE * (double)met.hopeless)
        return met.deep < ENOUGH_DEEP;
    if (prolongations)
        return false;
    bool refines = seen->sampler.refines;
    if (met.diverged && !refines && seen->dim > 1)
        return true;
    heights usual = heights_of_draws(seen);
    return usual.skew > MOST_SKEW || troubled_at_heights(seen, usual, refines ? 3 : 0);
}

bool doubts_blocked_neck(const evidence *seen) {
    bool troubled = seen->troubles.hopeless || seen->stalls.stalls > 0;
    return troubled && seen->sampler.is_single && step_is_tuned(seen) && !seen->sampler.refines &&
           troubled_at_heights(seen, heights_of_draws(seen), 2);
}

/* A bound can give heavy tails to a parameter whose coordinate has none. */
static bool is_coordinate(const evidence *seen, size_t parameter) {
    double latest =
        row_in_passing(seen, row_count(seen) - seen->draws.chains)[seen->goal.first + parameter];
    for (size_t i = 0; i < seen->dim; i++) {
        if (seen->chains->groups->now.x[i].at[0] == latest)
            return true;
    }
    return false;
}

/* Only NUTS makes its moves longer where the tails are. */
static bool has_heavy_tails(const evidence *seen) {
    if (seen->warmup.found_heavy_tails)
        return true;
    int searches = seen->sampler.follows_tails ? 0 : MOST_SEARCHES;
    for (size_t p = 0; searches && p < seen->goal.count; p++) {
        const metro_statistics *row = parameter_row(seen, p);
        if (!(row->sd > HEAVY_TAILS * (row->q95 - row->q5)))
            continue;
        if (is_coordinate(seen, p))
            return true;
        searches--;
    }
    return false;
}

/* A fitted proposal gives the bulk its ESS long before the chains have been down a curved tail. */
static bool fit_may_miss_tails(const evidence *seen) {
    return seen->sampler.fit_is_curved;
}

bool doubts_remain(const evidence *seen, int prolongations) {
    return step_is_tuned(seen) && prolongations < MOST_PROLONGATIONS &&
           (suggests_neck(seen, prolongations) ||
            (!prolongations && (fit_may_miss_tails(seen) || has_heavy_tails(seen))));
}
