/* Non-reversible parallel tempering (Syed, Bouchard-Cote, Deligiannidis and Doucet 2022).
 *
 * Each chain of a run is the cold end of a ladder. Rung r samples q^(1 - beta[r]) p^beta[r], where
 * q is the reference and p the target. Rung 0 draws from q afresh. The others lie across the lanes
 * of a few groups, in order, and move by the run's own kernels. */
#ifndef METRO_TEMPER_LADDERS_H
#define METRO_TEMPER_LADDERS_H

#include "adapt/step.h"
#include "temper/reference.h"
#include "temper/stones.h"

enum { MOST_TIERS = MOST_RUNGS / LANES };

/* LANES rungs of every ladder, as an ensemble with one group for each ladder. */
typedef struct tier {
    ensemble all;
    step_tuner tuner;
    lanes *scatters; /* For each group: of its gradients, or of its jumps if it has none. */
} tier;

/* What a group of chains, and so one thread, keeps of its ladders. Each lane is a ladder. */
typedef struct ladder_group {
    worker lent;   /* To the tiers' groups. Its workspace is this. */
    worker *outer; /* The one that has the target's own workspace. */
    const struct ladders *owner;
    lanes betas;    /* Of the group that is being evaluated. */
    lanes *scratch; /* LADDER_SCRATCH dim lanes, and room for mixture_normals. */

    struct ladder_group_state {
        bool is_fresh; /* The rungs' densities are those of the present reference and betas. */
        uint64_t scans;
        enum heading { HEADING_NOWHERE, HEADING_COLD, HEADING_HOT } headings[MOST_RUNGS + 1][LANES];
    } state;

    /* Since the last clearing. */
    struct ladder_group_tally {
        lanes chances[MOST_RUNGS], offers[MOST_RUNGS]; /* Of a swap with the next rung. */
        lanes round_trips;
        double scattered[MOST_TIERS];
    } tally;
} ladder_group;

enum { LADDER_SCRATCH = 4 };

/* What the user chose for the rungs. */
typedef struct ladder_plan {
    metro_move *moves;
    size_t move_count;
    bool mixture;
    metro_precondition form; /* METRO_PRECONDITION_NONE, _DIAG or _DENSE. */
    double *matrix;          /* If the preconditioner is given. */
} ladder_plan;

typedef struct ladders {
    metro_target path; /* The tiers' target. */
    target_extras path_extras;
    ensemble *cold;
    ladder_plan plan;
    reference hot;
    archive modes; /* Its mixture proposes jumps for the cold end, once it has components. */
    tier tiers[MOST_TIERS];
    size_t opened; /* Tiers. */
    ladder_group *groups;
    stones *stones; /* For each group. */

    struct ladder_state {
        size_t rungs; /* Besides rung 0. A multiple of LANES. */
        double betas[MOST_RUNGS + 1];
        bool is_tuning;
        reference_width width;
        uint64_t next_round, near_since, ready_at;
        int steady_rounds;
        double far_trips;
    } state;
} ladders;

static inline size_t tier_count(const ladders *l) {
    return l->state.rungs / LANES;
}

/* The group and the lane of a rung from 1. */
static inline group *rung_group(const ladders *l, size_t ladder, size_t rung) {
    return &l->tiers[(rung - 1) / LANES].all.groups[ladder];
}

static inline int rung_lane(size_t rung) {
    return (int)((rung - 1) % LANES);
}

static inline void copy_lane(const lanes *from, int from_lane, lanes *to, int to_lane,
                             size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i].at[to_lane] = from[i].at[from_lane];
}

/* ladders.c. `cold` is open, and has the target. `l` has its plan, whose memory it frees, and
 * zeros. */

metro_status ladders_open(ladders *l, ensemble *cold, metro_error *error);
void ladders_close(ladders *l);
void ladders_serialise(serialiser *c, ladders *l);

/* Puts every rung where its cold chain is, and begins the rounds of tuning. */
void ladders_start(ladders *l);

/* Spreads the rungs that there are over this many tiers. The betas are left to be set. */
metro_status ladders_resize(ladders *l, size_t tiers, metro_error *error);

/* Freezes or thaws the tiers, as the cold chains are. */
metro_status ladders_follow_cold(ladders *l, metro_error *error);

void ladders_clear_tallies(ladders *l);
double ladders_round_trips(const ladders *l);

/* The mean chance of a swap between a rung and the next. */
double ladders_swap_rate(const ladders *l, size_t rung);

/* path.c */

void path_open(ladders *l);

/* scan.c: one iteration of a group's ladders, after which the group is where their cold ends are.
 */

metro_status ladders_scan(ladders *l, group *chains);

/* tuning.c */

/* After a tier's group has moved from `before`. */
void tuning_observe(ladders *l, ladder_group *own, size_t t, group *rungs, move_range made,
                    const lanes *before);

/* Whether to go on looking for far modes. */
typedef enum far_search { SEARCH_AS_NEEDED, SEARCH_ON, SEARCH_END } far_search;

/* At a review of warm-up. Sets `state.ready_at` once all but the steps is final. */
metro_status tuning_review(ladders *l, history *past, uint64_t now, far_search search,
                           metro_error *error);

/* Gives each rung one step for all the ladders. */
void tuning_pool_steps(ladders *l);

#endif
