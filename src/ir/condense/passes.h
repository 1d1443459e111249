/* A pass of a loop does the same work on the parameters as another if the same data enter that
 * work. Those data, in order, are its key. Set-up sorts the passes into classes by their keys
 * (runtime/pass_table.h), and the density runs the first pass of each class. */
#ifndef METRO_IR_CONDENSE_PASSES_H
#define METRO_IR_CONDENSE_PASSES_H

#include "ir/condense/tables.h"

/* An array from outside the loop, of which pass i writes the elements from i * width on. */
typedef struct row_array {
    slot *storage;
    instr *width;
    int store_depth; /* In loops, of the deepest. */
} row_array;

typedef struct mergeable {
    loop_nest nest; /* With no notes. */
    LIST(row_array) arrays;
    slot_list working, running,
        saved; /* See outer_slots.c. Each running cell has a saved buffer. */
    bool has_terms, has_calls;
    int table;

    /* From find_pass_keys. */
    instr_list keys;
    instr_list readers;      /* The products and calls whose key is the data that they point at. */
    instr_list row_accesses; /* Their key is the place within the row. */
    bool *is_followed, *is_key; /* By place in the nest. */
} mergeable;

static inline row_array *row_array_of(const mergeable *p, const slot *s) {
    for (int k = 0; k < p->arrays.count; k++) {
        if (p->arrays.at[k].storage == s)
            return &p->arrays.at[k];
    }
    return NULL;
}

/* pass_keys.c */

/* False if the keys would tell every pass apart, whatever the data. */
bool find_pass_keys(mergeable *p);

/* Has the loop tell its table the keys; and ends the table at `after`. */
void note_pass_keys(const mergeable *p, builder *after);

/* Before `i`, or before the outermost branch or loop on the parameters that holds it. */
builder before_mask(const mergeable *p, instr *i);

void note_stray_if(const mergeable *p, builder b, instr *condition);

/* outer_slots.c */

/* False if there are too many. */
bool find_outer_slots(mergeable *p);

/* Whether `s` is one of them, and set-up can follow what `i` does with it. */
bool is_outer_access(const mergeable *p, const instr *i, const slot *s);

void watch_outer_slots(mergeable *p);

/* These give the slots their copies, at the start of a copy of the pass. */
void restore_running_cells(const mergeable *p, builder *b, instr *pass);
void renew_working_space(const mergeable *p, builder *b);

/* row_arrays.c */

/* Notes an access in the loop to an array that the loop writes. False if it is not by rows. */
bool note_row_access(mergeable *p, const instr *access);

/* Whether the arrays can make do with a row for each class. */
bool can_share_rows(const mergeable *p);

/* For the copy of such an access, which runs for the class `row`. */
instr *subscript_in_row(const mergeable *p, builder *b, const instr *access, instr *row);

/* Allocates the arrays at `after`, and sends later loads to the rows of their classes. */
void share_rows(const mergeable *p, builder *after, slot *class_table, instr *classes);

/* merge_passes.c. Each merges those that it can of some outermost loops, after find_varying. */

/* The loops that fill arrays by rows. Returns the number of tables that they take. */
int merge_filling_passes(module *m, instr_list loops);

/* The loops that only check, and add to sums. */
void merge_adding_passes(module *m, instr_list loops, int tables);

#endif
