/* A NumPy file of draws that grows. Whatever fails, and whenever the process dies, it loads with
 * whole draws. */
#ifndef METRO_IO_FOLDER_DRAWS_FILE_H
#define METRO_IO_FOLDER_DRAWS_FILE_H

#include "io/folder/run_folder.h"
#include "stats/draws.h"

/* Starts as {0}, which stands for no file. */
typedef struct draws_file {
    run_folder *folder;
    const char *name;
    int descriptor;
    ino_t inode;      /* While it rests. */
    draws_view shape; /* Of the draws that the run has reached. */
    checksum *sum;    /* Of their values. */
    size_t held;      /* Those, and any after them that were saved before. It never falls. */
    mapped_file mapping;
} draws_file;

/* Adds the draws from `first` up to `end`. */
void checksum_add_draws(checksum *sum, draws_view draws, size_t first, size_t end);

/* Takes up the file after its first `shape.draws` draws, and takes over their checksum. Changes
 * nothing yet. Close it even on failure. */
metro_status draws_file_open(draws_file *file, run_folder *folder, const char *name,
                             draws_view shape, checksum *sum, metro_error *error);

/* Makes the header count the draws that are held. */
metro_status draws_file_begin(draws_file *file, metro_error *error);

/* Each call makes two system calls, so pass blocks. */
metro_status draws_file_append(draws_file *file, const double *values, size_t draws,
                               metro_error *error);

/* Writes those of `all` that the run has not reached, and leaves it to reach them. */
metro_status draws_file_hold(draws_file *file, draws_view all, metro_error *error);

/* Whether the folder still has this very file, and its header counts the draws that are held. */
bool draws_file_is_as_left(const draws_file *file);

/* Waits for the device, if the folder is lasting. */
metro_status draws_file_sync(draws_file *file, metro_error *error);

/* Cuts off what the header has never counted, which no reader can be using. */
void draws_file_trim(draws_file *file);

/* Makes `shape.values` all the draws, until the next call. */
metro_status draws_file_map(draws_file *file, metro_error *error);

/* With its folder. A mapping stays. Waking fails if another file has its name. */
void draws_file_rest(draws_file *file);
bool draws_file_wake(draws_file *file);

void draws_file_close(draws_file *file);

#endif
