/* A run: chains, their warm-up, the draws that they keep, and the verdict on those. */
#ifndef METRO_RUN_RUN_H
#define METRO_RUN_RUN_H

#include "adapt/warmup.h"
#include "base/pool.h"
#include "io/run_folder.h"
#include "run/stalls.h"
#include "run/trail.h"
#include "stats/summary.h"

/* The columns that come before the target's. The last is there only if a kernel can diverge. */
enum { COLUMN_LOG_DENSITY, COLUMN_ACCEPTANCE, COLUMN_DIVERGENT };

typedef enum run_ending {
    ENDED_NOT_YET,
    ENDED_AT_GOAL, /* The ESS, or the number of draws. */
    ENDED_BY_BUDGET,
    ENDED_BY_TIME,
    ENDED_BY_INTERRUPT,
    ENDED_BY_ERROR
} run_ending;

/* A group's part in keeping draws. */
typedef struct keeper {
    _Alignas(64) tally at_sampling; /* Its counts when warm-up ended... */
    tally at_last_draw;             /* ...and when it last kept a draw. */
    stream generated[LANES];
    stall_watch watch;
    uint64_t below[MOST_DIVIDES]; /* Its kept draws on the lower side of each divide. */
    uint64_t reached;             /* The iterations that it has completed. */
} keeper;

/* Memory holds draws [first, count). */
typedef struct draw_store {
    double *values;
    size_t first, count, capacity;
    size_t saved; /* In the folder. */
    size_t columns, own_columns;
    size_t parameters; /* The columns after the sampler's own that decide when sampling ends. */
    size_t full_width; /* The columns that there would be if every variable were kept. */
    const char **names;
    keeper *keepers;
} draw_store;

/* The clock decides only how work is cut up and shared out, which changes no draw. */
typedef struct pace {
    double started, last_report, last_save;
    double group_seconds; /* For one iteration of one group; 0 until measured. */
    uint64_t slice;
    thread_pool *pool;
} pace;

typedef struct run_worker {
    worker lent;
    size_t failed_group; /* The one that left its error in `lent`, or SIZE_MAX. */
} run_worker;

struct metro_run {
    metro_options
        options; /* With defaults filled in. Pointers to input are stale after the start. */
    ensemble all;
    warmup warm;
    divide_list divides;
    trail path;
    draw_store store;
    pace clock;
    run_worker *workers;
    size_t worker_count;

    metro_phase phase;
    run_ending ending;
    uint64_t iterations, sampling_from;
    troubles at_sampling;
    uint64_t budget; /* The most iterations of sampling. */
    size_t thin;     /* 0 until sampling begins. */
    size_t next_check, most_draws;
    double least_ess, draws_needed; /* As the latest check saw and foresaw. */
    bool shape_given;

    run_folder *folder;
    metro_summary *summary;
    bool summarised;
    text verdict, notes;
    metro_result result;
    metro_error failure;
};

/* setup.c. `options` names no input files: their contents are in its other fields. Here and
 * below, `error` is never NULL. */
metro_status run_open(metro_run *run, const metro_target *target, const metro_options *options,
                      metro_error *error);
metro_status run_equip_worker(metro_run *run, size_t index, metro_error *error);
void run_close(metro_run *run);

/* Shares the spare threads among the workers' workspaces, and ends any that those have started. */
void run_share_threads(metro_run *run);

/* drive.c */
metro_status run_advance(metro_run *run, uint64_t iterations, metro_error *error);
void run_begin_sampling(metro_run *run);
double seconds_now(void);

/* keep.c */
metro_status store_open(metro_run *run, metro_error *error);
void store_close(draw_store *store);
metro_status store_reserve(metro_run *run, size_t count, metro_error *error);
metro_status store_keep(metro_run *run, group *chains, size_t draw);
metro_status store_position(metro_run *run, size_t chain, double *columns, metro_error *error);
metro_status store_save(metro_run *run, metro_error *error);
double *store_draw(const metro_run *run, size_t draw);
draws_view store_view(const metro_run *run);

/* stopping.c */

void stopping_plan(metro_run *run);
stall_totals stalls_so_far(const metro_run *run);
summary_goal stopping_goal(const metro_run *run);
metro_status stopping_check(metro_run *run, metro_error *error);

/* result.c */
void result_update(metro_run *run);
metro_status result_describe(metro_run *run, metro_error *error);

/* verdict.c: for a run that has ended. Sets the outcome, the verdict and the notes. */
metro_status verdict_give(metro_run *run, metro_error *error);

#endif
