/* The warm-up schedule. While the chains are apart, reviews at growing intervals refit the
 * preconditioner and restart strays. Once they have settled, a last stretch tunes one shared step.
 * After that nothing changes. Every decision counts iterations or operations, never time. */
#ifndef METRO_ADAPT_WARMUP_H
#define METRO_ADAPT_WARMUP_H

#include "adapt/history.h"
#include "adapt/step.h"
#include "base/text.h"

typedef struct warmup_plan {
    uint64_t length; /* Or 0, to go on until the chains have settled... */
    uint64_t limit;  /* ...but for no longer than about this. */
    double ess;      /* What sampling will aim for. A longer run repays a better fit. */
    bool fits_shape;
} warmup_plan;

typedef struct warmup {
    ensemble *all;
    warmup_plan plan;
    history past;
    step_tuner tuner;
    uint64_t next_review;
    uint64_t end;          /* 0 while the chains are apart. */
    uint64_t not_before;   /* Restarted chains need time to part from their sources. */
    double *steady_scales; /* The fit has stayed close to these... */
    uint64_t steady_since; /* ...since this iteration. */
    double fraction;       /* A guess at how much is done. */
    double tau;            /* The slowest coordinate's correlation time, in iterations. */
    int reopenings;
    bool over;
    bool gave_up; /* It reached its limit before the chains had settled. */
} warmup;

/* The chains must be at their starting points. */
metro_status warmup_open(warmup *warm, ensemble *all, warmup_plan plan, metro_error *error);

/* Frees the memory, and keeps the findings. */
void warmup_close(warmup *warm);

/* Call this for each group after each iteration, counting from 1. Groups may do so at once. */
metro_status warmup_observe(warmup *warm, group *chains, move_range made, uint64_t iteration);

/* Call this when every group has reached `next_review`, until `over` is set.  */
metro_status warmup_review(warmup *warm, text *notes, metro_error *error);

#endif
