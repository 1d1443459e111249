/* Forward-mode differentiation, in one direction, of the instructions that a sweep copies. */
#include "ir/loop/passes.h"
#include "ir/ode/sweep.h"

bool has_tangent(const sweep *s, int id) {
    const bool has_delays = s->kind == SWEEP_GAP || s->depends->has_time_switch;
    const int wanted = has_delays ? SMOOTH : SMOOTH & ~SMOOTH_IN_TIME;
    return s->kind != SWEEP_SLOPE && (s->depends->of[id] & wanted);
}

instr *tangent_or_zero(const sweep *s, builder *b, const instr *value) {
    return s->tangents[value->id] ? s->tangents[value->id] : ir_real(b, 0);
}

static instr *place_of(builder *b, const tangent_slot *t, instr *index) {
    return t->offset && index ? IR(b, ADD, t->offset, index) : t->offset ? t->offset : index;
}

static instr *load_tangent(builder *b, const tangent_slot *t, instr *index) {
    return t->storage ? ir_load(b, t->storage, place_of(b, t, index)) : ir_real(b, 0);
}

slot *whole_tangents(const sweep *s, builder *b, const slot *of, instr *reach) {
    const tangent_slot *t = &s->slot_tangents[of->id];
    if (t->storage && !t->offset)
        return t->storage;
    if (!of->is_buffer)
        return ir_cell(b, load_tangent(b, t, NULL));
    instr *count = t->storage ? t->count : reach;
    slot *whole = ir_buffer(b, TYPE_REAL, count, NULL);
    instr *index = ir_open_range(b, count);
    ir_write(b, OP_STORE, whole, load_tangent(b, t, index), index);
    ir_close_range(b);
    return whole;
}

/* 0 times infinity is 0 here, as in the root of a constant 0, or in 1 / (1 + exp(1000)). */
static instr *chain_rule(builder *b, const instr *i, instr *tangent, instr *partial) {
    instr *zero = ir_real(b, 0);
    if (partial->type == TYPE_BOOL)
        return IR(b, SELECT, partial, tangent, zero);
    instr *product = IR(b, MUL, tangent, partial);
    if (op_is_cheap(i->op))
        return product;
    instr *counts = IR(b, AND, IR(b, NE, IR(b, DETACH, tangent), zero),
                       IR(b, NE, IR(b, DETACH, partial), zero));
    return IR(b, SELECT, counts, product, zero);
}

static instr *pure_tangent(const sweep *s, builder *b, const instr *i) {
    if (i->op == OP_SELECT)
        return IR(b, SELECT, i->copy->args.at[0], tangent_or_zero(s, b, i->args.at[1]),
                  tangent_or_zero(s, b, i->args.at[2]));
    instr *sum = NULL;
    for (int k = 0; k < i->args.count; k++) {
        instr *tangent = s->tangents[i->args.at[k]->id];
        instr *partial = tangent ? partial_derivative(b, i->copy, k) : NULL;
        if (!partial)
            continue;
        instr *term = chain_rule(b, i, tangent, partial);
        sum = sum ? IR(b, ADD, sum, term) : term;
    }
    return sum;
}

static instr *copied_subscript(const instr *access) {
    return ir_subscript(access) ? ir_copied(ir_subscript(access)) : NULL;
}

static instr *dot_tangent(const sweep *s, builder *b, const instr *dot) {
    const tangent_slot *t = &s->slot_tangents[dot->reads.at[1]->id];
    instr *const *at = dot->copy->args.at;
    slot *sum = ir_cell(b, ir_real(b, 0));
    instr *k = ir_open_range(b, at[DOT_COLUMNS]), *datum = ir_dot_datum(b, dot->copy, k);
    instr *index = IR(b, ADD, at[DOT_VECTOR], IR(b, MUL, k, at[DOT_VECTOR_STRIDE]));
    ir_write(b, OP_ADD_TO, sum, IR(b, MUL, datum, load_tangent(b, t, index)), NULL);
    ir_close_range(b);
    return ir_load(b, sum, NULL);
}

/* From dA = dL L' + L dL', row by row: dL[i, j] is what dA[i, j] lacks while that element is still
 * 0, over L[j, j], and half that on the diagonal. */
static void cholesky_tangent(const sweep *s, builder *b, const instr *i) {
    instr *const *at = i->copy->args.at, *n = at[1], *one = ir_int(b, 1);
    slot *factor = ir_slot(i->copy), *change = s->slot_tangents[ir_slot(i)->id].storage;
    instr *element = ir_open_range(b, IR(b, MUL, n, n));
    ir_write(b, OP_STORE, change, ir_real(b, 0), element);
    ir_close_range(b);
    instr *row = ir_open_range(b, n), *column = ir_open(b, OP_FOR, IR(b, ADD, row, one));
    instr *own = IR(b, MUL, row, n), *other = IR(b, MUL, column, n);
    instr *index = IR(b, ADD, IR(b, MUL, row, at[2]), IR(b, MUL, column, at[3]));
    slot *lack = ir_cell(
        b, load_tangent(b, &s->slot_tangents[i->reads.at[0]->id], IR(b, ADD, at[0], index)));
    instr *k = ir_open(b, OP_FOR, IR(b, ADD, column, one));
    instr *ends[] = {IR(b, ADD, own, k), IR(b, ADD, other, k)};
    for (int side = 0; side < 2; side++) {
        instr *term = IR(b, MUL, ir_load(b, change, ends[side]), ir_load(b, factor, ends[!side]));
        ir_write(b, OP_ADD_TO, lack, IR(b, NEG, term), NULL);
    }
    ir_close(b);
    instr *count = IR(b, SELECT, IR(b, EQ, row, column), ir_real(b, 2), ir_real(b, 1));
    instr *divisor = IR(b, MUL, count, ir_load(b, factor, IR(b, ADD, other, column)));
    ir_write(b, OP_STORE, change, IR(b, DIV, ir_load(b, lack, NULL), divisor),
             IR(b, ADD, own, column));
    ir_close(b);
    ir_close_range(b);
}

static void write_tangent(sweep *s, builder *b, const instr *i) {
    tangent_slot *t = &s->slot_tangents[ir_slot(i)->id];
    if (i->op == OP_DECLARE) {
        *t = (tangent_slot){ir_declare(b, TYPE_REAL, ir_slot(i)->is_buffer), NULL, NULL};
    } else if (i->op == OP_ALLOCATE || i->op == OP_SIZED) {
        ir_write(b, i->op, t->storage, ir_copied(i->args.at[0]),
                 i->args.count > 1 ? tangent_or_zero(s, b, i->args.at[1]) : NULL);
    } else if (i->op == OP_CHOLESKY) {
        cholesky_tangent(s, b, i);
    } else {
        ir_write(b, i->op, t->storage, tangent_or_zero(s, b, i->args.at[0]),
                 place_of(b, t, copied_subscript(i)));
    }
}

void add_tangent(sweep *s, builder *b, const instr *i) {
    if (i->writes.count) {
        if (ir_slot(i) == s->slope ? s->kind == SWEEP_TANGENT : has_tangent(s, ir_slot(i)->id))
            write_tangent(s, b, i);
    } else if (has_tangent(s, i->id)) {
        s->tangents[i->id] = i->op == OP_LOAD  ? load_tangent(b, &s->slot_tangents[ir_slot(i)->id],
                                                              copied_subscript(i))
                             : i->op == OP_DOT ? dot_tangent(s, b, i)
                                               : pure_tangent(s, b, i);
    }
}
