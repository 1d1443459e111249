#ifndef METRO_BASE_ERROR_H
#define METRO_BASE_ERROR_H

#include "metrolane.h"

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Fills `error`, which may be NULL, and returns `status`. Numbers ignore the locale. */
metro_status fail(metro_error *error, metro_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

metro_status fail_memory(metro_error *error);

/* "cannot ACTION 'PATH': REASON", with the reason from errno. */
metro_status fail_file(metro_error *error, const char *action, const char *path);

#endif
