#include "monitor/stalls.h"

#include <math.h>
#include <string.h>

static const double CHANCE = 4e-8; /* Of a stall, if each proposal had the tuned probability. */

/* A move that refines its steps can go anywhere, if at a lower rate than the tuned one. */
static double rejection_rate(const move *self) {
    return move_refines(self) ? 0.7 : 1 - self->settings.accept;
}

stall_watch stall_watch_start(const ensemble *all, const group *chains) {
    stall_watch watch = {.length = UINT64_MAX};
    const move *only = all->moves;
    if (all->move_count == 1 && move_is_tuned(only))
        watch.length = (uint64_t)fmin(ceil(log(CHANCE) / log(rejection_rate(only))), 1e15);
    watch.left = watch.length;
    memcpy(watch.accepted, chains->count.accepted, sizeof watch.accepted);
    return watch;
}

double stall_tolerance(const ensemble *all) {
    double rejected = rejection_rate(all->moves);
    return fmin(0.05, rejected * fmax(0.05, 0.27 * rejected));
}

void stall_watch_update(stall_watch *watch, const group *chains) {
    if (--watch->left)
        return;
    watch->left = watch->length;
    FOR_LANES_IN (k, chains->live) {
        watch->spells++;
        bool stalled = chains->count.accepted[k] == watch->accepted[k];
        watch->stalls += stalled;
        watch->heights += stalled ? chains->now.log_density->at[k] : 0;
        watch->running[k] = stalled ? watch->running[k] + 1 : 0;
        watch->longest = watch->running[k] > watch->longest ? watch->running[k] : watch->longest;
        watch->accepted[k] = chains->count.accepted[k];
    }
}
