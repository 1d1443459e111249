/* The record that a sweep keeps of the switches and landmarks that it meets. */
#include <math.h>

#include "ir/ode/sweep.h"

/* Each switch weighs this much less than the one before, so that changes do not cancel. */
static const double WEIGHT_RATIO = 0.99995061728394;

typedef struct piecewise {
    instr *piece, *gap, *gap_tangent;
} piecewise;

void open_record(sweep *s, builder *b, instr *position) {
    static const int of_slope[] = {ODE_TIME_SIGNATURE, ODE_STATE_SIGNATURE};
    static const int of_gap[] = {ODE_EARLIER_SIGNATURE, ODE_SWITCH_COUNT, ODE_GAP,
                                 RECORD_GAP_TANGENT};
    s->record[RECORD_WEIGHT] = ir_cell(b, ir_real(b, 1));
    if (s->kind == SWEEP_SLOPE) {
        s->record[RECORD_TIME_WEIGHT] = ir_cell(b, ir_real(b, 1));
        for (size_t k = 0; k < COUNT_OF(of_slope); k++)
            s->record[of_slope[k]] = ir_cell(b, ir_real(b, 0));
    } else {
        s->record[RECORD_POSITION] = ir_cell(b, position);
        for (size_t k = 0; k < COUNT_OF(of_gap); k++)
            s->record[of_gap[k]] = ir_cell(b, ir_real(b, 0));
    }
}

static piecewise by_truth(builder *b, instr *truth, instr *gap, instr *tangent) {
    return (piecewise){IR(b, SELECT, truth, ir_real(b, 1), ir_real(b, 0)), gap, tangent};
}

static piecewise by_sign(builder *b, instr *x, instr *tangent) {
    return by_truth(b, IR(b, LT, x, ir_real(b, 0)), x, tangent);
}

/* For a piece that changes where x is a whole number. */
static piecewise by_whole_part(builder *b, instr *piece, instr *x, instr *tangent) {
    return (piecewise){piece, IR(b, SUB, x, IR(b, round, x)), tangent};
}

static piecewise pieces_of(const sweep *s, builder *b, const instr *i) {
    if (!is_switch(s->depends, i) && i->op != OP_sin && i->op != OP_cos)
        return by_sign(b, i->copy, tangent_or_zero(s, b, i));
    instr *value = i->copy, *x = value->args.at[0], *y = value->args.at[value->args.count - 1];
    instr *dx = tangent_or_zero(s, b, i->args.at[0]);
    instr *dy = tangent_or_zero(s, b, i->args.at[i->args.count - 1]);
    switch (i->op) {
    case OP_LT:
    case OP_LE: return by_truth(b, value, IR(b, SUB, x, y), IR(b, SUB, dx, dy));
    case OP_GREATER:
    case OP_LESSER: return by_truth(b, IR(b, LT, x, y), IR(b, SUB, x, y), IR(b, SUB, dx, dy));
    case OP_ABS:
    case OP_atan2: return by_sign(b, x, dx);
    case OP_DIV:
    case OP_INV: return by_sign(b, y, dy);
    case OP_round: return by_whole_part(b, value, IR(b, ADD, x, ir_real(b, 0.5)), dx);
    case OP_fmod: {
        instr *ratio = IR(b, DIV, x, y), *periods = IR(b, DIV, IR(b, SUB, x, value), y);
        instr *tangent = IR(b, DIV, IR(b, SUB, dx, IR(b, MUL, ratio, dy)), y);
        return by_whole_part(b, IR(b, round, periods), ratio, tangent);
    }
    case OP_sin:
    case OP_cos: {
        instr *scale = ir_real(b, M_1_PI), *shift = ir_real(b, i->op == OP_sin ? 0.5 : 0);
        instr *turns = IR(b, ADD, IR(b, MUL, x, scale), shift);
        return by_whole_part(b, IR(b, floor, turns), turns, IR(b, MUL, dx, scale));
    }
    default: return by_whole_part(b, value, x, dx);
    }
}

static instr *recorded(const sweep *s, builder *b, int item) {
    return ir_load(b, s->record[item], NULL);
}

static void record(const sweep *s, builder *b, int item, instr *value) {
    ir_write(b, OP_STORE, s->record[item], value, NULL);
}

static void add_to_record(const sweep *s, builder *b, int item, instr *amount) {
    record(s, b, item, IR(b, ADD, recorded(s, b, item), amount));
}

static void record_gap(const sweep *s, builder *b, const piecewise *found, instr *term) {
    instr *count = recorded(s, b, ODE_SWITCH_COUNT), *position = recorded(s, b, RECORD_POSITION);
    instr *is_wanted = IR(b, EQ, count, position), *zero = ir_real(b, 0);
    add_to_record(s, b, ODE_EARLIER_SIGNATURE,
                  IR(b, SELECT, IR(b, LT, count, position), term, zero));
    add_to_record(s, b, ODE_GAP, IR(b, SELECT, is_wanted, found->gap, zero));
    add_to_record(s, b, RECORD_GAP_TANGENT, IR(b, SELECT, is_wanted, found->gap_tangent, zero));
    add_to_record(s, b, ODE_SWITCH_COUNT, ir_real(b, 1));
}

/* The two signatures have weights of their own, so that the state has no part in that of time. */
void record_switch(sweep *s, builder *b, const instr *i) {
    if (s->kind == SWEEP_TANGENT || !(is_switch(s->depends, i) || is_landmark(s->depends, i)))
        return;
    const piecewise found = pieces_of(s, b, i);
    const bool by_time = s->kind == SWEEP_SLOPE && !(s->depends->of[i->id] & ON_STATE);
    const int weight_item = by_time ? RECORD_TIME_WEIGHT : RECORD_WEIGHT;
    instr *weight = IR(b, MUL, recorded(s, b, weight_item), ir_real(b, WEIGHT_RATIO));
    instr *term = IR(b, MUL, found.piece, weight);
    record(s, b, weight_item, weight);
    if (s->kind == SWEEP_GAP)
        record_gap(s, b, &found, term);
    else
        add_to_record(s, b, by_time ? ODE_TIME_SIGNATURE : ODE_STATE_SIGNATURE, term);
}
