#include "ir/graph/listing.h"

#include "ir/loop/passes.h"

typedef struct lister {
    listing *out;
    arena *pool;
    int *numbers; /* By id, from 1: a value's register, a slot's place, a function's first step. */
} lister;

static bool multiplies_parameters(const instr *i) {
    return (i->op == OP_MUL && i->args.at[0]->varying && i->args.at[1]->varying) ||
           (i->op == OP_DIV && i->args.at[1]->varying);
}

static bool is_worth_listing(listing *out, module *m) {
    bool has_products = false, may_mix = false;
    find_varying(m, false);
    EACH_INSTR(i, m) {
        if (ir_is_solve(i))
            return false;
        has_products |= i->type == TYPE_REAL && multiplies_parameters(i);
        may_mix |= i->varying && (i->op == OP_LOG_SUM_EXP || i->op == OP_log || i->op == OP_log1p);
    }
    out->has_products = has_products;
    out->may_mix = may_mix;
    return has_products || may_mix;
}

static int register_of(lister *l, const instr *value) {
    if (!l->numbers[value->id]) {
        LIST_PUSH(l->pool, l->out->registers, value->op == OP_CONSTANT ? value->number : 0);
        l->numbers[value->id] = l->out->registers.count;
    }
    return l->numbers[value->id] - 1;
}

static void list_slots(lister *l, slot_list slots) {
    for (int k = 0; k < slots.count; k++) {
        const slot *s = slots.at[k];
        if (!l->numbers[s->id]) {
            LIST_PUSH(l->pool, l->out->slots,
                      ((listed_slot){s->storage, s->global, s->is_buffer, s->type == TYPE_REAL}));
            l->numbers[s->id] = l->out->slots.count;
        }
        LIST_PUSH(l->pool, l->out->operands, l->numbers[s->id] - 1);
    }
}

static double number_of(const instr *i) {
    if (op_is_pure(i->op))
        return i->args.at[0]->type == TYPE_REAL;
    if (i->op == OP_CHECK)
        return i->site->is_fatal;
    return i->op == OP_CALL ? i->callee->id : i->number;
}

static void list_step(lister *l, const instr *i) {
    listing *out = l->out;
    int at = out->steps.count;
    LIST_PUSH(l->pool, out->steps,
              ((listed_step){i->op, register_of(l, i), out->operands.count, i->args.count,
                             i->reads.count + i->writes.count, .number = number_of(i)}));
    for (int k = 0; k < i->args.count; k++)
        LIST_PUSH(l->pool, out->operands, register_of(l, i->args.at[k]));
    list_slots(l, i->reads);
    list_slots(l, i->writes);
    for (const instr *inner = i->body ? i->body->first : NULL; inner; inner = inner->next)
        list_step(l, inner);
    out->steps.at[at].end = out->steps.count;
}

void list_density(listing *out, module *m) {
    if (!is_worth_listing(out, m))
        return;
    lister l = {out, &m->c->pool, ARENA_ARRAY(m->pool, int, m->next_id + 1)};
    for (const ir_function *f = m->entry; f; f = f->next) {
        l.numbers[f->id] = out->steps.count + 1;
        list_step(&l, &(instr){.op = OP_SYSTEM,
                               .id = m->next_id,
                               .reads = f->inputs,
                               .writes = f->outputs,
                               .body = f->body});
    }
    for (listed_step *step = out->steps.at; step < out->steps.at + out->steps.count; step++) {
        if (step->op == OP_CALL)
            step->number = l.numbers[(int)step->number] - 1;
    }
}
