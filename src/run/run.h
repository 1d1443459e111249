/* A run: chains, their warm-up, the draws that they keep, and the verdict on those. */
#ifndef METRO_RUN_RUN_H
#define METRO_RUN_RUN_H

#include "adapt/warmup.h"
#include "base/cutoff.h"
#include "base/pool.h"
#include "diagnose/findings.h"
#include "diagnose/stopping.h"
#include "diagnose/tails.h"
#include "io/folder/saved_run.h"
#include "run/failures.h"
#include "run/store.h"
#include "run/trace.h"
#include "run/writing.h"
#include "stats/summary.h"
#include "target/map.h"

/* A group's part in keeping draws. */
typedef struct keeper {
    _Alignas(64) tally at_sampling; /* Its counts when warm-up ended... */
    tally at_last_draw;             /* ...and when it last kept a draw. */
    stream generated[LANES];
    occupancy regions;
    uint64_t reached; /* The iterations that it has completed. */
    uint64_t written; /* The draws that it has kept, over its chains. */
    failure_counts failed;
} keeper;

/* Iterations are for each chain, and the rest of the counts are over all of them. */
typedef struct run_totals {
    uint64_t draws, iterations, warmup;
    uint64_t densities, gradients, nans;
    uint64_t divergences, accepted, proposed; /* After warm-up. */
    uint64_t written,
        failed; /* The draws that were watched for failures, and those that had one. */
} run_totals;

/* A folder that is being written. Starts as {0}, which stands for none. */
typedef struct run_output {
    run_folder *folder;
    draws_file draws, judged;
    uint64_t inputs_sum, checkpoint_sum, result_sums[RESULT_FILES];
    bool tells_of_sampling;    /* Its run.json was written after warm-up. */
    double checkpoint_seconds; /* What the latest took, but for the draws. */
} run_output;

/* The clock decides only how work is cut up and shared out, which changes no draw. */
typedef struct pace {
    double started, last_report, last_save, next_checkpoint;
    bool is_lasting;      /* The run holds enough work to be worth waiting for the device. */
    bool has_warned;      /* Of the size of the draws. */
    double group_seconds; /* For one iteration of one group; 0 until measured. */
    uint64_t slice;
    thread_pool *pool;
} pace;

/* Counts of the draws that were saved after the checkpoint that a run went on from. */
typedef struct replay_counts {
    size_t fixed;        /* Saved draws before this one stand, whatever the run makes for them. */
    size_t kept, mended; /* Those that it made otherwise, before and after that one. */
} replay_counts;

typedef struct coordinate_choice {
    bool is_made;      /* Until a review of warm-up calls it into question. */
    bool awaits_draws; /* The map cannot be fitted without them. */
    map_budget budget; /* That the map was made for. */
    double pilot_due;  /* The work ahead (adapt/pilot.h) that calls for a pilot. */
    size_t changes;
    uint64_t first_pass; /* In the present coordinates. */
} coordinate_choice;

typedef struct run_worker {
    worker lent;
    size_t failed_group; /* The one that left its error in `lent`, or SIZE_MAX. */
} run_worker;

struct metro_run {
    const metro_target *target; /* NULL for a run that can only be read. */
    metro_options options;      /* With defaults filled in. Pointers to input go stale. */
    text recipe;                /* The options that it began with, as records. */
    text command;
    double first_ess; /* The goal that `command` asks for. */
    size_t first_draws;
    ensemble all;
    struct tempering *temper; /* NULL without it. */
    coordinate_map *map;      /* NULL while the chains are in the target's own coordinates. */
    double *traced_at;        /* The point that it was made from. */
    double *log_jacobians;    /* Its own, for each row of the draws; */
    size_t jacobian_room;     /* with room for so many draws. */
    warmup warm;
    plan_outline plan;
    trace path;
    draw_store store, chosen; /* See columns.c. */
    metro_summary *summary, *chosen_summary;
    bool summarised, is_narrowed;
    pace clock;
    run_worker *workers;
    size_t worker_count;
    run_output output;
    struct writing *writing; /* NULL unless the target's writers are at work. */

    /* A run that comes from a folder shows what that says, until it goes on. */
    saved_run *recorded;
    metro_summary *recorded_summary;
    text resumed; /* A note for then, if the bytes will differ. */

    metro_phase phase;
    findings found;
    tail_memo tails;
    text verdict, notes;
    text shown_notes, shown_command;
    metro_result result;
    metro_error failure;

    /* Checkpoints carry everything from here on, so it holds no pointers. */
    run_ending ending;
    replay_counts replay;
    double lp_offset;   /* Gives lp__ the constant that it had in the build that began the run. */
    run_totals earlier; /* Before another build's checkpoint was taken up. */
    uint64_t iterations, sampling_from;
    size_t thin; /* 0 until sampling begins. */
    stopping_rule stop;
    bool shape_given;
    bool has_chosen_starts; /* They are not random, and so must be kept. */
    coordinate_choice coordinates;
    write_plan writes;
};

/* The draws and the summary that the user sees. */
static inline draw_store *shown_store(const metro_run *run) {
    return (draw_store *)(run->chosen.columns ? &run->chosen : &run->store);
}

static inline metro_summary *shown_summary(const metro_run *run) {
    return run->recorded         ? __atomic_load_n(&run->recorded_summary, __ATOMIC_ACQUIRE)
           : !run->summarised    ? NULL
           : run->chosen.columns ? run->chosen_summary
                                 : run->summary;
}

/* Whether it has nothing left to do, unless it is given a new goal. */
static inline bool run_is_finished(const metro_run *run) {
    return run->ending == ENDED_AT_GOAL || run->ending == ENDED_BY_BUDGET;
}

/* choices.c. Choosing settles the run's options, and opens its chains. */
enum { ESS_OF_FIXED_DRAWS = 400 };
metro_status run_check_options(const metro_options *options, const metro_target *target,
                               metro_error *error);
metro_status run_choose(metro_run *run, const uint64_t *stream_seed, metro_error *error);

/* Plans and opens chains like the run's own, for the target in other coordinates. */
metro_status run_open_other_chains(const metro_run *run, const metro_target *target, ensemble *all,
                                   size_t chains, uint64_t seed, metro_error *error);

/* setup.c. `options` names no input files: their contents are in its other fields. Here and
 * below, `error` is never NULL. */
metro_status run_open(metro_run *run, const metro_target *target, const metro_options *options,
                      metro_saving saving, metro_error *error);
metro_status run_equip_worker(metro_run *run, size_t index, metro_error *error);
void run_close(metro_run *run);
void run_rest(metro_run *run); /* Gives back the memory that a run needs only while it goes on. */

/* Shares the spare threads among the workers' workspaces, and ends any that those have started. */
void run_share_threads(metro_run *run);

/* The steps of run_open, for a run that a checkpoint completes. Unless `stream_seed` is NULL, the
 * chains take their random numbers from that. Starting is finding starts and then setting out,
 * which ends by opening the warm-up. */
metro_status run_prepare(metro_run *run, const metro_target *target, const metro_options *options,
                         metro_saving saving, const uint64_t *stream_seed, metro_error *error);
metro_status run_start(metro_run *run, metro_error *error);
metro_status run_find_starts(metro_run *run, metro_error *error);
metro_status run_set_out(metro_run *run, metro_error *error);
metro_status run_open_warmup(metro_run *run, metro_error *error);

/* change_coordinates.c. Choosing is left undone at a cutoff. */
metro_status coordinates_choose(metro_run *run, metro_error *error);
void coordinates_review(metro_run *run);

/* coordinates.c */
void coordinates_serialise(serialiser *c, metro_run *run);
void coordinates_describe(const metro_run *run, text *notes);
bool coordinates_reserve(metro_run *run, size_t draws); /* False if memory runs out. */

/* Where a group stands in the model's own coordinates, and how to ask the model about that. */
typedef struct model_points {
    const lanes *x; /* It may be the group's `next.x`. */
    lanes log_density;
    const target_methods *methods;
    void *workspace;
} model_points;

void *model_workspace_of(const metro_run *run, const worker *work);
metro_status model_points_of(const metro_run *run, const group *chains, worker *work,
                             model_points *out);

/* drive.c */
metro_status run_advance(metro_run *run, uint64_t iterations, metro_error *error);
void run_begin_sampling(metro_run *run);
size_t draws_made(const metro_run *run);

/* attend.c. Reporting gives false if the user wants to stop. */
metro_status run_attend(metro_run *run, metro_error *error);
bool run_report_progress(const metro_run *run);

/* size.c: false, with no words, unless the draws are set to pass a gigabyte. */
bool size_warning(const metro_run *run, double elapsed, char *words, size_t room);

/* conclude.c: for a run that has ended. The second takes its error from `failure`. */
metro_status run_conclude(metro_run *run, metro_error *error);
void run_conclude_failed(metro_run *run);

/* columns.c. Narrowing gives up the parameters that are not kept. */
metro_status columns_open(metro_run *run, const char *keep, metro_error *error);
metro_status columns_copy_chosen(metro_run *run, metro_error *error); /* The next draw. */
void columns_narrow(metro_run *run);

/* keep.c */
metro_status keepers_open(metro_run *run, metro_error *error);
metro_status store_keep(metro_run *run, group *chains, size_t draw);
metro_status store_position(metro_run *run, size_t chain, double *columns, metro_error *error);
draws_view store_view(const metro_run *run);
void keepers_add_notes(metro_run *run);

/* output.c. With no folder, these only settle the stores. A run lets go of its folder when it ends,
 * and must reclaim it to go on. */
metro_status output_open(metro_run *run, metro_error *error);
void output_attach(metro_run *run);
metro_status output_draws(metro_run *run, metro_error *error);
metro_status output_checkpoint(metro_run *run, metro_error *error);
metro_status output_results(metro_run *run, metro_error *error);
void output_release(metro_run *run);
/* Removes a young folder with no draws at once. The run may be freed long after its name is reused.
 */
void output_give_up(metro_run *run);
metro_status output_reclaim(metro_run *run, metro_error *error);
metro_status output_check_results(const metro_run *run, metro_error *error); /* Before going on. */
metro_status output_go_on(metro_run *run, metro_error *error);
void output_close(run_output *out, bool abandon);
metro_status output_copy(metro_run *run, const char *path, metro_error *error);

/* checkpoint.c. A run is restored after it has been prepared and has taken up its draws. */
extern const char build_fingerprint[]; /* Of the library's sources and compiler. */
metro_status checkpoint_write(metro_run *run, run_output *files, metro_error *error);
bool checkpoint_is_exact(const mapped_file *file);
metro_status checkpoint_restore(metro_run *run, const mapped_file *file, metro_error *error);
metro_status checkpoint_do_without(metro_run *run, const mapped_file *inputs, metro_error *error);
void write_build(record_writer *out, const metro_run *run);
void verdict_state_serialise(serialiser *c, metro_run *run); /* What giving a verdict changes. */

/* resume.c, as metrolane.h describes them. The first two take a run that is all zeros. */
metro_status run_load(metro_run *run, const char *path, const metro_target *target,
                      metro_error *error);
metro_status run_take_up(metro_run *run, const char *path, const metro_target *target,
                         const metro_options *more, metro_error *error);
metro_status run_extend(metro_run *run, const metro_options *more, metro_error *error);
void forget_recorded(metro_run *run);

/* replay.c. Meeting is for the draw that is about to be counted. */
void replay_fix_saved(metro_run *run, size_t draws);
void replay_meet_draw(metro_run *run);
void replay_put_off_ending(metro_run *run);
void replay_add_notes(metro_run *run);

/* A loaded run has no summary until this is called, since many uses of it need none. */
metro_status summarise_recorded(const metro_run *run, metro_error *error);

/* judge.c. Checking may end the run. The verdict is for one that has ended: it sets the outcome,
 * the findings and their words. */
void run_plan_sampling(metro_run *run);
metro_status run_check_draws(metro_run *run, metro_error *error);
metro_status run_give_verdict(metro_run *run, metro_error *error);

/* result.c. With tempering, the moves and the plan are those of the coldest rung. */
const ensemble *run_moving_ensemble(const metro_run *run);
void run_outline_plan(metro_run *run);
void result_update(metro_run *run);
run_totals totals_so_far(const metro_run *run);

/* As its folder would read back. It is a view, which lasts as metro_run_result's does. */
saved_run run_as_saved(const metro_run *run);

#endif
