#include "ir/ode/system.h"

#include "ir/ode/ode.h"
#include "ir/ode/sweep.h"

typedef struct system_builder {
    builder b;
    const instr *system;
    const shared_slots *shared;
    dependence depends;
    slot **request;
} system_builder;

static void add_formals(module *m, ir_function *function, slot_list *to, int count) {
    for (int k = 0; k < count; k++) {
        LIST_PUSH(m->pool, *to, ir_new_formal(m, function->body, TYPE_REAL, true));
        to->at[to->count - 1]->always_varies = true;
    }
}

static void add_request(module *m, ir_function *function) {
    add_formals(m, function, &function->request, ODE_FIELD_COUNT);
    slot **field = function->request.at;
    field[ODE_TIME]->is_buffer = field[ODE_POSITION]->is_buffer = false;
    field[ODE_SEEDS]->always_varies = false;
    for (int k = 0; k < 2; k++) {
        slot *integer = field[k ? ODE_WANTS_GAP : ODE_DIRECTIONS];
        integer->type = TYPE_INT;
        integer->is_buffer = integer->always_varies = false;
    }
}

/* The function opens the data by itself, as an entry does. */
static void copy_outer_slots(module *m, const instr *system, const shared_slots *shared,
                             ir_function *function) {
    for (int k = 0; k < shared->all.count; k++) {
        slot *s = shared->all.at[k];
        s->copy = ir_new_formal(m, function->body, s->type, s->is_buffer);
        LIST_PUSH(m->pool, function->inputs, s->copy);
    }
    EACH_INSIDE(i, system) {
        for (int k = 0; k < i->reads.count; k++) {
            slot *s = i->reads.at[k];
            if (s->storage == STORAGE_GLOBAL && !s->copy) {
                s->copy = ir_new_slot(m, s->type, STORAGE_GLOBAL, true);
                s->copy->global = s->global;
            }
        }
    }
    system->body->formals.at[SYSTEM_TIME]->copy = function->request.at[ODE_TIME];
    system->body->formals.at[SYSTEM_STATE]->copy = function->request.at[ODE_STATE];
    system->body->formals.at[SYSTEM_SLOPE]->copy = function->request.at[ODE_SLOPE];
}

static sweep open_sweep(const system_builder *made, sweep_kind kind) {
    return new_sweep(made->b.m, &made->depends, kind, made->system->body->formals.at[SYSTEM_SLOPE]);
}

/* Opens the loop over directions, and points the tangents of the inputs at that pass's. */
static instr *open_directions(system_builder *made, sweep *s) {
    builder *b = &made->b;
    const shared_slots *shared = made->shared;
    slot *const *formals = made->system->body->formals.at;
    instr *direction = ir_open_range(b, ir_load(b, made->request[ODE_DIRECTIONS], NULL));
    instr *size = ir_load(b, shared->size->copy, NULL), *column = IR(b, MUL, direction, size);
    instr *first = ir_int(b, 0);
    for (int k = 0; k < shared->parameters.count; k++) {
        instr *count = shared->parameters.at[k]->is_buffer
                           ? ir_load(b, shared->counts.at[k]->copy, NULL)
                           : ir_int(b, 1);
        s->slot_tangents[shared->parameters.at[k]->id] =
            (tangent_slot){made->request[ODE_SEEDS], IR(b, SUB, first, direction), count};
        first = IR(b, ADD, first, count);
    }
    s->slot_tangents[formals[SYSTEM_TIME]->id] =
        (tangent_slot){made->request[ODE_TIME_TANGENTS], direction, NULL};
    s->slot_tangents[formals[SYSTEM_STATE]->id] =
        (tangent_slot){made->request[ODE_STATE_TANGENTS], column, size};
    s->slot_tangents[formals[SYSTEM_SLOPE]->id] =
        (tangent_slot){made->request[ODE_RESULT_TANGENTS], column, size};
    return direction;
}

static void write_report(system_builder *made, const sweep *s) {
    builder *b = &made->b;
    for (int item = 0; item < ODE_REPORT_SIZE; item++) {
        if (s->record[item])
            ir_write(b, OP_STORE, made->request[ODE_REPORT], ir_load(b, s->record[item], NULL),
                     ir_int(b, item));
    }
}

/* The tangents' sweep repeats the values, which simplify then shares or moves out of its loop. */
static void answer_for_slope(system_builder *made) {
    sweep s = open_sweep(made, SWEEP_SLOPE);
    open_record(&s, &made->b, NULL);
    copy_system(&s, &made->b, made->system->body);
    write_report(made, &s);
    s = open_sweep(made, SWEEP_TANGENT);
    open_directions(made, &s);
    copy_system(&s, &made->b, made->system->body);
    ir_close_range(&made->b);
}

static void answer_for_gap(system_builder *made) {
    builder *b = &made->b;
    sweep s = open_sweep(made, SWEEP_GAP);
    instr *direction = open_directions(made, &s);
    open_record(&s, b, ir_load(b, made->request[ODE_POSITION], NULL));
    copy_system(&s, b, made->system->body);
    write_report(made, &s);
    ir_write(b, OP_STORE, made->request[ODE_RESULT_TANGENTS],
             ir_load(b, s.record[RECORD_GAP_TANGENT], NULL), direction);
    ir_close_range(b);
}

ir_function *build_system(module *m, const instr *system, const shared_slots *shared,
                          dependence depends) {
    ir_function *function = ir_new_function(m);
    function->is_in_system = true;
    add_request(m, function);
    add_formals(m, function, &function->inputs, SOLVE_FIRST_SHARED);
    add_formals(m, function, &function->outputs, SOLVE_REACHED + 1);
    copy_outer_slots(m, system, shared, function);
    system_builder made = {ir_at_end(m, function->body), system, shared, depends,
                           function->request.at};
    builder *b = &made.b;
    instr *wants_slope = IR(b, EQ, ir_load(b, made.request[ODE_WANTS_GAP], NULL), ir_int(b, 0));
    ir_open(b, OP_IF, wants_slope);
    answer_for_slope(&made);
    ir_close(b);
    ir_open(b, OP_IF, IR(b, NOT, wants_slope));
    answer_for_gap(&made);
    ir_close(b);
    for (int k = 0; k < m->slots.count; k++)
        m->slots.at[k]->copy = NULL;
    EACH_INSTR(i, m) {
        i->copy = NULL;
    }
    return function;
}
