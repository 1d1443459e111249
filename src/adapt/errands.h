/* What warm-up asks of the target besides the moves. A review decides what is due, and each group
 * does it in the iteration before the next, since only a group's own thread may evaluate. */
#ifndef METRO_ADAPT_ERRANDS_H
#define METRO_ADAPT_ERRANDS_H

#include "monitor/runaway.h"

/* Starts as {0}. Each kind comes again when the iterations have doubled. */
typedef struct errands {
    struct errand {
        uint64_t planned_at;
        bool is_due;
    } sounding, following;
    runaway_watch suspect;
} errands;

/* At each review. */
void errands_clear(errands *list);

/* Then, for the surveyed window: a sounding of the tails (tails.h), and a search for a runaway
 * (runaway.h). */
void errands_plan_sounding(errands *list, uint64_t now);
void errands_plan_following(errands *list, const history *past, uint64_t now);

metro_status errands_run(const errands *list, const history *past, group *chains);

#endif
