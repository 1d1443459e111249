/* Writes a run folder, as docs/run-folder.md specifies it. */
#ifndef METRO_IO_RUN_FOLDER_H
#define METRO_IO_RUN_FOLDER_H

#include "metrolane.h"

enum { RUN_FORMAT = 1 };

#define DRAWS_FILE "draws.npy"
#define RECORD_FILE "run.json"
#define SUMMARY_FILE "summary.csv"

typedef struct run_folder run_folder;

/* Claims `path`, which must be new or an empty folder, and starts draws.npy with no draws. If
 * `path` is NULL, makes the first of STEM-run, STEM-run-2, ... that is new, in the working folder.
 * The names must outlive the result. */
run_folder *run_folder_create(const char *path, const char *stem, const char *const *names,
                              size_t columns, size_t chains, metro_error *error);

const char *run_folder_path(const run_folder *folder);

/* Appends an array of shape (draws, chains, columns). Each call makes two system calls, so pass
 * blocks. Whatever fails, and whenever the process dies, the file loads with whole draws. */
metro_status run_folder_append(run_folder *folder, const double *values, size_t draws,
                               metro_error *error);

/* A member of run.json. Numbers that are not finite are written as null. */
typedef struct run_field {
    const char *key;
    enum { FIELD_TEXT, FIELD_INTEGER, FIELD_REAL, FIELD_REALS } kind;
    const char *text;
    uint64_t integer; /* For FIELD_REALS, their number. */
    double real;
    const double *reals;
} run_field;

#define TEXT_FIELD(name, value)                                                                    \
    { .key = (name), .kind = FIELD_TEXT, .text = (value) }
#define INTEGER_FIELD(name, value)                                                                 \
    { .key = (name), .kind = FIELD_INTEGER, .integer = (value) }
#define REAL_FIELD(name, value)                                                                    \
    { .key = (name), .kind = FIELD_REAL, .real = (value) }
#define REALS_FIELD(name, values, count)                                                           \
    { .key = (name), .kind = FIELD_REALS, .reals = (values), .integer = (count) }

/* Replaces run.json atomically. It gets `format`, `version`, `chains`, `draws` and `columns` as
 * well as `fields`. Readers need the text field `status`, and show `verdict` if it is there. Call
 * this with the status "running" before the first append. */
metro_status run_folder_describe(run_folder *folder, const run_field *fields, size_t count,
                                 metro_error *error);

/* Replaces summary.csv atomically. */
metro_status run_folder_summarise(run_folder *folder, const metro_summary *summary,
                                  metro_error *error);

/* Both accept NULL and release `folder`. Abandoning is for a run that failed: if it has saved no
 * draw, all that run_folder_create and its successors made is removed. */
void run_folder_close(run_folder *folder);
void run_folder_abandon(run_folder *folder);

#endif
