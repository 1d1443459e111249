/* What the parts of the program share. It uses only the public API, and never sets the locale. */
#ifndef METRO_CLI_CLI_H
#define METRO_CLI_CLI_H

#include <stdio.h>

#include "metrolane.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAULT = 1,
    EXIT_USAGE = 2,
    EXIT_UNTRUSTED = 3,
    EXIT_INTERRUPTED = 130
} exit_status;

typedef enum command_kind {
    SAMPLE = 1,
    LOGP = 2,
    SUMMARY = 4,
    CHECK = 8,
    EXPORT = 16,
    REPORT = 32,
    RESUME = 64
} command_kind;

typedef struct given_option {
    const char *name;
    char *value;
} given_option;

/* A command line, parsed. Text points into argv. */
typedef struct request {
    command_kind command;
    char *const *files;
    size_t file_count;

    given_option *given; /* Every option as it was typed, with values from malloc. */
    size_t given_count;

    const char *formula;
    bool formula_is_log;
    metro_bound *bounds;
    size_t bound_count;

    given_option *data_options; /* --set, --columns, --factor and --labels, in their order. */
    size_t data_option_count;
    bool every_row;

    metro_options options;
    metro_move *moves;
    char *keep; /* From malloc. */
    const char *points, *format;
    bool help, quiet, json, all;
} request;

/* arguments.c. argv[0] is the command. Release `r` even on failure. */
exit_status parse_request(request *r, command_kind command, int argc, char **argv);
void request_free(request *r);

/* The commands: sample.c, inspect.c, summary.c and outputs.c. */
exit_status run_sample(request *r);
exit_status run_resume(request *r);
exit_status run_check(request *r);
exit_status run_logp(request *r);
exit_status run_summary(request *r);
exit_status run_export(request *r);
exit_status run_report(request *r);
bool is_piped(const request *r); /* By -o -. */

/* outcome.c. A failed `run` may be NULL. */
bool is_trusted(const metro_result *result);
exit_status report_run(const request *r, const metro_run *run, double seconds);
exit_status report_failed_run(const metro_run *run, const metro_error *error);

/* command_line.c. The line is from malloc, or NULL. */
char *command_line(const request *r);

/* load.c */
bool ends_with(const char *path, const char *ending);
bool is_folder(const char *path);
exit_status check_files(const request *r);
exit_status load_target(request *r, metro_target **target);
metro_target *make_target(const request *r, metro_error *error); /* For `resume` too. */
void name_after_model(const request *r, char *stem, size_t size);

/* data.c */
char *trimmed(char *word); /* In place, of spaces. */
exit_status add_data_option(request *r, given_option given);
metro_data *load_data(const request *r, metro_error *error);
void print_data_notes(const metro_target *target);

/* alone.c, or mpi/together.c */
exit_status run_program(exit_status (*program)(int argc, char **argv), int argc, char **argv);
metro_target *make_shared_target(request *r, metro_error *error);

/* heap.c */
void prepare_heap(void);

/* help.c */
extern const char general_help[], sample_help[], resume_help[], check_help[], logp_help[],
    summary_help[], export_help[], report_help[];
void print_samplers(void);

/* messages.c. Text from a file may hold control characters, which are shown as '?'. */
void print_safely(FILE *out, const char *chars);
void print_lines(const char *lines, bool trouble); /* Trouble goes to standard error. */
void print_size(size_t chains, size_t draws);
exit_status print_json(char *json, const metro_error *error); /* Frees it, or reports `error`. */
exit_status complain(exit_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
extern bool keeps_complaints; /* To itself, since another process tells of them. */
exit_status report_error(const metro_error *error);

/* terminal.c. The width is 0 for what is no terminal. `folder` has the levels, or is NULL. */
bool is_terminal(FILE *stream);
size_t terminal_width(FILE *stream);
bool wants_colour(FILE *stream);
bool wants_ascii(void);
exit_status print_table(const metro_summary *summary, const char *folder, bool all_rows);

/* progress.c */
void show_progress(metro_options *options, bool quiet); /* Warnings, and a bar on a terminal. */
void erase_progress(void);
void print_model_lines(const char *lines, void *user);

/* signals.c. Ctrl-C ends the program at once until a run takes over the flag. */
void handle_signals(void);
const volatile sig_atomic_t *defer_interrupts(void);
double clock_seconds(void);

#endif
