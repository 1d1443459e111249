/* Has a program count its operations, by which a run weighs one kind of work against another. */
#include "ir/loop/passes.h"
#include "ir/ode/ode.h"

enum { GUESSED_PASSES = 8, MOST_GUESSED_COST = 10000 };

typedef struct counter {
    module *m;
    slot *total;
    bool counts_all; /* Or only the work on the parameters, by code that knows only the data. */
} counter;

static bool is_known(const counter *c, const instr *size) {
    return c->counts_all || !size->varying;
}

static int cost_of(const counter *c, const instr *i) {
    return c->counts_all || (i->varying && i->live) ? op_cost(i->op) : 0;
}

static instr *cholesky_cost(builder *b, instr *size) {
    return IR(b, MUL, IR(b, MUL, size, size), IR(b, QUOTIENT, size, ir_int(b, 4)));
}

/* Makes each pass through a block add its work to the total. A block that only the parameters
 * decide on may count in the block around it: as run once, or a few times if it is a loop. */
static int count_block(const counter *c, block *body) {
    int cost = 0;
    for (instr *i = body->first; i; i = i->next) {
        builder b = ir_before(c->m, i);
        int own = i->body ? count_block(c, i->body) : cost_of(c, i);
        cost += i->op == OP_WHILE && own < MOST_GUESSED_COST ? GUESSED_PASSES * own : own;
        if (i->op == OP_MULTIPLY && is_known(c, i->args.at[1]) && is_known(c, i->args.at[2]))
            ir_write(&b, OP_ADD_TO, c->total, IR(&b, MUL, i->args.at[1], i->args.at[2]), NULL);
        if (ir_is_solve(i) && is_known(c, i->args.at[SOLVE_TIME_COUNT]))
            ir_write(&b, OP_ADD_TO, c->total,
                     IR(&b, MUL, i->args.at[SOLVE_TIME_COUNT], ir_int(&b, (long)i->number)), NULL);
        if (i->op == OP_CHOLESKY && (c->counts_all || i->varying) && is_known(c, i->args.at[1]))
            ir_write(&b, OP_ADD_TO, c->total, cholesky_cost(&b, i->args.at[1]), NULL);
    }
    if ((body->mask_depth && !c->counts_all) || cost == 0)
        return cost;
    builder b = ir_at_end(c->m, body);
    ir_write(&b, OP_ADD_TO, c->total, ir_int(&b, cost), NULL);
    return 0;
}

void count_parameter_work(module *m, slot *total) {
    count_block(&(counter){m, total, false}, m->entry->body);
}

void count_work_as_target(module *m) {
    for (ir_function *function = m->entry; function; function = function->next) {
        if (!function->body->first || function->is_in_system)
            continue;
        builder b = ir_before(m, function->body->first);
        slot *total = ir_cell(&b, ir_int(&b, 0));
        count_block(&(counter){m, total, true}, function->body);
        b = ir_at_end(m, function->body);
        ir_target(&b, IR(&b, TO_REAL, ir_load(&b, total, NULL)), 1);
    }
}
