/* The C for what lanes cannot do together: random numbers, and accesses at an index that varies.
 * Only the running lanes take part, since the others hold anything. */
#include "ir/emit/emitter.h"

static void open_lanes(emitter *e) {
    put(e, "for (unsigned bits = vec_mask_bits(%m & alive); bits; bits &= bits - 1) {\n"
           "const int k = __builtin_ctz(bits); ");
}

static void put_in_lane(emitter *e, const instr *value) {
    put(e, value->varying ? "%v[k]" : "%v", value);
}

static void put_element_in_lane(emitter *e, const instr *access) {
    const slot *s = ir_slot(access);
    put(e, "%n[(long)%v[k] * %d]%s", s, ir_subscript(access), element_step(e, s),
        s->varying ? "[k]" : "");
}

static void put_value_by_lane(emitter *e, const instr *i) {
    put(e, "%= ({ vec each = {0};\n", i);
    open_lanes(e);
    put(e, "each[k] = ");
    if (i->op == OP_DRAW) {
        put(e, "frame->host->draw(frame, %d, k, ", (int)i->number);
        put_in_lane(e, i->args.at[0]);
        put(e, ", ");
        put_in_lane(e, i->args.at[1]);
        put(e, ")");
    } else {
        put_element_in_lane(e, i);
    }
    put(e, "; }\neach; });\n");
}

static void put_write_by_lane(emitter *e, const instr *i) {
    open_lanes(e);
    put_element_in_lane(e, i);
    put(e, i->op == OP_ADD_TO ? " += " : " = ");
    put_in_lane(e, i->args.at[0]);
    put(e, "; }\n");
}

bool put_lane_by_lane(emitter *e, const instr *i) {
    if (e->unit->width == 1 || !(i->op == OP_DRAW || ir_index_varies(i)))
        return false;
    (i->writes.count ? put_write_by_lane : put_value_by_lane)(e, i);
    return true;
}
