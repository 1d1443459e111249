/* All that the verdict and the stopping rule may know. Draws from files have only the first part.
 */
#ifndef METRO_DIAGNOSE_EVIDENCE_H
#define METRO_DIAGNOSE_EVIDENCE_H

#include "diagnose/regions.h"
#include "kernels/ensemble.h"
#include "stats/summary.h"

/* The columns of a run that come before the target's. Not every kernel has the last two. */
enum { COLUMN_LOG_DENSITY, COLUMN_ACCEPTANCE, COLUMN_DIVERGENT, COLUMN_ENERGY };

typedef enum run_ending {
    ENDED_NOT_YET,
    ENDED_AT_GOAL, /* The ESS, or the number of draws. */
    ENDED_BY_BUDGET,
    ENDED_BY_TIME,
    ENDED_BY_INTERRUPT,
    ENDED_BY_ERROR
} run_ending;

/* Of several moves, the first speaks for the step. */
typedef struct sampler_traits {
    const char *name;
    bool has_step, step_is_fixed, needs_gradient, can_diverge, unadjusted;
    bool refines;       /* It gives rough trajectories a second try, with shorter steps. */
    bool learns;        /* It fitted a proposal until warm-up ended... */
    bool fit_is_curved; /* ...which is no single ellipse. */
    bool has_own_moves; /* The user's proposals may stand for anything, even discrete states. */
    bool tempered;
    bool wastes_gradient;     /* The target has one, and it takes no trajectories. */
    double independent;       /* The share of its iterations that are independence proposals. */
    double cost, evaluations; /* Of an iteration: operations for a chain, and calls for a group. */
    double overrun;           /* The calls that it has been making, over those that it must. */
} sampler_traits;

typedef struct warmup_report {
    double tau; /* The slowest coordinate's correlation time, in iterations. */
    bool has_fixed_length;
    bool gave_up, ran_away, skipped_search;
    bool scales_ran_away;   /* The chains, or what was fitted to them, are past all proportion. */
    bool found_heavy_tails; /* By their index (adapt/tail_index.h), or on a ridge. */
    bool found_jumps;
    uint64_t diverged; /* Under the final kernel. */

    /* For a run that ended in warm-up. */
    bool is_climbing;    /* The log density was still drifting. */
    const char *slowest; /* The parameter on which the chains agreed least; or NULL. */
} warmup_report;

/* Where the target gives NaN, though its density there is notable (monitor/edges.h). */
typedef struct edge_evidence {
    double failures;     /* About how many proposals were lost there after warm-up. */
    double reach;        /* How much more mass than that suggests lies beyond. */
    const double *place; /* The parameters at one such point. */
    const char *reason;  /* Or "". */
} edge_evidence;

typedef struct evidence {
    const metro_summary *summary; /* NULL if the draws cannot be judged. */
    const metro_summary *shown;   /* Of a run: with the other quantities that it keeps; or NULL. */
    draws_view draws;
    const double *log_jacobians; /* For each row, if the chains ran in other coordinates. */
    size_t earlier_rows;         /* Those from before a resume on another build have none. */
    summary_goal goal;           /* For a run, its columns are the parameters. */
    summary_standing standing;

    bool is_of_run;
    run_ending ending;
    const char *error;   /* What ended it, if an error did. */
    size_t unreached;    /* The saved draws in each chain, if a resumed run is short of them. */
    size_t wanted_draws; /* In each chain; or 0, to go by the ESS. */
    bool is_in_doubt;    /* It ended before the stopping rule was content. */
    double draws_needed; /* In each chain, as that rule last foresaw; infinite if it saw no end. */
    size_t full_width;   /* The columns that there would be if every variable were kept. */

    size_t dim;
    bool is_compiled, knows_cost; /* The first is of a Stan program or a formula. */
    const ensemble *chains;       /* For where they stand, unconstrained; or NULL. */
    const double *position; /* The first one's parameters there; NULL if that is its last draw. */
    sampler_traits sampler;
    warmup_report warmup;
    region_evidence regions;

    uint64_t iterations, sampled; /* For each chain: in all, and after warm-up. */
    double step_size;
    bool kept_transient; /* Some chain was still FAR_FROM_BULK at the first draw. */
    size_t frozen_chains, first_frozen;
    uint64_t divergences, infinities, passes; /* After warm-up. The last are calls for a group. */
    edge_evidence edge;
    struct tail_memo *tails; /* Or NULL. See tails.h. */
    uint64_t evaluations, nans;

    double round_trips, normaliser_error; /* If it is tempered. */
} evidence;

/* Whether each parameter has a coordinate of its own, so that none is constant by its type. */
static inline bool is_one_to_one(const evidence *seen) {
    return seen->goal.count == seen->dim;
}

static inline bool step_is_tuned(const evidence *seen) {
    return seen->sampler.has_step && !seen->sampler.step_is_fixed;
}

/* It has neither second tries nor fitted proposals, so its steps are too long for any neck. */
static inline bool has_one_scale(const sampler_traits *sampler) {
    return !sampler->refines && !sampler->learns;
}

static inline const metro_statistics *parameter_row(const evidence *seen, size_t parameter) {
    return metro_summary_row(seen->summary, 1 + parameter); /* Row 0 is lp__. */
}

/* Rows run through the chains, and then the draws. */
static inline size_t row_count(const evidence *seen) {
    return seen->draws.draws * seen->draws.chains;
}

/* For one pass over the rows in order, which lets go of a large file's pages. */
static inline const double *row_in_passing(const evidence *seen, size_t row) {
    draws_passing(seen->draws, row / seen->draws.chains);
    return seen->draws.values + row * seen->draws.columns;
}

/* In the chains' own coordinates. A later row stands in for one whose Jacobian is unknown. */
static inline double sampled_log_density(const evidence *seen, size_t row) {
    const size_t unknown = seen->log_jacobians ? seen->earlier_rows : 0;
    if (row < unknown && unknown < row_count(seen))
        row = unknown + row % (row_count(seen) - unknown);
    return seen->draws.values[row * seen->draws.columns + COLUMN_LOG_DENSITY] +
           (seen->log_jacobians ? seen->log_jacobians[row] : 0);
}

#endif
