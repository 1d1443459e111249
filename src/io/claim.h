/* Finding a folder that holds nothing, and giving it back. */
#ifndef METRO_IO_CLAIM_H
#define METRO_IO_CLAIM_H

#include "base/text.h"

/* Starts as {.descriptor = -1}. */
typedef struct claim {
    text path;
    int descriptor;
    size_t made_length; /* That of the shortest prefix of the path that was made; or 0. */
} claim;

/* Opens `path` if it is an empty folder, or makes it and any folders above it. If it is NULL, makes
 * the first of STEM-run, STEM-run-2, ... that is new. */
metro_status claim_folder(claim *folder, const char *path, const char *stem, metro_error *error);

metro_status fail_occupied(const claim *folder, metro_error *error);

/* Removes the folders that were made, if they are empty. */
void claim_undo(claim *folder);
void claim_release(claim *folder);

#endif
