/* The product of a row of data and a vector is one instruction while loops are fused and condensed.
 * Afterwards a loop over rows computes it for a tile of them at once, in registers. */
#include "ir/loop/passes.h"

enum { MAX_SUBSCRIPT_DEPTH = 8 };

/* start + step * index */
typedef struct line {
    instr *start, *step;
} line;

/* Whether the value is a line in the loop's index, made of what lies outside `range`. */
static bool is_line(const instr *value, const instr *loop, const instr *range, int depth) {
    if (value == loop || !ir_is_inside(range, value))
        return true;
    if (depth == MAX_SUBSCRIPT_DEPTH || !op_is_ring(value->op))
        return false;
    const instr *x = value->args.at[0], *y = value->args.at[value->args.count - 1];
    return !(value->op == OP_MUL && ir_changes_in(loop, x) && ir_changes_in(loop, y)) &&
           is_line(x, loop, range, depth + 1) && is_line(y, loop, range, depth + 1);
}

static line line_of(builder *b, instr *value, const instr *loop, const instr *range) {
    if (value == loop)
        return (line){ir_int(b, 0), ir_int(b, 1)};
    if (!ir_is_inside(range, value))
        return (line){value, ir_int(b, 0)};
    line x = line_of(b, value->args.at[0], loop, range);
    if (value->op == OP_NEG)
        return (line){IR(b, NEG, x.start), IR(b, NEG, x.step)};
    line y = line_of(b, value->args.at[1], loop, range);
    instr *start = ir_apply(b, value->op, (instr *const[]){x.start, y.start});
    if (value->op == OP_MUL)
        return (line){start, IR(b, ADD, IR(b, MUL, x.start, y.step), IR(b, MUL, x.step, y.start))};
    return (line){start, ir_apply(b, value->op, (instr *const[]){x.step, y.step})};
}

static bool is_strided_load(const instr *value, const instr *loop, const instr *range) {
    return value->op == OP_LOAD && value->block == loop->body && ir_subscript(value) &&
           !ir_subscript(value)->varying && ir_is_steady(range, ir_slot(value)) &&
           is_line(ir_subscript(value), loop, range, 0);
}

/* The loop's range checks stay behind, and set-up runs them before the density reads a row. */
static void replace_sum(module *m, instr *sum) {
    instr *loop = sum->block->owner, *product = sum->args.at[0];
    if (!loop || loop->op != OP_FOR || sum->block->mask_depth || ir_loop_depth(sum->block) < 2 ||
        ir_slot(sum)->is_buffer || product->op != OP_MUL || product->type != TYPE_REAL ||
        !product->varying)
        return;
    instr *range = ir_range_around(loop);
    instr *x = product->args.at[!product->args.at[0]->varying];
    instr *datum = product->args.at[product->args.at[0]->varying];
    if (!is_strided_load(x, loop, range) || !is_strided_load(datum, loop, range) ||
        ir_slot(datum)->storage != STORAGE_GLOBAL || !ir_only_adds_to(range, ir_slot(sum)))
        return;
    builder b = ir_following(m, range);
    line row = line_of(&b, ir_subscript(datum), loop, range);
    line vector = line_of(&b, ir_subscript(x), loop, range);
    instr *columns = IR(&b, GREATER, loop->args.at[0], ir_int(&b, 0));
    instr *dot = ir_dot(&b, ir_slot(datum), ir_slot(x),
                        (instr *const[]){row.start, columns, row.step, vector.start, vector.step});
    ir_write(&b, OP_ADD_TO, ir_slot(sum), dot, NULL);
    ir_unlink(sum);
}

void find_dots(module *m) {
    find_varying(m, true);
    EACH_INSTR_SAFE(i, m) {
        if (i->op == OP_ADD_TO && i->block->function == m->entry)
            replace_sum(m, i);
    }
    simplify(m);
}

static bool can_tile(const instr *dot, const instr *loop) {
    if (dot->op != OP_DOT || !ir_changes_in(loop, dot->args.at[DOT_ROW]))
        return false;
    for (int k = DOT_COLUMNS; k < DOT_ARGUMENTS; k++) {
        if (ir_changes_in(loop, dot->args.at[k]))
            return false;
    }
    return is_line(dot->args.at[DOT_ROW], loop, loop, 0) && ir_is_steady(loop, dot->reads.at[0]) &&
           ir_is_steady(loop, dot->reads.at[1]);
}

static void multiply_tile(module *m, instr *dot, line row, instr *first_row) {
    instr *loop = dot->block->owner, *rows = loop->args.at[0], *const *at = dot->args.at;
    builder b = ir_before(m, loop);
    instr *args[] = {IR(&b, ADD, row.start, IR(&b, MUL, first_row, row.step)),
                     rows,
                     at[DOT_COLUMNS],
                     row.step,
                     at[DOT_COLUMN_STRIDE],
                     at[DOT_VECTOR],
                     at[DOT_VECTOR_STRIDE]};
    slot *tile = ir_buffer(&b, TYPE_REAL, rows, NULL);
    tile->is_read_once = true;
    instr *multiply = ir_write(&b, OP_MULTIPLY, tile, NULL, NULL);
    multiply->reads = dot->reads;
    for (size_t k = 0; k < COUNT_OF(args); k++)
        ir_add_argument(m, multiply, args[k]);
    b = ir_before(m, dot);
    ir_replace(dot, ir_load(&b, tile, loop));
}

static void tile_rows(module *m, instr *loop) {
    instr_list dots = {0};
    LIST(line) rows = {0};
    builder b = ir_before(m, loop);
    for (instr *i = loop->body->first; i; i = i->next) {
        if (can_tile(i, loop)) {
            LIST_PUSH(m->pool, dots, i);
            LIST_PUSH(m->pool, rows, line_of(&b, i->args.at[DOT_ROW], loop, loop));
        }
    }
    if (!dots.count)
        return;
    instr *first_row = ir_tile_loop(m, loop);
    for (int k = 0; k < dots.count; k++)
        multiply_tile(m, dots.at[k], rows.at[k], first_row);
}

static void expand_dot(module *m, instr *dot) {
    builder b = ir_before(m, dot);
    slot *sum = ir_cell(&b, ir_real(&b, 0));
    instr *k = ir_open_range(&b, dot->args.at[DOT_COLUMNS]), *datum = ir_dot_datum(&b, dot, k);
    instr *at =
        IR(&b, ADD, dot->args.at[DOT_VECTOR], IR(&b, MUL, k, dot->args.at[DOT_VECTOR_STRIDE]));
    ir_write(&b, OP_ADD_TO, sum, IR(&b, MUL, datum, ir_load(&b, dot->reads.at[1], at)), NULL);
    ir_close_range(&b);
    ir_replace(dot, ir_load(&b, sum, NULL));
}

void tile_dots(module *m) {
    ir_index(m);
    instr_list all = ir_all(m);
    for (int k = 0; k < all.count; k++) {
        if (all.at[k]->op == OP_FOR)
            tile_rows(m, all.at[k]);
    }
    ir_index(m);
    EACH_INSTR_SAFE(i, m) {
        if (i->op == OP_DOT)
            expand_dot(m, i);
    }
}
