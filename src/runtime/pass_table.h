/* Sorts the passes of a loop into classes by their keys, which are sequences of any length. A key
 * is kept as a hash of 128 bits. */
#ifndef METRO_RUNTIME_PASS_TABLE_H
#define METRO_RUNTIME_PASS_TABLE_H

#include <stdbool.h>
#include <stddef.h>

/* What set-up tells a table. The loop's end is one more PASS_STARTS. */
typedef enum pass_event {
    PASS_STARTS = 1,
    PASS_KEY,   /* The next value of the key. */
    PASS_STRAYS /* It touches what is not its own, so no two passes may merge. */
} pass_event;

/* Classes are in the order of their first passes, and all numbers count from 0. */
enum { CLASS_FIRST_PASS, CLASS_SIZE, CLASS_FIELDS };

enum { PASS_BATCH = 16 };

/* Starts as {0}. */
typedef struct pass_table {
    struct pass_hash *hashes;
    size_t starts, capacity;
    double waiting[PASS_BATCH]; /* The hash of the key so far, and then its later values. */
    size_t waiting_count;
    bool has_strays, lacks_memory;
    /* When finished: the fields of each class, the class of each pass, and the count of classes. */
    double *classes;
} pass_table;

void pass_table_note(pass_table *table, pass_event event, double value);

/* Returns the number of classes, or infinity if memory ran out. */
double pass_table_finish(pass_table *table);
void pass_table_free(pass_table *table);

#endif
