/* The files of a run folder that is being written, as docs/run-folder.md specifies it. */
#ifndef METRO_IO_FOLDER_RUN_FOLDER_H
#define METRO_IO_FOLDER_RUN_FOLDER_H

#include "io/folder/records.h"

enum { RUN_FORMAT = 1, MOST_RUN_CHAINS = 1 << 16 };

#define DRAWS_FILE "draws.npy"
#define JUDGED_FILE "judged.npy"
#define RECORD_FILE "run.json"
#define SUMMARY_FILE "summary.csv"
#define INPUTS_FILE "inputs.bin"
#define CHECKPOINT_FILE "checkpoint.bin"
#define DENSITY_FILE "density.npy"
#define UNFINISHED_FILE "unfinished.tmp" /* A file that is about to replace another. */

typedef struct run_folder run_folder;

/* Claims `path`, which must be new or an empty folder, and locks it. If `path` is NULL, takes the
 * first of STEM-run, STEM-run-2, ... that is new. A new folder appears only when it is published,
 * and `stem` must last until then. */
run_folder *run_folder_create(const char *path, const char *stem, metro_error *error);
metro_status run_folder_publish(run_folder *folder, metro_error *error);

/* Locks a folder that holds a run. */
run_folder *run_folder_reopen(const char *path, metro_error *error);

metro_status run_folder_lock(run_folder *folder, metro_error *error);
void run_folder_unlock(run_folder *folder);

/* Resting closes its descriptors, unless its path no longer leads to it. Until it is woken, which
 * fails if it has gone from there, it can only be closed or asked for its path. */
bool run_folder_rest(run_folder *folder);
bool run_folder_wake(run_folder *folder);

const char *run_folder_path(const run_folder *folder);
int run_folder_descriptor(const run_folder *folder);

/* From now on the folder is worth the wait for the device: each file reaches that before it
 * replaces another, and the folder is never abandoned. */
void run_folder_make_lasting(run_folder *folder);
bool run_folder_is_lasting(const run_folder *folder);

/* These replace a file atomically. `name` may lie in folders of its own. */
metro_status run_folder_put(run_folder *folder, const char *name, const void *bytes, size_t size,
                            metro_error *error);
metro_status run_folder_put_records(run_folder *folder, const char *name,
                                    void (*write)(record_writer *out, void *context), void *context,
                                    uint64_t *sum, metro_error *error);

/* The checksum that a file of records ends in, or 0. */
uint64_t run_folder_checksum(const run_folder *folder, const char *name);

void run_folder_remove(run_folder *folder, const char *name);

/* Opens a file to read and write, and makes it if it is missing. On failure it is negative. */
metro_status run_folder_open(run_folder *folder, const char *name, int *file, metro_error *error);

/* "cannot write 'FOLDER/NAME'", with the reason from errno. */
metro_status run_folder_fail(const run_folder *folder, const char *name, metro_error *error);

/* Both accept NULL and release `folder`. Abandoning first removes all that was made. */
void run_folder_close(run_folder *folder);
void run_folder_abandon(run_folder *folder);

#endif
