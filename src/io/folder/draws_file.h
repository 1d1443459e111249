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
    draws_view shape;
    checksum *sum; /* Of the values. */
    mapped_file mapping;
} draws_file;

/* Release it with free(). NULL if memory runs out. */
checksum *draws_checksum(draws_view draws);

/* Takes up the file after its first `shape.draws` draws, and takes over their checksum. Changes
 * nothing yet. Close it even on failure. */
metro_status draws_file_open(draws_file *file, run_folder *folder, const char *name,
                             draws_view shape, checksum *sum, metro_error *error);

/* Makes the header count just the draws so far. */
metro_status draws_file_begin(draws_file *file, metro_error *error);

/* Each call makes two system calls, so pass blocks. */
metro_status draws_file_append(draws_file *file, const double *values, size_t draws,
                               metro_error *error);

/* Waits for the device, if the folder is lasting. */
metro_status draws_file_sync(draws_file *file, metro_error *error);

/* Cuts off what an earlier run left beyond the draws. */
void draws_file_trim(draws_file *file);

/* Makes `shape.values` all the draws, until the next call. */
metro_status draws_file_map(draws_file *file, metro_error *error);

void draws_file_close(draws_file *file);

#endif
