#include "kernels/scaling.h"

#include <math.h>

#include "kernels/side_moves.h"

static const double JOINT_SHARE = 0.3;

/* Some coordinates from `first` to before `end`. */
typedef struct choice {
    size_t first, end;
    bool only_heavy;
    double reach;
} choice;

static size_t nth_heavy(const tail *tails, size_t n) {
    size_t i = 0;
    while (!tails[i].is_heavy || n--)
        i++;
    return i;
}

/* Light directions hold back a joint move, so half of those are short. */
static choice choose(group *chains, const tail *tails, size_t heavy_count) {
    double kind = stream_uniform(&chains->shared), which = stream_uniform(&chains->shared);
    if (kind < JOINT_SHARE)
        return (choice){0, chains->dim, kind < JOINT_SHARE / 2,
                        which < 0.5 ? SCALING_REACH : SCALING_REACH / 3};
    size_t i = nth_heavy(tails, (size_t)(which * (double)heavy_count));
    return (choice){i, i + 1, true, SCALING_REACH};
}

metro_status scaling_step(group *chains, const move *before) {
    (void)before;
    const tail *tails = chains->sides->scaling.tails;
    TRY(group_know(chains, WITH_GRADIENT));
    choice moved = choose(chains, tails, chains->sides->scaling.heavy_count);
    lanes luck[2], log_factor, factor, log_hastings = ZEROS;
    lane_stream_draw(&chains->uniforms, luck, 2);
    FOR_LANES (k)
        log_factor.at[k] = moved.reach * (2 * luck[0].at[k] - 1);
    chains->ops->exp(1, &log_factor, &factor);
    FOR_LANES_IN (k, moved.end - moved.first == 1 ? ALL_LANES : 0)
        factor.at[k] = copysign(factor.at[k], luck[1].at[k] - 0.25);
    chains->ops->copy_where(chains->dim, ALL_LANES, chains->now.x, chains->next.x);
    for (size_t i = moved.first; i < moved.end; i++) {
        if (moved.only_heavy && !tails[i].is_heavy)
            continue;
        double centre = tails[i].centre;
        FOR_LANES (k) {
            chains->next.x[i].at[k] = centre + factor.at[k] * (chains->now.x[i].at[k] - centre);
            log_hastings.at[k] += log_factor.at[k];
        }
    }
    TRY(group_evaluate(chains, &chains->next, WITH_GRADIENT, chains->live));
    group_accept(chains, metropolis_test_aside(chains, &log_hastings), WITH_GRADIENT);
    return METRO_OK;
}
