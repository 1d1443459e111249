/* A term that is data by its type still depends on the parameters if they choose its arguments, or
 * whether or how often it is added. */
#include "ir/loop/passes.h"

static bool is_under_mask(const instr *control) {
    return control && control->body->mask_depth;
}

/* By id, the functions that a parameter may decide to call. */
static bool *find_masked_functions(module *m) {
    bool *is_masked = ARENA_ARRAY(m->pool, bool, m->next_id);
    for (bool changed = m->entry->next; changed;) {
        changed = false;
        EACH_INSTR(i, m) {
            if (i->op == OP_CALL && !is_masked[i->callee->id] &&
                (i->block->mask_depth || is_masked[i->block->function->id]))
                is_masked[i->callee->id] = changed = true;
        }
    }
    return is_masked;
}

static void settle(module *m, instr *term, bool is_kept) {
    term->partner = NULL;
    ir_replace(term, is_kept ? term->args.at[0] : ir_constant(m, TYPE_REAL, 0));
}

void drop_true_constants(module *m) {
    find_varying(m, false);
    const bool *is_masked = find_masked_functions(m);
    EACH_INSTR_SAFE(i, m) {
        if (i->op == OP_DROPPABLE)
            settle(m, i,
                   i->varying || is_under_mask(i->partner) || is_masked[i->block->function->id]);
    }
}

void drop_all_droppable(module *m) {
    EACH_INSTR_SAFE(i, m) {
        if (i->op == OP_DROPPABLE)
            settle(m, i, false);
    }
}
