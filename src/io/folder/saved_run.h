/* Reads a run folder, which may be damaged or still being written. It runs nothing from it. */
#ifndef METRO_IO_FOLDER_SAVED_RUN_H
#define METRO_IO_FOLDER_SAVED_RUN_H

#include "io/disk.h"
#include "stats/draws.h"
#include "target/origin.h"

/* The columns of a trail. The acceptance is since the record before, and NaN at the start. */
enum { TRAIL_ITERATION, TRAIL_LOG_DENSITY, TRAIL_STEP, TRAIL_ACCEPTANCE, TRAIL_COLUMNS };

/* A folder may lack the command, the model and the trail, which are then zero. */
typedef struct saved_run {
    draws_view draws;
    const char *const *names;
    bool finished, passed;

    metro_result result; /* What is absent is "", NaN or 0. */
    const char *version;
    const char *command;    /* It repeats the run. */
    const char *checkpoint; /* The name of that file, if there was one when the run last ended. */
    model_origin model;
    draws_view trail; /* (records, the first few chains, TRAIL_COLUMNS), over the whole run. */

    bool has_model;
    arena memory;
    mapped_file draws_file, inputs_file, checkpoint_file;
} saved_run;

/* An unfinished run's record may date from its start, before its warm-up, step and thinning. */
static inline bool saved_run_knows_tuning(const saved_run *run) {
    return run->finished || run->result.warmup > 0;
}

/* Release `run` even on failure. */
metro_status saved_run_read(saved_run *run, const char *path, metro_error *error);
void saved_run_free(saved_run *run);

/* The path of one of its files, which lasts as long as `run`. NULL if memory runs out. */
const char *saved_run_file(saved_run *run, const char *name);

/* Maps another array of the folder that is laid out as the draws are. Release `mapping` even on
 * failure. */
metro_status saved_run_array(saved_run *run, const char *name, mapped_file *mapping,
                             draws_view *array, metro_error *error);

/* Checks that the folder has all that it takes to go on, and that its files are as they were
 * written and belong together. The draws are left to whoever knows their number. */
metro_status saved_run_verify(saved_run *run, metro_error *error);

/* "PATH has been changed or damaged: WHY". */
metro_status saved_run_fail(saved_run *run, const char *name, const char *why, metro_error *error);

/* run_record.c: the text of run.json, which is the result and the three texts after it. */
char *run_record_text(const saved_run *run, metro_error *error);
metro_status run_record_read(saved_run *run, const char *path, metro_error *error);

#endif
