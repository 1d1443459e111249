/* Finds and runs the system's C compiler, with no shell. */
#ifndef METRO_TOOLCHAIN_COMPILER_H
#define METRO_TOOLCHAIN_COMPILER_H

#include "base/text.h"
#include "lanes/lanes.h"
#include "toolchain/cache.h"
#include "toolchain/process.h"

typedef struct compiler {
    file_path program;
    simd_level level;
    bool is_gcc;        /* For certain: a wrapper by another name does not count. */
    cache_key identity; /* Of the program, its environment, the level and the fixed flags. */
} compiler;

/* Runs nothing. */
metro_status compiler_find(compiler *cc, simd_level level, metro_error *error);

/* Arguments are held in a text, each with its terminator. */
void add_argument(text *arguments, const char *argument);

/* Adds each word of `flags`, which are separated by spaces. */
void add_flags(text *arguments, const char *flags);

#define COMPILER_OUTPUT "output"

/* Starts the compiler. COMPILER_OUTPUT, its messages and its temporary files go in `scratch`. */
metro_status compiler_start(const compiler *cc, const text *arguments, const folder *scratch,
                            process *child, metro_error *error);

/* Waits for it to end, or ends it at this thread's cutoff. If it refused `subject`, the error holds
 * its messages. */
metro_status compiler_finish(const compiler *cc, const process *child, const folder *scratch,
                             const char *subject, metro_error *error);

#endif
