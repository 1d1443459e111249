/* What every pass of the compiler shares: memory, places in the source, and error reports. */
#ifndef METRO_IR_COMPILATION_H
#define METRO_IR_COMPILATION_H

#include "base/arena.h"
#include "base/text.h"

enum { MAX_SOURCE_BYTES = 4 << 20, MAX_NESTING = 1000, MAX_EXPRESSION_DEPTH = 10000 };

typedef struct source_file {
    const char *name, *text;
    const struct source_file *includer; /* Its text goes on at `resume_at` after this one's end. */
    int resume_at;
    bool is_formula; /* `**` is a power, comparisons chain, and nothing can be included. */
    bool is_library; /* A fault in the library is reported at the user's call. */
} source_file;

typedef struct place {
    const source_file *file;
    int offset;
} place;

/* Stands for a run-time value in a site's message. No source text can contain it. */
#define HOLE "\x01"

typedef enum fault_meaning {
    FAULT_OF_DOMAIN,    /* The point is ruled out, unless the values show that arithmetic failed. */
    FAULT_OF_WIDTH,     /* No fault of the point: its integers need the code of width 1. */
    FAULT_BY_CHOICE,    /* The model's own `reject`. */
    FAULT_OF_ARITHMETIC /* It says nothing of the support. */
} fault_meaning;

/* A check that can fail when the model runs. */
typedef struct fault_site {
    place where;
    const char *message;
    bool can_wait; /* A fault in the data that set-up notes, and then looks for more. */
    bool is_fatal; /* It ends the run. Other faults reject a point. */
    fault_meaning meaning;
    unsigned compared; /* A bit for each of the message's values, from its first real on. */
} fault_site;

typedef struct nesting {
    int blocks, expressions;
} nesting;

typedef struct compilation {
    arena pool;
    jmp_buf escape, *recovery;
    LIST(const source_file *) sources; /* The user's, in the order that they were read. */
    size_t source_bytes;
    text report, file_text;
    int error_count;
    nesting depth;
    place user_place; /* Blamed for what is reported inside the library. */
} compilation;

typedef void compiler_job(compilation *c, void *argument);

/* Runs a job, which may leave early through an arena or report_and_stop. Any report is a failure.
 */
metro_status compilation_run(compilation *c, compiler_job *job, void *argument, metro_error *error);

/* The same, on a stack that has room for the deepest nesting. */
metro_status compilation_run_deep(compilation *c, compiler_job *job, void *argument,
                                  metro_error *error);

/* Runs a part of a job, and returns false if report_and_stop ended it. report_fatal ends the job.
 */
bool attempt(compilation *c, compiler_job *part, void *argument);

/* Copies the text, without a byte-order mark. */
source_file *source_new(compilation *c, const char *name, const char *chars);

/* `where` is blamed if the file cannot be read. */
source_file *source_load(compilation *c, const char *path, place where);

/* Appends "file:line:column: message", the line, and a caret under the column. */
void describe_place(text *out, place where, const char *message);

void report(compilation *c, place where, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void report_and_stop(compilation *c, place where, const char *format, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void report_fatal(compilation *c, place where, const char *format, ...) PRINTF_LIKE(3, 4);
void stop_if_reported(compilation *c);

/* Recursive passes call these in pairs, so that no input can exhaust the stack. */
void nest(compilation *c, place where);
void unnest(compilation *c);
void nest_block(compilation *c, place where);
void unnest_block(compilation *c);

#endif
