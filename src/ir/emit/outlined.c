/* The C for a loop with an outline: a function that runs a range of its passes, and in the loop's
 * place a model_loop for the host. Inside that function, values and slots keep their names. */
#include "ir/array/ir.h"
#include "ir/emit/emitter.h"
#include "ir/loop/independent.h"

/* Guesses: the passes of an inner loop whose length is not known beforehand, and a call's cost. */
enum { UNKNOWN_COUNT = 30, CALL_COST = 500 };

static void put_inputs_type(emitter *e, const instr *loop) {
    const loop_outline *outline = loop->outline;
    put(e, "typedef struct { char unused;");
    for (int k = 0; k < outline->values.count; k++)
        put(e, " %t %v;", outline->values.at[k], outline->values.at[k]);
    for (int k = 0; k < outline->shared.count; k++) {
        const slot *s = outline->shared.at[k];
        put(e, s->is_buffer ? " %T *%n;" : " %T %n;", s, s);
    }
    put(e, " } inputs%d;\n", loop->id);
}

static void put_inputs_opened(emitter *e, const loop_outline *outline) {
    for (int k = 0; k < outline->values.count; k++) {
        const instr *value = outline->values.at[k];
        put(e, "const %t %v = in->%v;\n", value, value, value);
    }
    for (int k = 0; k < outline->shared.count; k++) {
        const slot *s = outline->shared.at[k];
        put(e, s->is_buffer ? "%T *%n = in->%n;\n" : "%T %n = in->%n;\n", s, s, s);
    }
    for (int k = 0; k < outline->sums.count; k++) {
        const slot *s = outline->sums.at[k];
        if (s->is_buffer)
            put(e, "%T *%n = (void *)sums[%d];\n", s, s, k);
        else
            put_declaration(e, s);
    }
}

static const char *sum_type(const slot *s) {
    return s->varying ? "vec" : "double";
}

static void put_passes_signature(emitter *e, const instr *loop) {
    put(e,
        "%s model_outcome passes%d(model_frame *frame, const void *inputs, double *const *sums,"
        " long first, long end)",
        linkage(e), loop->id);
}

void put_outlined_function(emitter *e, const instr *loop) {
    put_inputs_type(e, loop);
    put_passes_signature(e, loop);
    put(e, ";\n");
    open_definition(e);
    put_passes_signature(e, loop);
    put(e, " {\nconst inputs%d *const in = inputs;\n", loop->id);
    put_entry_locals(e);
    put_inputs_opened(e, loop->outline);
    put_state(e);
    put(e, "for (long %v = first; %v < end; %v++) { char *const top%d = top;\n", loop, loop, loop,
        loop->id);
    put_block(e, loop->body);
    put(e, "top = top%d; }\nframe->constants = constants;\n", loop->id);
    for (int k = 0; k < loop->outline->sums.count; k++) {
        const slot *s = loop->outline->sums.at[k];
        if (!s->is_buffer)
            put(e,
                s->type == TYPE_PRODUCT ? "*(%s *)sums[%d] += log_product_end(&%n);\n"
                                        : "*(%s *)sums[%d] += %n;\n",
                sum_type(s), k, s);
    }
    put_return(e);
    close_definition(e);
}

static void put_count(emitter *e, const instr *loop, const instr *count) {
    if (ir_depth(count) < loop->body->depth)
        put(e, "%v", count);
    else if (count->op == OP_LESSER && count->args.at[1]->op == OP_CONSTANT)
        put(e, "%v", count->args.at[1]);
    else
        put(e, "%d", UNKNOWN_COUNT);
}

/* An expression for the operations in one pass through `body`, that can stand before `loop`. */
static void put_cost(emitter *e, const instr *loop, const block *body) {
    int plain = 0;
    for (const instr *i = body->first; i; i = i->next) {
        plain += i->op == OP_CALL || i->op == OP_CHOLESKY ? CALL_COST
                 : i->varying                             ? op_cost(i->op)
                                                          : 0;
        if (i->op == OP_MULTIPLY || i->op == OP_MULTIPLY_BACK) {
            put_count(e, loop, i->args.at[1]);
            put(e, " * 1.0 * ");
            put_count(e, loop, i->args.at[2]);
            put(e, " + ");
        } else if (i->body) {
            if (i->op == OP_FOR)
                put_count(e, loop, i->args.at[0]);
            else
                put(e, "%d", i->op == OP_WHILE ? UNKNOWN_COUNT : 1);
            put(e, " * (");
            put_cost(e, loop, i->body);
            put(e, ") + ");
        }
    }
    put(e, "%r", (double)plain);
}

static void put_sum(emitter *e, const slot *s) {
    int width = s->varying ? e->unit->width : 1;
    if (!s->is_buffer)
        put(e, "{(double *)&sum%d, 1", s->id);
    else if (s->storage == STORAGE_GRADIENT)
        put(e, "{(double *)%n, globals[%d].integer", s, GLOBAL_DIM);
    else
        put(e, "{(double *)%n, %v", s, s->allocation->args.at[0]);
    put(e, ", %d, %d}, ", width, width * element_step(e, s));
}

static void put_description(emitter *e, const instr *loop) {
    const loop_outline *outline = loop->outline;
    put(e, "&(model_loop){passes%d, &(inputs%d){0", loop->id, loop->id);
    for (int k = 0; k < outline->values.count; k++)
        put(e, ", %v", outline->values.at[k]);
    for (int k = 0; k < outline->shared.count; k++)
        put(e, ", %n", outline->shared.at[k]);
    put(e, "}, (model_sum[]){");
    for (int k = 0; k < outline->sums.count; k++)
        put_sum(e, outline->sums.at[k]);
    put(e, "{0}}, %d, %v, ", outline->sums.count, loop->args.at[0]);
    put_cost(e, loop, loop->body);
    put(e, "}");
}

void put_outlined_call(emitter *e, const instr *loop) {
    slot_list sums = loop->outline->sums;
    put(e, "{\n");
    for (int k = 0; k < sums.count; k++) {
        if (!sums.at[k]->is_buffer)
            put(e, "%s sum%d = {0};\n", sum_type(sums.at[k]), sums.at[k]->id);
    }
    put_state_into_frame(e);
    put(e, "frame->constants = constants;\nconst model_outcome outcome = ");
    put(e, "frame->host->run_loop(frame, ");
    put_description(e, loop);
    put(e, ");\nif (outcome) return outcome;\n"
           "constants = frame->constants; alive = vec_mask_from_bits(frame->alive);\n");
    for (int k = 0; k < sums.count; k++) {
        const slot *s = sums.at[k];
        if (!s->is_buffer)
            put(e, s->type == TYPE_PRODUCT ? "%n.extra += sum%d;\n" : "%n += sum%d;\n", s, s->id);
    }
    put(e, "}\n");
}
