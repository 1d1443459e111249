/* The C for instructions with effects, and for blocks. */
#include "ir/emit/emitter.h"

static void put_allocation(emitter *e, const instr *i) {
    const slot *s = ir_slot(i);
    const instr *count = i->args.at[0];
    if (s->storage == STORAGE_GLOBAL) {
        put(e, "if (!(%n = globals[%d].buffer = frame->host->keep(frame, %v)))", s, s->global,
            count);
        put(e, " return MODEL_FAILED;\n");
    } else {
        put(e, "if (UNLIKELY((unsigned long)%v > (unsigned long)(top_end - top) / sizeof(%T)))",
            count, s);
        put(e, " return MODEL_NEEDS_SCRATCH;\n");
        put(e, "%n = (%T *)top; top += (%v * sizeof(%T) + 63) & -64;\n", s, s, count, s);
    }
    if (i->args.count == 2) {
        put(e, "for (long k = 0; k < %v; k++) %n[k] = ", count, s);
        put(e, on_lanes(e, s->varying) ? "%l;\n" : "%v;\n", i->args.at[1]);
    }
}

static void put_write(emitter *e, const instr *i) {
    const slot *to = ir_slot(i);
    const instr *value = i->args.at[0];
    const char *assign = i->op == OP_ADD_TO ? "+=" : "=";
    if (!on_lanes(e, to->varying))
        put(e, "%e %s %v;\n", i, assign, value);
    else if (!ir_is_masked_write(i, to) && to->storage != STORAGE_FORMAL)
        put(e, "%e %s %l;\n", i, assign, value);
    else if (i->op == OP_ADD_TO)
        put(e, "%e = vec_select(%m, %e + %l, %e);\n", i, i, value, i);
    else
        put(e, "%e = (%T)vec_select(%m, (vec)%l, (vec)%e);\n", i, to, value, i);
}

static void put_product(emitter *e, const instr *i) {
    instr *const *at = i->args.at;
    const slot *x = i->op == OP_MULTIPLY ? i->reads.at[1] : i->writes.at[0];
    const slot *product = i->op == OP_MULTIPLY ? i->writes.at[0] : i->reads.at[1];
    bool lanes_used = on_lanes(e, x->varying);
    put(e, "%s->multiply%s(", lanes_used ? "maths" : "frame->scalar_maths",
        i->op == OP_MULTIPLY ? "" : "_back");
    put(e, "&(model_product){%n + %v, %v, %v, %v, %v, %v * %d, frame}, %n + %v * %d, %n",
        i->reads.at[0], at[0], at[1], at[2], at[3], at[4], at[6], element_step(e, x), x, at[5],
        element_step(e, x), product);
    put(e, i->op == OP_MULTIPLY ? ");\n" : lanes_used ? ", vec_mask_bits(%m));\n" : ", 1);\n");
}

static void put_target(emitter *e, const instr *i) {
    if (e->unit->width == 1)
        put(e, "target += %r * %v;\n", i->number, i->args.at[0]);
    else if (e->mask)
        put(e, "target = vec_select(%m, target + %r * %l, target);\n", i->number, i->args.at[0]);
    else
        put(e, "target += %r * %l;\n", i->number, i->args.at[0]);
}

static void put_scalar_check(emitter *e, const instr *i, int site) {
    put(e, "if (UNLIKELY(!%v) && !frame->host->fault(frame, %d, %d", i->args.at[0], site,
        i->args.count - 1);
    for (int k = 1; k < i->args.count; k++)
        put(e, ", (double)%v", i->args.at[k]);
    put(e, ")) return %s;\n", i->site->is_fatal ? "MODEL_FAILED" : "MODEL_REJECTED");
}

/* The rare path makes no call, which would cost the loop around it its registers. */
static void put_lane_check(emitter *e, const instr *i, int site) {
    const instr *holds = i->args.at[0];
    put(e, "{ const vec_mask bad = ~%l & %m & alive;\n", holds);
    put(e, holds->varying ? "if (UNLIKELY(vec_any(bad))) {\n" : "if (UNLIKELY(!%v)) {\n", holds);
    put(e, "frame->faulted = 1; NOTE_FAULT(0, vec_splat(%d));", site);
    for (int k = 1; k < i->args.count; k++)
        put(e, " NOTE_FAULT(%d, %l);", k, i->args.at[k]);
    if (i->site->is_fatal)
        put(e, "\nreturn vec_any(bad) ? MODEL_FAILED : MODEL_AGAIN; } }\n");
    else
        put(e, "\nalive &= ~bad; if (!vec_any(alive)) return MODEL_REJECTED; } }\n");
}

int number_site(emitter *e, const instr *i) {
    LIST_PUSH(&e->m->c->pool, e->unit->sites, i->site);
    return e->unit->sites.count;
}

static void put_check(emitter *e, const instr *i) {
    (e->unit->width > 1 ? put_lane_check : put_scalar_check)(e, i, number_site(e, i));
}

static void put_print(emitter *e, const instr *i) {
    const instr *value = i->args.count ? i->args.at[0] : ir_constant(e->m, TYPE_REAL, 0);
    put(e, "frame->host->print(frame, %d, ", number_site(e, i));
    put(e,
        e->unit->width > 1 ? "vec_mask_bits(%m & alive), (const double *)(vec[]){%l});\n"
                           : "1, (double[]){%v});\n",
        value);
}

/* Whether a pass through the loop takes scratch memory, none of which outlives the pass. */
static bool can_release_scratch(const instr *loop) {
    bool takes = false;
    EACH_INSIDE(i, loop) {
        if (i->op == OP_ALLOCATE || (i->op == OP_CALL && i->callee->returns_buffer)) {
            if (ir_slot(i)->declared_at < loop->position)
                return false;
            takes = true;
        }
    }
    return takes;
}

/* A counted loop answers for all its passes at once. On lanes it goes without, since a call would
 * cost the loop around it its registers. */
static void put_attention(emitter *e, const instr *i) {
    if (i->site && i->op != OP_FOR)
        put(e, "ATTEND(%d, 1);\n", number_site(e, i));
    else if (i->site && e->unit->width == 1 && (ir_loop_depth(i->block) || i->args.at[0]->varying))
        put(e, "ATTEND(-%d, 1 + (%v >> 4));\n", number_site(e, i), i->args.at[0]);
}

static void put_loop(emitter *e, const instr *i) {
    bool releases = can_release_scratch(i);
    if (i->op == OP_FOR)
        put_attention(e, i);
    if (i->op == OP_FOR)
        put(e, i->is_backward ? "%= %v - 1;\n" : "%= 0;\n", i, i->args.at[0]);
    put(e, releases ? "do { char *const top%d = top;\n" : "do {\n", i->id);
    if (i->op == OP_WHILE)
        put_attention(e, i);
    put_block(e, i->body);
    put(e, releases ? "top = top%d; } " : "} ", i->id);
    if (i->op == OP_WHILE)
        put(e, "while (%n);\n", ir_slot(i));
    else
        put(e, i->is_backward ? "while (--%v >= 0);\n" : "while (++%v < %v);\n", i, i->args.at[0]);
}

static void put_branch(emitter *e, const instr *i) {
    int outer_mask = e->mask;
    if (on_lanes(e, i->varying)) {
        put(e, "const vec_mask m%d = %m & %v;\nif (vec_any(m%d)) {\n", i->id, i->args.at[0], i->id);
        e->mask = i->id;
    } else {
        put(e, "if (%v) {\n", i->args.at[0]);
    }
    put_block(e, i->body);
    put(e, "}\n");
    e->mask = outer_mask;
}

static void put_call(emitter *e, const instr *i) {
    put_attention(e, i);
    put_state_into_frame(e);
    put(e, "const model_outcome %v = %s_%d(frame", i, e->symbol, i->callee->id);
    put(e, e->unit->width > 1 ? ", %m" : "");
    for (int k = 0; k < i->reads.count + i->writes.count; k++)
        put(e, ", &%n", ir_slot_at(i, k));
    put(e, ");\nif (%v) return %v;\n", i, i);
    put_state_from_frame(e, i->callee->returns_buffer);
}

static void put_cholesky(emitter *e, const instr *i) {
    instr *const *at = i->args.at;
    bool is_back = i->op == OP_CHOLESKY_BACK, lanes_used = on_lanes(e, ir_slot(i)->varying);
    put_state_into_frame(e);
    put(e, "const model_outcome %v = %s->cholesky%s(frame, ", i,
        lanes_used ? "maths" : "frame->scalar_maths", is_back ? "_back" : "");
    put(e, "&(model_square){%n + %v, %v, %v, %v}, %n, ", is_back ? ir_slot(i) : i->reads.at[0],
        at[0], at[1], at[2], at[3], is_back ? i->reads.at[0] : ir_slot(i));
    put(e, is_back && lanes_used ? "vec_mask_bits(%m)" : "%d", is_back || i->partner);
    put(e, ");\nif (%v) return %v;\ntape = frame->tape;\n", i, i);
}

static void put_push(emitter *e, const instr *i) {
    put(e, "if (UNLIKELY(tape_end - tape < (long)sizeof(%s_record%d))) return MODEL_NEEDS_TAPE;\n",
        e->symbol, i->id);
    for (int k = 0; k < i->args.count; k++)
        put(e, "((%s_record%d *)tape)->f%d = %v;\n", e->symbol, i->id, k, i->args.at[k]);
    put(e, "tape += sizeof(%s_record%d);\n", e->symbol, i->id);
}

static void put_declaration_call(emitter *e, const instr *i) {
    put(e, "if (!frame->host->%s(frame, %d, (const long[]){",
        i->op == OP_READ ? "read" : "describe", (int)i->number);
    for (int k = 0; k < i->args.count; k++)
        put(e, "%v, ", i->args.at[k]);
    put(e, i->op == OP_READ ? "0}, %n" : "0}", i->op == OP_READ ? ir_slot(i) : NULL);
    put(e, ")) return MODEL_FAILED;\n");
}

static void put_row(emitter *e, const instr *i) {
    instr *const *at = i->args.at;
    put(e, "frame->host->add_row(frame, %d, &(row_shape){%v, %v, %v, %v}, %n);\n", (int)i->number,
        at[0], at[1], at[2], at[3], ir_slot(i));
}

static void put_definition(emitter *e, const instr *i) {
    put(e, "%= ", i);
    switch (i->op) {
    case OP_LOAD:
        put(e, ir_slot(i)->type == TYPE_PRODUCT ? "log_product_end(&%e)" : "%e", i);
        break;
    case OP_ALIVE: put(e, "alive"); break;
    case OP_ANY: put(e, "vec_any(%m & %l)", i->args.at[0]); break;
    case OP_FIELD: put(e, "%v->f%d", i->args.at[0], (int)i->number); break;
    case OP_RECALL: put(e, "*constants++"); break;
    case OP_CONDENSE:
        put(e, "frame->host->condense(frame, %d); %n = globals[%d].buffer", (int)i->number,
            ir_slot(i), ir_slot(i)->global);
        break;
    case OP_IS_GIVEN: put(e, "frame->host->is_given(frame, %d)", (int)i->number); break;
    case OP_IS_WANTED: put(e, "frame->host->is_wanted(frame, %d)", (int)i->number); break;
    case OP_DRAW:
        put(e, "frame->host->draw(frame, %d, 0, %v, %v)", (int)i->number, i->args.at[0],
            i->args.at[1]);
        break;
    default: put_pure(e, i);
    }
    put(e, ";\n");
}

void put_declaration(emitter *e, const slot *s) {
    if (!e->shares || !s->is_shared)
        put(e, s->is_buffer ? "%T *" : "%T ", s);
    put(e,
        s->is_buffer              ? "%n = 0;\n"
        : s->type == TYPE_PRODUCT ? "%n = log_product_start();\n"
                                  : "%n = (%T){0};\n",
        s, s);
}

void put_instruction(emitter *e, const instr *i) {
    if (put_lane_by_lane(e, i))
        return;
    switch (i->op) {
    case OP_DECLARE: put_declaration(e, ir_slot(i)); break;
    case OP_ALLOCATE: put_allocation(e, i); break;
    case OP_SIZED: break;
    case OP_STORE:
    case OP_ADD_TO: put_write(e, i); break;
    case OP_TIMES: put(e, "log_product_times(&%n, %l);\n", ir_slot(i), i->args.at[0]); break;
    case OP_TIMES_1P: put(e, "log_product_times_1p(&%n, %l);\n", ir_slot(i), i->args.at[0]); break;
    case OP_MULTIPLY:
    case OP_MULTIPLY_BACK: put_product(e, i); break;
    case OP_CHOLESKY:
    case OP_CHOLESKY_BACK: put_cholesky(e, i); break;
    case OP_IF: put_branch(e, i); break;
    case OP_FOR:
    case OP_WHILE: (i->outline ? put_outlined_call : put_loop)(e, i); break;
    case OP_CALL: (ir_is_solve(i) ? put_solve : put_call)(e, i); break;
    case OP_TARGET: put_target(e, i); break;
    case OP_CHECK: put_check(e, i); break;
    case OP_PRINT: put_print(e, i); break;
    case OP_PUSH: put_push(e, i); break;
    case OP_POP:
        if (!e->shares || !i->is_shared)
            put(e, "const %s_record%d *const ", e->symbol, i->partner->id);
        put(e, "%v = (void *)(tape -= sizeof *%v);\n", i, i);
        break;
    case OP_RECORD:
        put(e, "if (!frame->host->record(frame, %v)) return MODEL_FAILED;\n", i->args.at[0]);
        break;
    case OP_ADD_ROW: put_row(e, i); break;
    case OP_NOTE_PASS:
        put(e, "frame->host->note_pass(frame, %d, %v, %v);\n", (int)i->number, i->args.at[0],
            i->args.at[1]);
        break;
    case OP_READ:
    case OP_DESCRIBE: put_declaration_call(e, i); break;
    default: put_definition(e, i);
    }
}

void put_block(emitter *e, const block *body) {
    for (const instr *i = body->first; i; i = (i->piece_last ? i->piece_last : i)->next)
        (i->piece_last ? put_piece_call : put_instruction)(e, i);
}
