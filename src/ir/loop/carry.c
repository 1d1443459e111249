/* In h[t] = f(h[t - 1]), each pass would wait for the last one's store to reach memory and come
 * back, in both sweeps. So the element is handed on in a cell as well. */
#include "ir/loop/passes.h"

/* Whether the subscript is the loop's index plus a constant, and which. */
static bool is_offset_index(const instr *subscript, const instr *loop, double *offset) {
    bool is_sum = subscript->op == OP_ADD && subscript->args.at[1]->op == OP_CONSTANT;
    *offset = is_sum ? subscript->args.at[1]->number : 0;
    return (is_sum ? subscript->args.at[0] : subscript) == loop;
}

/* The loop's one write to the buffer, if it stores the element that the next pass loads. */
static instr *store_behind(const instr *load, const instr *loop, double *first) {
    const slot *s = ir_slot(load);
    instr_list writers = ir_writers_inside(loop, s, 2);
    instr *store = writers.count == 1 ? writers.at[0] : NULL;
    double stored;
    bool is_next = store && store->op == OP_STORE && store->block == loop->body &&
                   store->position > load->position && s->declared_at < loop->position &&
                   is_offset_index(ir_subscript(load), loop, first) &&
                   is_offset_index(ir_subscript(store), loop, &stored) && stored == *first + 1;
    return is_next ? store : NULL;
}

/* The first element is loaded before the loop, so no range check may still stand in the way. */
static void carry_in_loop(module *m, instr *loop) {
    EACH_INSIDE(i, loop) {
        if (i->op == OP_CHECK && i->site->is_fatal)
            return;
    }
    for (instr *i = loop->body->first; i; i = i->next) {
        double first;
        instr *store = i->op == OP_LOAD && ir_subscript(i) ? store_behind(i, loop, &first) : NULL;
        if (!store)
            continue;
        builder b = ir_before(m, loop);
        slot *latest = ir_cell(&b, ir_load(&b, ir_slot(i), ir_int(&b, (long)first)));
        b = ir_before(m, store);
        ir_write(&b, OP_STORE, latest, store->args.at[0], NULL);
        i->reads = (slot_list){0};
        i->args.count = 0;
        LIST_PUSH(m->pool, i->reads, latest);
    }
}

void carry_elements(module *m) {
    ir_index(m);
    EACH_INSTR(i, m) {
        if (i->op == OP_FOR)
            carry_in_loop(m, i);
    }
}
