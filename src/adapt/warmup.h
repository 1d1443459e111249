/* The warm-up schedule. While the chains are apart, reviews at growing intervals refit the
 * preconditioner and gather strays. Once they have settled they visit any other regions, and one
 * shared step is tuned. Then the kernel is frozen and put on probation, which may reopen warm-up.
 * Every decision counts iterations or operations, never time. */
#ifndef METRO_ADAPT_WARMUP_H
#define METRO_ADAPT_WARMUP_H

#include "adapt/length.h"
#include "adapt/probation.h"
#include "adapt/step.h"
#include "adapt/visits.h"
#include "base/text.h"
#include "monitor/history.h"

typedef struct warmup_plan {
    uint64_t length; /* Or 0, to go on until the chains settle, or for a quarter of the budget. */
    double ess;      /* What sampling will aim for. A longer run repays a better fit. */
    uint64_t first_iteration;
    bool fits_shape;
    visit_policy visits;
    bool keeps_labels; /* See visits.h. */
} warmup_plan;

typedef struct warmup {
    ensemble *all;
    warmup_plan plan;
    history past, winsorised; /* See tails.h. */
    history *window;          /* Within a review: the one of those that fits and times go by. */
    step_tuner tuner;
    length_tuner lengths;
    visits tour;
    uint64_t next_review; /* As the run counts iterations. All other times count from `origin`, */
    uint64_t origin;      /* when the chains were last moved to another region. */
    uint64_t last_review, next_search;
    double spent_elsewhere;
    bool has_window, has_settled; /* At the latest review. */
    double spent;                 /* As a share of the budget. */
    enum { WARMUP_APART, WARMUP_POOLED, WARMUP_PROBATION, WARMUP_OVER } stage;
    uint64_t stage_end, stage_length; /* Once pooled. */
    troubles seen;       /* When the step was last pooled; and once warm-up is over, since then. */
    uint64_t arrived;    /* No window reaches back before this iteration. */
    uint64_t not_before; /* The chains do not count as settled any sooner. */
    double *steady_scales;          /* The fit has stayed close to these... */
    uint64_t steady_since;          /* ...since this iteration. */
    uint64_t fitted, form_reviewed; /* When it was last refitted, and its other form considered. */
    uint64_t tails_probed;          /* When the tails were last measured. */
    double fraction; /* Of the window that the chains need, as the latest review saw it. */
    double tau;      /* The slowest coordinate's correlation time, in iterations. */
    int reopenings;
    bool climbing; /* The log density drifted at the latest review. */

    bool gave_up; /* It reached its limit before the chains had settled. */
    bool ran_away, stayed_langevin;
} warmup;

/* The chains must be at their starting points. */
metro_status warmup_open(warmup *warm, ensemble *all, warmup_plan plan, metro_error *error);

/* In the place of opening, for a run with no warm-up. `forgone` is what one would have done. */
static inline void warmup_skip(warmup *warm, visit_policy forgone) {
    *warm = (warmup){.plan.visits = forgone, .stage = WARMUP_OVER, .tau = 1};
}

/* Once it is over: whether it was too short for the search that it was meant to make. */
static inline bool warmup_skipped_search(const warmup *warm) {
    return warm->plan.visits != VISITS_NONE && !warm->tour.state.is_last && !warm->ran_away;
}

/* For whoever tunes something else meanwhile: the chains do not settle before this iteration,
 * counted from the origin. */
static inline void warmup_hold_until(warmup *warm, uint64_t iteration) {
    warm->not_before = iteration;
}

/* For whoever knows that the chains now mix faster than the window shows. */
static inline void warmup_limit_tau(warmup *warm, double most) {
    warm->tau = fmin(warm->tau, most);
}

/* Whether the latest review has yet to finish, and must be called again. */
static inline bool warmup_is_paused(const warmup *warm) {
    return warm->tour.state.is_searching;
}

/* A guess at how much of a warm-up of automatic length is done, since the chains were last
 * moved to another region. It may fall. */
double warmup_fraction(const warmup *warm, uint64_t iteration);

/* Frees the memory, and keeps the findings. */
void warmup_close(warmup *warm);

/* Restores only into a warm-up that is open, or closed, as the saved one was. */
void warmup_serialise(serialiser *c, warmup *warm, const ensemble *all);

/* Call this for each group after each iteration, counting from 1. Groups may do so at once. */
metro_status warmup_observe(warmup *warm, group *chains, move_range made, uint64_t iteration);

/* Call this when every group has reached `next_review`, until the stage is WARMUP_OVER. From
 * probation on, the ensemble is frozen. */
metro_status warmup_review(warmup *warm, text *notes, metro_error *error);

#endif
