/* The text of an input file. */
#ifndef METRO_IO_SOURCE_H
#define METRO_IO_SOURCE_H

#include "base/ascii.h"
#include "base/text.h"

typedef struct source {
    const char *path;
    text bytes;
    const char *start, *end; /* After any byte-order mark. The only NUL is at `end`. */
} source;

/* Release `file->bytes` with text_free, even on failure. */
metro_status source_read(source *file, const char *path, metro_error *error);

bool is_utf8(const char *chars);

/* Whether the text is `word`, which is in lower case, with ASCII letters in any case. */
bool is_word(const char *chars, size_t length, const char *word);

/* How much of a user's text a message should quote: a few dozen whole characters on one line. */
int quoted_length(const char *chars, size_t length);

#endif
