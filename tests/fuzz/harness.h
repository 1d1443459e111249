/* What the fuzzing targets share. Each runs in an empty folder of its own. */
#ifndef METRO_FUZZ_HARNESS_H
#define METRO_FUZZ_HARNESS_H

#include "metrolane.h"

/* Each target defines this, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Reports a finding unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_abort(__FILE__, __LINE__, #condition))

_Noreturn void fuzz_abort(const char *file, int line, const char *what);

/* A refusal must have a status and say something. */
void fuzz_check_refusal(const metro_error *error);

/* The bytes with a NUL after them. Release it with free(). */
char *fuzz_string(const uint8_t *bytes, size_t size);

void fuzz_write_file(const char *path, const void *bytes, size_t size);

/* In each form that there is. `levels` may be NULL. */
void fuzz_print_summary(const metro_summary *summary, const metro_levels *levels);

#endif
