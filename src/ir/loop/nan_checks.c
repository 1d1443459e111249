/* A check that a value is not NaN is needless if a NaN would reach the log density, and so reject
 * the point anyway. It stays where a comparison, a choice or a branch on the parameters may lose
 * the NaN on its way. */
#include <limits.h>

#include "ir/loop/passes.h"

enum { NO_WAY = INT_MAX };

/* By the id of a value or slot: over its ways to the target, the least of the deepest mask. */
typedef struct ways {
    int *mask_depth;
    bool changed;
} ways;

static void lead(ways *w, int from, int onward, int mask_depth) {
    int depth = onward > mask_depth ? onward : mask_depth;
    if (depth < w->mask_depth[from]) {
        w->mask_depth[from] = depth;
        w->changed = true;
    }
}

static bool passes_nan_on(const instr *i) {
    if (i->op == OP_SELECT)
        return !i->args.at[0]->varying;
    return i->type == TYPE_REAL && i->op != OP_GREATER && i->op != OP_LESSER &&
           i->op != OP_TANGENT && i->op != OP_pow && i->op != OP_hypot;
}

static void visit(ways *w, const instr *i) {
    const int *depth = w->mask_depth, own = i->block->mask_depth;
    if (op_is_pure(i->op)) {
        for (int k = 0; k < i->args.count && passes_nan_on(i); k++)
            lead(w, i->args.at[k]->id, depth[i->id], 0);
    } else if (i->op == OP_TARGET) {
        lead(w, i->args.at[0]->id, 0, own);
    } else if (i->op == OP_STORE || i->op == OP_ADD_TO) {
        lead(w, i->args.at[0]->id, depth[ir_slot(i)->id], own);
    } else if (i->op == OP_LOAD || i->op == OP_DOT) {
        lead(w, i->reads.at[i->reads.count - 1]->id, depth[i->id], 0);
    } else if (i->op == OP_CALL) {
        for (int k = 0; k < i->reads.count; k++)
            lead(w, i->reads.at[k]->id, depth[i->callee->inputs.at[k]->id], own);
        for (int k = 0; k < i->writes.count; k++)
            lead(w, i->callee->outputs.at[k]->id, depth[i->writes.at[k]->id], 0);
    }
}

/* The value that the instruction checks for NaN, or NULL. */
static const instr *checked_for_nan(const instr *i) {
    const instr *test = i->op == OP_CHECK && !i->site->is_fatal ? i->args.at[0] : NULL;
    return test && test->op == OP_EQ && test->args.at[0] == test->args.at[1] ? test->args.at[0]
                                                                             : NULL;
}

void remove_needless_nan_checks(module *m) {
    find_varying(m, false);
    const instr_list all = ir_all(m);
    ways w = {ARENA_ARRAY(m->pool, int, m->next_id), true};
    for (int id = 0; id < m->next_id; id++)
        w.mask_depth[id] = NO_WAY;
    while (w.changed) {
        w.changed = false;
        for (int k = all.count - 1; k >= 0; k--)
            visit(&w, all.at[k]);
    }
    for (int k = 0; k < all.count; k++) {
        const instr *value = checked_for_nan(all.at[k]);
        if (value && value->varying && w.mask_depth[value->id] <= all.at[k]->block->mask_depth)
            ir_unlink(all.at[k]);
    }
    remove_dead_code(m);
}
