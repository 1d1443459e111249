/* The headers that a unit begins with. It gets only those that it uses. */
#include "ir/emit/emitter.h"
#include "ir/loop/passes.h"

extern const unsigned char frame_header[], vec_header[], log_product_header[], gamma_header[],
    normal_header[], sine_header[];

typedef enum lane_header {
    HEADER_VEC,
    HEADER_LOG_PRODUCT,
    HEADER_GAMMA,
    HEADER_NORMAL,
    HEADER_SINE,
    HEADER_COUNT
} lane_header;

static const unsigned char *const lane_headers[HEADER_COUNT] = {[HEADER_VEC] = vec_header,
                                                                [HEADER_LOG_PRODUCT] =
                                                                    log_product_header,
                                                                [HEADER_GAMMA] = gamma_header,
                                                                [HEADER_NORMAL] = normal_header,
                                                                [HEADER_SINE] = sine_header};

static const char object_test[] = "#ifdef OBJECTS\n"
                                  "#define IS_IN_OBJECT(n) (n % OBJECTS == OBJECT)\n"
                                  "#else\n"
                                  "#define IS_IN_OBJECT(n) 1\n"
                                  "#endif\n";

static const char fault_note[] =
    "#define NOTE_FAULT(row, value) \\\n"
    "    *(vec *)frame->faults[row] = vec_select(bad, value, *(vec *)frame->faults[row])\n";

static lane_header header_for(const emitter *e, const instr *i) {
    if (i->op == OP_DECLARE && ir_slot(i)->type == TYPE_PRODUCT)
        return HEADER_LOG_PRODUCT;
    if (!op_is_pure(i->op) || !is_inline_on_lanes(e, i))
        return HEADER_VEC;
    switch (i->op) {
    case OP_lgamma:
    case OP_digamma: return HEADER_GAMMA;
    case OP_erf:
    case OP_erfc:
    case OP_Phi:
    case OP_Phi_slope_0:
    case OP_scaled_normal_tail: return HEADER_NORMAL;
    case OP_sin:
    case OP_cos: return HEADER_SINE;
    default: return HEADER_VEC;
    }
}

void put_prologue(emitter *e) {
    put(e, "%s%s", frame_header, object_test);
    if (e->unit->width == 1)
        return;
    bool is_used[HEADER_COUNT] = {[HEADER_VEC] = true};
    EACH_INSTR(i, e->m) {
        is_used[header_for(e, i)] = true;
    }
    if (has_many_slow_functions(e->m))
        put(e, "#define VEC_BULKY static __attribute__((noinline, unused))\n");
    put(e, "#define METRO_WIDTH %d\n%s", e->unit->width, fault_note);
    for (lane_header header = 0; header < HEADER_COUNT; header++)
        put(e, "%s", is_used[header] ? (const char *)lane_headers[header] : "");
}
