/* Follows derivatives forward from the point and backward from the target. They pass only through
 * reals, and not through OP_DETACH. */
#include "ir/loop/passes.h"

static void gain(int *activity, int flags, bool *changed) {
    *changed |= (flags & ~*activity) != 0;
    *activity |= flags;
}

static void connect(int *from, int *to, bool *changed) {
    gain(to, *from & FROM_POINT, changed);
    gain(from, *to & TO_TARGET, changed);
}

static void share(slot_list actuals, slot_list formals, bool *changed) {
    for (int k = 0; k < actuals.count; k++) {
        gain(&actuals.at[k]->activity, formals.at[k]->activity, changed);
        gain(&formals.at[k]->activity, actuals.at[k]->activity, changed);
    }
}

static void visit(instr *i, bool *changed) {
    if (i->op == OP_TARGET) {
        gain(&i->args.at[0]->activity, TO_TARGET, changed);
    } else if (i->op == OP_SYSTEM) {
        gain(&ir_slot(i)->activity, FROM_POINT, changed);
        for (int k = 0; k < i->body->formals.count; k++)
            gain(&i->body->formals.at[k]->activity, FROM_POINT, changed);
    } else if (i->op == OP_CALL && !ir_is_solve(i)) {
        share(i->reads, i->callee->inputs, changed);
        share(i->writes, i->callee->outputs, changed);
    } else if (i->op == OP_MULTIPLY || i->op == OP_CHOLESKY) {
        connect(&i->reads.at[i->reads.count - 1]->activity, &i->writes.at[0]->activity, changed);
    } else if (i->op == OP_LOAD && i->type == TYPE_REAL) {
        connect(&ir_slot(i)->activity, &i->activity, changed);
    } else if ((i->op == OP_STORE || i->op == OP_ADD_TO) && ir_slot(i)->type == TYPE_REAL) {
        connect(&i->args.at[0]->activity, &ir_slot(i)->activity, changed);
    } else if (op_is_pure(i->op) && i->op != OP_DETACH && i->type == TYPE_REAL) {
        for (int k = 0; k < i->args.count; k++) {
            if (i->args.at[k]->type == TYPE_REAL)
                connect(&i->args.at[k]->activity, &i->activity, changed);
        }
    }
}

void find_active(module *m) {
    instr_list all = ir_all(m);
    for (int k = 0; k < m->slots.count; k++)
        m->slots.at[k]->activity = m->slots.at[k]->storage == STORAGE_POINT ? FROM_POINT : 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (int k = 0; k < all.count; k++)
            visit(all.at[k], &changed);
        for (int k = all.count - 1; k >= 0; k--)
            visit(all.at[k], &changed);
    }
}
