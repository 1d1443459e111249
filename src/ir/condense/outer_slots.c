/* Variables that are declared before a loop and that its passes change, other than sums and rows.
 *
 * Working space must be written by each pass before that pass reads it. Set-up checks this, with a
 * shadow that holds the pass that last wrote each element. A running cell of data, such as a
 * position in a ragged array, is saved at the start of each pass. */
#include "ir/condense/passes.h"
#include "runtime/pass_table.h"

/* Each takes a reading of the loop. */
enum { MOST_OUTER_SLOTS = 256 };

static int reads_inside(const instr *loop, const slot *s) {
    int count = 0;
    EACH_INSIDE(i, loop) {
        for (int k = 0; k < i->reads.count && i->op != OP_ADD_ROW; k++)
            count += i->reads.at[k] == s;
    }
    return count;
}

static bool has_known_size(const instr *loop, const slot *s) {
    const instr *allocation = s->allocation;
    return !s->is_buffer ||
           (allocation && allocation->op == OP_ALLOCATE && allocation->position < loop->position &&
            !allocation->args.at[0]->varying);
}

bool find_outer_slots(mergeable *p) {
    const loop_nest *nest = &p->nest;
    slot_list written = {0};
    EACH_INSIDE(i, nest->loop) {
        if (writes_outside(nest, i) && !ir_lists(written, ir_slot(i)))
            LIST_PUSH(nest->m->pool, written, ir_slot(i));
        if (written.count > MOST_OUTER_SLOTS)
            return false;
    }
    for (int k = 0; k < written.count; k++) {
        slot *s = written.at[k];
        int reads = s->storage == STORAGE_LOCAL ? reads_inside(nest->loop, s) : 0;
        if (reads && !s->varying && !s->is_buffer)
            LIST_PUSH(nest->m->pool, p->running, s);
        else if (reads && s->varying && reads == s->reader_count && has_known_size(nest->loop, s))
            LIST_PUSH(nest->m->pool, p->working, s);
    }
    return true;
}

static bool has_known_place(const instr *access) {
    const instr *subscript = ir_subscript(access);
    return !subscript || (!subscript->varying && !access->block->mask_depth);
}

bool is_outer_access(const mergeable *p, const instr *i, const slot *s) {
    if (ir_lists(p->running, s))
        return data_decide(i) && ir_is_access(i);
    return ir_lists(p->working, s) && ir_is_access(i) && (i->op == OP_STORE || has_known_place(i));
}

/* A store that only some lanes may run does not count. */
static void shadow_access(const mergeable *p, instr *i, slot *shadow) {
    builder b = before_mask(p, i);
    if (i->op != OP_STORE)
        note_stray_if(p, b, IR(&b, NE, ir_load(&b, shadow, ir_subscript(i)), p->nest.loop));
    else if (!i->block->mask_depth && has_known_place(i))
        ir_write(&b, OP_STORE, shadow, p->nest.loop, ir_subscript(i));
}

void watch_outer_slots(mergeable *p) {
    const loop_nest *nest = &p->nest;
    builder before = ir_before(nest->m, nest->loop);
    for (int k = 0; k < p->working.count; k++) {
        const slot *s = p->working.at[k];
        instr *none = ir_int(&before, -1);
        slot *shadow = s->is_buffer ? ir_buffer(&before, TYPE_INT, s->allocation->args.at[0], none)
                                    : ir_cell(&before, none);
        for (int at = 1; at < nest->all.count; at++) {
            if (ir_is_access(nest->all.at[at]) && ir_slot(nest->all.at[at]) == s)
                shadow_access(p, nest->all.at[at], shadow);
        }
    }
    builder start = ir_before(nest->m, nest->loop->body->first);
    for (int k = 0; k < p->running.count; k++) {
        slot *saved = ir_buffer(&before, TYPE_REAL, nest->loop->args.at[0], NULL);
        instr *value = as_real(&start, ir_load(&start, p->running.at[k], NULL));
        ir_write(&start, OP_STORE, saved, value, nest->loop);
        LIST_PUSH(nest->m->pool, p->saved, saved);
    }
}

void restore_running_cells(const mergeable *p, builder *b, instr *pass) {
    for (int k = 0; k < p->running.count; k++) {
        instr *value = IR(b, ONCE, ir_load(b, p->saved.at[k], pass));
        p->running.at[k]->copy = ir_cell(b, from_real(b, value, p->running.at[k]->type));
    }
}

void renew_working_space(const mergeable *p, builder *b) {
    for (int k = 0; k < p->working.count; k++) {
        slot *s = p->working.at[k];
        s->copy = s->is_buffer ? ir_buffer(b, s->type, s->allocation->args.at[0], NULL)
                               : ir_declare(b, s->type, false);
    }
}
