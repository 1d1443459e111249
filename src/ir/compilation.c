#include "ir/compilation.h"

#include <string.h>

#include "base/ascii.h"
#include "base/stack.h"

enum { MAX_REPORT_BYTES = 3200, EXCERPT_REACH = 70 };

/* The deepest nesting takes under 16 MiB, and a sanitizer's frames are larger. */
#ifdef METRO_SANITIZE
enum { DEEP_STACK_BYTES = 128 << 20 };
#else
enum { DEEP_STACK_BYTES = 32 << 20 };
#endif

static metro_status run_guarded(compilation *c, compiler_job *job, void *argument) {
    switch (setjmp(c->escape)) {
    case 0: break;
    case METRO_ERROR_MODEL: return METRO_ERROR_MODEL;
    default: return METRO_ERROR_MEMORY;
    }
    job(c, argument);
    stop_if_reported(c);
    return METRO_OK;
}

metro_status compilation_run(compilation *c, compiler_job *job, void *argument,
                             metro_error *error) {
    c->pool.escape = &c->escape;
    c->error_count = 0;
    c->depth = (nesting){0};
    c->recovery = NULL;
    metro_status status = run_guarded(c, job, argument);
    if (status == METRO_ERROR_MODEL && !c->report.failed)
        fail(error, status, "%s", c->report.chars);
    else if (status)
        status = fail_memory(error);
    text_free(&c->report);
    text_free(&c->file_text);
    return status;
}

typedef struct deep_run {
    compilation *c;
    compiler_job *job;
    void *argument;
    metro_error *error;
    metro_status status;
} deep_run;

static void run_deep(void *argument) {
    deep_run *run = argument;
    run->status = compilation_run(run->c, run->job, run->argument, run->error);
}

metro_status compilation_run_deep(compilation *c, compiler_job *job, void *argument,
                                  metro_error *error) {
    deep_run run = {.c = c, .job = job, .argument = argument, .error = error};
    return call_with_stack(DEEP_STACK_BYTES, run_deep, &run) ? run.status : fail_memory(error);
}

bool attempt(compilation *c, compiler_job *part, void *argument) {
    jmp_buf here, *const outer = c->recovery;
    const nesting depth = c->depth;
    if (setjmp(here)) {
        c->recovery = outer;
        c->depth = depth;
        return false;
    }
    c->recovery = &here;
    part(c, argument);
    c->recovery = outer;
    return true;
}

source_file *source_new(compilation *c, const char *name, const char *chars) {
    source_file *file = ARENA_NEW(&c->pool, source_file);
    file->name = arena_string(&c->pool, name, strlen(name));
    chars = after_byte_order_mark(chars);
    size_t length = strlen(chars);
    LIST_PUSH(&c->pool, c->sources, file);
    c->source_bytes += length;
    if (c->source_bytes > MAX_SOURCE_BYTES)
        report_fatal(c, (place){0}, "with %s, the model is over the limit of %d bytes", name,
                     MAX_SOURCE_BYTES);
    file->text = arena_string(&c->pool, chars, length);
    return file;
}

source_file *source_load(compilation *c, const char *path, place where) {
    metro_error error;
    c->file_text.length = 0;
    metro_status status = text_read_utf8(&c->file_text, path, MAX_SOURCE_BYTES, &error);
    if (status == METRO_ERROR_MEMORY)
        longjmp(*c->pool.escape, METRO_ERROR_MEMORY);
    if (status)
        report_fatal(c, where, "%s", error.message);
    return source_new(c, path, c->file_text.chars);
}

static bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

void describe_place(text *out, place where, const char *message) {
    if (!where.file) {
        text_format(out, "%s", message);
        return;
    }
    const char *at = where.file->text + where.offset, *start = where.file->text;
    int line = 1, column = 1;
    for (const char *p = start; p < at; p++) {
        column += !continues_character(*p);
        if (ends_line(p)) {
            line++;
            column = 1;
            start = p + 1;
        }
    }
    const char *end = at + strcspn(at, "\r\n");
    while (at - start > EXCERPT_REACH || (start < at && continues_character(*start)))
        start++;
    while (end - at > EXCERPT_REACH || (end > at && continues_character(*end)))
        end--;
    text_format(out, "%s:%d:%d: %s\n    ", where.file->name, line, column, message);
    for (const char *p = start; p < end; p++)
        text_append(out, (unsigned char)*p < ' ' ? " " : p, 1);
    text_format(out, "\n    ");
    for (const char *p = start; p < at; p++)
        text_append(out, " ", !continues_character(*p));
    text_append(out, "^", 1);
}

static void report_list(compilation *c, place where, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

static void report_list(compilation *c, place where, const char *format, va_list arguments) {
    char message[1024];
    if (c->report.length > MAX_REPORT_BYTES) {
        text_format(&c->report, "\nthere are more errors");
        longjmp(c->escape, METRO_ERROR_MODEL);
    }
    format_list(message, sizeof message, format, arguments);
    if (where.file && where.file->is_library && c->user_place.file)
        where = c->user_place;
    if (c->error_count++)
        text_append(&c->report, "\n", 1);
    describe_place(&c->report, where, message);
}

#define REPORT_ARGUMENTS()                                                                         \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    report_list(c, where, format, arguments);                                                      \
    va_end(arguments)

void report(compilation *c, place where, const char *format, ...) {
    REPORT_ARGUMENTS();
}

void report_and_stop(compilation *c, place where, const char *format, ...) {
    REPORT_ARGUMENTS();
    longjmp(c->recovery ? *c->recovery : c->escape, METRO_ERROR_MODEL);
}

void report_fatal(compilation *c, place where, const char *format, ...) {
    REPORT_ARGUMENTS();
    longjmp(c->escape, METRO_ERROR_MODEL);
}

void stop_if_reported(compilation *c) {
    if (c->error_count)
        longjmp(c->escape, METRO_ERROR_MODEL);
}

void nest(compilation *c, place where) {
    if (++c->depth.expressions > MAX_EXPRESSION_DEPTH)
        report_fatal(c, where,
                     "this is nested more deeply, or has more terms, than the limit of %d",
                     MAX_EXPRESSION_DEPTH);
}

void unnest(compilation *c) {
    c->depth.expressions--;
}

void nest_block(compilation *c, place where) {
    if (++c->depth.blocks > MAX_NESTING)
        report_fatal(c, where, "this is nested more deeply than the limit of %d", MAX_NESTING);
}

void unnest_block(compilation *c) {
    c->depth.blocks--;
}
