/* In `for (n in 1:N) for (k in 1:K) ... log(sigma[k])`, the log changes with the inner loop but not
 * with the outer. A copy of the inner loops computes such costly values once, into tables. */
#include "ir/loop/passes.h"

typedef struct tabulation {
    module *m;
    instr *outer;
    builder tables; /* Before the copy. */
} tabulation;

/* What the outer loop does not change has a `copy` once it has been seen. */
static bool is_steady(const tabulation *t, const instr *value) {
    return !ir_changes_in(t->outer, value) || value->copy;
}

static bool can_copy(const tabulation *t, const instr *i) {
    for (int k = 0; k < i->args.count; k++) {
        const instr *argument = i->args.at[k];
        if (i->body ? argument->varying || ir_changes_in(t->outer, argument)
                    : !is_steady(t, argument))
            return false;
    }
    if (i->op == OP_LOAD)
        return ir_is_steady(t->outer, ir_slot(i));
    return op_is_pure(i->op) || i->op == OP_FOR || i->op == OP_IF;
}

/* The place of this pass among those of the loops that lie between the outer one and `within`. */
static instr *place_in_table(const tabulation *t, builder *b, const block *within, bool in_copy) {
    if (within == t->outer->body)
        return ir_int(b, 0);
    instr *row = place_in_table(t, b, within->parent, in_copy), *loop = within->owner;
    if (loop->op != OP_FOR)
        return row;
    return IR(b, ADD, IR(b, MUL, row, loop->args.at[0]), in_copy ? loop->copy : loop);
}

/* A product of reals cannot wrap around, and no allocation of 2^60 elements succeeds. */
static instr *table_size(tabulation *t, const block *within) {
    builder *b = &t->tables;
    instr *size = ir_real(b, 1);
    for (; within != t->outer->body; within = within->parent) {
        if (!ir_is_loop(within))
            continue;
        instr *count = IR(b, TO_REAL, IR(b, GREATER, within->owner->args.at[0], ir_int(b, 0)));
        size = IR(b, LESSER, IR(b, MUL, size, count), ir_real(b, 0x1p60));
    }
    return IR(b, TO_INT, size);
}

static void move_to_table(tabulation *t, builder *copy, instr *i) {
    builder here = ir_before(t->m, i);
    slot *table = ir_buffer(&t->tables, TYPE_REAL, table_size(t, i->block), NULL);
    ir_write(copy, OP_STORE, table, i->copy, place_in_table(t, copy, i->block, true))
        ->is_first_store = true;
    i->replacement = ir_load(&here, table, place_in_table(t, &here, i->block, false));
}

/* A table over two loops of any length could be huge, unless it mirrors an array that exists. */
static bool is_worth_a_table(const tabulation *t, const instr *i) {
    int loops = 0, open_ended = 0;
    for (const block *within = i->block; within != t->outer->body; within = within->parent) {
        loops += ir_is_loop(within);
        open_ended += ir_is_loop(within) && within->owner->args.at[0]->op != OP_CONSTANT;
    }
    return op_cost(i->op) > 1 && i->varying && loops &&
           (open_ended < 2 || (i->args.count == 1 && i->args.at[0]->op == OP_LOAD));
}

/* With no builder it only looks. Returns whether there is anything to put in a table. */
static bool copy_steady(tabulation *t, builder *copy, const block *body) {
    bool has_any = false;
    for (instr *i = body->first; i; i = i->next) {
        if (!can_copy(t, i))
            continue;
        i->copy = copy ? ir_copy(copy, i) : i;
        if (i->body) {
            has_any |= copy_steady(t, copy, i->body);
            if (copy)
                ir_close(copy);
        } else if (is_worth_a_table(t, i)) {
            has_any = true;
            if (copy)
                move_to_table(t, copy, i);
        }
    }
    return has_any;
}

/* A load must stay behind any check of its index that set-up could not make. */
static bool has_table_work(tabulation *t) {
    EACH_INSIDE(i, t->outer) {
        if (i->op == OP_CHECK && i->site->is_fatal)
            return false;
    }
    bool has_any = copy_steady(t, NULL, t->outer->body);
    ir_forget_copies(t->outer);
    return has_any;
}

/* Returns whether any loop that lies at this depth had work for a table. */
static bool tabulate_at_depth(module *m, instr_list loops, int depth) {
    bool has_changed = false;
    for (int k = loops.count - 1; k >= 0; k--) {
        instr *loop = loops.at[k];
        tabulation t = {.m = m, .outer = loop};
        if (!loop->live || loop->block->depth != depth || !has_table_work(&t))
            continue;
        builder copy = ir_before(m, loop);
        t.tables = ir_before(m, ir_open(&copy, OP_IF, ir_bool(&copy, true)));
        copy_steady(&t, &copy, loop->body);
        ir_forget_copies(loop);
        has_changed = true;
    }
    return has_changed;
}

/* Inner loops go first, which keeps the tables small. */
void tabulate_inner_values(module *m) {
    instr_list loops = {0};
    int depth = 0;
    bool has_changed = false;
    find_varying(m, false);
    EACH_INSTR(i, m) {
        if (i->body && ir_is_loop(i->body)) {
            LIST_PUSH(m->pool, loops, i);
            depth = i->block->depth > depth ? i->block->depth : depth;
        }
    }
    for (; depth >= 0; depth--) {
        if (!tabulate_at_depth(m, loops, depth))
            continue;
        remove_dead_code(m);
        find_varying(m, false);
        has_changed = true;
    }
    if (has_changed)
        simplify(m);
}
