/* A value varies if it depends on the point. A slot varies if it is given such a value, or is
 * written by only some of the lanes that can see it. */
#include "ir/loop/passes.h"

typedef struct analysis {
    bool calls_vary, changed;
} analysis;

static void widen(analysis *a, slot *s, bool varying) {
    /* Data stay as they are; spread_data_arguments passes a copy. */
    if (varying && !s->varying && s->storage != STORAGE_GLOBAL)
        s->varying = a->changed = true;
}

/* Slots that share memory must agree on its layout. */
static void unify(analysis *a, slot *x, slot *y) {
    widen(a, x, y->varying);
    widen(a, y, x->varying);
}

static void visit_call(analysis *a, const instr *call) {
    for (int k = 0; k < call->reads.count; k++)
        unify(a, call->reads.at[k], call->callee->inputs.at[k]);
    for (int k = 0; k < call->writes.count; k++) {
        unify(a, call->writes.at[k], call->callee->outputs.at[k]);
        widen(a, call->writes.at[k], a->calls_vary || ir_is_masked_write(call, call->writes.at[k]));
    }
}

static bool inputs_vary(const instr *i) {
    if (i->op == OP_ANY || i->op == OP_ALIVE || i->op == OP_DRAW)
        return i->op != OP_ANY;
    if (i->op == OP_CHOLESKY_BACK)
        return i->partner->varying;
    if (i->op == OP_FIELD)
        return i->args.at[0]->partner->args.at[(int)i->number]->varying;
    bool varying = false;
    for (int k = 0; k < i->args.count; k++)
        varying |= i->args.at[k]->varying;
    for (int k = 0; k < i->reads.count; k++)
        varying |= i->reads.at[k]->varying;
    return varying;
}

static void visit(analysis *a, instr *i) {
    if (!i->varying && inputs_vary(i))
        i->varying = a->changed = true;
    if (i->body)
        i->body->mask_depth = i->varying ? i->body->depth : i->block->mask_depth;
    if (i->op == OP_CALL) {
        visit_call(a, i);
    } else if (i->writes.count && i->op != OP_DECLARE) {
        slot *to = i->writes.at[0];
        widen(a, to, i->varying || ir_is_masked_write(i, to));
        if (i->op == OP_MULTIPLY || i->op == OP_MULTIPLY_BACK)
            unify(a, to, i->reads.at[1]);
        else if (i->op == OP_CHOLESKY || i->op == OP_CHOLESKY_BACK)
            unify(a, to, i->reads.at[0]);
    }
}

void find_varying(module *m, bool calls_vary) {
    ir_index(m);
    for (int k = 0; k < m->slots.count; k++) {
        slot *s = m->slots.at[k];
        s->varying = s->storage == STORAGE_POINT || s->storage == STORAGE_GRADIENT ||
                     s->storage == STORAGE_OUTPUT || s->type == TYPE_PRODUCT || s->always_varies;
    }
    EACH_INSTR(i, m) {
        i->varying = false;
    }
    for (analysis a = {.calls_vary = calls_vary, .changed = true}; a.changed;) {
        a.changed = false;
        EACH_INSTR(i, m) {
            visit(&a, i);
        }
    }
}

/* Lanes must agree on every size and count. */
static bool runs_in_lock_step(const instr *i) {
    switch (i->op) {
    case OP_ALLOCATE:
        if (ir_is_masked_write(i, ir_slot(i)))
            return false;
        break;
    case OP_FOR:
    case OP_SIZED:
    case OP_CHOLESKY:
    case OP_MULTIPLY: break;
    default: return true;
    }
    for (int k = 0; k < i->args.count; k++) {
        if (i->args.at[k]->varying)
            return false;
    }
    return true;
}

bool can_run_in_lock_step(const module *m, bool indexes_may_vary) {
    EACH_INSTR(i, m) {
        if (!runs_in_lock_step(i) || (ir_index_varies(i) && !indexes_may_vary))
            return false;
    }
    return true;
}
