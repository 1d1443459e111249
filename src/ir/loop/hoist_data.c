/* Whatever the data alone decide runs once, at set-up: range checks, constant terms, and reals such
 * as lgamma(y + 1). Set-up walks the same loops as the density and records those reals in order,
 * and the density reads them back. */
#include "ir/loop/passes.h"

/* Deeper than this, recording cheap values would take memory for little gain. */
enum { MAX_CHEAP_LOOP_DEPTH = 2 };

bool data_decide(const instr *i) {
    if (i->varying || i->block->mask_depth || i->op == OP_CALL || i->op == OP_PRINT)
        return false;
    return !i->writes.count || !ir_slot(i)->varying;
}

static bool worth_recording(const instr *i) {
    if (i->type != TYPE_REAL || (i->op == OP_LOAD && ir_slot(i)->storage == STORAGE_GLOBAL))
        return false;
    bool is_cheap = op_is_cheap(i->op) || (i->op == OP_LOAD && ir_slot(i)->is_buffer);
    return !is_cheap || i->op == OP_ONCE || ir_loop_depth(i->block) <= MAX_CHEAP_LOOP_DEPTH;
}

/* Afterwards the values to record are those that are both `at_setup` and `live`. */
static void divide_work(module *m) {
    find_varying(m, true);
    EACH_INSTR(i, m) {
        i->at_setup = i->block->function == m->entry && data_decide(i) &&
                      (i->op == OP_CHECK || i->op == OP_TARGET || i->op == OP_ADD_ROW ||
                       i->op == OP_NOTE_PASS || worth_recording(i));
    }
    mark_live(m);
}

static void remove_marks(module *m) {
    EACH_INSTR_SAFE(i, m) {
        if (i->op == OP_ONCE)
            ir_replace(i, i->args.at[0]);
    }
    remove_dead_code(m);
}

void keep_data_part(module *m, int cost_global) {
    divide_work(m);
    slot *total = ir_new_slot(m, TYPE_INT, STORAGE_GLOBAL, false);
    total->global = cost_global;
    count_parameter_work(m, total);
    m->entry->next = NULL;
    for (instr *i = ir_first(m), *next; i; i = next) {
        next = data_decide(i) ? ir_next(i) : ir_after(i);
        if (!data_decide(i)) {
            ir_unlink(i);
        } else if (i->at_setup && i->live) {
            builder b = ir_following(m, i);
            ir_effect(&b, OP_RECORD, i);
        }
        i->at_setup = false;
    }
    remove_marks(m);
}

void keep_parameter_part(module *m) {
    divide_work(m);
    EACH_INSTR_SAFE(i, m) {
        builder b = ir_before(m, i);
        if (i->at_setup && i->live)
            ir_replace(i, ir_add(&b, OP_RECALL, TYPE_REAL));
    }
    remove_marks(m);
}
