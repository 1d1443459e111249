/* Reads a run folder, which may be damaged or still being written. It runs nothing from it. */
#ifndef METRO_IO_FOLDER_SAVED_RUN_H
#define METRO_IO_FOLDER_SAVED_RUN_H

#include "io/disk.h"
#include "io/folder/checksum.h"
#include "io/folder/own_files.h"
#include "kernels/outline.h"
#include "stats/draws.h"
#include "target/origin.h"

/* The columns of a trail. The acceptance is since the record before, and NaN at the start. */
enum { TRAIL_ITERATION, TRAIL_LOG_DENSITY, TRAIL_STEP, TRAIL_ACCEPTANCE, TRAIL_COLUMNS };

/* The checksum of the values of a file's first draws. */
typedef struct draws_sum {
    size_t draws;
    uint64_t sum;
} draws_sum;

/* A folder may lack the plan, the command, the model and the trail, which are then zero. */
typedef struct saved_run {
    draws_view draws;
    const char *const *names;
    bool finished, passed;
    bool has_findings; /* Its run.json lists them, if only as none. */

    metro_result result; /* What is absent is "", NaN or 0. */
    plan_outline plan;
    const char *version;
    const char *command;    /* It repeats the run. */
    const char *checkpoint; /* The name of that file, if there was one when the run last ended. */
    model_origin model;
    draws_view trail; /* (records, the first few chains, TRAIL_COLUMNS), over the whole run. */

    draws_sum checked;                  /* For as many draws as any of its files has one. */
    uint64_t result_sums[RESULT_FILES]; /* Or 0. */
    checksum *sum_at_checkpoint;        /* Of the checkpoint's draws, if they fit it. */
    text damage;                        /* A line for each file that is damaged and left out. */

    bool has_model, has_checksum; /* The second is about run.json. */
    text record;                  /* The bytes of that file. */
    arena memory;
    mapped_file draws_file, inputs_file, checkpoint_file;
} saved_run;

/* An unfinished run's record may date from its start, before its warm-up, step and thinning. */
static inline bool saved_run_knows_tuning(const saved_run *run) {
    return run->finished || run->result.warmup > 0;
}

/* All three need `run` released even on failure. Reading refuses damaged draws or a damaged
 * run.json, and notes damage to the other files. The second may leave out the model and the trail.
 * Opening checks only run.json, for those who need no draw. */
metro_status saved_run_read(saved_run *run, const char *path, metro_error *error);
metro_status saved_run_read_draws(saved_run *run, const char *path, metro_error *error);
metro_status saved_run_open(saved_run *run, const char *path, metro_error *error);
void saved_run_free(saved_run *run);

/* The path of one of its files, which lasts as long as `run`. NULL if memory runs out. */
const char *saved_run_file(saved_run *run, const char *name);
bool saved_run_has(saved_run *run, const char *name);

/* These map one of its files: any, an array that is laid out as the draws are, and records unless
 * they are mapped already. Release the mapping even on failure. */
metro_status saved_run_map(saved_run *run, const char *name, mapped_file *mapping,
                           metro_error *error);
metro_status saved_run_array(saved_run *run, const char *name, mapped_file *mapping,
                             draws_view *array, metro_error *error);
metro_status saved_run_open_records(saved_run *run, const char *name, mapped_file *file,
                                    metro_error *error);
metro_status saved_run_read_model(saved_run *run, metro_error *error);

/* saved_checks.c. Inspecting is what reading adds to opening. */
metro_status saved_run_inspect(saved_run *run, bool with_model, metro_error *error);

/* Checks that the folder has all but the draws that it takes to go on, and that those files are as
 * they were written and belong together. */
metro_status saved_run_verify(saved_run *run, metro_error *error);
metro_status saved_run_verify_records(saved_run *run, const char *name, mapped_file *file,
                                      metro_error *error);
metro_status saved_run_verify_levels(saved_run *run, metro_error *error); /* Needs only a path. */

/* `sum` is that of the checkpoint's draws. Release it and `mapping` even on failure. */
metro_status saved_run_verify_judged(saved_run *run, mapped_file *mapping, draws_view *draws,
                                     checksum **sum, metro_error *error);

file_owner saved_run_owner(const saved_run *run, result_file kind); /* None if it wrote none. */

/* "PATH has been changed or damaged: WHY". */
metro_status saved_run_fail(const saved_run *run, const char *name, const char *why,
                            metro_error *error);

/* saved_copy.c: into a new or empty folder. `error` is never NULL. */
metro_status saved_run_copy(saved_run *run, const char *path, metro_error *error);

/* run_record.c: the text of run.json, which is the result, the three texts after it and the sums.
 */
char *run_record_text(const saved_run *run, metro_error *error);
metro_status run_record_read(saved_run *run, const char *path, metro_error *error);

#endif
