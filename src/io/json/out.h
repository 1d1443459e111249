/* Writes JSON into memory. */
#ifndef METRO_IO_JSON_OUT_H
#define METRO_IO_JSON_OUT_H

#include <yajl/yajl_gen.h>

#include "base/arena.h"
#include "base/text.h"

/* After a failure the calls do nothing, so a writer checks once, at json_finish. */
typedef struct json_out {
    yajl_gen generator;
    arena memory;
    text written;
} json_out;

/* `out` must stay where it is until json_finish. */
void json_start(json_out *out, bool indented);

/* The text, with a final newline, to release with free(); or NULL. */
char *json_finish(json_out *out, metro_error *error);

/* One of [ ] { }. */
void json_bracket(json_out *out, char bracket);

void json_text(json_out *out, const char *chars); /* Also a key. */
void json_integer(json_out *out, uint64_t value);
void json_boolean(json_out *out, bool value);
void json_real(json_out *out, double value); /* null unless it is finite. */

#endif
