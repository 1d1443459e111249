/* Where the table lies in a CSV file as people save it: under titles, with or without row names. */
#ifndef METRO_IO_CSV_LAYOUT_H
#define METRO_IO_CSV_LAYOUT_H

#include "io/csv/records.h"

/* The delimiter of a file of one column, in which a comma or a space is part of the cell. */
enum { NO_DELIMITER = '\x1F' };

typedef enum cell_kind { CELL_MISSING, CELL_NUMBER, CELL_TEXT } cell_kind;

/* Of a cell without padding. */
cell_kind kind_of_cell(const char *cell);

/* Removes no-break spaces around a cell, and turns a leading minus sign U+2212 into a hyphen. */
char *tidy_cell(char *cell);

typedef struct csv_layout {
    csv_place start; /* Of the header, or of the first row if there is none. */
    size_t hashes;   /* The characters of a comment mark before the header. */
    size_t width;    /* Of most rows. */
    bool has_header;
    bool has_numbers;   /* In the header. */
    bool has_row_names; /* That the header has no cell for. */
    size_t title_lines;
} csv_layout;

/* May change the file's delimiter. */
metro_status csv_find_layout(csv_file *file, csv_layout *layout, metro_error *error);

#endif
