/* Tables among the data. Which column fills which variable is settled when they meet a model. */
#ifndef METRO_TARGET_TABLE_H
#define METRO_TARGET_TABLE_H

#include "base/arena.h"
#include "base/names.h"
#include "base/text.h"
#include "target/data.h"

/* What a file or a column has shown of its decimal mark. Starts as {0}. */
typedef struct decimal_mark {
    char mark;
    bool certain; /* Some number, such as 0.125 but not 1.250, cannot be a whole one in groups. */
    size_t line;  /* Where it first came, */
    char example[8]; /* and the start of that cell. */
} decimal_mark;

typedef struct data_column {
    const char *name;
    double *values; /* A number, or for text its offset in `words`. NaN if it is missing. */
    bool is_text;
    bool names_rows;    /* It is an index, and fills no variable unless it is asked for. */
    bool is_unordered;  /* The order of its levels means nothing. */
    text words;         /* End to end, each terminated. */
    size_t level_count; /* So many of the first words are its levels, in their order. */
    /* A file's first word for a missing value, such as "NA"; or "". The NaN of a cell that is spelt
     * otherwise is negative. */
    char missing_word[16];
    decimal_mark decimals;
    const char *fault; /* Only the column's use makes that an error. */
} data_column;

/* From `row` on, each row takes the next line. */
typedef struct line_mark {
    size_t row, line;
} line_mark;

typedef struct data_table {
    struct data_table *next;
    arena pool; /* Holds all but the columns' values and words, and the marks. */
    const char *name;
    const char *variable; /* The one variable that all its columns fill; or NULL. */
    const char *note;     /* On what was passed over in reading it; or NULL. */
    bool has_header;
    size_t rows, column_count;
    data_column *columns;
    name_set names;        /* Of the columns, each once; */
    data_column **by_name; /* and the first column of each name. */
    line_mark *marks;      /* None, if it came from no file. */
    size_t mark_count;
} data_table;

/* What the user said of columns: the `words` fill the variable `name`, or else the column `name` is
 * a factor, with any `words` as its levels, or else it holds labels. */
typedef struct column_rule {
    struct column_rule *next;
    const char *name, **words;
    size_t count;
} column_rule;

struct metro_data {
    data_variable **variables; /* In the order of `names`. */
    name_set names;
    data_table *tables;
    column_rule *rules, *factors, *labels;
    bool has_no_margins; /* The user says that no row is one of totals. */
    arena pool;
    struct data_demand *demand; /* Set if variables are fetched as they are asked for. */
};

/* Adds a table with no rows to `data`, which frees it. Its columns have no names or values yet. */
data_table *table_new(metro_data *data, const char *name, size_t column_count);

/* R and pandas give row names no heading; pandas and readr make one up when they read them back. */
bool heads_row_names(const char *name);

/* Names a column and makes room for `rows` values. False if memory runs out. */
bool table_start_column(data_table *table, size_t index, const char *name, size_t rows);

/* Takes the latest table out of `data`, after a failure. */
void table_withdraw(metro_data *data);

/* Stores a word, and returns the value that stands for it. Check `words.failed` at the end. */
double column_add_word(data_column *column, const char *chars, size_t length);

/* Of a row that is not missing. */
static inline const char *column_word(const data_column *column, size_t row) {
    return column->words.chars + (size_t)column->values[row];
}

/* "data.csv:7", or the table's name alone. */
const char *table_place(arena *pool, const data_table *table, size_t row);

#endif
