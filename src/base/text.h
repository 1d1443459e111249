/* Formatting and parsing that ignore the host's locale, and a growing string. */
#ifndef METRO_BASE_TEXT_H
#define METRO_BASE_TEXT_H

#include <stdarg.h>

#include "base/error.h"

/* As snprintf and vsnprintf. "%.17g" reads back exactly. */
size_t format_into(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
size_t format_list(char *buffer, size_t size, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

/* As strtod. */
double parse_real(const char *start, const char **end);

/* Starts as {0}. If memory runs out `failed` is set and later appends do nothing, so a writer
 * checks once, at the end. `chars` is NULL until the first append and terminated after it. */
typedef struct text {
    char *chars;
    size_t length, capacity;
    bool failed;
} text;

void text_append(text *out, const char *chars, size_t length);
void text_format(text *out, const char *format, ...) PRINTF_LIKE(2, 3);
void text_format_list(text *out, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_free(text *out);

/* Appends a whole file. One of more than `limit` bytes is refused. */
metro_status text_read_file(text *out, const char *path, size_t limit, metro_error *error);

/* The same for a file of text. One with a zero byte is refused, so the terminator is the only one.
 */
metro_status text_read_utf8(text *out, const char *path, size_t limit, metro_error *error);

const char *after_byte_order_mark(const char *chars);

#endif
