/* Some targets have a part that chains reach seldom and leave slowly: a neck, a ridge or a heavy
 * tail. R-hat cannot see it, since all chains miss it alike. What gives it away is the edge of the
 * draws, where proposals fail and visits are few and long. */
#ifndef METRO_DIAGNOSE_TAILS_H
#define METRO_DIAGNOSE_TAILS_H

#include "diagnose/evidence.h"

/* The outermost OUTER_SHARE of one parameter's draws, on one side. */
typedef struct outer_tail {
    size_t parameter;
    double side;       /* -1 or 1; or 0 if there is no tail to tell of. */
    double edge;       /* Where it begins. */
    double acceptance; /* Of the proposals there, and... */
    double usual;      /* ...of all. */
    double visits;     /* The independent draws there that its draws are worth. */
    bool is_neck; /* The log density is far higher there, so only its narrowness makes it a tail. */
    bool is_sticky;  /* Proposals fail there far more than elsewhere. */
    bool is_blocked; /* Mass may lie beyond it, where this kernel cannot go. */
} outer_tail;

/* Saves the verdict from repeating the last check. Starts as {0}. */
typedef struct tail_memo {
    size_t draws;
    outer_tail worst;
} tail_memo;

/* Of the likeliest tails, the least visited of the worst kind. It
 * looks only at parameters whose rows of the summary are worked out, and only if the step is tuned.
 */
outer_tail tails_worst(const evidence *seen);

/* How many times as long a run it needs. At most 1 if it has been visited enough. */
double tail_shortfall(const evidence *seen, outer_tail worst);

/* Whether the target is so far from normal that a short run could miss such a part altogether. */
bool tails_may_hide(const evidence *seen);

#endif
