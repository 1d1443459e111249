/* The adjoint of a term of the log density is known before the program runs. So the more terms go
 * straight to OP_TARGET, the more loops can run their reverse sweep at once, with no tape. */
#include <math.h>

#include "ir/loop/passes.h"

static bool has_finite_factor(const instr *value) {
    return value->op == OP_MUL && value->args.at[1]->op == OP_CONSTANT &&
           isnormal(value->args.at[1]->number);
}

/* Whether the cell is read just once, as a finished sum or a result. */
static bool is_subtotal(const instr *load, const block *user) {
    const slot *cell = ir_slot(load);
    if (cell->is_buffer || cell->storage != STORAGE_LOCAL || cell->type != TYPE_REAL ||
        cell->reader_count != 1 || cell->home != user || load->block != user)
        return false;
    bool adding = false;
    for (int k = 0; k < cell->writers.count; k++) {
        const instr *writer = cell->writers.at[k];
        adding |= writer->op == OP_ADD_TO;
        bool restarts = writer->op == OP_STORE && !adding && writer->block == user;
        bool is_result = writer->op == OP_STORE && cell->stored_once;
        if (writer->position > load->position ||
            !(writer->op == OP_ADD_TO || restarts || is_result))
            return false;
    }
    return true;
}

static void redirect_writers(module *m, const slot *cell, double weight) {
    for (int k = cell->writers.count - 1; k >= 0; k--) {
        instr *writer = cell->writers.at[k];
        builder b = ir_before(m, writer);
        ir_target(&b, writer->args.at[0], weight);
        if (writer->op == OP_STORE && !cell->stored_once)
            break; /* It wiped out what came before. */
    }
}

/* Returns whether a cell was redirected, which leaves new terms to split. */
static bool split_term(module *m, instr *target, instr_list *pending) {
    instr *value = target->args.at[0];
    builder b = ir_before(m, target);
    double weight = target->number;
    if (value->use_count != 1)
        return false;
    if (value->op == OP_LOAD && is_subtotal(value, target->block)) {
        redirect_writers(m, ir_slot(value), weight);
        ir_unlink(target);
        return true;
    }
    if (value->op == OP_ADD || value->op == OP_SUB) {
        ir_target(&b, value->args.at[0], weight);
        LIST_PUSH(m->pool, *pending, target->previous);
        target->number = value->op == OP_SUB ? -weight : weight;
        target->args.at[0] = value->args.at[1];
    } else if (value->op == OP_NEG || has_finite_factor(value)) {
        target->number *= value->op == OP_NEG ? -1 : value->args.at[1]->number;
        target->args.at[0] = value->args.at[0];
    } else {
        return false;
    }
    LIST_PUSH(m->pool, *pending, target);
    return false;
}

void split_target(module *m) {
    for (bool again = true; again;) {
        instr_list pending = {0};
        remove_dead_code(m);
        EACH_INSTR(i, m) {
            if (i->op == OP_TARGET)
                LIST_PUSH(m->pool, pending, i);
        }
        for (again = false; pending.count;)
            again |= split_term(m, pending.at[--pending.count], &pending);
    }
    simplify(m);
}

/* One addition to the running total in each iteration keeps the chain of dependences short. */
static void join_in_block(module *m, block *body) {
    instr *earlier = NULL;
    for (instr *i = body->first; i; i = i->next) {
        if (i->body)
            join_in_block(m, i->body);
        if (i->op != OP_TARGET)
            continue;
        builder b = ir_before(m, i);
        instr *sum = IR(&b, MUL, i->args.at[0], ir_real(&b, i->number));
        if (earlier) {
            sum = IR(&b, ADD, earlier->args.at[0], sum);
            ir_unlink(earlier);
        }
        i->args.at[0] = sum;
        i->number = 1;
        earlier = i;
    }
}

void join_target(module *m) {
    for (ir_function *function = m->entry; function; function = function->next)
        join_in_block(m, function->body);
}
