#include "ir/loop/tape.h"

enum { MAX_RECOMPUTED_DEPTH = 6 };

void pair_blocks(module *m, block *forward, block *reverse) {
    builder b = {.m = m, .block = reverse, .before = reverse->first};
    forward->reverse = reverse;
    forward->head_end = ir_add(&b, OP_ALIVE, TYPE_BOOL); /* A marker, until finish_pair. */
}

void finish_pair(block *forward) {
    ir_unlink(forward->head_end);
}

builder at_reverse_head(module *m, const block *forward) {
    return ir_before(m, forward->head_end);
}

static bool is_in_scope(const instr *value) {
    return !ir_scope(value) || is_fused(ir_scope(value));
}

/* Whether the slot is in scope, and has its last write before the unfused code around the load. */
static bool can_load_again(const instr *load) {
    const slot *from = ir_slot(load);
    if (from->home && !is_fused(from->home))
        return false;
    const instr *outermost = load;
    while (outermost->block->owner && !is_fused(outermost->block))
        outermost = outermost->block->owner;
    return !from->writers.count ||
           from->writers.at[from->writers.count - 1]->position < outermost->position;
}

static bool needs_no_tape(const instr *value, int depth) {
    if (is_in_scope(value) || value->in_reverse)
        return true;
    if (depth == 0 || !(op_is_cheap(value->op) || (value->op == OP_LOAD && can_load_again(value))))
        return false;
    for (int k = 0; k < value->args.count; k++) {
        if (!needs_no_tape(value->args.at[k], depth - 1))
            return false;
    }
    return true;
}

static instr *compute_again(module *m, const instr *value) {
    instr *args[3] = {0};
    for (int k = 0; k < value->args.count; k++)
        args[k] = in_reverse(m, value->args.at[k]);
    builder b = at_reverse_head(m, value->block);
    return value->op == OP_LOAD ? ir_load(&b, ir_slot(value), args[0])
                                : ir_apply(&b, value->op, args);
}

/* A block pushes one record at its end, after those of the blocks inside it. So its reverse pops
 * that record first. */
static instr *put_on_tape(module *m, instr *value) {
    block *forward = value->block;
    builder b = at_reverse_head(m, forward);
    if (!forward->push) {
        builder end = ir_at_end(m, forward);
        forward->push = ir_add(&end, OP_PUSH, TYPE_VOID);
        forward->pop = ir_add(&b, OP_POP, TYPE_VOID);
        forward->pop->partner = forward->push;
    }
    instr *field = ir_effect(&b, OP_FIELD, forward->pop);
    field->type = value->type;
    field->number = forward->push->args.count;
    ir_add_argument(m, forward->push, value);
    return field;
}

instr *in_reverse(module *m, instr *forward) {
    if (is_in_scope(forward))
        return forward;
    if (!forward->in_reverse)
        forward->in_reverse = needs_no_tape(forward, MAX_RECOMPUTED_DEPTH)
                                  ? compute_again(m, forward)
                                  : put_on_tape(m, forward);
    return forward->in_reverse;
}
