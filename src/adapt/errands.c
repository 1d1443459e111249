#include "adapt/errands.h"

#include "adapt/tails.h"
#include "search/start.h"

enum { FIRST_HURRYING = 150, FIRST_FOLLOWING = 250, HURRYING_ROUNDS = 200 };

void errands_clear(errands *list) {
    list->sounding.is_due = list->following.is_due = list->hurrying.is_due = false;
}

static bool plan(struct errand *kind, uint64_t now, uint64_t first) {
    kind->is_due = now >= first && now >= 2 * kind->planned_at;
    kind->planned_at = kind->is_due ? now : kind->planned_at;
    return kind->is_due;
}

void errands_plan_sounding(errands *list, uint64_t now) {
    plan(&list->sounding, now, 0);
}

void errands_plan_following(errands *list, const history *past, uint64_t now) {
    if (plan(&list->following, now, FIRST_FOLLOWING))
        list->following.is_due = runaway_is_suspected(&list->suspect, past);
}

/* Whoever fixes the step is studying that very chain. */
void errands_plan_hurrying(errands *list, const ensemble *all, uint64_t now) {
    if (all->needs_gradient && move_is_tuned(all->moves))
        plan(&list->hurrying, now, FIRST_HURRYING);
}

/* Where the log density curves upwards, as it does in the log of a large and precise value, the
 * accept test lets a chain climb only by tiny steps. L-BFGS has no such test. It stops while the
 * gains are still large, since a hierarchical model's highest density is in the neck of a funnel.
 */
static metro_status hurry(const history *past, group *chains) {
    climb_plan climb = {.rounds = HURRYING_ROUNDS, .least_gain = 50 + 5 * (double)chains->dim};
    FOR_LANES_IN (k, chains->live) {
        double before = history_mean(past, chains->first_chain + (size_t)k, SNAPSHOT_LOG_DENSITY);
        climb.climbers |= (lane_set)(chains->now.log_density->at[k] > before + 4 * climb.least_gain)
                          << k;
    }
    if (!climb.climbers)
        return METRO_OK;
    TRY(group_know(chains, WITH_GRADIENT));
    chains->last_mover = NULL;
    return climb_to_modes(chains, climb, &(lane_set){0});
}

metro_status errands_run(const errands *list, const history *past, group *chains) {
    bool is_first = chains->first_chain == 0;
    if (is_first && list->sounding.is_due)
        tails_sound(chains, past->all->sides.scaling.tails);
    if (is_first && list->following.is_due)
        TRY(runaway_follow(chains, list->suspect.coordinate));
    return list->hurrying.is_due ? hurry(past, chains) : METRO_OK;
}
