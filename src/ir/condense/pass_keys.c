/* The key of a pass: each datum that its work on the parameters takes, and each decision of the
 * data on whether or how often a part of that work runs. */
#include "ir/condense/passes.h"
#include "runtime/pass_table.h"

/* A view that spans more elements than this is told by its offset, since it may be a column. */
enum { LONGEST_VIEW = 1024 };

static void add_key(mergeable *p, instr *value) {
    const loop_nest *nest = &p->nest;
    bool is_inner_index = value->op == OP_FOR && value != nest->loop; /* Its count is a key. */
    if (!is_datum(nest, value) || is_inner_index || p->is_key[place_in(nest, value)])
        return;
    p->is_key[place_in(nest, value)] = true;
    LIST_PUSH(nest->m->pool, p->keys, value);
}

/* A call takes an array as its buffer and then a cell with its offset. If input k is such an array
 * of data, returns the store of that offset. */
static instr *offset_of_data(const mergeable *p, const instr *call, int k) {
    const slot *array = call->reads.at[k];
    if (ir_is_solve(call) || call->block->mask_depth || !array->is_buffer || array->varying ||
        !ir_is_steady(p->nest.loop, array))
        return NULL;
    const slot *cell = call->reads.at[k + 1];
    instr *store = cell->writers.count == 1 && cell->reader_count == 1 ? cell->writers.at[0] : NULL;
    bool is_own = store && store->op == OP_STORE && store->block == call->block;
    for (int n = 0; n < call->args.count; n++)
        is_own &= !call->args.at[n]->varying;
    return is_own && is_datum(&p->nest, store->args.at[0]) ? store : NULL;
}

static bool has_row_of_data(const instr *i) {
    return i->op == OP_DOT && !i->block->mask_depth && !i->args.at[DOT_ROW]->varying &&
           !i->args.at[DOT_COLUMNS]->varying && !i->args.at[DOT_COLUMN_STRIDE]->varying;
}

/* The other arguments of a check are for its message, which the first pass of a class gives. */
static bool argument_counts(mergeable *p, instr *i, int k) {
    if (i->op == OP_CHECK)
        return k == 0;
    if (i->op == OP_CALL)
        return ir_is_solve(i);
    if (k == DOT_ROW && has_row_of_data(i) && is_datum(&p->nest, i->args.at[k])) {
        LIST_PUSH(p->nest.m->pool, p->readers, i);
        return false;
    }
    if (k == i->args.count - 1 && ir_is_access(i) && row_array_of(p, ir_slot(i))) {
        LIST_PUSH(p->nest.m->pool, p->row_accesses, i);
        return false;
    }
    return true;
}

static void follow(mergeable *p, instr_list *pending, instr *i) {
    if (!ir_is_inside(p->nest.loop, i) || p->is_followed[place_in(&p->nest, i)])
        return;
    p->is_followed[place_in(&p->nest, i)] = true;
    LIST_PUSH(p->nest.m->pool, *pending, i);
}

/* A slot of data that is read whole, or under a mask, is known by what is written to it. */
static void find_keys_of(mergeable *p, instr_list *pending, instr *i) {
    follow(p, pending, i->block->owner);
    if (i->op == OP_WHILE && data_decide(i)) {
        add_key(p, i);
        return;
    }
    for (int k = 0; k < i->args.count; k++) {
        if (argument_counts(p, i, k))
            add_key(p, i->args.at[k]);
    }
    for (int k = 0; k < i->reads.count; k++) {
        const slot *s = i->reads.at[k];
        for (int w = 0; !s->varying && w < s->writers.count; w++)
            follow(p, pending, s->writers.at[w]);
    }
}

static void find_views(mergeable *p, instr *call) {
    for (int k = 0; k < call->reads.count; k++) {
        const instr *store = offset_of_data(p, call, k);
        if (store)
            p->is_followed[place_in(&p->nest, store)] = true;
    }
    LIST_PUSH(p->nest.m->pool, p->readers, call);
}

bool find_pass_keys(mergeable *p) {
    const loop_nest *nest = &p->nest;
    instr_list pending = {0};
    p->is_followed = ARENA_ARRAY(nest->m->pool, bool, nest->all.count);
    p->is_key = ARENA_ARRAY(nest->m->pool, bool, nest->all.count);
    EACH_INSIDE(i, nest->loop) {
        if (i->op == OP_CALL)
            find_views(p, i);
    }
    EACH_INSIDE(i, nest->loop) {
        if (!data_decide(i))
            follow(p, &pending, i);
    }
    while (pending.count)
        find_keys_of(p, &pending, pending.at[--pending.count]);
    for (int k = 0; k < p->keys.count; k++) {
        if (follows_index(p->keys.at[k], nest->loop, 0))
            return false;
    }
    return true;
}

static void tell(const mergeable *p, builder *b, pass_event event, instr *value) {
    instr *real = value ? as_real(b, value) : ir_real(b, 0);
    instr *telling = ir_effect(b, OP_NOTE_PASS, ir_int(b, event));
    ir_add_argument(b->m, telling, real);
    telling->number = p->table;
}

static void note_key(const mergeable *p, instr *key) {
    builder b = ir_following(p->nest.m, key);
    if (key->op != OP_WHILE) {
        tell(p, &b, PASS_KEY, key);
        return;
    }
    tell(p, &b, PASS_KEY, ir_real(&b, 0));
    b = ir_before(p->nest.m, key->body->first);
    tell(p, &b, PASS_KEY, ir_real(&b, 1));
}

static void note_view(const mergeable *p, builder b, slot *array, instr *offset, instr *reach) {
    instr *span = IR(&b, SUB, reach, offset), *is_long = IR(&b, LT, ir_int(&b, LONGEST_VIEW), span);
    tell(p, &b, PASS_KEY, span = IR(&b, GREATER, span, ir_int(&b, 0)));
    tell(p, &b, PASS_KEY, IR(&b, SELECT, is_long, offset, ir_int(&b, 0)));
    instr *k = ir_open_range(&b, IR(&b, SELECT, is_long, ir_int(&b, 0), span));
    tell(p, &b, PASS_KEY, ir_load(&b, array, IR(&b, ADD, offset, k)));
}

static void note_reader(const mergeable *p, instr *i) {
    builder b = ir_before(p->nest.m, i);
    if (i->op == OP_DOT) {
        instr *k = ir_open_range(&b, i->args.at[DOT_COLUMNS]);
        tell(p, &b, PASS_KEY, ir_dot_datum(&b, i, k));
        return;
    }
    for (int k = 0, arrays = 0; k < i->reads.count; arrays += i->reads.at[k++]->is_buffer) {
        const instr *store = offset_of_data(p, i, k);
        if (store)
            note_view(p, b, i->reads.at[k], store->args.at[0], i->args.at[arrays]);
    }
}

builder before_mask(const mergeable *p, instr *i) {
    while (i->block->mask_depth)
        i = i->block->owner;
    return ir_before(p->nest.m, i);
}

void note_stray_if(const mergeable *p, builder b, instr *condition) {
    ir_open(&b, OP_IF, condition);
    tell(p, &b, PASS_STRAYS, NULL);
}

static void note_row_place(const mergeable *p, instr *access) {
    instr *width = row_array_of(p, ir_slot(access))->width;
    builder b = before_mask(p, access);
    instr *column = IR(&b, SUB, ir_subscript(access), IR(&b, MUL, p->nest.loop, width));
    tell(p, &b, PASS_KEY, column);
    note_stray_if(p, b, IR(&b, OR, IR(&b, LT, column, ir_int(&b, 0)), IR(&b, LE, width, column)));
}

void note_pass_keys(const mergeable *p, builder *after) {
    for (int k = 0; k < p->keys.count; k++)
        note_key(p, p->keys.at[k]);
    for (int k = 0; k < p->readers.count; k++)
        note_reader(p, p->readers.at[k]);
    for (int k = 0; k < p->row_accesses.count; k++)
        note_row_place(p, p->row_accesses.at[k]);
    builder start = ir_before(p->nest.m, p->nest.loop->body->first);
    tell(p, &start, PASS_STARTS, NULL);
    tell(p, after, PASS_STARTS, NULL);
}
