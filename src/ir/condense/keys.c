/* Works back from a value to the data that it rests on. */
#include "ir/condense/tables.h"

enum { MAX_INDEX_DEPTH = 6 };

static bool surrounds_site(const table *t, const block *b) {
    const block *at = t->site;
    while (at && at != b)
        at = at->parent;
    return at;
}

static bool can_be_key(const table *t, const instr *value) {
    return value->type != TYPE_VOID && is_datum(t->nest, value) &&
           surrounds_site(t, ir_scope(value));
}

/* Under a branch, the row may lie outside its matrix whenever the branch is not taken. */
bool is_row_dot(const table *t, const instr *i) {
    const instr *loop = t->nest->loop;
    return i->op == OP_DOT && surrounds_site(t, i->block) && can_be_key(t, i->args.at[DOT_ROW]) &&
           !ir_changes_in(loop, i->args.at[DOT_COLUMNS]) &&
           !ir_changes_in(loop, i->args.at[DOT_COLUMN_STRIDE]);
}

static void mark(table *t, instr_list *pending, instr *i) {
    if (!ir_changes_in(t->nest->loop, i) || t->is_needed[place_in(t->nest, i)])
        return;
    t->is_needed[place_in(t->nest, i)] = true;
    LIST_PUSH(t->nest->m->pool, *pending, i);
}

/* A slot that the nest writes must start afresh in each row. */
static void mark_slot(table *t, instr_list *pending, const slot *s) {
    if (!ir_writes_inside(t->nest->loop, s))
        return;
    const block *row_loop = t->site;
    while (!ir_is_loop(row_loop))
        row_loop = row_loop->parent;
    if (s->declared_at < row_loop->owner->position) {
        t->is_impossible = true;
        return;
    }
    mark(t, pending, s->declaration);
    for (int k = 0; k < s->writers.count; k++) {
        if (s->writers.at[k]->position <= t->site->owner->end)
            mark(t, pending, s->writers.at[k]);
    }
}

static void mark_vector(table *t, instr_list *pending, const instr *dot) {
    mark(t, pending, dot->args.at[DOT_VECTOR]);
    mark(t, pending, dot->args.at[DOT_VECTOR_STRIDE]);
    mark_slot(t, pending, dot->reads.at[1]);
}

static void mark_inputs(table *t, instr_list *pending, instr *i) {
    if (can_be_key(t, i) || is_row_dot(t, i))
        LIST_PUSH(t->nest->m->pool, t->keys, (field){.source = i});
    if (can_be_key(t, i))
        return;
    if (!surrounds_site(t, i->block))
        mark(t, pending, i->block->owner);
    if (is_row_dot(t, i)) {
        mark_vector(t, pending, i);
        return;
    }
    for (int k = 0; k < i->args.count; k++)
        mark(t, pending, i->args.at[k]);
    for (int k = 0; k < i->reads.count + i->writes.count && !is_term(t->nest, i); k++)
        mark_slot(t, pending, ir_slot_at(i, k));
}

static void follow(table *t, instr_list *pending) {
    while (pending->count)
        mark_inputs(t, pending, pending->at[--pending->count]);
}

void need(table *t, instr *value) {
    instr_list pending = {0};
    mark(t, &pending, value);
    follow(t, &pending);
}

void need_vector(table *t, const instr *dot) {
    instr_list pending = {0};
    mark_vector(t, &pending, dot);
    follow(t, &pending);
}

bool follows_index(const instr *value, const instr *loop, int depth) {
    bool follows = value == loop;
    bool is_plain = (op_is_ring(value->op) || value->op == OP_TO_REAL) && depth < MAX_INDEX_DEPTH;
    for (int k = 0; is_plain && k < value->args.count; k++)
        follows |= follows_index(value->args.at[k], loop, depth + 1);
    return follows;
}

bool keys_are_unique(const table *t) {
    for (const block *b = t->site; b != t->nest->loop->block; b = b->parent) {
        const instr *count = b->owner->args.at[0];
        bool is_told =
            !ir_is_loop(b) || (count->op == OP_CONSTANT && count->number < LEAST_WORTHWHILE_COUNT);
        for (int k = 0; k < t->keys.count; k++)
            is_told |= follows_index(t->keys.at[k].source, b->owner, 0);
        if (!is_told)
            return false;
    }
    return true;
}
