/* A nest's work on the parameters falls into parts that share nothing. A part that only adds to the
 * log density, or to other sums, leaves the nest, and becomes
 *
 *     if (its tables are short) { a loop over each } else { a copy of the nest with this part }
 *
 * while the nest stays behind to fill the tables, which is work for set-up. */
#include "ir/condense/condense.h"

#include "ir/array/ir.h"
#include "ir/condense/passes.h"
#include "runtime/row_table.h"

typedef LIST(table *) table_list;

typedef struct part {
    const loop_nest *nest;
    bool *has; /* By place in the nest. */
    table_list tables;
} part;

static instr *leader_of(const loop_nest *nest, instr *i) {
    instr **link = &nest->notes[place_in(nest, i)].leader;
    while (*link && nest->notes[place_in(nest, *link)].leader)
        *link = nest->notes[place_in(nest, *link)].leader;
    return *link ? *link : i;
}

/* The earlier leader stays, which keeps the chains short. */
static void join(const loop_nest *nest, instr *i, instr *other) {
    if (!ir_is_inside(nest->loop, other) || data_decide(other))
        return;
    instr *x = leader_of(nest, i), *y = leader_of(nest, other);
    if (x != y)
        nest->notes[place_in(nest, x->position > y->position ? x : y)].leader =
            x->position > y->position ? y : x;
}

static void join_inputs(const loop_nest *nest, instr *i) {
    join(nest, i, i->block->owner);
    for (int k = 0; k < i->args.count; k++)
        join(nest, i, i->args.at[k]);
    for (int k = 0; k < i->reads.count + i->writes.count; k++) {
        const slot *s = ir_slot_at(i, k);
        for (int w = 0; w < s->writers.count; w++)
            join(nest, i, s->writers.at[w]);
    }
}

/* Whether it changes what outlives the nest other than by a term, or reads such a thing midway. */
static bool depends_on_order(const loop_nest *nest, const instr *i) {
    for (int k = 0; k < i->reads.count; k++) {
        const slot *s = i->reads.at[k];
        if (s->varying && s->declared_at < nest->loop->position && ir_writes_inside(nest->loop, s))
            return true;
    }
    return writes_outside(nest, i) && !is_term(nest, i);
}

/* Cells of data that outlive the nest, such as a running position, can be copied. Buffers cannot.
 */
static bool open_nest(loop_nest *nest, module *m, instr *loop) {
    *nest = (loop_nest){.m = m, .loop = loop};
    if (loop->end - loop->position > MAX_NEST_SIZE || !data_decide(loop))
        return false;
    LIST_PUSH(m->pool, nest->all, loop);
    EACH_INSIDE(i, loop) {
        if (ir_is_barrier(i) ||
            (data_decide(i) && writes_outside(nest, i) && ir_slot(i)->is_buffer))
            return false;
        LIST_PUSH(m->pool, nest->all, i);
    }
    nest->notes = ARENA_ARRAY(m->pool, note, nest->all.count);
    for (int at = 0; at < nest->all.count; at++) {
        if (!data_decide(nest->all.at[at]))
            join_inputs(nest, nest->all.at[at]);
    }
    measure_forms(nest);
    return true;
}

static table *new_table(part *p, block *site, int square) {
    table *t = ARENA_NEW(p->nest->m->pool, table);
    *t = (table){.nest = p->nest, .site = site, .square = square};
    LIST_PUSH(p->nest->m->pool, p->tables, t);
    return t;
}

/* The effects of one site share a table, but each squared form has its own. */
static void file_effect(part *p, instr *effect, int most_loops) {
    const loop_nest *nest = p->nest;
    block *site = effect->block;
    while (site->mask_depth || ir_loop_depth(site) > most_loops)
        site = site->parent;
    table *sums = NULL;
    for (int k = 0; k < p->tables.count; k++)
        sums = p->tables.at[k]->site == site && !p->tables.at[k]->square ? p->tables.at[k] : sums;
    sums = sums ? sums : new_table(p, site, 0);
    LIST_PUSH(nest->m->pool, sums->effects, effect);
    const instr *term = effect->args.at[0];
    if (!is_term(nest, effect) || site != effect->block || !ir_is_inside(nest->loop, term))
        return;
    for (int square = 1; square <= nest->notes[place_in(nest, term)].squares; square++) {
        table *t = new_table(p, site, square);
        LIST_PUSH(nest->m->pool, t->effects, effect);
    }
}

/* A row must hold the whole life of each of the part's slots. */
static bool find_tables(part *p, const instr *leader) {
    const loop_nest *nest = p->nest;
    instr_list effects = {0};
    int most_loops = MAX_NESTING;
    for (int at = place_in(nest, leader); at < nest->all.count; at++) {
        instr *i = nest->all.at[at];
        p->has[at] = !data_decide(i) && leader_of(nest, i) == leader;
        if (p->has[at] && depends_on_order(nest, i))
            return false;
        if (p->has[at] && i->op == OP_DECLARE && ir_loop_depth(i->block) < most_loops)
            most_loops = ir_loop_depth(i->block);
        if (p->has[at] && (is_term(nest, i) || i->op == OP_CHECK))
            LIST_PUSH(nest->m->pool, effects, i);
    }
    for (int k = 0; k < effects.count; k++)
        file_effect(p, effects.at[k], most_loops);
    return true;
}

static bool plan_tables(part *p) {
    table_list found = p->tables;
    p->tables = (table_list){0};
    for (int k = 0; k < found.count; k++) {
        table *t = found.at[k];
        plan_table(t);
        bool has_work = t->columns.count;
        for (int e = 0; e < t->effects.count; e++)
            has_work |= t->effects.at[e]->op == OP_CHECK;
        if (has_work && (t->is_impossible || keys_are_unique(t)))
            return false;
        if (has_work)
            LIST_PUSH(p->nest->m->pool, p->tables, t);
    }
    return p->tables.count;
}

/* Returns the copy of the loop. */
static instr *copy_nest(const part *p, builder *b) {
    const loop_nest *nest = p->nest;
    builder before = ir_before(nest->m, nest->loop);
    bool *is_marked = ARENA_ARRAY(nest->m->pool, bool, nest->all.count);
    for (int at = 0; at < nest->all.count; at++) {
        const instr *i = nest->all.at[at];
        is_marked[at] = p->has[at] || (data_decide(i) && i->op != OP_TARGET && i->op != OP_CHECK);
        if (data_decide(i) && writes_outside(nest, i) && !ir_slot(i)->copy)
            ir_slot(i)->copy = ir_cell(&before, ir_load(&before, ir_slot(i), NULL));
    }
    copy_marked(nest, b, is_marked, NULL);
    instr *copy = nest->loop->copy;
    ir_forget_copies(nest->loop);
    return copy;
}

/* Then a key may be only the place of a row's data, so that equal passes differ as rows. */
static bool rows_load_data(const part *p) {
    for (int k = 0; k < p->tables.count; k++) {
        const table *t = p->tables.at[k];
        for (int at = 0; at < p->nest->all.count; at++) {
            const instr *i = p->nest->all.at[at];
            if (t->is_needed[at] && i->op == OP_LOAD && data_decide(i) && ir_subscript(i) &&
                ir_loop_depth(i->block) > ir_loop_depth(t->site))
                return true;
        }
    }
    return false;
}

static void move_out(const part *p, builder *b, int first_table, instr_list *mergeables) {
    instr *kept = ir_real(b, 0), *seen = kept;
    for (int k = 0; k < p->tables.count; k++) {
        seen = IR(b, GREATER, seen, fill_table(p->tables.at[k], first_table + k, b));
        kept = IR(b, ADD, kept, p->tables.at[k]->count);
    }
    instr *is_short = IR(b, LE, kept, IR(b, MUL, seen, ir_real(b, ROW_TABLE_WORTHWHILE)));
    ir_open(b, OP_IF, is_short);
    for (int k = 0; k < p->tables.count; k++)
        walk_table(p->tables.at[k], b);
    ir_close(b);
    ir_open(b, OP_IF, IR(b, NOT, is_short));
    instr *plain = copy_nest(p, b);
    if (rows_load_data(p))
        LIST_PUSH(b->m->pool, *mergeables, plain);
    ir_close(b);
    for (int at = 0; at < p->nest->all.count; at++) {
        if (p->has[at])
            ir_unlink(p->nest->all.at[at]);
    }
}

/* Returns the number of tables so far. */
static int condense_nest(const loop_nest *nest, int tables, instr_list *mergeables) {
    builder after = ir_following(nest->m, nest->loop);
    for (int at = 0; at < nest->all.count; at++) {
        instr *i = nest->all.at[at];
        if (data_decide(i) || leader_of(nest, i) != i)
            continue;
        part p = {.nest = nest, .has = ARENA_ARRAY(nest->m->pool, bool, nest->all.count)};
        if (find_tables(&p, i) && plan_tables(&p) && tables + p.tables.count <= MAX_TABLES) {
            move_out(&p, &after, tables, mergeables);
            tables += p.tables.count;
        }
    }
    return tables;
}

static instr_list outermost_loops(module *m) {
    instr_list loops = {0};
    find_varying(m, true);
    EACH_INSTR(i, m) {
        if (i->op == OP_FOR && i->block->function == m->entry && !ir_loop_depth(i->block))
            LIST_PUSH(m->pool, loops, i);
    }
    return loops;
}

void condense_rows(module *m) {
    LIST(loop_nest) nests = {0};
    int tables = merge_filling_passes(m, outermost_loops(m));
    if (tables)
        simplify(m);
    instr_list loops = outermost_loops(m);
    for (int k = 0; k < loops.count; k++) {
        loop_nest nest;
        if (open_nest(&nest, m, loops.at[k]))
            LIST_PUSH(m->pool, nests, nest);
    }
    for (int k = 0; k < nests.count; k++)
        tables = condense_nest(&nests.at[k], tables, &loops);
    find_varying(m, true);
    merge_adding_passes(m, loops, tables);
    split_target(m);
}
