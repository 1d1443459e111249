/* Marks what the effects of a program depend on, and removes the rest. */
#include "ir/loop/passes.h"

typedef struct marker {
    module *m;
    instr_list pending;
} marker;

static void mark(marker *work, instr *i) {
    if (i && !i->live && i->op != OP_CONSTANT) {
        i->live = true;
        LIST_PUSH(work->m->pool, work->pending, i);
    }
}

static void mark_slot(marker *work, slot *s) {
    if (s->live)
        return;
    s->live = true;
    for (int k = 0; k < s->writers.count; k++)
        mark(work, s->writers.at[k]);
}

static void mark_inputs(marker *work, instr *i) {
    mark(work, i->block->owner);
    if (i->at_setup)
        return;
    mark(work, i->partner);
    if (i->op == OP_FIELD)
        mark(work, i->args.at[0]->partner->args.at[(int)i->number]);
    for (int k = 0; k < i->args.count && i->op != OP_PUSH; k++)
        mark(work, i->args.at[k]);
    for (int k = 0; k < i->reads.count; k++)
        mark_slot(work, i->reads.at[k]);
    for (int k = 0; k < i->writes.count; k++)
        mark_slot(work, i->writes.at[k]);
}

static bool has_effect(const instr *i) {
    switch (i->op) {
    case OP_TARGET:
    case OP_PRINT:
    case OP_CHECK:
    case OP_CALL:
    case OP_RECORD:
    case OP_RECALL:
    case OP_ADD_ROW:
    case OP_NOTE_PASS:
    case OP_READ:
    case OP_DESCRIBE: return true;
    default: return i->writes.count && i->writes.at[0]->storage != STORAGE_LOCAL;
    }
}

void mark_live(module *m) {
    marker work = {.m = m};
    ir_index(m);
    for (int k = 0; k < m->slots.count; k++)
        m->slots.at[k]->live = false;
    EACH_INSTR(i, m) {
        i->live = false;
        if (has_effect(i) && !i->at_setup)
            mark(&work, i);
    }
    while (work.pending.count)
        mark_inputs(&work, work.pending.at[--work.pending.count]);
}

/* Keeps in a record only the fields that are read. */
static void trim_record(module *m, instr *pop) {
    instr *push = pop->partner;
    instr_list kept = {0};
    for (instr *i = pop->next; i; i = i->next) {
        if (i->op == OP_FIELD && i->args.at[0] == pop && i->live) {
            LIST_PUSH(m->pool, kept, push->args.at[(int)i->number]);
            i->number = kept.count - 1;
        }
    }
    push->args = kept;
}

void remove_dead_code(module *m) {
    mark_live(m);
    for (instr *i = ir_first(m), *next; i; i = next) {
        bool live = i->op == OP_DECLARE ? ir_slot(i)->live : i->live;
        next = live ? ir_next(i) : ir_after(i);
        if (!live)
            ir_unlink(i);
        else if (i->op == OP_POP)
            trim_record(m, i);
    }
    ir_index(m);
}
