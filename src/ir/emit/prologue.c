/* The headers that a unit begins with. It gets only those that it uses. */
#include "ir/emit/emitter.h"
#include "ir/loop/passes.h"

extern const unsigned char frame_header[], lanes_headers[], log_product_header[], gamma_header[];

static const char object_test[] = "#ifdef OBJECTS\n"
                                  "#define IS_IN_OBJECT(n) (n % OBJECTS == OBJECT)\n"
                                  "#else\n"
                                  "#define IS_IN_OBJECT(n) 1\n"
                                  "#endif\n";

static const char fault_note[] =
    "#define NOTE_FAULT(row, value) \\\n"
    "    *(vec *)frame->faults[row] = vec_select(bad, value, *(vec *)frame->faults[row])\n";

void put_prologue(emitter *e) {
    put(e, "%s%s", frame_header, object_test);
    if (e->unit->width == 1)
        return;
    bool has_product = false, has_gamma = false;
    EACH_INSTR(i, e->m) {
        has_product |= i->op == OP_DECLARE && ir_slot(i)->type == TYPE_PRODUCT;
        has_gamma |= i->op == OP_lgamma || i->op == OP_digamma;
    }
    if (has_many_slow_functions(e->m))
        put(e, "#define VEC_BULKY static __attribute__((noinline, unused))\n");
    put(e, "#define METRO_WIDTH %d\n%s%s", e->unit->width, lanes_headers, fault_note);
    if (has_product)
        put(e, "%s", log_product_header);
    if (has_gamma)
        put(e, "%s", gamma_header);
}
