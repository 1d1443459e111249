/* Finds the header of a CSV file of draws, and tells what each column is for. */
#ifndef METRO_IO_CSV_HEADER_H
#define METRO_IO_CSV_HEADER_H

#include "base/arena.h"
#include "io/csv/records.h"

typedef enum column_role {
    ROLE_VARIABLE,
    ROLE_CHAIN,
    ROLE_ITERATION,
    ROLE_ROW_NAME, /* R's and pandas's first column. */
    ROLE_REMARK    /* Left out, since it starts with words or nothing. It must hold no number. */
} column_role;

typedef struct csv_header {
    size_t line; /* Or 0, if the file has no header and its columns are named by position. */
    size_t first_row_line;
    size_t width;
    const char **names, **first_values;
    column_role *roles;
} csv_header;

/* Leaves the file at its start. */
metro_status csv_find_header(csv_file *file, arena *memory, csv_header *header, metro_error *error);

#endif
