#ifndef METRO_IO_CSV_TABLE_H
#define METRO_IO_CSV_TABLE_H

#include "io/csv/layout.h"
#include "io/csv/numbers.h"
#include "target/table.h"

/* If `variable` is set the table fills that alone, and needs no header. */
metro_status csv_read_table(metro_data *data, const char *variable, const source *file,
                            metro_error *error);

enum { RECENT_WORDS = 2048 };

typedef struct recent_word {
    const data_column *column;
    size_t offset;
} recent_word;

typedef struct column_state {
    decimal_mark seen;
    char quick_mark; /* With which a number needs no more thought; at first none. */
    bool has_numbers;
    const char *fault;
} column_state;

typedef struct table_reader {
    csv_file file;
    csv_layout layout;
    data_table *table;
    column_state *states;
    size_t header_width;
    size_t empty_rows, comments, blank_line; /* The last is pending, in a file of one column. */
    size_t mark_capacity;
    bool must_repeat; /* Text turned up below numbers, whose spelling is gone. */
    recent_word recent[RECENT_WORDS];
    text faults;
    size_t fault_count;
    metro_error refusal;
} table_reader;

/* doubts.c, for a table that has been read. */

/* Gives a fault to each column whose decimal mark is in doubt. False if memory has run out. */
bool csv_settle_marks(table_reader *r);
metro_status csv_refuse_doubts(const table_reader *r, metro_error *error);

#endif
