/* Reverse-mode differentiation by source transformation.
 *
 * Every active value and slot gets an adjoint slot; simplify turns most of them back into
 * values. Partial derivatives are computed in the forward sweep, next to their operations. A loop
 * or branch whose only result is to add to the log density is fused: it runs its reverse sweep at
 * the end of each pass. Masks need no rule, since the emitter blends every write. */
#include <math.h>

#include "ir/loop/passes.h"
#include "ir/loop/tape.h"

static bool is_active(const instr *value) {
    return value->activity == ACTIVE;
}

static bool slot_is_active(const slot *s) {
    return s->activity == ACTIVE;
}

static slot *zeroed_cell(module *m, const block *forward) {
    builder b = at_reverse_head(m, forward);
    return ir_cell(&b, ir_real(&b, 0));
}

static slot *zeroed_buffer(module *m, const slot *primal) {
    instr *count = in_reverse(m, primal->allocation->args.at[0]);
    builder b = is_fused(primal->home) ? ir_following(m, primal->allocation)
                                       : at_reverse_head(m, primal->home);
    return ir_buffer(&b, TYPE_REAL, count, primal->is_read_once ? NULL : ir_real(&b, 0));
}

static slot *adjoint_of(module *m, slot *primal) {
    if (primal->adjoint)
        return primal->adjoint;
    if (primal->storage == STORAGE_POINT)
        return primal->adjoint = ir_new_slot(m, TYPE_REAL, STORAGE_GRADIENT, true);
    return primal->adjoint =
               primal->is_buffer ? zeroed_buffer(m, primal) : zeroed_cell(m, primal->home);
}

static void add_adjoint(builder *b, instr *value, instr *amount) {
    if (!is_active(value))
        return;
    value->is_speculative |= b->block != value->block->reverse;
    if (!value->adjoint)
        value->adjoint = zeroed_cell(b->m, value->block);
    ir_write(b, OP_ADD_TO, value->adjoint, amount, NULL);
}

/* Data count as finite unless the user's branch may have shunned them. */
static bool is_surely_finite(const instr *partial, const instr *of) {
    if (partial->varying)
        return partial->op == OP_LOAD && ir_slot(partial)->storage == STORAGE_POINT;
    return partial->op == OP_CONSTANT ? isfinite(partial->number) : !of->is_speculative;
}

/* These have no infinite slope at a finite value, unless it has overflowed. */
static bool is_steep_only_at_poles(opcode op) {
    return op == OP_log || op == OP_log2 || op == OP_log10 || op == OP_INV || op == OP_DIV;
}

/* A datum such as a dose of 0 may hold a value at an infinity, as in exp(h log(dose)), or where a
 * function has no slope, as in hypot(a dose, b dose). The value is then a constant, and adds
 * nothing to the gradient. To test every product for that is slow, so it is a build of its own. */
static instr *guarded_product(builder *b, opcode op, instr *adjoint, instr *slope) {
    instr *zero = ir_real(b, 0), *counts = IR(b, NE, adjoint, zero);
    if (!is_steep_only_at_poles(op))
        counts = IR(b, AND, counts, IR(b, LT, IR(b, ABS, slope), ir_real(b, INFINITY)));
    return IR(b, SELECT, counts, IR(b, MUL, adjoint, slope), zero);
}

/* A value that the density may ignore has an adjoint of 0, and may have an infinite or NaN slope.
 * Their product must be 0. */
static instr *chain_rule(builder *b, const instr *i, instr *adjoint, instr *partial) {
    instr *slope = in_reverse(b->m, partial), *zero = ir_real(b, 0);
    if (slope->type == TYPE_BOOL)
        return IR(b, SELECT, slope, adjoint, zero);
    if (b->m->guards_every_slope && !(slope->op == OP_CONSTANT && isfinite(slope->number)))
        return guarded_product(b, i->op, adjoint, slope);
    instr *product = IR(b, MUL, adjoint, slope);
    if (i->surely_counts || is_surely_finite(partial, i))
        return product;
    return IR(b, SELECT, IR(b, NE, adjoint, zero), product, zero);
}

/* Whether the result can be finite although this argument is not. */
static bool may_ignore_argument(const instr *i, const instr *partial) {
    return partial->type == TYPE_BOOL || i->op == OP_exp || i->op == OP_INV || i->op == OP_DIV ||
           (i->op == OP_LOG_SUM_EXP && i->args.at[1]->op != OP_CONSTANT);
}

static void reverse_pure(builder *b, instr *i) {
    instr *adjoint = ir_load(b, i->adjoint, NULL);
    for (int k = 0; k < i->args.count; k++) {
        instr *argument = i->args.at[k];
        builder forward = ir_following(b->m, i);
        instr *partial = is_active(argument) ? partial_derivative(&forward, i, k) : NULL;
        if (!partial)
            continue;
        add_adjoint(b, argument, chain_rule(b, i, adjoint, partial));
        argument->is_speculative |= i->is_speculative || partial->type == TYPE_BOOL;
        argument->surely_counts |=
            i->surely_counts && !may_ignore_argument(i, partial) && argument->block == i->block;
    }
}

static instr *subscript_in_reverse(module *m, const instr *access) {
    return ir_subscript(access) ? in_reverse(m, ir_subscript(access)) : NULL;
}

static void reverse_load(builder *b, const instr *i) {
    slot *from = ir_slot(i);
    if (slot_is_active(from) && (i->adjoint || from->is_read_once))
        ir_write(b, from->is_read_once ? OP_STORE : OP_ADD_TO, adjoint_of(b->m, from),
                 i->adjoint ? ir_load(b, i->adjoint, NULL) : ir_real(b, 0),
                 subscript_in_reverse(b->m, i));
}

/* What a store overwrote has no part in what came after it. */
static void reverse_write(builder *b, const instr *i) {
    if (!slot_is_active(ir_slot(i)))
        return;
    slot *adjoint = adjoint_of(b->m, ir_slot(i));
    instr *index = subscript_in_reverse(b->m, i);
    add_adjoint(b, i->args.at[0], ir_load(b, adjoint, index));
    if (i->op == OP_STORE && !i->is_first_store)
        ir_write(b, OP_STORE, adjoint, ir_real(b, 0), index);
}

/* What OP_MULTIPLY_BACK does, with each product guarded. */
static void reverse_multiply_by_elements(builder *b, const instr *i) {
    enum { START, ROWS, COLUMNS, ROW_STRIDE, COLUMN_STRIDE, VECTOR, VECTOR_STRIDE, ARGUMENTS };
    instr *at[ARGUMENTS];
    for (int k = 0; k < ARGUMENTS; k++)
        at[k] = in_reverse(b->m, i->args.at[k]);
    slot *weights = adjoint_of(b->m, i->writes.at[0]), *sums = adjoint_of(b->m, i->reads.at[1]);
    instr *row = ir_open_range(b, at[ROWS]), *column = ir_open_range(b, at[COLUMNS]);
    instr *start = IR(b, ADD, at[START], IR(b, MUL, row, at[ROW_STRIDE]));
    instr *datum =
        ir_load(b, i->reads.at[0], IR(b, ADD, start, IR(b, MUL, column, at[COLUMN_STRIDE])));
    instr *term = guarded_product(b, OP_MUL, ir_load(b, weights, row), datum);
    ir_write(b, OP_ADD_TO, sums, term,
             IR(b, ADD, at[VECTOR], IR(b, MUL, column, at[VECTOR_STRIDE])));
    ir_close_range(b);
    ir_close_range(b);
}

static void reverse_multiply(builder *b, const instr *i) {
    module *m = b->m;
    if (!slot_is_active(i->writes.at[0]))
        return;
    if (m->guards_every_slope) {
        reverse_multiply_by_elements(b, i);
        return;
    }
    instr *back = ir_write(b, OP_MULTIPLY_BACK, adjoint_of(m, i->reads.at[1]), NULL, NULL);
    LIST_PUSH(m->pool, back->reads, i->reads.at[0]);
    LIST_PUSH(m->pool, back->reads, adjoint_of(m, i->writes.at[0]));
    for (int k = 0; k < i->args.count; k++)
        ir_add_argument(m, back, in_reverse(m, i->args.at[k]));
}

static void reverse_cholesky(builder *b, instr *i) {
    module *m = b->m;
    if (!slot_is_active(i->writes.at[0]))
        return;
    instr *back = ir_write(b, OP_CHOLESKY_BACK, adjoint_of(m, i->reads.at[0]), NULL, NULL);
    back->partner = i;
    LIST_PUSH(m->pool, back->reads, adjoint_of(m, i->writes.at[0]));
    for (int k = 0; k < i->args.count; k++)
        ir_add_argument(m, back, in_reverse(m, i->args.at[k]));
}

/* The reverse of a function takes the adjoints of its inputs and then of its outputs. */
static void reverse_call(builder *b, const instr *i) {
    instr *call = ir_add(b, OP_CALL, TYPE_VOID);
    call->callee = i->callee->reverse;
    for (int k = 0, count = i->reads.count; k < count + i->writes.count; k++) {
        slot *formal = k < count ? i->callee->inputs.at[k] : i->callee->outputs.at[k - count];
        slot *actual = ir_slot_at(i, k);
        if (slot_is_active(formal))
            LIST_PUSH(b->m->pool, call->writes, adjoint_of(b->m, actual));
    }
}

static void reverse_block(module *m, block *forward, block *reverse);

static instr *count_passes(module *m, instr *loop) {
    builder b = ir_before(m, loop);
    slot *passes = ir_cell(&b, ir_int(&b, 0));
    b = (builder){.m = m, .block = loop->body, .before = loop->body->first};
    ir_write(&b, OP_ADD_TO, passes, ir_int(&b, 1), NULL);
    b = ir_following(m, loop);
    return ir_load(&b, passes, NULL);
}

static void reverse_control(builder *b, instr *i) {
    instr *argument = in_reverse(b->m, i->op == OP_WHILE ? count_passes(b->m, i) : i->args.at[0]);
    instr *reversed = ir_open(b, i->op == OP_IF ? OP_IF : OP_FOR, argument);
    reversed->is_backward = true;
    i->in_reverse = reversed;
    reverse_block(b->m, i->body, reversed->body);
    ir_close(b);
}

static void reverse_instruction(builder *b, instr *i) {
    if (i->body) {
        if (is_fused(i->body))
            reverse_block(b->m, i->body, i->body);
        else
            reverse_control(b, i);
    } else if (i->op == OP_TARGET) {
        add_adjoint(b, i->args.at[0], ir_real(b, i->number));
        i->args.at[0]->surely_counts |= i->args.at[0]->block == i->block;
    } else if (i->op == OP_STORE || i->op == OP_ADD_TO) {
        reverse_write(b, i);
    } else if (i->op == OP_MULTIPLY) {
        reverse_multiply(b, i);
    } else if (i->op == OP_CHOLESKY) {
        reverse_cholesky(b, i);
    } else if (i->op == OP_CALL) {
        if (!ir_is_solve(i))
            reverse_call(b, i);
    } else if (i->op == OP_LOAD) {
        reverse_load(b, i);
    } else if (i->adjoint) {
        reverse_pure(b, i);
    }
}

static bool touches_unfinished_slot(slot_list slots, const instr *outer) {
    for (int k = 0; k < slots.count; k++) {
        const slot *s = slots.at[k];
        if (slot_is_active(s) && s->declared_at < outer->position && s->writers.count &&
            s->writers.at[s->writers.count - 1]->position > outer->position)
            return true;
    }
    return false;
}

/* The reverse sweep may run early if every outer slot that it touches has its final contents. */
static bool can_fuse(const instr *outer) {
    EACH_INSIDE(i, outer) {
        if (touches_unfinished_slot(i->reads, outer) || touches_unfinished_slot(i->writes, outer))
            return false;
    }
    return true;
}

static void choose_fused(block *fused) {
    fused->reverse = fused;
    for (instr *i = fused->first; i; i = i->next) {
        if (i->body && can_fuse(i))
            choose_fused(i->body);
    }
}

static void reverse_block(module *m, block *forward, block *reverse) {
    instr_list original = {0};
    for (instr *i = forward->first; i; i = i->next)
        LIST_PUSH(m->pool, original, i);
    pair_blocks(m, forward, reverse);
    for (int k = original.count - 1; k >= 0; k--) {
        builder b = ir_at_end(m, reverse);
        reverse_instruction(&b, original.at[k]);
    }
    finish_pair(forward);
}

static void declare_adjoint_formals(module *m, slot_list primals, ir_function *reverse) {
    for (int k = 0; k < primals.count; k++) {
        slot *primal = primals.at[k];
        if (slot_is_active(primal)) {
            primal->adjoint = ir_new_formal(m, reverse->body, TYPE_REAL, primal->is_buffer);
            LIST_PUSH(m->pool, reverse->outputs, primal->adjoint);
        }
    }
}

void differentiate(module *m) {
    LIST(ir_function *) callees = {0};
    find_varying(m, false);
    find_active(m);
    choose_fused(m->entry->body);
    for (ir_function *function = m->entry->next; function; function = function->next) {
        if (!function->is_in_system)
            LIST_PUSH(m->pool, callees, function);
    }
    for (int k = 0; k < callees.count; k++) {
        ir_function *function = callees.at[k];
        function->reverse = ir_new_function(m);
        declare_adjoint_formals(m, function->inputs, function->reverse);
        declare_adjoint_formals(m, function->outputs, function->reverse);
    }
    for (int k = 0; k < callees.count; k++)
        reverse_block(m, callees.at[k]->body, callees.at[k]->reverse->body);
    reverse_block(m, m->entry->body, m->entry->body);
}
