#include "ir/ode/dependence.h"

#include "ir/ode/ode.h"

typedef struct analysis {
    module *m;
    dependence found;
    bool changed;
} analysis;

static void gain(analysis *a, int id, int flags) {
    a->changed |= (flags & ~a->found.of[id]) != 0;
    a->found.of[id] |= flags;
}

static void connect(analysis *a, int from, int to, bool is_smooth) {
    gain(a, to, a->found.of[from] & (is_smooth ? ON_STATE | SMOOTH : ON_STATE));
    gain(a, from, a->found.of[to] & (is_smooth ? FEEDS_SLOPE | FEEDS_PULSE : FEEDS_SLOPE));
}

static bool is_rounding(opcode op) {
    return op == OP_floor || op == OP_ceil || op == OP_round || op == OP_trunc;
}

static int flags_of_arguments(const dependence *d, const instr *i) {
    int flags = 0;
    for (int k = 0; k < i->args.count; k++)
        flags |= d->of[i->args.at[k]->id];
    return flags;
}

bool is_switch(const dependence *d, const instr *i) {
    const opcode op = i->op;
    if (op == OP_DIV || op == OP_INV)
        return (d->of[i->id] & FEEDS_SLOPE) &&
               (d->of[i->args.at[i->args.count - 1]->id] & SMOOTH_IN_STATE);
    return (op == OP_LT || op == OP_LE || op == OP_GREATER || op == OP_LESSER || op == OP_ABS ||
            op == OP_fmod || op == OP_atan2 || is_rounding(op)) &&
           (d->of[i->id] & FEEDS_SLOPE) &&
           (flags_of_arguments(d, i) & (SMOOTH_IN_TIME | SMOOTH_IN_STATE));
}

bool is_landmark(const dependence *d, const instr *i) {
    const int wanted = SMOOTH_IN_TIME | FEEDS_SLOPE | FEEDS_PULSE;
    if ((d->of[i->id] & (wanted | SMOOTH_IN_STATE)) != wanted)
        return false;
    if (i->op == OP_ADD || i->op == OP_SUB)
        return (d->of[i->args.at[0]->id] ^ d->of[i->args.at[1]->id]) & SMOOTH_IN_TIME;
    if (i->op == OP_LOAD)
        return ir_slot(i)->always_varies;
    return i->op == OP_fma || i->op == OP_log || i->op == OP_log2 || i->op == OP_log10 ||
           i->op == OP_sin || i->op == OP_cos;
}

static bool can_be_sharp(opcode op) {
    return op == OP_SQUARE || (op_is_pure(op) && !op_is_cheap(op) && op != OP_DIV && op != OP_INV &&
                               op != OP_sin && op != OP_cos);
}

static void visit_call(analysis *a, const instr *call) {
    ir_function *callee = call->callee;
    int known = 0;
    while (known < a->found.callees.count && a->found.callees.at[known] != callee)
        known++;
    if (known == a->found.callees.count) {
        LIST_PUSH(a->m->pool, a->found.callees, callee);
        a->changed = true;
    }
    connect(a, call->id, callee->id, false);
    for (int k = 0; k < call->reads.count; k++)
        connect(a, call->reads.at[k]->id, callee->inputs.at[k]->id, true);
    for (int k = 0; k < call->writes.count; k++)
        connect(a, callee->outputs.at[k]->id, call->writes.at[k]->id, true);
}

static void visit(analysis *a, const instr *i) {
    if (i->op == OP_CALL && !ir_is_solve(i)) {
        visit_call(a, i);
        return;
    }
    const bool is_smooth = i->op != OP_DETACH && i->op != OP_CALL && !is_rounding(i->op) &&
                           (i->type == TYPE_REAL || i->writes.count);
    const bool feeds_pulse =
        (is_switch(&a->found, i) && i->op != OP_DIV && i->op != OP_INV) || can_be_sharp(i->op) ||
        (i->op == OP_MUL &&
         (a->found.of[i->args.at[0]->id] & a->found.of[i->args.at[1]->id] & SMOOTH_IN_TIME));
    for (int k = 0; k < i->args.count; k++) {
        connect(a, i->args.at[k]->id, i->id, is_smooth && i->args.at[k]->type == TYPE_REAL);
        gain(a, i->args.at[k]->id, feeds_pulse ? FEEDS_PULSE : 0);
    }
    for (int k = 0; k < i->reads.count; k++)
        connect(a, i->reads.at[k]->id, i->id, is_smooth);
    for (int k = 0; k < i->writes.count && i->op != OP_DECLARE; k++)
        connect(a, i->id, i->writes.at[k]->id, is_smooth);
}

/* `control` stands for what decides whether the block runs. */
static void visit_block(analysis *a, const block *body, int control) {
    for (const instr *i = body->first; i; i = i->next) {
        connect(a, control, i->id, false);
        visit(a, i);
        a->found.has_time_switch |= !(a->found.of[i->id] & ON_STATE) &&
                                    (is_switch(&a->found, i) || is_landmark(&a->found, i));
        if (i->body)
            visit_block(a, i->body, i->id);
    }
}

dependence find_dependence(module *m, const instr *system, slot_list parameters) {
    analysis a = {m, {.of = ARENA_ARRAY(m->pool, int, m->next_id)}, true};
    const slot_list formals = system->body->formals;
    gain(&a, formals.at[SYSTEM_TIME]->id, SMOOTH_IN_TIME);
    gain(&a, formals.at[SYSTEM_STATE]->id, SMOOTH_IN_STATE | ON_STATE);
    gain(&a, formals.at[SYSTEM_SLOPE]->id, FEEDS_SLOPE);
    for (int k = 0; k < parameters.count; k++)
        gain(&a, parameters.at[k]->id, SMOOTH_IN_PARAMETER);
    while (a.changed) {
        a.changed = a.found.has_time_switch = false;
        visit_block(&a, system->body, system->id);
        for (int k = 0; k < a.found.callees.count; k++)
            visit_block(&a, a.found.callees.at[k]->body, a.found.callees.at[k]->id);
    }
    return a.found;
}
