#include "adapt/errands.h"

#include "adapt/tails.h"

enum { FIRST_FOLLOWING = 250 };

void errands_clear(errands *list) {
    list->sounding.is_due = list->following.is_due = false;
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

metro_status errands_run(const errands *list, const history *past, group *chains) {
    bool is_first = chains->first_chain == 0;
    if (is_first && list->sounding.is_due)
        tails_sound(chains, past->all->sides.scaling.tails);
    if (is_first && list->following.is_due)
        TRY(runaway_follow(chains, list->suspect.coordinate));
    return METRO_OK;
}
