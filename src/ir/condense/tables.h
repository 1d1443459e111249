/* A row is one pass through a block of a loop nest, and its data are the values there that set-up
 * can compute. A term of the log density is written as
 *
 *     sum over j of d_j g_j(parameters; key)    or    (sum over j of d_j g_j(parameters; key))^2,
 *
 * where the columns d_j are the data in which it is linear, and the key holds the other data. Rows
 * with one key then condense into a few rows of the same form (runtime/row_table.h). */
#ifndef METRO_IR_CONDENSE_TABLES_H
#define METRO_IR_CONDENSE_TABLES_H

#include "ir/loop/passes.h"

/* Each part of a nest reads all of it, so the first bounds the time. A loop that is surely shorter
 * than the second gains little. */
enum { MAX_NEST_SIZE = 20000, LEAST_WORTHWHILE_COUNT = 8 };

/* What is known of an instruction in a nest. */
typedef struct note {
    instr *leader; /* Shared by all that work together on the parameters. */
    int size;      /* Of the sums and products between the value and data, as a tree; or 0. */
    int squares;   /* The squared linear forms among its terms. */
} note;

/* An outermost loop. Instructions made after the nest was opened count as outside it. */
typedef struct loop_nest {
    module *m;
    instr *loop;
    instr_list all; /* The loop, and what it holds. */
    note *notes;
} loop_nest;

/* A product of data. NULL is 1. */
typedef struct weight {
    instr *factor;
    const struct weight *next;
} weight;

/* A datum times a weight; or, for an OP_DOT, its row of data times a weight. */
typedef struct field {
    instr *source; /* NULL is 1. */
    const weight *weight;
    bool is_keyed; /* What multiplies this column may depend on the key. */
    instr *offset; /* Within a row of the table. */
} field;

typedef LIST(field) field_list;

typedef struct table {
    const loop_nest *nest;
    block *site;        /* Each pass through it is a row. */
    instr_list effects; /* Its terms and checks. */
    int square;         /* Which squared form of the one term it is for, from 1; 0 for the rest. */
    const weight *square_weight;
    field_list keys, columns;
    bool *is_needed; /* By place in the nest: a key, or a step from the keys to the effects. */
    bool is_impossible;

    slot *rows;
    instr *width, *count;
    instr *row_start; /* While the loop over the table is being built; else NULL. */
} table;

static inline int place_in(const loop_nest *nest, const instr *i) {
    return i->position - nest->loop->position;
}

static inline bool is_datum(const loop_nest *nest, const instr *value) {
    return ir_changes_in(nest->loop, value) && data_decide(value);
}

static inline bool writes_outside(const loop_nest *nest, const instr *i) {
    return i->writes.count && ir_slot(i)->declared_at < nest->loop->position;
}

/* It adds to the log density, or to a cell from outside whose roundings do not matter. */
static inline bool is_term(const loop_nest *nest, const instr *i) {
    if (i->op != OP_ADD_TO || !writes_outside(nest, i))
        return i->op == OP_TARGET;
    const slot *sum = ir_slot(i);
    return !sum->is_buffer && sum->type == TYPE_REAL && sum->varying && !sum->exactness;
}

/* keys.c */

/* Makes `value` a key, or has the loop over the table compute it from keys. */
void need(table *t, instr *value);

/* The same for all of an OP_DOT but its row. */
void need_vector(table *t, const instr *dot);

/* Whether the table can hold the row of this instruction, if it is an OP_DOT. */
bool is_row_dot(const table *t, const instr *i);

/* Whether the loop's index enters the value through sums and products. Call it with a depth of 0.
 */
bool follows_index(const instr *value, const instr *loop, int depth);

/* Whether the keys tell every row apart, whatever the data. */
bool keys_are_unique(const table *t);

/* columns.c */

void measure_forms(const loop_nest *nest);

/* Finds the keys and columns. */
void plan_table(table *t);

/* Adds the terms to the loop over the table, after the copies of what they need. */
void express_terms(table *t, builder *b);

/* rows.c */

instr *as_real(builder *b, instr *value);
instr *from_real(builder *b, instr *value, value_type type);

/* Has the nest fill the table numbered so, and sets its count at `after`. Returns how many rows
 * went in. */
instr *fill_table(table *t, int number, builder *after);

/* The loop over the table. */
void walk_table(table *t, builder *b);

/* A copy of an OP_DOT that takes its row from the table. */
instr *dot_on_table(const table *t, builder *b, instr *dot, instr *offset);

/* Copies what is marked, in order. A block whose owner is not marked merges into the builder's. */
void copy_marked(const loop_nest *nest, builder *b, const bool *is_marked, const table *keyed_by);

#endif
