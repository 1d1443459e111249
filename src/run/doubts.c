#include "run/doubts.h"

#include <math.h>

#include "run/causes.h"

enum { LEAST_DEEP = 3, ENOUGH_DEEP = 200, MOST_PROLONGATIONS = 2, MOST_SEARCHES = 1000 };

static const double DEEP_SHARE = 0.01; /* Of the rough trajectories. */

/* Near a peak the log density has a ceiling, so it is skewed downwards. In a neck it has none. */
static const double MOST_SKEW = 0.3;

/* The sd over the distance from q5 to q95 is 0.30 for a normal, and 0.37 for Student's t with three
 * degrees of freedom. */
static const double HEAVY_TAILS = 0.42;

typedef struct heights {
    double mean, sd, skew;
} heights;

static heights heights_of_draws(const metro_run *run) {
    size_t rows = run->store.count * run->all.chains;
    double origin = log_density_at(run, 0), first = 0, second = 0, third = 0;
    for (size_t row = 0; row < rows; row++) {
        double offset = log_density_at(run, row) - origin, share = offset / (double)rows;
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

static bool troubled_at_heights(const metro_run *run, heights usual, double caution) {
    troubles seen = troubles_since(&run->all, run->at_sampling);
    stall_totals stuck = stalls_so_far(run);
    return is_high(usual, (double)seen.hopeless, seen.rough_log_densities, caution) ||
           is_high(usual, stuck.stalls, stuck.heights, caution);
}

/* A first prolongation follows from any sign of a neck, and a second from a few visits to one. A
 * kernel that cannot enter a neck has only a few failures at its mouth to go by. */
static bool suggests_neck(const metro_run *run) {
    troubles seen = troubles_since(&run->all, run->at_sampling);
    if (seen.deep >= LEAST_DEEP && (double)seen.deep > DEEP_SHARE * (double)seen.hopeless)
        return seen.deep < ENOUGH_DEEP;
    if (run->prolongations)
        return false;
    bool refines = move_refines(run->all.moves);
    if (seen.diverged && !refines && run->all.dim > 1)
        return true;
    heights usual = heights_of_draws(run);
    return usual.skew > MOST_SKEW || troubled_at_heights(run, usual, refines ? 3 : 0);
}

bool doubts_blocked_neck(const metro_run *run) {
    const move *only = run->all.moves;
    bool troubled =
        troubles_since(&run->all, run->at_sampling).hopeless || stalls_so_far(run).stalls > 0;
    return troubled && run->all.move_count == 1 && move_is_tuned(only) && !move_refines(only) &&
           troubled_at_heights(run, heights_of_draws(run), 2);
}

/* A bound can give heavy tails to a parameter whose coordinate has none. */
static bool is_coordinate(const metro_run *run, size_t parameter) {
    double latest = store_draw(run, run->store.count - 1)[run->store.own_columns + parameter];
    for (size_t i = 0; i < run->all.dim; i++) {
        if (run->all.groups->now.x[i].at[0] == latest)
            return true;
    }
    return false;
}

/* Only NUTS makes its moves longer where the tails are. */
static bool has_heavy_tails(const metro_run *run) {
    if (run->all.sides.scaling.heavy_count)
        return true;
    int searches = run->all.moves->kernel == &nuts_kernel ? 0 : MOST_SEARCHES;
    for (size_t p = 0; searches && p < stopping_goal(run).count; p++) {
        const metro_statistics *row = parameter_row(run, p);
        if (!(row->sd > HEAVY_TAILS * (row->q95 - row->q5)))
            continue;
        if (is_coordinate(run, p))
            return true;
        searches--;
    }
    return false;
}

/* A fitted proposal gives the bulk its ESS long before the chains have been down a curved tail. */
static bool fit_may_miss_tails(const metro_run *run) {
    return run->all.learnt.state && archive_is_curved(&run->all.learnt);
}

bool doubts_remain(const metro_run *run) {
    return move_is_tuned(run->all.moves) && run->prolongations < MOST_PROLONGATIONS &&
           (suggests_neck(run) ||
            (!run->prolongations && (fit_may_miss_tails(run) || has_heavy_tails(run))));
}
