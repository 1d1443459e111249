/* The code that fills a table at set-up, and the loop that reads it in the density. */
#include <math.h>

#include "ir/array/ir.h"
#include "ir/condense/tables.h"

static bool is_block(const table *t, const field *f) {
    return f->source && !is_datum(t->nest, f->source);
}

static instr *place_field(const table *t, builder *b, field *f, instr *offset) {
    f->offset = offset;
    return IR(b, ADD, offset, is_block(t, f) ? f->source->args.at[DOT_COLUMNS] : ir_int(b, 1));
}

/* A column of ones goes first, where the table centres the others with it. */
static instr *place_columns(table *t, builder *b, bool is_keyed, instr *offset) {
    for (int is_ones = 1; is_ones >= 0; is_ones--) {
        for (int k = 0; k < t->columns.count; k++) {
            field *f = &t->columns.at[k];
            if (f->is_keyed == is_keyed && (!f->source && !f->weight) == is_ones)
                offset = place_field(t, b, f, offset);
        }
    }
    return offset;
}

static instr *value_of(builder *b, const weight *product) {
    return product ? IR(b, MUL, product->factor, value_of(b, product->next)) : ir_real(b, 1);
}

instr *as_real(builder *b, instr *value) {
    if (value->type == TYPE_BOOL)
        value = IR(b, FROM_BOOL, value);
    return value->type == TYPE_INT ? IR(b, TO_REAL, value) : value;
}

instr *from_real(builder *b, instr *value, value_type type) {
    if (type == TYPE_BOOL)
        return IR(b, NE, value, ir_real(b, 0));
    return type == TYPE_INT ? IR(b, TO_INT, value) : value;
}

static void store_field(const table *t, slot *row, const field *f, instr *scale) {
    builder b = ir_at_end(t->nest->m, t->site);
    instr *factor = IR(&b, MUL, scale, value_of(&b, f->weight));
    instr *at = f->offset, *datum = f->source ? f->source : ir_real(&b, 1);
    if (is_block(t, f)) {
        instr *k = ir_open_range(&b, f->source->args.at[DOT_COLUMNS]);
        at = IR(&b, ADD, at, k);
        datum = ir_dot_datum(&b, f->source, k);
    }
    ir_write(&b, OP_STORE, row, IR(&b, MUL, factor, as_real(&b, datum)), at);
}

/* A negative weight on a square has a root of NaN, for which the table gives up. So does a row with
 * an integer key that no real can hold. */
static void add_row(const table *t, int number, slot *row, instr *const *shape) {
    module *m = t->nest->m;
    builder b = ir_at_end(m, t->site);
    instr *scale = IR(&b, SQRT, value_of(&b, t->square_weight));
    for (int k = 0; k < t->keys.count; k++) {
        instr *key = t->keys.at[k].source;
        store_field(t, row, &t->keys.at[k], ir_real(&b, 1));
        if (key->type == TYPE_INT)
            scale = IR(&b, SELECT, IR(&b, LT, IR(&b, ABS, as_real(&b, key)), ir_real(&b, 0x1p53)),
                       scale, ir_real(&b, NAN));
    }
    for (int k = 0; k < t->columns.count; k++)
        store_field(t, row, &t->columns.at[k], scale);
    instr *add = ir_add(&b, OP_ADD_ROW, TYPE_VOID);
    add->number = number;
    LIST_PUSH(m->pool, add->reads, row);
    for (; *shape; shape++)
        ir_add_argument(m, add, *shape);
}

instr *fill_table(table *t, int number, builder *after) {
    module *m = t->nest->m;
    builder b = ir_before(m, t->nest->loop), each_row = ir_at_end(m, t->site);
    instr *keys = ir_int(&b, 0);
    for (int k = 0; k < t->keys.count; k++)
        keys = place_field(t, &b, &t->keys.at[k], keys);
    instr *keyed_end = place_columns(t, &b, true, keys);
    t->width = place_columns(t, &b, false, keyed_end);
    add_row(t, number, ir_buffer(&b, TYPE_REAL, t->width, NULL),
            (instr *const[]){keys, IR(&b, SUB, t->width, keys), IR(&b, SUB, keyed_end, keys),
                             ir_int(&b, t->square > 0), NULL});
    slot *seen = ir_cell(&b, ir_real(&b, 0));
    ir_write(&each_row, OP_ADD_TO, seen, ir_real(&b, 1), NULL);

    t->rows = ir_new_slot(m, TYPE_REAL, STORAGE_GLOBAL, true);
    t->rows->global = GLOBAL_TABLES + number;
    t->count = ir_add(after, OP_CONDENSE, TYPE_REAL);
    t->count->number = number;
    LIST_PUSH(m->pool, t->count->reads, t->rows);
    return ir_load(after, seen, NULL);
}

instr *dot_on_table(const table *t, builder *b, instr *dot, instr *offset) {
    instr *row = IR(b, ADD, t->row_start, offset), *copy = ir_copy(b, dot);
    copy->reads.at[0] = t->rows;
    copy->args.at[DOT_ROW] = row;
    copy->args.at[DOT_COLUMN_STRIDE] = ir_int(b, 1);
    return copy;
}

static const field *key_from(const table *t, const instr *source) {
    for (int k = 0; t && k < t->keys.count; k++) {
        if (t->keys.at[k].source == source)
            return &t->keys.at[k];
    }
    return NULL;
}

void copy_marked(const loop_nest *nest, builder *b, const bool *is_marked, const table *keyed_by) {
    for (int at = 0; at < nest->all.count; at++) {
        instr *i = nest->all.at[at];
        if (!is_marked[at])
            continue;
        const instr *outer = at ? i->block->owner->copy : NULL;
        builder into = outer && outer->body ? ir_at_end(b->m, outer->body) : *b;
        const field *key = key_from(keyed_by, i);
        if (!key)
            ir_copy(&into, i);
        else if (is_block(keyed_by, key))
            dot_on_table(keyed_by, &into, i, key->offset);
        else
            i->copy = from_real(
                b, ir_load(b, keyed_by->rows, IR(b, ADD, keyed_by->row_start, key->offset)),
                i->type);
    }
}

void walk_table(table *t, builder *b) {
    instr *row = ir_open_range(b, IR(b, TO_INT, t->count));
    t->row_start = IR(b, MUL, row, t->width);
    copy_marked(t->nest, b, t->is_needed, t);
    express_terms(t, b);
    ir_forget_copies(t->nest->loop);
    ir_close_range(b);
}
