/* The records of a CSV file, whose cells are parted by commas, semicolons, tabs, bars or spaces. */
#ifndef METRO_IO_CSV_RECORDS_H
#define METRO_IO_CSV_RECORDS_H

#include <csv.h>

#include "io/source.h"

typedef struct csv_place {
    const char *at;
    size_t line; /* From 1. */
} csv_place;

typedef struct csv_file {
    source text;
    char delimiter;
    csv_place next; /* The start of a line. It may be set back to an earlier one. */
    struct csv_parser parser;

    /* The latest record, with spaces around cells and empty cells at its end removed. */
    size_t line;
    text cells; /* End to end, each terminated. */
    size_t cell_count;
    size_t width; /* With the empty cells at the end. */
    bool complete;
} csv_file;

/* Close the file even on failure. */
metro_status csv_file_open(csv_file *file, const char *path, metro_error *error);
void csv_file_start(csv_file *file); /* Instead, if `text` is set and the rest is zero. */
void csv_file_close(csv_file *file);

static inline bool csv_at_end(const csv_file *file) {
    return file->next.at == file->text.end;
}

bool csv_at_comment(const csv_file *file);

/* Moves on to the next line, from anywhere in this one. */
void csv_leave_line(csv_file *file, const char *from);

/* Goes back to the start of a line, even after a fault. */
void csv_restart(csv_file *file, csv_place place, char delimiter);

metro_status csv_read_record(csv_file *file, metro_error *error);

/* Returns the cell after this one. The first is file->cells.chars. */
const char *csv_next_cell(const char *cell);

/* "PATH:LINE: ...", for the latest record. */
metro_status csv_fail(const csv_file *file, metro_error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
