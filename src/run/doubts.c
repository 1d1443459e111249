#include "run/doubts.h"

#include <math.h>

#include "run/causes.h"

enum { LEAST_DEEP = 3, ENOUGH_DEEP = 200, MOST_SEARCHES = 1000 };

static const double DEEP_SHARE = 0.01; /* Of the rough trajectories. */

/* The sd over the distance from q5 to q95 is 0.30 for a normal, and 0.37 for Student's t with three
 * degrees of freedom. */
static const double HEAVY_TAILS = 0.42;

/* Many targets are rough here and there. In a neck, they are so at unusually high densities, or
 * even to smaller steps. */
static bool suggests_neck(const metro_run *run) {
    troubles seen = troubles_since(&run->all, run->at_sampling);
    if (seen.deep >= LEAST_DEEP && (double)seen.deep > DEEP_SHARE * (double)seen.hopeless)
        return seen.deep < ENOUGH_DEEP;
    if ((double)seen.hopeless < sqrt(run->options.ess) || !run->all.moves->finest)
        return false;
    double mean, sd = log_density_spread(run, &mean), count = (double)seen.hopeless;
    return seen.rough_heights / count - mean > sd * (0.9 + 1.5 / sqrt(count));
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

bool doubts_remain(const metro_run *run) {
    return move_is_tuned(run->all.moves) && (suggests_neck(run) || has_heavy_tails(run));
}
