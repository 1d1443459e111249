/* Turns C source into loaded code, through the system's C compiler and a private cache. */
#ifndef METRO_TOOLCHAIN_BUILD_H
#define METRO_TOOLCHAIN_BUILD_H

#include "base/text.h"
#include "lanes/lanes.h"
#include "toolchain/cache.h"

/* Generated C, which includes no header and needs nothing of the host but memset and memcpy. */
typedef struct build_unit {
    /* If given, it sets the next four fields, while the units before this one are compiled. */
    metro_status (*generate)(struct build_unit *unit, metro_error *error);
    const char *source;
    const char *flags;     /* Such as "-O2", separated by single spaces. The level's are added. */
    const char *gcc_flags; /* If given, they take the place of those for GCC. */
    /* Above 1, the source may be compiled several times, side by side, with OBJECTS defined as that
     * number and OBJECT as 0, 1, ..., and linked. The code must not depend on the number. */
    size_t most_objects;
    void *context; /* For `generate`. */
    void *handle;  /* The result, for file_symbol and file_unload. */
    cache_key key; /* Under which the result is cached. */
} build_unit;

/* Loads each unit from the cache. Those that are not there are compiled first, side by side. On
 * failure nothing stays loaded. */
metro_status build_units(build_unit *units, size_t count, simd_level level, metro_error *error);

/* Loads what is cached under the unit's key, if it is there and whole. */
bool load_unit(const folder *cache, build_unit *unit);
void unload_units(build_unit *units, size_t count);

/* Gives the shared object for a user's C file, compiling it if it or a header that it includes has
 * changed. It may include <metrolane.h>, and call libc, libm and this library's public functions.
 * `inputs` gets the paths of the source and then of its headers, each with its terminator. Both
 * texts start empty, and are the caller's to free even on failure. */
metro_status build_user_file(const char *path, simd_level level, text *code, text *inputs,
                             metro_error *error);

/* Loads a copy of such an object that shares its variables with no other. NULL on failure. */
void *load_user_code(const text *code, metro_error *error);

#endif
