/* A file for the user, which appears under its name only when it is whole. */
#ifndef METRO_IO_WHOLE_FILE_H
#define METRO_IO_WHOLE_FILE_H

#include <stdio.h>

#include "base/text.h"

typedef struct whole_file {
    const char *path;
    text partial; /* The name that it has meanwhile. Empty if it is written in place. */
    FILE *stream;
    bool replaces;
} whole_file;

/* Unless `replace` is set, a file that holds anything is refused, and an empty one, a pipe or a
 * device is written in place. Close `file` even on failure. */
metro_status whole_file_open(whole_file *file, const char *path, bool replace, metro_error *error);

/* Writes the text and empties it. */
metro_status whole_file_write(whole_file *file, text *chars, metro_error *error);

/* Keeps the file if `status` is METRO_OK, and else discards it. Returns the first failure. */
metro_status whole_file_close(whole_file *file, metro_status status, metro_error *error);

#endif
