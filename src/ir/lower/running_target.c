/* A program that reads the log density so far adds it up in a cell. A called function that has a
 * part in that takes the total as one more input, and gives it back as one more output. */
#include "ir/lower/lowering.h"

/* By id, the functions that read the target or add to it, or call one that does. */
static bool *find_users(module *m) {
    bool *uses = ARENA_ARRAY(m->pool, bool, m->next_id);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_INSTR(i, m) {
            if (!uses[i->block->function->id] && (i->op == OP_READ_TARGET || i->op == OP_TARGET ||
                                                  (i->op == OP_CALL && uses[i->callee->id])))
                uses[i->block->function->id] = changed = true;
        }
    }
    return uses;
}

static slot *add_formal(module *m, const ir_function *function, slot_list *formals) {
    slot *formal = ir_new_slot(m, TYPE_REAL, STORAGE_FORMAL, false);
    formal->home = function->body;
    LIST_PUSH(m->pool, *formals, formal);
    return formal;
}

static slot *open_total(module *m, ir_function *function) {
    builder b = ir_before(m, function->body->first);
    return ir_cell(&b, function == m->entry
                           ? ir_real(&b, 0)
                           : ir_load(&b, add_formal(m, function, &function->inputs), NULL));
}

static void close_total(module *m, ir_function *function, slot *total) {
    builder b = ir_at_end(m, function->body);
    instr *sum = ir_load(&b, total, NULL);
    if (function == m->entry)
        ir_target(&b, sum, 1);
    else
        ir_write(&b, OP_STORE, add_formal(m, function, &function->outputs), sum, NULL);
}

static void pass_total(module *m, instr *call, slot *total) {
    builder b = ir_before(m, call);
    slot *before = ir_cell(&b, ir_load(&b, total, NULL)), *after = ir_declare(&b, TYPE_REAL, false);
    LIST_PUSH(m->pool, call->reads, before);
    LIST_PUSH(m->pool, call->writes, after);
    b = ir_following(m, call);
    ir_write(&b, OP_STORE, total, ir_load(&b, after, NULL), NULL);
}

void keep_running_target(module *m) {
    bool is_read = false;
    EACH_INSTR(i, m) {
        is_read |= i->op == OP_READ_TARGET;
    }
    if (!is_read)
        return;
    const bool *uses = find_users(m);
    slot **totals = ARENA_ARRAY(m->pool, slot *, m->next_id);
    for (ir_function *function = m->entry; function; function = function->next)
        totals[function->id] = uses[function->id] ? open_total(m, function) : NULL;
    EACH_INSTR_SAFE(i, m) {
        builder b = ir_before(m, i);
        slot *total = totals[i->block->function->id];
        if (i->op == OP_READ_TARGET)
            ir_replace(i, ir_load(&b, total, NULL));
        else if (i->op == OP_TARGET)
            ir_replace(i, ir_write(&b, OP_ADD_TO, total, i->args.at[0], NULL));
        else if (i->op == OP_CALL && uses[i->callee->id])
            pass_total(m, i, total);
    }
    for (ir_function *function = m->entry; function; function = function->next) {
        if (totals[function->id])
            close_total(m, function, totals[function->id]);
    }
}
