/* A `vector[2]` should cost what two reals do. Loops of a fixed length over such small arrays are
 * written out, and an array whose indexes have all become constants turns into cells. */
#include "ir/loop/passes.h"

enum { MOST_ELEMENTS = 64, MOST_PASSES = 8, MOST_ROUNDS = 5, MOST_INDEX_DEPTH = 6 };

/* In instructions: a loop written out, outside other loops and inside one; and all of them. */
enum { MOST_COLD = 100, MOST_HOT = 1500, MOST_IN_ALL = 6000 };

static bool is_constant_within(const instr *value, double least, double most) {
    return value->op == OP_CONSTANT && value->number >= least && value->number <= most;
}

static bool is_small_array(const slot *s) {
    return s->is_buffer && s->storage == STORAGE_LOCAL && s->allocation &&
           s->allocation->op == OP_ALLOCATE &&
           is_constant_within(s->allocation->args.at[0], 1, MOST_ELEMENTS);
}

/* An inner loop's index follows from its length. */
static bool follows_from(const instr *loop, const instr *value, int depth) {
    bool follows = value == loop;
    if (depth && ir_is_inside(loop, value) && (op_is_pure(value->op) || value->op == OP_FOR)) {
        for (int k = 0; k < value->args.count; k++)
            follows |= follows_from(loop, value->args.at[k], depth - 1);
    }
    return follows;
}

static bool indexes_small_array(const instr *loop) {
    EACH_INSIDE(i, loop) {
        if (ir_is_access(i) && is_small_array(ir_slot(i)) &&
            follows_from(loop, ir_subscript(i), MOST_INDEX_DEPTH))
            return true;
    }
    return false;
}

static bool holds_system(const instr *loop) {
    EACH_INSIDE(i, loop) {
        if (i->op == OP_SYSTEM)
            return true;
    }
    return false;
}

/* The instructions that it would add, or -1 if it is to stay a loop. */
static int growth_of(const instr *loop) {
    if (loop->op != OP_FOR || !is_constant_within(loop->args.at[0], 1, MOST_PASSES) ||
        holds_system(loop))
        return -1;
    int size = loop->end - loop->position, growth = size * ((int)loop->args.at[0]->number - 1);
    if (growth && (size + growth > (ir_loop_depth(loop->block) ? MOST_HOT : MOST_COLD) ||
                   !indexes_small_array(loop)))
        return -1;
    return growth;
}

static void copy_block(builder *b, const block *body) {
    for (instr *i = body->first; i; i = i->next) {
        ir_copy(b, i);
        if (i->body) {
            copy_block(b, i->body);
            ir_close(b);
        }
    }
}

static void write_out(module *m, instr *loop) {
    builder b = ir_before(m, loop);
    for (long pass = 0; pass < (long)loop->args.at[0]->number; pass++) {
        loop->copy = ir_int(&b, pass);
        copy_block(&b, loop->body);
        ir_forget_copies(loop);
    }
    ir_unlink(loop);
}

/* Outer loops go first, since their indexes may fix the lengths of inner ones. */
static bool write_out_loops(module *m, int *budget) {
    instr_list chosen = {0};
    for (instr *i = ir_first(m); i;) {
        int growth = growth_of(i);
        if (growth < 0 || growth > *budget) {
            i = ir_next(i);
            continue;
        }
        *budget -= growth;
        LIST_PUSH(m->pool, chosen, i);
        i = ir_after(i);
    }
    for (int k = 0; k < chosen.count; k++)
        write_out(m, chosen.at[k]);
    return chosen.count;
}

static bool allows_cells(const instr *i, const slot *s) {
    if (i->op == OP_DECLARE || i == s->allocation)
        return true;
    return ir_is_access(i) &&
           is_constant_within(ir_subscript(i), 0, s->allocation->args.at[0]->number - 1);
}

static slot **declare_cells(module *m, const slot *s) {
    instr *allocation = s->allocation;
    int count = (int)allocation->args.at[0]->number;
    slot **cells = ARENA_ARRAY(m->pool, slot *, count);
    builder b = ir_before(m, allocation);
    for (int k = 0; k < count; k++)
        cells[k] = allocation->args.count > 1 ? ir_cell(&b, allocation->args.at[1])
                                              : ir_declare(&b, s->type, false);
    return cells;
}

/* What is left of the arrays is dead code. */
static bool make_cells(module *m) {
    bool *stays = ARENA_ARRAY(m->pool, bool, m->next_id), has_changed = false;
    slot ***cells = ARENA_ARRAY(m->pool, slot **, m->next_id);
    instr_list all = ir_all(m);
    for (int n = 0; n < all.count; n++) {
        for (int k = 0; k < all.at[n]->reads.count + all.at[n]->writes.count; k++) {
            const slot *s = ir_slot_at(all.at[n], k);
            stays[s->id] |= !is_small_array(s) || !allows_cells(all.at[n], s);
        }
    }
    for (int n = 0; n < all.count; n++) {
        instr *i = all.at[n];
        if (!ir_is_access(i) || stays[ir_slot(i)->id])
            continue;
        slot ***own = &cells[ir_slot(i)->id];
        *own = *own ? *own : declare_cells(m, ir_slot(i));
        slot *cell = (*own)[(int)i->args.at[--i->args.count]->number];
        *(i->op == OP_LOAD ? i->reads.at : i->writes.at) = cell;
        has_changed = true;
    }
    return has_changed;
}

void unroll_small_arrays(module *m) {
    int budget = MOST_IN_ALL;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool has_unrolled = write_out_loops(m, &budget);
        if (has_unrolled)
            simplify(m);
        if (make_cells(m))
            simplify(m);
        else if (!has_unrolled)
            return;
    }
}
