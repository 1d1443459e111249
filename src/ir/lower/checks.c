/* The run-time checks that keep generated code inside its memory. */
#include "ir/lower/lowering.h"

static const double MAX_ELEMENTS = 2147483647;

const fault_site *stopping_site(lowering *l, const char *what) {
    arena *kept = &l->m->c->pool;
    fault_site site = {.where = l->origin.where,
                       .message = arena_format(
                           kept, "the model was stopped in this %s, which may never end", what),
                       .is_fatal = true};
    return arena_copy(kept, &site, sizeof site);
}

void add_check(lowering *l, instr *holds, fault_site site, int count, instr *const *shown) {
    arena *kept = &l->m->c->pool;
    site.where = l->origin.where;
    if (l->origin.function)
        site.message = arena_format(kept, "%s: %s", l->origin.function, site.message);
    for (int k = 0; k < count; k++)
        site.compared |= (unsigned)(site.compared || shown[k]->type == TYPE_REAL) << k;
    instr *check = ir_effect(&l->b, OP_CHECK, holds);
    check->site = arena_copy(kept, &site, sizeof site);
    for (int k = 0; k < count; k++)
        ir_add_argument(l->m, check, shown[k]);
}

static void add_fatal_check(lowering *l, instr *holds, const char *message, instr *a, instr *b) {
    add_check(l, holds, (fault_site){.message = message, .is_fatal = true}, b ? 2 : 1,
              (instr *const[]){a, b});
}

void check_size(lowering *l, const char *name, int rank, instr *const *sizes) {
    builder *b = &l->b;
    arena *kept = &l->m->c->pool;
    instr *count = ir_real(b, 1);
    for (int d = 0; d < rank; d++) {
        add_fatal_check(l, IR(b, LE, ir_int(b, 0), sizes[d]),
                        arena_format(kept, "%s has a negative size, " HOLE, name), sizes[d], NULL);
        count = IR(b, MUL, count, IR(b, TO_REAL, sizes[d]));
    }
    if (rank)
        add_fatal_check(l, IR(b, LE, count, ir_real(b, MAX_ELEMENTS)),
                        arena_format(kept, "%s has " HOLE " elements, over the limit of %.0f", name,
                                     MAX_ELEMENTS),
                        count, NULL);
}

void check_equal_sizes(lowering *l, const char *message, instr *a, instr *b) {
    if (a != b)
        add_fatal_check(l, IR(&l->b, EQ, a, b), message, a, b);
}

instr *checked_index(lowering *l, const tensor *array, instr *index, instr *size) {
    builder *b = &l->b;
    instr *from_zero = IR(b, SUB, index, ir_int(b, 1));
    instr *inside = IR(b, AND, IR(b, LE, ir_int(b, 0), from_zero), IR(b, LT, from_zero, size));
    const char *message = "the index " HOLE " is outside 1 to " HOLE;
    if (array->name && !l->origin.function)
        message = arena_format(&l->m->c->pool, "%s, the range of '%s'", message, array->name);
    add_fatal_check(l, inside, message, index, size);
    return from_zero;
}
