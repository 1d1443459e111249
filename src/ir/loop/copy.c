#include "ir/loop/ir.h"

static slot_list copied_slots(module *m, slot_list slots) {
    slot_list copies = {0};
    for (int k = 0; k < slots.count; k++)
        LIST_PUSH(m->pool, copies, slots.at[k]->copy ? slots.at[k]->copy : slots.at[k]);
    return copies;
}

static instr *copy_declaration(builder *b, slot *original) {
    slot *s = original->copy =
        ir_new_slot(b->m, original->type, STORAGE_LOCAL, original->is_buffer);
    s->is_read_once = original->is_read_once;
    s->stored_once = original->stored_once;
    s->home = b->block;
    return ir_write(b, OP_DECLARE, s, NULL, NULL);
}

instr *ir_copy(builder *b, instr *i) {
    if (i->op == OP_DECLARE)
        return i->copy = copy_declaration(b, ir_slot(i));
    instr *copy = i->body ? ir_open(b, i->op, NULL) : ir_add(b, i->op, i->type);
    for (int k = 0; k < i->args.count; k++)
        ir_add_argument(b->m, copy, ir_copied(i->args.at[k]));
    copy->reads = copied_slots(b->m, i->reads);
    copy->writes = copied_slots(b->m, i->writes);
    copy->number = i->number;
    copy->site = i->site;
    copy->callee = i->callee;
    copy->is_backward = i->is_backward;
    copy->is_first_store = i->is_first_store;
    return i->copy = copy;
}

void ir_forget_copies(instr *outer) {
    outer->copy = NULL;
    for (int k = 0; k < outer->writes.count; k++)
        outer->writes.at[k]->copy = NULL;
    for (instr *i = outer->body ? outer->body->first : NULL; i; i = i->next)
        ir_forget_copies(i);
}
