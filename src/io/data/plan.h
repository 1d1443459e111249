/* Settles where each of a model's data variables gets its values: from a variable of its name,
 * from columns, or, for a size, from the shapes and levels of the others. */
#ifndef METRO_IO_DATA_PLAN_H
#define METRO_IO_DATA_PLAN_H

#include "target/levels.h"
#include "target/need.h"
#include "target/table.h"

/* The distinct words of the columns that share a counter. */
typedef struct level_group {
    struct level_group *next;
    int first; /* The need after which it is named. */
    name_set words;
    size_t fixed_count;   /* So many of the first words keep their order. */
    size_t ordered_count; /* So many of them were given an order that means something. */
    bool is_disputed;     /* Two lists of levels disagree. */
    bool is_ordered;      /* The input settles the order of them all. */
    size_t *codes;        /* From 1, for each word. */
    const char **labels;  /* In the order of the codes. */
} level_group;

typedef struct data_source {
    bool is_given;
    const char *fault;   /* One or more lines, or NULL. */
    const char *absence; /* If it is not given: a message, should that matter. */
    const char *origin;
    int rank;
    size_t shape[MAX_RANK], count;

    const double *values; /* Or else: */
    const data_table *table;
    const data_column **columns; /* NULL stands for a column of ones. */
    size_t width;
    bool is_named; /* The columns' names are worth showing as labels. */
    bool is_headed_by_levels;
    bool is_transposed;     /* Rows of the table go along the second dimension. */
    level_group *levels;    /* That code its column, or that it counts. */
    const data_column *key; /* If set, it takes one row for each value of this column: */
    const size_t *rows;     /* these. */
} data_source;

/* Starts as {.data, .needs, .count, .levels}. `data` may be NULL. */
typedef struct data_plan {
    const metro_data *data;
    const data_need *needs;
    int count;
    bool is_partial;       /* The model has other needs too. */
    metro_levels **levels; /* Added to, and made if it is NULL, where there are any. */

    data_source *sources; /* One for each need. */
    text faults;          /* Those that belong to no need. */
    text notes;           /* Lines, each with its newline. */
    const char *inferred; /* The one of them that lists inferred sizes, or NULL. */
    level_group *groups;
    name_set scratch;
    arena pool;
} data_plan;

/* Fails only if memory runs out. Release the plan even then. */
metro_status plan_make(data_plan *plan, metro_error *error);

/* For a partial plan, once all the needs are known: only finds what was given in vain, and
 * rows that cannot be paired. */
metro_status plan_check_requests(data_plan *plan, metro_error *error);

void plan_free(data_plan *plan);

/* Moves the levels and the notes to a target. False if memory runs out. */
bool tell_target(metro_target *target, metro_levels **levels, text *notes);

/* The one of the user's rules that is about the column, or NULL. */
const column_rule *rule_on(const column_rule *rule, const data_table *table,
                           const data_column *column);

data_source source_of_variable(const data_variable *variable);

/* Of a source that is given and has no fault. The last index runs fastest. */
void source_copy(const data_source *supply, double *values);

/* The file, and the line if there is one, that an element came from. */
const char *source_place(arena *pool, const data_source *supply, size_t element);

#endif
