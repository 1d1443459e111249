/* Rewrites a term so that it is linear in the columns of a table. A factor that is data moves down
 * through sums and products into the columns; whatever is not linear in data is left as it is. */
#include "ir/condense/tables.h"

enum { MAX_FORM_SIZE = 400 };

/* What multiplies the value at hand, on the way down from a term. */
typedef struct path {
    const weight *weight;
    bool is_keyed, is_squared;
} path;

typedef struct rewriter {
    table *t;
    builder *b;
    int squares_passed;
} rewriter;

static note note_on(const loop_nest *nest, const instr *value) {
    return ir_changes_in(nest->loop, value) ? nest->notes[place_in(nest, value)] : (note){0};
}

/* Which factor of a product to go down into. */
static int open_side(const loop_nest *nest, const instr *product) {
    note left = note_on(nest, product->args.at[0]), right = note_on(nest, product->args.at[1]);
    if (is_datum(nest, product->args.at[0]) || is_datum(nest, product->args.at[1]))
        return is_datum(nest, product->args.at[0]);
    return left.squares != right.squares ? right.squares > left.squares : right.size > left.size;
}

/* For a choice by the data between 0 and a value, as in n == 0 ? 0 : n log p: that argument. Or 0.
 */
static int guarded_side(const loop_nest *nest, const instr *i) {
    for (int k = 1; k < 3 && i->op == OP_SELECT && is_datum(nest, i->args.at[0]); k++) {
        if (i->args.at[k]->op == OP_CONSTANT && i->args.at[k]->number == 0)
            return 3 - k;
    }
    return 0;
}

void measure_forms(const loop_nest *nest) {
    for (int at = 0; at < nest->all.count; at++) {
        const instr *i = nest->all.at[at];
        int size = data_decide(i) || i->op == OP_DOT, squares = 0;
        bool is_form = !size && i->type == TYPE_REAL && (op_is_ring(i->op) || i->op == OP_SQUARE);
        if (!size && i->type == TYPE_REAL && guarded_side(nest, i)) {
            const note inner = note_on(nest, i->args.at[guarded_side(nest, i)]);
            size = inner.size + (inner.size > 0);
            squares = inner.squares;
        }
        for (int k = 0; is_form && k < i->args.count; k++) {
            note argument = note_on(nest, i->args.at[k]);
            size += argument.size + (argument.size > 0);
            if (i->op != OP_MUL || k == open_side(nest, i))
                squares += i->op == OP_SQUARE ? argument.size > 0 : argument.squares;
        }
        if (size <= MAX_FORM_SIZE) {
            nest->notes[at].size = size;
            nest->notes[at].squares = squares;
        }
    }
}

static bool same_weight(const weight *a, const weight *b) {
    for (; a && b && a->factor == b->factor; a = a->next)
        b = b->next;
    return !a && !b;
}

static path weighted(const rewriter *r, path from, instr *factor) {
    weight *product = ARENA_NEW(r->b->m->pool, weight);
    *product = (weight){.factor = factor, .next = from.weight};
    from.weight = product;
    return from;
}

static instr *column(const rewriter *r, path at, instr *dot) {
    table *t = r->t;
    int k = 0;
    while (k < t->columns.count &&
           !(t->columns.at[k].source == dot && same_weight(t->columns.at[k].weight, at.weight)))
        k++;
    if (k == t->columns.count)
        LIST_PUSH(r->b->m->pool, t->columns, ((field){.source = dot, .weight = at.weight}));
    field *found = &t->columns.at[k];
    found->is_keyed |= at.is_keyed;
    if (!t->row_start)
        return ir_real(r->b, 1);
    return dot ? dot_on_table(t, r->b, dot, found->offset)
               : ir_load(r->b, t->rows, IR(r->b, ADD, t->row_start, found->offset));
}

static path times(const rewriter *r, path from, const instr *factor) {
    from.is_keyed |= ir_changes_in(r->t->nest->loop, factor);
    return from;
}

static instr *as_it_is(const rewriter *r, instr *value) {
    need(r->t, value);
    return ir_copied(value);
}

static instr *rewrite(rewriter *r, instr *value, path at);

/* The weight on a square must not be negative, so the sign of -w or -0.5 w stays outside. */
static instr *rewrite_weighted(rewriter *r, instr *value, instr *factor, path at) {
    const instr *scale = factor->op == OP_MUL ? factor->args.at[1] : NULL;
    bool is_negated =
        factor->op == OP_NEG || (scale && scale->op == OP_CONSTANT && scale->number < 0);
    if (!is_negated || at.is_squared || !note_on(r->t->nest, value).squares)
        return rewrite(r, value, weighted(r, at, factor));
    instr *rest = rewrite(r, value, weighted(r, at, factor->args.at[0]));
    return rest ? IR(r->b, MUL, rest, ir_real(r->b, scale ? scale->number : -1)) : NULL;
}

static instr *rewrite_product(rewriter *r, const instr *product, path at) {
    int side = open_side(r->t->nest, product);
    instr *open = product->args.at[side], *factor = product->args.at[1 - side];
    if (is_datum(r->t->nest, factor))
        return rewrite_weighted(r, open, factor, at);
    instr *rest = rewrite(r, open, times(r, at, factor));
    return rest ? IR(r->b, MUL, rest, as_it_is(r, factor)) : NULL;
}

static instr *rewrite_sum(rewriter *r, const instr *sum, path at) {
    instr *left = sum->op == OP_NEG ? NULL : rewrite(r, sum->args.at[0], at);
    instr *right = rewrite(r, sum->args.at[sum->args.count - 1], at);
    if (right && sum->op != OP_ADD)
        right = IR(r->b, NEG, right);
    return left && right ? IR(r->b, ADD, left, right) : left ? left : right;
}

static instr *rewrite_guarded(rewriter *r, const instr *choice, path at) {
    const int side = guarded_side(r->t->nest, choice);
    instr *sides[] = {choice->args.at[0], choice->args.at[1], choice->args.at[2]};
    if (!(sides[side] = rewrite(r, sides[side], times(r, at, sides[0]))))
        return NULL;
    return IR(r->b, SELECT, as_it_is(r, sides[0]), sides[1], sides[2]);
}

static instr *rewrite_square(rewriter *r, const instr *square, path at) {
    if (++r->squares_passed != r->t->square)
        return NULL;
    r->t->square_weight = at.weight;
    path inner = {.is_keyed = at.is_keyed, .is_squared = true};
    return IR(r->b, SQUARE, rewrite(r, square->args.at[0], inner));
}

static instr *rewrite_dot(const rewriter *r, instr *dot, path at) {
    const instr *loop = r->t->nest->loop;
    need_vector(r->t, dot);
    at = times(r, times(r, at, dot->args.at[DOT_VECTOR]), dot->args.at[DOT_VECTOR_STRIDE]);
    at.is_keyed |= ir_writes_inside(loop, dot->reads.at[1]);
    return column(r, at, dot);
}

/* This table's share of the value times the path's weight, or NULL if it has none. A value that the
 * table computes from its keys anyway is used as it is. */
static instr *rewrite(rewriter *r, instr *value, path at) {
    const table *t = r->t;
    note known = note_on(t->nest, value);
    bool holds_square = known.squares && !at.is_squared;
    if (t->square && !at.is_squared && !holds_square)
        return NULL;
    if (is_datum(t->nest, value))
        return column(r, weighted(r, at, value), NULL);
    if (holds_square || (known.size && !t->is_needed[place_in(t->nest, value)])) {
        if (op_is_ring(value->op))
            return (value->op == OP_MUL ? rewrite_product : rewrite_sum)(r, value, at);
        if (value->op == OP_SELECT)
            return rewrite_guarded(r, value, at);
        if (holds_square)
            return rewrite_square(r, value, at);
        if (is_row_dot(t, value))
            return rewrite_dot(r, value, at);
    }
    return IR(r->b, MUL, as_it_is(r, value), column(r, times(r, at, value), NULL));
}

/* An effect below the site is copied whole, with the blocks around it. */
static void express_effect(table *t, builder *b, instr *effect) {
    rewriter r = {.t = t, .b = b};
    if (is_term(t->nest, effect) && effect->block == t->site) {
        instr *term = rewrite(&r, effect->args.at[0], (path){0});
        if (term && effect->op == OP_TARGET)
            ir_target(b, term, effect->number);
        else if (term)
            ir_write(b, OP_ADD_TO, ir_slot(effect), term, NULL);
        return;
    }
    instr *copy = as_it_is(&r, effect);
    if (!is_term(t->nest, effect))
        return;
    builder before = t->row_start ? ir_before(b->m, copy) : *b;
    r.b = &before;
    instr *term = IR(r.b, MUL, copy->args.at[0], column(&r, (path){.is_keyed = true}, NULL));
    if (t->row_start)
        copy->args.at[0] = term;
}

void express_terms(table *t, builder *b) {
    for (int k = 0; k < t->effects.count; k++)
        express_effect(t, b, t->effects.at[k]);
}

/* The first pass finds what the keys give, which may spare the second some columns. */
void plan_table(table *t) {
    builder nowhere = {.m = t->nest->m};
    t->is_needed = ARENA_ARRAY(nowhere.m->pool, bool, t->nest->all.count);
    express_terms(t, &nowhere);
    t->columns.count = 0;
    express_terms(t, &nowhere);
}
