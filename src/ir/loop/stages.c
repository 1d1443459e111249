/* An iteration with an exp or a log in it is one long chain of dependences, and few such iterations
 * fit in a processor's window at once. So the loop is cut after each such function, into loops over
 * a tile of iterations that hand their values on through small buffers. */
#include "ir/loop/passes.h"

enum { MAX_STAGES = 3, LEAST_DEPENDENTS = 6, MANY_SLOW_FUNCTIONS = 150 };

/* Those that are inline in a loop. */
static bool is_slow(opcode op) {
    switch (op) {
    case OP_exp:
    case OP_DECAY:
    case OP_expm1:
    case OP_tanh:
    case OP_pow_by_log:
    case OP_log:
    case OP_log1p:
    case OP_LOG1P_UNIT:
    case OP_sin:
    case OP_cos:
    case OP_lgamma:
    case OP_digamma:
    case OP_erf:
    case OP_erfc:
    case OP_Phi:
    case OP_Phi_slope_0:
    case OP_scaled_normal_tail: return true;
    default: return false;
    }
}

bool has_many_slow_functions(const module *m) {
    int count = 0;
    EACH_INSTR(i, m) {
        count +=
            i->op == OP_TIMES || i->op == OP_DECAY || (is_slow(i->op) && ir_loop_depth(i->block));
    }
    return count > MANY_SLOW_FUNCTIONS;
}

static bool is_tile_loop(const instr *loop) {
    const instr *count = loop->args.at[0];
    return count->op == OP_LESSER && ir_equals(count->args.at[1], TILE_SIZE);
}

/* A loop inside another is often short, which would make the tiles a loss, unless it is over
 * observations, whose terms go into a product. */
static bool is_worth_cutting(const instr *loop) {
    if (loop->op != OP_FOR || loop->is_backward || loop->args.at[0]->op == OP_CONSTANT)
        return false;
    bool is_long = !ir_loop_depth(loop->block) || is_tile_loop(loop);
    EACH_INSIDE(i, loop) {
        bool is_hidden = i->block != loop->body && i->op == OP_RECALL;
        if ((i->body && i->op != OP_IF) || i->op == OP_CALL || i->op == OP_ALLOCATE || is_hidden)
            return false;
        is_long |= i->op == OP_TIMES_1P;
    }
    return is_long;
}

static bool any_argument_has(const instr *i, const block *body, stage_role role) {
    for (int k = 0; k < i->args.count; k++) {
        if (i->args.at[k]->block == body && i->args.at[k]->stage == role)
            return true;
    }
    return false;
}

/* It may run ahead if it neither has an effect nor can see one. */
static stage_role role_in_loop(const instr *i, const instr *loop, bool is_checked) {
    if (any_argument_has(i, loop->body, STAGE_DEPENDENT) ||
        any_argument_has(i, loop->body, STAGE_SLOW))
        return STAGE_DEPENDENT;
    bool is_steady = i->op == OP_LOAD && !is_checked && !ir_writes_inside(loop, ir_slot(i));
    if (any_argument_has(i, loop->body, STAGE_FIXED) ||
        !(op_is_pure(i->op) || is_steady || i->op == OP_RECALL))
        return STAGE_FIXED;
    return i->varying && is_slow(i->op) ? STAGE_SLOW : STAGE_MOVABLE;
}

/* Marks as STAGE_EARLY the first slow functions and what they need. Recorded constants come in
 * order, so they all go along. Returns whether enough work waits on those functions. */
static bool choose_early(const instr *loop) {
    int dependents = 0;
    bool is_checked = false;
    for (instr *i = loop->body->first; i; i = i->next) {
        i->stage = role_in_loop(i, loop, is_checked);
        dependents += i->stage == STAGE_DEPENDENT;
        is_checked |= i->op == OP_CHECK && i->site->is_fatal;
    }
    for (instr *i = loop->body->last; i; i = i->previous) {
        if (i->stage == STAGE_SLOW || i->op == OP_RECALL)
            i->stage = STAGE_EARLY;
        for (int k = 0; i->stage == STAGE_EARLY && k < i->args.count; k++) {
            if (i->args.at[k]->block == loop->body)
                i->args.at[k]->stage = STAGE_EARLY;
        }
    }
    return dependents >= LEAST_DEPENDENTS;
}

/* Every early value is stored and loaded again. Those that the rest does not use die later. */
static void run_early_part_first(module *m, instr *loop) {
    builder early = ir_before(m, loop);
    instr *first_loop = ir_open(&early, OP_FOR, loop->args.at[0]);
    instr_list moved = {0};
    for (instr *i = loop->body->first; i; i = i->next) {
        if (i->stage != STAGE_EARLY)
            continue;
        instr *copy = ir_add(&early, i->op, i->type);
        copy->reads = i->reads;
        for (int k = 0; k < i->args.count; k++) {
            instr *argument = i->args.at[k];
            ir_add_argument(m, copy,
                            argument == loop                ? first_loop
                            : argument->block == loop->body ? argument->partner
                                                            : argument);
        }
        i->partner = copy;
        LIST_PUSH(m->pool, moved, i);
    }
    for (int k = 0; k < moved.count; k++) {
        instr *i = moved.at[k];
        if (i->op == OP_LOAD || i->type != TYPE_REAL)
            continue;
        builder outside = ir_before(m, first_loop), late = ir_before(m, i);
        slot *tile = ir_buffer(&outside, i->type, ir_int(&outside, TILE_SIZE), NULL);
        ir_write(&early, OP_STORE, tile, i->partner, first_loop);
        ir_replace(i, ir_load(&late, tile, loop));
    }
    for (int k = 0; k < moved.count; k++)
        moved.at[k]->partner = NULL;
}

/* Makes one more cut in each loop that gains by it, and returns those loops. */
static instr_list cut_once(module *m, instr_list loops) {
    instr_list cut = {0};
    for (int k = 0; k < loops.count; k++) {
        if (!loops.at[k]->live || !choose_early(loops.at[k]))
            continue;
        LIST_PUSH(m->pool, cut, loops.at[k]);
        if (!is_tile_loop(loops.at[k]))
            ir_tile_loop(m, loops.at[k]);
    }
    if (!cut.count)
        return cut;
    ir_index(m);
    for (int k = 0; k < cut.count; k++) {
        choose_early(cut.at[k]);
        run_early_part_first(m, cut.at[k]);
    }
    remove_dead_code(m);
    find_varying(m, false);
    return cut;
}

void cut_into_stages(module *m) {
    instr_list loops = {0};
    find_varying(m, false);
    if (has_many_slow_functions(m))
        return;
    EACH_INSTR(i, m) {
        if (is_worth_cutting(i))
            LIST_PUSH(m->pool, loops, i);
    }
    for (int stage = 1; stage < MAX_STAGES; stage++)
        loops = cut_once(m, loops);
}
