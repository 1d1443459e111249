/* Warm-up in each region in turn. Once the chains have settled, their region is measured and the
 * search (search/search.h) looks for others. The chains move to each candidate that may matter, and
 * settle there. At last they return to the heaviest, and jump between those that hold mass. */
#ifndef METRO_ADAPT_VISITS_H
#define METRO_ADAPT_VISITS_H

#include "search/contrast.h"
#include "search/search.h"

typedef enum visit_policy {
    VISITS_NONE,   /* There is no search. */
    VISITS_REPORT, /* The chains are left as they are. */
    VISITS_SEED,   /* They are spread over the candidates once, for tempering to weigh. */
    VISITS_JUMP
} visit_policy;

/* What the search leaves for the verdict. */
typedef struct region_report {
    size_t modes;     /* Of comparable mass, with those that are unweighed. */
    bool is_missing;  /* The chains will not sample one of them. */
    bool lacked_time; /* Nothing else kept them from a visit. */
    bool is_partial;  /* New modes were still appearing when the search had to end. */
    bool is_endless;  /* And it had found several. */
    double level;     /* A log density that draws reach only in the missing mode; or infinity. */
    contrast other;   /* With the second, or the missing one. */
} region_report;

typedef struct visits {
    ensemble *all;
    region_search search;
    struct visits_state {
        visit_policy policy;
        bool keeps_labels; /* Mirror images of the first region are passed over. */
        bool fits_shape;   /* The ensemble's preconditioner suits the window. */
        bool is_searching, is_last;
        bool is_astray;       /* The window is in no one region. */
        size_t turn;          /* The batches since the search last paused. */
        size_t here;          /* The window's region. */
        candidate visited;    /* Where the chains were last sent. */
        contrast passed_over; /* With the latest mirror image that was; otherwise it is plain. */
        region_report report;
    } state;
} visits;

metro_status visits_open(visits *tour, ensemble *all, struct visits_state start,
                         metro_error *error);
void visits_close(visits *tour); /* Keeps the state. */
void visits_serialise(serialiser *c, visits *tour);

/* What warm-up knows of the surveyed window. */
typedef struct visit_stage {
    bool is_over;   /* Otherwise the chains are slow to settle, and may be wasting their time. */
    bool may_leave; /* There is time for another visit. */
    double passes;  /* Evaluations so far, for each chain. */
} visit_stage;

typedef enum visit_outcome {
    VISIT_STAYS,
    VISIT_MOVED, /* Warm-up must begin again. */
    VISIT_PAUSED /* Call again with the same window, after attending to the clock. */
} visit_outcome;

metro_status visits_review(visits *tour, const history *past, visit_stage stage,
                           visit_outcome *outcome, metro_error *error);

/* Whether the chains are visiting a peak within a known region. Its tails are that region. */
bool visits_are_in_spike(const visits *tour);

/* The target's width where the chains have just been moved to, over the preconditioner's. */
double visits_first_width(const visits *tour);

/* Once the step is tuned: if several regions hold mass, spreads the chains over them, and adds the
 * jumps to the ensemble. */
metro_status visits_begin_jumps(visits *tour, metro_error *error);

#endif
