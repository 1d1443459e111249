/* Paths and small files, for builds. */
#ifndef METRO_TOOLCHAIN_FILES_H
#define METRO_TOOLCHAIN_FILES_H

#include <limits.h>

#include "metrolane.h"

/* An absolute path, short enough that any name joined to it fits in a file_path. */
typedef struct folder {
    char path[PATH_MAX - NAME_MAX - 1];
} folder;

typedef struct file_path {
    char path[PATH_MAX];
} file_path;

file_path folder_file(const folder *parent, const char *name);

/* Removes a folder that holds only files. */
void folder_remove(const char *path);

/* Adds to the end of a file, making it if need be. */
metro_status file_append(const char *path, const void *bytes, size_t length, metro_error *error);

/* As dlopen, dlsym and dlclose, but no fork catches them with the loader's locks held. Loading
 * gives NULL on failure, which unloading accepts. */
void *file_load(const char *path, metro_error *error);
void *file_symbol(void *library, const char *name);
void file_unload(void *library);

#endif
