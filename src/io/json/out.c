#include "io/json/out.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/json/memory.h"
#include "io/number.h"

static void collect(void *written, const char *chars, size_t length) {
    text_append(written, chars, length);
}

/* With a callback to print through, a generator allocates only here. */
static void open_generator(json_out *out) {
    jmp_buf escape;
    out->memory.escape = &escape;
    if (!setjmp(escape)) {
        yajl_alloc_funcs allocator = json_allocator(&out->memory);
        out->generator = yajl_gen_alloc(&allocator);
    }
    out->memory.escape = NULL;
}

void json_start(json_out *out, bool indented) {
    *out = (json_out){0};
    open_generator(out);
    out->written.failed = !out->generator;
    if (!out->generator)
        return;
    yajl_gen_config(out->generator, yajl_gen_print_callback, collect, &out->written);
    yajl_gen_config(out->generator, yajl_gen_validate_utf8, 1);
    yajl_gen_config(out->generator, yajl_gen_beautify, (int)indented);
    yajl_gen_config(out->generator, yajl_gen_indent_string, "  ");
}

char *json_finish(json_out *out, metro_error *error) {
    text *written = &out->written;
    arena_free(&out->memory);
    if (written->length && written->chars[written->length - 1] != '\n')
        text_append(written, "\n", 1);
    if (written->failed) {
        text_free(written);
        fail_memory(error);
    }
    return written->chars;
}

static void note(json_out *out, yajl_gen_status status) {
    out->written.failed |= status != yajl_gen_status_ok;
}

#define GENERATE(out, call) ((out)->written.failed ? (void)0 : note(out, call))

void json_bracket(json_out *out, char bracket) {
    switch (bracket) {
    case '[': GENERATE(out, yajl_gen_array_open(out->generator)); break;
    case ']': GENERATE(out, yajl_gen_array_close(out->generator)); break;
    case '{': GENERATE(out, yajl_gen_map_open(out->generator)); break;
    default: GENERATE(out, yajl_gen_map_close(out->generator));
    }
}

static yajl_gen_status generate_string(json_out *out, const char *chars) {
    return yajl_gen_string(out->generator, (const unsigned char *)chars, strlen(chars));
}

/* A path may be no UTF-8, and no reader would take the file. Its other bytes become '?'. */
void json_text(json_out *out, const char *chars) {
    yajl_gen_status status = out->written.failed ? yajl_gen_status_ok : generate_string(out, chars);
    char *plain = status == yajl_gen_invalid_string ? strdup(chars) : NULL;
    for (char *at = plain; at && *at; at++)
        *at = (char)(*at & 0x80 ? '?' : *at);
    note(out, plain ? generate_string(out, plain) : status);
    free(plain);
}

void json_integer(json_out *out, uint64_t value) {
    char chars[REAL_CHARS];
    size_t length = format_into(chars, sizeof chars, "%" PRIu64, value);
    GENERATE(out, yajl_gen_number(out->generator, chars, length));
}

void json_boolean(json_out *out, bool value) {
    GENERATE(out, yajl_gen_bool(out->generator, value));
}

void json_real(json_out *out, double value) {
    char chars[REAL_CHARS];
    if (isfinite(value))
        GENERATE(out, yajl_gen_number(out->generator, chars, spell_real(value, chars)));
    else
        GENERATE(out, yajl_gen_null(out->generator));
}
