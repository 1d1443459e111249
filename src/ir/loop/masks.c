/* The emitter runs a branch that varies under a mask, and blends what it writes. This pass leaves
 * it no other kind of varying control. */
#include "ir/loop/passes.h"

/* Rejected lanes hold garbage, and must not keep a loop or a recursion going. */
static instr *if_alive(builder *b, instr *condition) {
    return IR(b, AND, condition, ir_add(b, OP_ALIVE, TYPE_BOOL));
}

/* while (go) body  ->  while (more) { if (go) body; more = any(go); } */
static void unify_loop(module *m, instr *loop) {
    slot *go = ir_slot(loop);
    builder b = ir_before(m, loop);
    slot *more = ir_cell(&b, ir_bool(&b, true));
    ir_open_while(&b, more)->site = loop->site;
    instr *running = if_alive(&b, ir_load(&b, go, NULL));
    ir_unlink(loop);
    loop->op = OP_IF;
    loop->reads.count = 0;
    ir_add_argument(m, loop, running);
    ir_link(loop, b.block, NULL);
    instr *any = ir_effect(&b, OP_ANY, if_alive(&b, ir_load(&b, go, NULL)));
    any->type = TYPE_BOOL;
    ir_write(&b, OP_STORE, more, any, NULL);
}

static void spread_arguments(module *m, instr *call) {
    builder b = ir_before(m, call);
    for (int k = 0, extent = 0; k < call->reads.count; k++) {
        slot *data = call->reads.at[k];
        instr *count = data->is_buffer ? call->args.at[extent++] : NULL;
        if (count && !data->varying && call->callee->inputs.at[k]->varying) {
            call->reads.at[k] = ir_buffer(&b, data->type, count, NULL);
            instr *index = ir_open_range(&b, count);
            ir_write(&b, OP_STORE, call->reads.at[k], ir_load(&b, data, index), index);
            ir_close_range(&b);
        }
    }
}

void spread_data_arguments(module *m) {
    EACH_INSTR(i, m) {
        if (i->op == OP_CALL && !ir_is_solve(i))
            spread_arguments(m, i);
    }
}

void prepare_masks(module *m) {
    instr_list pending = {0};
    EACH_INSTR(i, m) {
        if (i->body && i->varying)
            LIST_PUSH(m->pool, pending, i);
    }
    for (int k = 0; k < pending.count; k++) {
        instr *i = pending.at[k];
        builder b = ir_before(m, i);
        if (i->op == OP_WHILE)
            unify_loop(m, i);
        else
            i->args.at[0] = if_alive(&b, i->args.at[0]);
    }
}
