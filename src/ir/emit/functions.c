/* The C for functions and for a whole module.
 *
 * Each function keeps its state in locals: `top` of the scratch stack, `tape`, `target` and
 * `alive`. When scratch or tape runs out it just returns; the host makes more room and runs it
 * again. */
#include "ir/emit/emitter.h"

enum { HOST_STACK_BYTES = 1 << 15, SOLVER_STACK_BYTES = 1 << 15 };

static void put_record_type(emitter *e, const instr *push) {
    put(e, "typedef struct __attribute__((aligned(%d))) {", 8 * e->unit->width);
    for (int k = 0; k < push->args.count; k++)
        put(e, " %t f%d;", push->args.at[k], k);
    put(e, " } %s_record%d;\n", e->symbol, push->id);
}

static void put_formals(emitter *e, slot_list formals) {
    for (int k = 0; k < formals.count; k++)
        put(e, formals.at[k]->is_buffer ? ", %T **s%d" : ", %T *s%d", formals.at[k],
            formals.at[k]->id);
}

static void put_signature(emitter *e, const ir_function *callee) {
    put(e, "%s model_outcome %s_%d(model_frame *frame", linkage(e), e->symbol, callee->id);
    if (callee->request.count) {
        put(e, ", void *const *arguments)");
        return;
    }
    put(e, e->unit->width > 1 ? ", vec_mask m%d" : "", callee->id);
    put_formals(e, callee->inputs);
    put_formals(e, callee->outputs);
    put(e, ")");
}

static void put_outer_buffer(emitter *e, const slot *s) {
    if (s->storage == STORAGE_GLOBAL)
        put(e, "%T *%n = globals[%d].buffer;\n", s, s, s->global);
    else if (s->storage != STORAGE_LOCAL && s->storage != STORAGE_FORMAL)
        put(e, "%T *%n = (void *)frame->%s;\n", s, s,
            s->storage == STORAGE_POINT ? "point" : "result");
}

void put_outer_buffers(emitter *e) {
    put_entry_locals(e);
    for (int k = 0; k < e->m->slots.count; k++) {
        if (e->m->slots.at[k]->is_buffer && e->m->slots.at[k]->live)
            put_outer_buffer(e, e->m->slots.at[k]);
    }
}

void put_entry_locals(emitter *e) {
    put(e, "model_global *const globals = frame->globals;\n"
           "const double *constants = frame->constants;\n");
}

void put_state(emitter *e) {
    bool lanes_used = e->unit->width > 1;
    put(e, "const model_maths *const maths = frame->maths;\n"
           "char *top = frame->scratch, *tape = frame->tape;\n"
           "char *const top_end = frame->scratch_end, *const tape_end = frame->tape_end;\n");
    put(e, lanes_used ? "vec target = {0};\nvec_mask alive = vec_mask_from_bits(frame->alive);\n"
                      : "double target = 0;\n");
}

void put_state_into_frame(emitter *e) {
    put(e, "frame->scratch = top; frame->tape = tape;");
    put(e, e->unit->width > 1 ? " frame->alive = vec_mask_bits(alive);\n" : "\n");
}

void put_state_from_frame(emitter *e, bool keeps_scratch) {
    put(e, keeps_scratch ? "tape = frame->tape; top = frame->scratch;" : "tape = frame->tape;");
    put(e, e->unit->width > 1 ? " alive = vec_mask_from_bits(frame->alive);\n" : "\n");
}

void put_return(emitter *e) {
    put_state_into_frame(e);
    put(e, "*(%s *)frame->log_density += target;\nreturn MODEL_DONE;\n}\n",
        e->unit->width > 1 ? "vec" : "double");
}

static void put_function_body(emitter *e, const ir_function *function) {
    put_state(e);
    if (is_in_pieces(function))
        put_shared_opened(e, function);
    e->shares = true;
    put_block(e, function->body);
    put_return(e);
    close_definition(e);
    put_pending_pieces(e);
    e->shares = false;
}

/* An entry calls its outlined loops, and they may recurse. The host's own frames lie between. */
static void plan_functions(emitter *e) {
    bool has_calls = false;
    size_t solves = 0;
    EACH_INSTR(i, e->m) {
        has_calls |= i->op == OP_CALL && !ir_is_solve(i);
        solves += ir_is_solve(i);
    }
    size_t most = 0, vector_bytes = (size_t)e->unit->width * sizeof(double);
    for (const ir_function *function = e->m->entry; function; function = function->next) {
        size_t values = (size_t)plan_pieces(function);
        most = values > most ? values : most;
    }
    divide_among_objects(e);
    for (const ir_function *function = e->m->entry; function; function = function->next) {
        if (is_in_pieces(function))
            put_pieces_declared(e, function);
    }
    size_t bytes =
        has_calls ? 3 * most * vector_bytes + MODEL_RECURSION_BYTES : most * vector_bytes;
    bytes += HOST_STACK_BYTES + solves * (SOLVER_STACK_BYTES + most * vector_bytes);
    e->unit->stack_bytes = bytes > e->unit->stack_bytes ? bytes : e->unit->stack_bytes;
}

void emit_module(c_unit *unit, module *m, const char *symbol) {
    emitter *e = &(emitter){.unit = unit, .m = m, .symbol = symbol};
    if (!unit->source.length)
        put_prologue(e);
    EACH_INSTR(i, m) {
        if (i->op == OP_PUSH)
            put_record_type(e, i);
        if (i->op == OP_CHOLESKY_BACK)
            i->partner->partner = i;
    }
    plan_functions(e);
    for (const ir_function *callee = m->entry->next; callee; callee = callee->next) {
        put_signature(e, callee);
        put(e, ";\n");
    }
    EACH_INSTR(i, m) {
        if (i->outline)
            put_outlined_function(e, i);
    }
    open_definition(e);
    put(e, "__attribute__((visibility(\"default\"))) model_outcome %s(model_frame *frame) {\n",
        symbol);
    put_outer_buffers(e);
    put_function_body(e, m->entry);
    for (const ir_function *callee = m->entry->next; callee; callee = callee->next) {
        e->mask = unit->width > 1 && !callee->request.count ? callee->id : 0;
        open_definition(e);
        put_signature(e, callee);
        put(e, " {\nif ((unsigned long)__builtin_frame_address(0) < frame->stack_end)"
               " return MODEL_TOO_DEEP;\n");
        if (callee->request.count)
            put_system_opened(e, callee);
        put_function_body(e, callee);
    }
}
