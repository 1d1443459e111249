/* Finding a folder that holds nothing, and giving it back. */
#ifndef METRO_IO_CLAIM_H
#define METRO_IO_CLAIM_H

#include "base/text.h"

/* Starts as {.descriptor = -1}. A new folder is filled under another name, so that it is whole from
 * the moment that it has its own. */
typedef struct claim {
    text path;
    int descriptor;
    text stage;         /* That other name, until the folder is published. */
    const char *stem;   /* If `path` is numbered. */
    size_t made_length; /* That of the shortest prefix of the path that was made; or 0. */
} claim;

/* Opens `path` if it is an empty folder, or makes any folders above it and a stage. If it is NULL,
 * the path is the first of STEM-run, STEM-run-2, ... that is new. */
metro_status claim_folder(claim *folder, const char *path, const char *stem, metro_error *error);

metro_status claim_publish(claim *folder, metro_error *error);

/* Opens a folder that is there, whatever it holds. */
metro_status claim_existing(claim *folder, const char *path, metro_error *error);

metro_status fail_occupied(const claim *folder, metro_error *error);

/* Removes the folders that were made, if they are empty. */
void claim_undo(claim *folder);
void claim_release(claim *folder);

#endif
