#include "ir/loop/ir.h"

ir_function *ir_new_function(module *m) {
    ir_function *function = ARENA_NEW(m->pool, ir_function),
                **link = m->last ? &m->last->next : &m->entry;
    function->id = m->next_id++;
    function->body = ARENA_NEW(m->pool, block);
    function->body->function = function;
    return *link = m->last = function;
}

slot *ir_new_slot(module *m, value_type type, storage_class where, bool is_buffer) {
    slot *s = ARENA_NEW(m->pool, slot);
    *s = (slot){.id = m->next_id++, .type = type, .storage = where, .is_buffer = is_buffer};
    LIST_PUSH(m->pool, m->slots, s);
    return s;
}

slot *ir_new_formal(module *m, block *home, value_type type, bool is_buffer) {
    slot *formal = ir_new_slot(m, type, STORAGE_FORMAL, is_buffer);
    formal->home = home;
    return formal;
}

void ir_link(instr *i, block *into, instr *before) {
    i->block = into;
    i->next = before;
    i->previous = before ? before->previous : into->last;
    *(i->previous ? &i->previous->next : &into->first) = i;
    *(before ? &before->previous : &into->last) = i;
    if (i->body) {
        i->body->parent = into;
        i->body->depth = into->depth + 1;
    }
}

void ir_unlink(instr *i) {
    *(i->previous ? &i->previous->next : &i->block->first) = i->next;
    *(i->next ? &i->next->previous : &i->block->last) = i->previous;
}

void ir_replace(instr *old, instr *fresh) {
    ir_unlink(old);
    old->replacement = fresh;
}

static instr *first_from(const ir_function *function) {
    while (function && !function->body->first)
        function = function->next;
    return function ? function->body->first : NULL;
}

instr *ir_first(const module *m) {
    return first_from(m->entry);
}

instr *ir_after(const instr *i) {
    while (!i->next && i->block->owner)
        i = i->block->owner;
    return i->next ? i->next : first_from(i->block->function->next);
}

instr *ir_next(const instr *i) {
    return i->body && i->body->first ? i->body->first : ir_after(i);
}

instr_list ir_all(module *m) {
    instr_list all = {0};
    EACH_INSTR(i, m) {
        LIST_PUSH(m->pool, all, i);
    }
    return all;
}

static void index_arguments(instr *i) {
    for (int k = 0; k < i->args.count; k++) {
        instr **argument = &i->args.at[k];
        while ((*argument)->replacement)
            *argument = (*argument)->replacement;
        (*argument)->use_count++;
    }
}

static void index_slots(module *m, instr *i) {
    if (i->op == OP_DECLARE) {
        ir_slot(i)->home = i->block;
        ir_slot(i)->declared_at = i->position;
        ir_slot(i)->declaration = i;
        return;
    }
    if ((i->op == OP_ALLOCATE || i->op == OP_SIZED) && ir_slot(i)->home == i->block)
        ir_slot(i)->allocation = i;
    for (int k = 0; k < i->reads.count; k++)
        i->reads.at[k]->reader_count++;
    for (int k = 0; k < i->writes.count; k++)
        LIST_PUSH(m->pool, i->writes.at[k]->writers, i);
}

static int index_block(module *m, block *b, int position) {
    for (instr *i = b->first; i; i = i->next) {
        i->position = ++position;
        i->use_count = 0;
        index_arguments(i);
        index_slots(m, i);
        if (i->body) {
            i->body->depth = b->depth + 1;
            position = index_block(m, i->body, position);
        }
        i->end = position;
    }
    return position;
}

void ir_index(module *m) {
    for (int k = 0; k < m->slots.count; k++)
        m->slots.at[k]->writers.count = m->slots.at[k]->reader_count = 0;
    int position = 0;
    for (ir_function *function = m->entry; function; function = function->next)
        position = index_block(m, function->body, position);
}

int ir_loop_depth(const block *b) {
    int depth = b && b->function->is_in_system;
    for (; b; b = b->parent)
        depth += ir_is_loop(b);
    return depth;
}

instr_list ir_writers_inside(const instr *outer, const slot *s, int most) {
    int low = 0, high = s->writers.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (s->writers.at[middle]->position <= outer->position)
            low = middle + 1;
        else
            high = middle;
    }
    int count = 0;
    while (count < most && low + count < s->writers.count &&
           s->writers.at[low + count]->position <= outer->end)
        count++;
    return (instr_list){count ? s->writers.at + low : NULL, count};
}

/* A call writes to what lies outside its block only in a reverse sweep, and then adds. */
static bool adds(const instr *i) {
    return i->op == OP_ADD_TO || i->op == OP_TIMES || i->op == OP_TIMES_1P ||
           i->op == OP_MULTIPLY_BACK || i->op == OP_CHOLESKY_BACK || i->op == OP_CALL;
}

bool ir_only_adds_to(const instr *outer, const slot *s) {
    if (s->declared_at > outer->position)
        return false;
    EACH_INSIDE(i, outer) {
        if (ir_lists(i->reads, s) || (ir_lists(i->writes, s) && !adds(i)))
            return false;
    }
    return true;
}
