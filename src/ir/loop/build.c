#include "ir/loop/ir.h"

/* Counts all that the passes make, dead or alive, and so bounds their memory. */
enum { MAX_INSTRUCTIONS = 8000000 };

builder ir_before(module *m, instr *i) {
    return (builder){.m = m, .block = i->block, .before = i};
}

builder ir_following(module *m, instr *i) {
    return (builder){.m = m, .block = i->block, .before = i->next};
}

builder ir_at_end(module *m, block *b) {
    return (builder){.m = m, .block = b};
}

instr *ir_add(builder *b, opcode op, value_type type) {
    if (b->m->next_id > MAX_INSTRUCTIONS)
        report_and_stop(b->m->c, (place){0}, "the model is over the limit of %d instructions",
                        MAX_INSTRUCTIONS);
    instr *i = ARENA_NEW(b->m->pool, instr);
    i->op = op;
    i->type = type;
    i->id = b->m->next_id++;
    if (b->block)
        ir_link(i, b->block, b->before);
    return i;
}

void ir_add_argument(module *m, instr *i, instr *argument) {
    LIST_PUSH(m->pool, i->args, argument);
    i->varying |= argument->varying;
}

instr *ir_constant(module *m, value_type type, double number) {
    instr *i = ir_add(&(builder){.m = m}, OP_CONSTANT, type);
    i->number = number;
    return i;
}

instr *ir_real(builder *b, double number) {
    return ir_constant(b->m, TYPE_REAL, number);
}

instr *ir_int(builder *b, long number) {
    return ir_constant(b->m, TYPE_INT, (double)number);
}

instr *ir_bool(builder *b, bool truth) {
    return ir_constant(b->m, TYPE_BOOL, truth);
}

instr *ir_apply(builder *b, opcode pure, instr *const *args) {
    int arity = op_arity(pure);
    instr *i = ir_add(b, pure, op_result(pure, args[arity - 1]->type));
    for (int k = 0; k < arity; k++)
        /* NOLINTNEXTLINE(clang-analyzer-core.*): callers give op_arity(pure) arguments. */
        ir_add_argument(b->m, i, args[k]);
    return i;
}

instr *ir_effect(builder *b, opcode op, instr *argument) {
    instr *i = ir_add(b, op, TYPE_VOID);
    if (argument)
        ir_add_argument(b->m, i, argument);
    return i;
}

void ir_target(builder *b, instr *value, double weight) {
    ir_effect(b, OP_TARGET, value)->number = weight;
}

instr *ir_write(builder *b, opcode op, slot *to, instr *first, instr *second) {
    instr *i = ir_effect(b, op, first);
    if (second)
        ir_add_argument(b->m, i, second);
    LIST_PUSH(b->m->pool, i->writes, to);
    return i;
}

instr *ir_load(builder *b, slot *from, instr *index) {
    instr *i = ir_effect(b, OP_LOAD, index);
    i->type = from->type == TYPE_PRODUCT ? TYPE_REAL : from->type;
    i->varying |= from->varying;
    LIST_PUSH(b->m->pool, i->reads, from);
    return i;
}

instr *ir_dot(builder *b, slot *matrix, slot *vector, instr *const *args) {
    instr *dot = ir_add(b, OP_DOT, TYPE_REAL);
    for (int k = 0; k < DOT_ARGUMENTS; k++)
        ir_add_argument(b->m, dot, args[k]);
    LIST_PUSH(b->m->pool, dot->reads, matrix);
    LIST_PUSH(b->m->pool, dot->reads, vector);
    return dot;
}

instr *ir_dot_datum(builder *b, const instr *dot, instr *k) {
    instr *step = IR(b, MUL, k, dot->args.at[DOT_COLUMN_STRIDE]);
    return ir_load(b, dot->reads.at[0], IR(b, ADD, dot->args.at[DOT_ROW], step));
}

slot *ir_declare(builder *b, value_type type, bool is_buffer) {
    slot *s = ir_new_slot(b->m, type, STORAGE_LOCAL, is_buffer);
    s->home = b->block;
    ir_write(b, OP_DECLARE, s, NULL, NULL);
    return s;
}

slot *ir_cell(builder *b, instr *initial) {
    slot *s = ir_declare(b, initial->type, false);
    ir_write(b, OP_STORE, s, initial, NULL);
    return s;
}

slot *ir_buffer(builder *b, value_type type, instr *count, instr *fill) {
    slot *s = ir_declare(b, type, true);
    ir_write(b, OP_ALLOCATE, s, count, fill);
    return s;
}

instr *ir_open(builder *b, opcode op, instr *argument) {
    instr *i = ir_effect(b, op, argument);
    i->type = op == OP_FOR ? TYPE_INT : TYPE_VOID;
    i->body = ARENA_NEW(b->m->pool, block);
    *i->body = (block){.owner = i,
                       .parent = b->block,
                       .function = b->block->function,
                       .depth = b->block->depth + 1};
    *b = ir_at_end(b->m, i->body);
    return i;
}

instr *ir_open_while(builder *b, slot *go_on) {
    instr *i = ir_open(b, OP_WHILE, NULL);
    LIST_PUSH(b->m->pool, i->reads, go_on);
    return i;
}

void ir_close(builder *b) {
    *b = ir_following(b->m, b->block->owner);
}

instr *ir_open_range(builder *b, instr *count) {
    ir_open(b, OP_IF, IR(b, LT, ir_int(b, 0), count));
    return ir_open(b, OP_FOR, count);
}

void ir_close_range(builder *b) {
    ir_close(b);
    ir_close(b);
}

instr *ir_range_around(instr *loop) {
    instr *guard = loop->block->owner;
    const instr *test = guard && guard->op == OP_IF ? guard->args.at[0] : NULL;
    bool is_guard = test && test->op == OP_LT && ir_equals(test->args.at[0], 0) &&
                    test->args.at[1] == loop->args.at[0];
    return is_guard ? guard : loop;
}

/* Opens a range over the tiles of `count` items. Returns the tile's first item, and gives its size.
 */
static instr *ir_open_tiles(builder *b, instr *count, instr **size) {
    instr *full = ir_int(b, TILE_SIZE);
    instr *tiles = IR(b, QUOTIENT, IR(b, ADD, count, ir_int(b, TILE_SIZE - 1)), full);
    instr *first = IR(b, MUL, ir_open_range(b, tiles), full);
    *size = IR(b, LESSER, IR(b, SUB, count, first), full);
    return first;
}

instr *ir_tile_loop(module *m, instr *loop) {
    builder b = ir_before(m, loop);
    instr *first = ir_open_tiles(&b, loop->args.at[0], &loop->args.at[0]);
    ir_unlink(loop);
    ir_link(loop, b.block, NULL);
    instr *index = IR(&(builder){.m = m}, ADD, first, loop);
    EACH_INSIDE(i, loop) {
        for (int k = 0; k < i->args.count; k++)
            i->args.at[k] = i->args.at[k] == loop ? index : i->args.at[k];
    }
    ir_link(index, loop->body, loop->body->first);
    return first;
}
