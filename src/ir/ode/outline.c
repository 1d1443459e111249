/* A system's body becomes a function, and its place is taken by a call of the solver. That gives
 * the solution and its derivatives in the inputs, from which a linear form passes on the gradient.
 * So nothing is taped, however many steps there are. */
#include "ir/ode/ode.h"

#include "ir/loop/passes.h"
#include "ir/ode/system.h"
#include "runtime/ode/request.h"

/* For the estimate of the work: evaluations between two output times, and the solver's operations
 * for each. */
enum { GUESSED_EVALUATIONS = 48, SOLVER_COST = 30 };

static bool is_from_point(const slot *s) {
    return s->activity & FROM_POINT;
}

static void share(module *m, shared_slots *shared, slot *s) {
    if (!ir_lists(shared->all, s))
        LIST_PUSH(m->pool, shared->all, s);
}

/* Each value from outside is put in a cell, which the body loads. */
static void pass_values_in_cells(module *m, instr *system) {
    builder outside = ir_before(m, system), inside = ir_before(m, system->body->first);
    instr_list passed = {0};
    EACH_INSIDE(i, system) {
        for (int k = 0; k < i->args.count; k++) {
            instr *value = i->args.at[k];
            if (value->op == OP_CONSTANT || ir_is_inside(system, value))
                continue;
            if (!value->copy) {
                slot *cell = ir_cell(&outside, value);
                cell->activity = value->activity;
                value->copy = ir_load(&inside, cell, NULL);
                LIST_PUSH(m->pool, passed, value);
            }
            i->args.at[k] = value->copy;
        }
    }
    for (int k = 0; k < passed.count; k++)
        passed.at[k]->copy = NULL;
    ir_index(m);
}

static instr *count_of(builder *b, const slot *s) {
    return s->is_buffer ? s->allocation->args.at[0] : ir_int(b, 1);
}

static shared_slots find_shared(module *m, instr *system) {
    builder b = ir_before(m, system);
    shared_slots shared = {0};
    EACH_INSIDE(i, system) {
        for (int k = 0; k < i->reads.count; k++) {
            slot *s = i->reads.at[k];
            const bool is_data = s->storage == STORAGE_GLOBAL && s->is_buffer;
            if (!is_data && (!s->home || s->home->depth < system->body->depth))
                share(m, &shared, s);
        }
    }
    for (int k = 0, count = shared.all.count; k < count; k++) {
        slot *s = shared.all.at[k];
        if (!is_from_point(s))
            continue;
        LIST_PUSH(m->pool, shared.parameters, s);
        LIST_PUSH(m->pool, shared.counts, ir_cell(&b, count_of(&b, s)));
        share(m, &shared, shared.counts.at[shared.counts.count - 1]);
    }
    share(m, &shared, shared.size = ir_cell(&b, system->args.at[SOLVE_SIZE]));
    return shared;
}

/* The inputs are the parameters, and the first state and the start if the point moves them. Fills
 * in the arguments that say so. */
static slot *gather_inputs(builder *b, const instr *system, slot_list sources, instr **arguments) {
    slot *first_state = system->reads.at[SYSTEM_FIRST_STATE];
    slot *settings = system->reads.at[SYSTEM_SETTINGS];
    instr *count = ir_int(b, 0), *offset = count;
    for (int k = 0; k < sources.count; k++)
        count = IR(b, ADD, count, count_of(b, sources.at[k]));
    arguments[SOLVE_PARAMETERS] = count;
    arguments[SOLVE_STATE_IS_INPUT] = ir_int(b, is_from_point(first_state));
    arguments[SOLVE_START_IS_INPUT] = ir_int(b, is_from_point(settings));
    if (is_from_point(first_state)) {
        LIST_PUSH(b->m->pool, sources, first_state);
        count = IR(b, ADD, count, count_of(b, first_state));
    }
    arguments[SOLVE_INPUT_COUNT] = IR(b, ADD, count, arguments[SOLVE_START_IS_INPUT]);
    slot *inputs = ir_buffer(b, TYPE_REAL, arguments[SOLVE_INPUT_COUNT], NULL);
    for (int k = 0; k < sources.count; k++) {
        slot *s = sources.at[k];
        instr *index = s->is_buffer ? ir_open_range(b, count_of(b, s)) : NULL;
        ir_write(b, OP_STORE, inputs, ir_load(b, s, index),
                 index ? IR(b, ADD, offset, index) : offset)
            ->is_first_store = true;
        if (index)
            ir_close_range(b);
        offset = IR(b, ADD, offset, count_of(b, s));
    }
    if (is_from_point(settings))
        ir_write(b, OP_STORE, inputs, ir_load(b, settings, ir_int(b, ODE_START)), offset);
    return inputs;
}

/* For each time the derivatives have a row for each input, and then the slope for that time. */
static void attach_gradient(builder *b, const instr *system, const instr *call) {
    instr *const *at = call->args.at, *n = at[SOLVE_SIZE], *count = at[SOLVE_INPUT_COUNT];
    slot *derivatives = call->writes.at[SOLVE_DERIVATIVES], *times = call->reads.at[SOLVE_TIMES];
    instr *time = ir_open_range(b, at[SOLVE_TIME_COUNT]), *i = ir_open_range(b, n);
    instr *rows = IR(b, ADD, count, ir_int(b, 1));
    instr *first = IR(b, ADD, IR(b, MUL, IR(b, MUL, time, rows), n), i);
    slot *sum = ir_cell(b, ir_real(b, 0));
    instr *d = ir_open_range(b, count);
    instr *derivative = ir_load(b, derivatives, IR(b, ADD, first, IR(b, MUL, d, n)));
    ir_write(b, OP_ADD_TO, sum, IR(b, MUL, derivative, ir_load(b, call->reads.at[SOLVE_INPUTS], d)),
             NULL);
    ir_close_range(b);
    if (is_from_point(times)) {
        instr *slope = ir_load(b, derivatives, IR(b, ADD, first, IR(b, MUL, count, n)));
        ir_write(b, OP_ADD_TO, sum, IR(b, MUL, slope, ir_load(b, times, time)), NULL);
    }
    instr *element = IR(b, ADD, IR(b, MUL, time, n), i);
    instr *value = ir_load(b, call->writes.at[SOLVE_SOLUTION], element);
    ir_write(b, OP_STORE, ir_slot_at(system, SYSTEM_PATH),
             IR(b, ADD, value, IR(b, TANGENT, ir_load(b, sum, NULL))), element)
        ->is_first_store = true;
    ir_close_range(b);
    ir_close_range(b);
}

static double cost_between_outputs(const instr *system) {
    double cost = SOLVER_COST;
    EACH_INSIDE(i, system) {
        cost += op_cost(i->op);
    }
    return GUESSED_EVALUATIONS * cost;
}

static void outline_system(module *m, instr *system) {
    ir_index(m);
    find_active(m);
    pass_values_in_cells(m, system);
    const shared_slots shared = find_shared(m, system);
    builder b = ir_before(m, system);
    instr *arguments[SOLVE_ARGUMENTS] = {system->args.at[0], system->args.at[1]};
    slot *inputs = gather_inputs(&b, system, shared.parameters, arguments);
    const dependence depends = find_dependence(m, system, shared.parameters);
    const int of_slope = depends.of[system->body->formals.at[SYSTEM_SLOPE]->id];
    arguments[SOLVE_IS_FORCED] = ir_int(&b, (of_slope & SMOOTH_IN_TIME) != 0);
    instr *elements = IR(&b, MUL, arguments[SOLVE_SIZE], arguments[SOLVE_TIME_COUNT]);
    instr *rows = IR(&b, ADD, arguments[SOLVE_INPUT_COUNT], ir_int(&b, 1));
    slot *solution = ir_buffer(&b, TYPE_REAL, elements, NULL);
    slot *derivatives = ir_buffer(&b, TYPE_REAL, IR(&b, MUL, elements, rows), NULL);
    instr *call = ir_write(&b, OP_CALL, solution, NULL, NULL);
    LIST_PUSH(m->pool, call->writes, derivatives);
    LIST_PUSH(m->pool, call->writes, ir_slot_at(system, SYSTEM_REACHED));
    call->reads = system->reads;
    LIST_PUSH(m->pool, call->reads, inputs);
    for (int k = 0; k < shared.all.count; k++)
        LIST_PUSH(m->pool, call->reads, shared.all.at[k]);
    for (int k = 0; k < SOLVE_ARGUMENTS; k++)
        ir_add_argument(m, call, arguments[k]);
    call->site = system->site;
    call->number = cost_between_outputs(system);
    call->callee = build_system(m, system, &shared, depends);
    attach_gradient(&b, system, call);
    ir_unlink(system);
    EACH_INSTR(i, m) {
        i->activity = 0;
    }
}

/* A system that holds no other, and calls no function that does; or NULL. */
static instr *innermost_system(const block *body, bool *is_seen) {
    for (instr *i = body->first; i; i = i->next) {
        instr *found = i->body ? innermost_system(i->body, is_seen) : NULL;
        if (i->op == OP_CALL && !is_seen[i->callee->id]) {
            is_seen[i->callee->id] = true;
            found = innermost_system(i->callee->body, is_seen);
        }
        if (found || i->op == OP_SYSTEM)
            return found ? found : i;
    }
    return NULL;
}

/* `is_seen` has the functions that the entry reaches. */
static void remove_uncalled_functions(module *m, const bool *is_seen) {
    for (m->last = m->entry; m->last->next;) {
        if (is_seen[m->last->next->id])
            m->last = m->last->next;
        else
            m->last->next = m->last->next->next;
    }
}

void outline_systems(module *m) {
    for (bool has_any = false;; has_any = true) {
        bool *is_seen = ARENA_ARRAY(m->pool, bool, m->next_id);
        instr *system = innermost_system(m->entry->body, is_seen);
        if (system) {
            outline_system(m, system);
            continue;
        }
        if (has_any) {
            remove_uncalled_functions(m, is_seen);
            simplify(m);
        }
        return;
    }
}
