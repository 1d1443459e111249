/* Whatever the data alone decide runs once, at set-up: range checks, constant terms, and reals such
 * as lgamma(y + 1). Set-up walks the same loops as the density and records those reals in order,
 * and the density reads them back. */
#include "ir/loop/passes.h"

/* Deeper than this, recording cheap values would take memory for little gain. */
enum { MAX_CHEAP_LOOP_DEPTH = 2 };

enum { GUESSED_PASSES = 8, MOST_GUESSED_COST = 10000 };

bool data_decide(const instr *i) {
    if (i->varying || i->block->mask_depth || i->op == OP_CALL || i->op == OP_PRINT)
        return false;
    return !i->writes.count || !ir_slot(i)->varying;
}

static bool worth_recording(const instr *i) {
    if (i->type != TYPE_REAL || (i->op == OP_LOAD && ir_slot(i)->storage == STORAGE_GLOBAL))
        return false;
    bool is_cheap = op_is_cheap(i->op) || (i->op == OP_LOAD && ir_slot(i)->is_buffer);
    return !is_cheap || ir_loop_depth(i->block) <= MAX_CHEAP_LOOP_DEPTH;
}

/* Afterwards the values to record are those that are both `at_setup` and `live`. */
static void divide_work(module *m) {
    find_varying(m, true);
    EACH_INSTR(i, m) {
        i->at_setup =
            i->block->function == m->entry && data_decide(i) &&
            (i->op == OP_CHECK || i->op == OP_TARGET || i->op == OP_ADD_ROW || worth_recording(i));
    }
    mark_live(m);
}

static int cost_of(const instr *i) {
    return i->varying && i->live ? op_cost(i->op) : 0;
}

static instr *cholesky_cost(builder *b, instr *size) {
    return IR(b, MUL, IR(b, MUL, size, size), IR(b, QUOTIENT, size, ir_int(b, 4)));
}

/* Makes each pass through a block add its work to `total`. A block that only the parameters decide
 * on counts in the block around it: as run once, or a few times if it is a loop. */
static int count_work(module *m, block *body, slot *total) {
    int cost = 0;
    for (instr *i = body->first; i; i = i->next) {
        builder b = ir_before(m, i);
        int own = i->body ? count_work(m, i->body, total) : cost_of(i);
        cost += i->op == OP_WHILE && own < MOST_GUESSED_COST ? GUESSED_PASSES * own : own;
        if (i->op == OP_MULTIPLY && !i->args.at[1]->varying && !i->args.at[2]->varying)
            ir_write(&b, OP_ADD_TO, total, IR(&b, MUL, i->args.at[1], i->args.at[2]), NULL);
        if (i->op == OP_CHOLESKY && i->varying && !i->args.at[1]->varying)
            ir_write(&b, OP_ADD_TO, total, cholesky_cost(&b, i->args.at[1]), NULL);
    }
    if (body->mask_depth || cost == 0)
        return cost;
    builder b = ir_at_end(m, body);
    ir_write(&b, OP_ADD_TO, total, ir_int(&b, cost), NULL);
    return 0;
}

void keep_data_part(module *m, int cost_global) {
    divide_work(m);
    slot *total = ir_new_slot(m, TYPE_INT, STORAGE_GLOBAL, false);
    total->global = cost_global;
    count_work(m, m->entry->body, total);
    m->entry->next = NULL;
    for (instr *i = ir_first(m), *next; i; i = next) {
        next = data_decide(i) ? ir_next(i) : ir_after(i);
        if (!data_decide(i)) {
            ir_unlink(i);
        } else if (i->at_setup && i->live) {
            builder b = ir_following(m, i);
            ir_effect(&b, OP_RECORD, i);
        }
        i->at_setup = false;
    }
    remove_dead_code(m);
}

void keep_parameter_part(module *m) {
    divide_work(m);
    EACH_INSTR_SAFE(i, m) {
        builder b = ir_before(m, i);
        if (i->at_setup && i->live)
            ir_replace(i, ir_add(&b, OP_RECALL, TYPE_REAL));
    }
    remove_dead_code(m);
}
