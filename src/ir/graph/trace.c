#include "ir/graph/trace.h"

#include <float.h>
#include <math.h>

#include "ir/graph/circuit.h"

typedef struct value {
    multiple symbol;
    double number; /* At the point. */
} value;

typedef struct storage {
    value cell, *elements;
    long capacity;
    int depth;           /* That of the tracer, when it was declared. */
    const double *reals; /* Of the data, in the place of `elements`. */
    const long *integers;
} storage;

typedef struct tracer {
    graph *g;
    const listing *code;
    trace_input input;
    value *registers;
    storage *slots;
    bool *is_running; /* By step, for functions. */
    value condition;  /* Of the branches on the coordinates that it is in, */
    int depth;        /* and how many they are. */
} tracer;

static value known(double number) {
    return (value){graph_constant(number), number};
}

static value argument(const tracer *t, const listed_step *s, int k) {
    return t->registers[t->code->operands.at[s->first_operand + k]];
}

static bool is_known(value x) {
    return x.symbol.node <= NODE_ONE;
}

static double number_of(const tracer *t, value x) {
    if (!is_known(x))
        graph_give_up(t->g);
    return x.number;
}

static long integer(const tracer *t, const listed_step *s, int k) {
    return (long)number_of(t, argument(t, s, k));
}

static storage *slot_at(const tracer *t, const listed_step *s, int k) {
    return &t->slots[t->code->operands.at[s->first_operand + s->argument_count + k]];
}

static value element(const storage *from, long index) {
    return from->reals      ? known(from->reals[index])
           : from->integers ? known((double)from->integers[index])
                            : from->elements[index];
}

/* A bound that only keeps a number, or its exponential, from overflowing. */
static bool is_guard(value x) {
    double size = fabs(x.number);
    return is_known(x) && (size > 1 / DBL_EPSILON || size == ceil(log(DBL_MAX)));
}

/* The argument that an operation comes to, or -1. */
static int settled_choice(opcode op, const value x[3]) {
    if (op == OP_SELECT && is_known(x[0]))
        return x[0].number != 0 ? 1 : 2;
    for (int k = 1; k < 3 && op == OP_SELECT; k++) {
        if (is_known(x[k]) && isnan(x[k].number)) /* The model fails there, whatever the map. */
            return 3 - k;
    }
    if ((op == OP_GREATER || op == OP_LESSER) && (is_guard(x[0]) || is_guard(x[1])))
        return (x[0].number > x[1].number) != (op == OP_GREATER);
    for (int k = 0; k < 2 && (op == OP_AND || op == OP_OR); k++) {
        if (is_known(x[k]))
            return (x[k].number != 0) == (op == OP_OR) ? k : 1 - k;
    }
    return -1;
}

static value apply(tracer *t, opcode op, const value x[3]) {
    int chosen = settled_choice(op, x);
    if (chosen >= 0)
        return x[chosen];
    const multiple symbols[] = {x[0].symbol, x[1].symbol, x[2].symbol};
    double number = apply_to_numbers(op, (const double[]){x[0].number, x[1].number, x[2].number});
    if (is_known(x[0]) && is_known(x[1]) && is_known(x[2]))
        return known(number);
    return (value){graph_apply(t->g, op, symbols), number};
}

/* Reals that are equal, or beyond a guard, are so almost everywhere or almost nowhere. */
static value run_pure(tracer *t, const listed_step *s) {
    value x[3] = {0};
    for (int k = 0; k < s->argument_count; k++)
        x[k] = argument(t, s, k);
    bool is_settled = s->op == OP_LT || s->op == OP_LE
                          ? is_guard(x[0]) || is_guard(x[1])
                          : (s->op == OP_EQ || s->op == OP_NE) && s->number != 0;
    for (int k = 0; is_settled && k < 2; k++)
        x[k] = known(x[k].number);
    return apply(t, s->op, x);
}

#define APPLY(t, name, ...) apply(t, OP_##name, (const value[3]){__VA_ARGS__})

static void allocate(tracer *t, const listed_step *s) {
    storage *to = slot_at(t, s, 0);
    long count = integer(t, s, 0);
    if (count < 0 || to->depth < t->depth)
        graph_give_up(t->g);
    graph_spend(t->g, count);
    if (count > to->capacity) {
        to->capacity = count > 2 * to->capacity ? count : 2 * to->capacity;
        to->elements = ARENA_ARRAY(t->g->pool, value, to->capacity);
    }
    to->reals = NULL;
    to->integers = NULL;
    for (long k = 0; k < count; k++)
        to->elements[k] = s->argument_count == 2 ? argument(t, s, 1) : known(NAN);
}

static void write(tracer *t, const listed_step *s) {
    storage *to = slot_at(t, s, s->slot_count - 1);
    value *held = s->argument_count == 2 ? &to->elements[integer(t, s, 1)] : &to->cell;
    value fresh = s->op == OP_STORE ? argument(t, s, 0) : APPLY(t, ADD, *held, argument(t, s, 0));
    *held = to->depth < t->depth ? APPLY(t, SELECT, t->condition, fresh, *held) : fresh;
}

static void multiply(tracer *t, const listed_step *s) {
    const storage *matrix = slot_at(t, s, 0), *vector = slot_at(t, s, 1);
    long at[7];
    for (int k = 0; k < 7; k++)
        at[k] = integer(t, s, k);
    for (long i = 0; i < at[1]; i++) {
        value sum = known(0);
        for (long j = 0; j < at[2]; j++) {
            double datum = element(matrix, at[0] + i * at[3] + j * at[4]).number;
            value x = element(vector, at[5] + j * at[6]);
            sum.symbol = graph_add_unshared(t->g, sum.symbol, graph_scaled(x.symbol, datum));
            sum.number += x.number * datum;
        }
        slot_at(t, s, 2)->elements[i] = sum;
    }
}

static void factorise(tracer *t, const listed_step *s) {
    const storage *matrix = slot_at(t, s, 0);
    value *factor = slot_at(t, s, 1)->elements;
    long first = integer(t, s, 0), size = integer(t, s, 1);
    if (size > t->g->dim) /* A covariance of the data, whose factor is far too dear as a graph. */
        graph_give_up(t->g);
    for (long i = 0; i < size; i++) {
        for (long j = 0; j <= i; j++) {
            value rest = element(matrix, first + i * integer(t, s, 2) + j * integer(t, s, 3));
            for (long k = 0; k < j; k++)
                rest =
                    APPLY(t, SUB, rest, APPLY(t, MUL, factor[i * size + k], factor[j * size + k]));
            factor[j * size + i] = known(0);
            factor[i * size + j] =
                i == j ? APPLY(t, SQRT, rest) : APPLY(t, DIV, rest, factor[j * size + j]);
        }
    }
}

static void run_body(tracer *t, const listed_step *owner);

/* Arguments go by reference, which copying them in and out stands for. */
static void call(tracer *t, const listed_step *s) {
    const listed_step *callee = &t->code->steps.at[(int)s->number];
    if (t->is_running[(int)s->number])
        graph_give_up(t->g);
    t->is_running[(int)s->number] = true;
    for (int k = 0; k < s->slot_count; k++)
        *slot_at(t, callee, k) = *slot_at(t, s, k);
    run_body(t, callee);
    for (int k = 0; k < s->slot_count; k++)
        *slot_at(t, s, k) = *slot_at(t, callee, k);
    t->is_running[(int)s->number] = false;
}

static void run_under_condition(tracer *t, const listed_step *s) {
    const value outer = t->condition;
    t->condition = APPLY(t, AND, outer, argument(t, s, 0));
    t->depth++;
    run_body(t, s);
    t->depth--;
    t->condition = outer;
}

static void add_term(tracer *t, value term, double weight) {
    term = APPLY(t, SELECT, t->condition, term, known(0));
    if (!is_known(term))
        LIST_PUSH(t->g->pool, t->g->terms, graph_scaled(term.symbol, weight));
}

static void run_control(tracer *t, const listed_step *s) {
    if (s->op == OP_IF && !is_known(argument(t, s, 0))) {
        run_under_condition(t, s);
        return;
    }
    if (s->op == OP_WHILE) {
        do
            run_body(t, s);
        while (number_of(t, slot_at(t, s, 0)->cell) != 0);
        return;
    }
    long passes = s->op == OP_IF ? argument(t, s, 0).number != 0 : integer(t, s, 0);
    for (long pass = 0; pass < passes; pass++) {
        t->registers[s->result] = known((double)pass);
        run_body(t, s);
    }
}

static void run_step(tracer *t, const listed_step *s) {
    value *result = &t->registers[s->result];
    if (op_is_pure(s->op)) {
        *result = run_pure(t, s);
        return;
    }
    switch (s->op) {
    case OP_DECLARE:
        slot_at(t, s, 0)->cell = known(0);
        slot_at(t, s, 0)->depth = t->depth;
        break;
    case OP_ALLOCATE: allocate(t, s); break;
    case OP_LOAD:
        *result = s->argument_count ? element(slot_at(t, s, 0), integer(t, s, 0))
                                    : slot_at(t, s, 0)->cell;
        break;
    case OP_STORE:
    case OP_ADD_TO: write(t, s); break;
    case OP_MULTIPLY: multiply(t, s); break;
    case OP_CHOLESKY: factorise(t, s); break;
    case OP_IF:
    case OP_FOR:
    case OP_WHILE: run_control(t, s); break;
    case OP_CALL: call(t, s); break;
    case OP_RECALL: *result = known(*t->input.constants++); break;
    case OP_TARGET: add_term(t, argument(t, s, 0), s->number); break;
    case OP_CHECK:
        if (is_known(argument(t, s, 0)) && argument(t, s, 0).number == 0 &&
            (s->number != 0 || t->condition.number != 0))
            graph_give_up(t->g);
        break;
    case OP_SIZED:
    case OP_PRINT: break;
    default: graph_give_up(t->g);
    }
}

static void run_body(tracer *t, const listed_step *owner) {
    const listed_step *steps = t->code->steps.at;
    graph_spend(t->g, owner->end - (owner - steps));
    for (const listed_step *s = owner + 1; s < steps + owner->end; s = steps + s->end)
        run_step(t, s);
}

static storage outer_storage(const tracer *t, listed_slot kind, value *point) {
    const model_global *global = &t->input.globals[kind.global];
    if (kind.storage != STORAGE_GLOBAL)
        return (storage){.elements = kind.storage == STORAGE_POINT ? point : NULL};
    if (!kind.is_buffer)
        return (storage){.cell = known(kind.is_real ? global->real : (double)global->integer)};
    return kind.is_real ? (storage){.reals = global->buffer}
                        : (storage){.integers = global->buffer};
}

void trace_density(graph *g, const listing *code, trace_input input) {
    tracer t = {g,
                code,
                input,
                ARENA_ARRAY(g->pool, value, code->registers.count),
                ARENA_ARRAY(g->pool, storage, code->slots.count),
                ARENA_ARRAY(g->pool, bool, code->steps.count),
                .condition = known(1)};
    value *point = ARENA_ARRAY(g->pool, value, g->dim);
    for (int i = 0; i < g->dim; i++)
        point[i] = (value){graph_whole(NODE_COORDINATES + i), input.point[i]};
    for (int k = 0; k < code->registers.count; k++)
        t.registers[k] = known(code->registers.at[k]);
    for (int k = 0; k < code->slots.count; k++)
        t.slots[k] = outer_storage(&t, code->slots.at[k], point);
    run_body(&t, code->steps.at);
    graph_prune(g);
}
