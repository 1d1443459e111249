/* Whole writes, and files that are read in place. */
#ifndef METRO_IO_DISK_H
#define METRO_IO_DISK_H

#include <sys/stat.h>

#include "metrolane.h"

/* Returns how much was written. If that is less than `size`, errno says why. */
size_t write_at(int file, const void *bytes, size_t size, size_t offset);

/* Starts as {0}. `bytes` is NULL for an empty file. */
typedef struct mapped_file {
    const char *bytes;
    size_t size;
} mapped_file;

/* Both refuse a pipe or a device, which could block for ever. */
metro_status check_is_file(const struct stat *facts, const char *path, metro_error *error);
metro_status map_file(mapped_file *mapping, const char *path, metro_error *error);

/* False on failure, and errno says why. `size` may reach past the file's end. */
bool map_descriptor(mapped_file *mapping, int file, size_t size);

void unmap_file(mapped_file *mapping);

#endif
