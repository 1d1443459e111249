/* On lanes an integer is held as a double, which is exact only up to 2^53. A lane whose integer
 * nears that fails a check, and the host runs it again at width 1. */
#include <math.h>

#include "ir/loop/passes.h"

/* To cross the rest of the way by small steps, which go unchecked, would take 2^48 of them. */
static const double LIMIT = 0x1p52, SMALL_STEP = 16;

static const fault_site too_wide = {.message = "an integer is too large for lanes",
                                    .meaning = FAULT_OF_WIDTH};

static bool is_within(const instr *value, double most) {
    return value->op == OP_FROM_BOOL || (value->op == OP_CONSTANT && fabs(value->number) <= most);
}

/* Whether a varying integer may be far larger than those that it is made of. */
static bool may_grow(const instr *i) {
    switch (i->op) {
    case OP_ADD:
    case OP_SUB:
        return !is_within(i->args.at[0], SMALL_STEP) && !is_within(i->args.at[1], SMALL_STEP);
    case OP_MUL: return !is_within(i->args.at[0], 1) && !is_within(i->args.at[1], 1);
    case OP_TO_INT: return i->args.at[0]->op != OP_DRAW; /* The library bounds its counts. */
    default: return false;
    }
}

static bool may_be_wide_uniform(const instr *value) {
    return value->type == TYPE_INT && !value->varying && value->op != OP_FOR &&
           !is_within(value, LIMIT);
}

/* Returns whether it can be checked. The ODE solver would take the fault for a bad step. */
static bool check(builder *b, instr *value) {
    instr *size = IR(b, ABS, IR(b, TO_REAL, value));
    ir_effect(b, OP_CHECK, IR(b, NOT, IR(b, LT, ir_real(b, LIMIT), size)))->site = &too_wide;
    return !b->block->function->is_in_system;
}

/* The uniform integers that `i` puts on lanes. */
static bool check_arguments(module *m, instr *i) {
    builder b = ir_before(m, i);
    const bool stores = i->op == OP_STORE || i->op == OP_ADD_TO || i->op == OP_ALLOCATE;
    if (stores ? !ir_slot(i)->varying : !(op_is_pure(i->op) && i->varying))
        return true;
    bool can = true;
    for (int k = 0; k < i->args.count; k++) {
        if ((!stores || k == (i->op == OP_ALLOCATE)) && may_be_wide_uniform(i->args.at[k]))
            can &= check(&b, i->args.at[k]);
    }
    return can;
}

static bool check_result(module *m, instr *i) {
    builder b = ir_following(m, i);
    if (i->op != OP_ADD_TO)
        return i->type != TYPE_INT || !i->varying || !may_grow(i) || check(&b, i);
    slot *sum = ir_slot(i);
    return sum->type != TYPE_INT || !sum->varying || is_within(i->args.at[0], SMALL_STEP) ||
           check(&b, ir_load(&b, sum, ir_subscript(i)));
}

bool check_wide_integers(module *m) {
    find_varying(m, false);
    const instr_list all = ir_all(m);
    bool can = true;
    for (int k = 0; k < all.count; k++)
        can = can && check_arguments(m, all.at[k]) && check_result(m, all.at[k]);
    EACH_INSTR_SAFE(i, m) {
        if (!can && i->site == &too_wide)
            ir_unlink(i);
    }
    find_varying(m, false);
    return can;
}
