#include "ir/ode/sweep.h"

sweep new_sweep(module *m, const dependence *depends, sweep_kind kind, const slot *slope) {
    return (sweep){.m = m,
                   .depends = depends,
                   .kind = kind,
                   .slope = slope,
                   .tangents = ARENA_ARRAY(m->pool, instr *, m->next_id),
                   .slot_tangents = ARENA_ARRAY(m->pool, tangent_slot, m->next_id),
                   .callees = ARENA_ARRAY(m->pool, ir_function *, m->next_id)};
}

/* The copy of a function takes each kind of formal, then their tangents, and last the record. */
static void complete_call(sweep *s, builder *b, const instr *call) {
    arena *pool = s->m->pool;
    instr *copy = call->copy;
    builder before = ir_before(s->m, copy);
    copy->callee = s->callees[call->callee->id];
    for (int k = 0, buffers = 0; k < call->reads.count; k++) {
        instr *reach = call->reads.at[k]->is_buffer ? copy->args.at[buffers++] : NULL;
        if (!has_tangent(s, call->callee->inputs.at[k]->id))
            continue;
        LIST_PUSH(pool, copy->reads, whole_tangents(s, &before, call->reads.at[k], reach));
        if (reach)
            ir_add_argument(s->m, copy, reach);
    }
    for (int k = 0; k < call->writes.count; k++) {
        if (has_tangent(s, call->callee->outputs.at[k]->id))
            LIST_PUSH(pool, copy->writes, whole_tangents(s, b, call->writes.at[k], NULL));
    }
    for (int k = 0; k < RECORD_SIZE; k++) {
        if (s->record[k])
            LIST_PUSH(pool, copy->writes, s->record[k]);
    }
}

static void copy_block(sweep *s, builder *b, const block *body) {
    for (instr *i = body->first; i; i = i->next) {
        const bool is_output = i->op == OP_PRINT || ir_lists(i->writes, s->slope);
        if (s->kind == SWEEP_SLOPE || !is_output)
            ir_copy(b, i);
        if (i->body) {
            copy_block(s, b, i->body);
            ir_close(b);
        } else if (i->op != OP_CALL) {
            add_tangent(s, b, i);
            record_switch(s, b, i);
        } else if (!ir_is_solve(i)) {
            complete_call(s, b, i);
        }
    }
}

static slot *add_formal(ir_function *function, module *m, slot_list *to, const slot *like) {
    LIST_PUSH(m->pool, *to, ir_new_formal(m, function->body, like->type, like->is_buffer));
    return to->at[to->count - 1];
}

static void copy_formals(sweep *s, ir_function *copy, slot_list *to, slot_list formals) {
    for (int k = 0; k < formals.count; k++)
        formals.at[k]->copy = add_formal(copy, s->m, to, formals.at[k]);
    for (int k = 0; k < formals.count; k++) {
        if (has_tangent(s, formals.at[k]->id))
            s->slot_tangents[formals.at[k]->id].storage = add_formal(copy, s->m, to, formals.at[k]);
    }
}

static void copy_function(sweep s, const ir_function *original) {
    ir_function *copy = s.callees[original->id];
    builder b = ir_at_end(s.m, copy->body);
    copy->returns_buffer = original->returns_buffer;
    copy->is_in_system = true;
    copy_formals(&s, copy, &copy->inputs, original->inputs);
    copy_formals(&s, copy, &copy->outputs, original->outputs);
    for (int k = 0; k < RECORD_SIZE; k++) {
        if (s.record[k])
            s.record[k] = add_formal(copy, s.m, &copy->outputs, s.record[k]);
    }
    copy_block(&s, &b, original->body);
}

void copy_system(sweep *s, builder *b, const block *body) {
    const dependence *d = s->depends;
    for (int k = 0; k < d->callees.count; k++)
        s->callees[d->callees.at[k]->id] = ir_new_function(s->m);
    copy_block(s, b, body);
    for (int k = 0; k < d->callees.count; k++)
        copy_function(*s, d->callees.at[k]);
}
