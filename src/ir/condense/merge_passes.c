/* The work of an outermost loop on the parameters moves to a loop over the classes of its passes,
 * where each term is weighted by the size of its class. The loop stays behind to find the keys,
 * which is work for set-up. */
#include <math.h>

#include "ir/array/ir.h"
#include "ir/condense/passes.h"
#include "runtime/pass_table.h"
#include "runtime/row_table.h"

/* The rest are left for rows. */
enum { MOST_FILLING_LOOPS = MAX_TABLES / 4 };

static bool functions_have_effects(const module *m) {
    EACH_INSTR(i, m) {
        if (i->block->function != m->entry && (i->op == OP_TARGET || i->op == OP_PRINT))
            return true;
    }
    return false;
}

static bool is_weighted(const mergeable *p, const instr *i) {
    return !data_decide(i) && is_term(&p->nest, i) &&
           !(i->writes.count && ir_lists(p->working, ir_slot(i)));
}

/* Whether nothing that `i` reads or writes can carry a value from one pass to another. */
static bool keeps_to_its_pass(mergeable *p, const instr *i) {
    const loop_nest *nest = &p->nest;
    if (i->op == OP_ADD_ROW || is_weighted(p, i))
        return true;
    for (int k = 0; k < i->reads.count + i->writes.count; k++) {
        const slot *s = ir_slot_at(i, k);
        bool writes_data = data_decide(i) && k >= i->reads.count;
        if (s->declared_at < nest->loop->position && ir_writes_inside(nest->loop, s) &&
            !writes_data && !is_outer_access(p, i, s) &&
            !(s->varying && !ir_lists(p->working, s) && note_row_access(p, i)))
            return false;
    }
    return true;
}

/* Passes with no loop or call of their own are left to the tables of rows. Rows with products
 * would lose their tiles. */
static bool open_loop(mergeable *p, module *m, instr *loop) {
    *p = (mergeable){.nest = {.m = m, .loop = loop}};
    const instr *count = loop->args.at[0];
    if (!data_decide(loop) || loop->end - loop->position > MAX_NEST_SIZE ||
        (count->op == OP_CONSTANT && count->number < LEAST_WORTHWHILE_COUNT) ||
        !find_outer_slots(p))
        return false;
    bool is_long = false, suits_arrays = true;
    LIST_PUSH(m->pool, p->nest.all, loop);
    EACH_INSIDE(i, loop) {
        if (i->op == OP_PRINT || !keeps_to_its_pass(p, i))
            return false;
        LIST_PUSH(m->pool, p->nest.all, i);
        p->has_calls |= i->op == OP_CALL;
        p->has_terms |= is_weighted(p, i);
        is_long |= !data_decide(i) && ir_loop_depth(i->block) > 1;
        suits_arrays &= i->op != OP_DOT && !(data_decide(i) && writes_outside(&p->nest, i));
    }
    if (p->arrays.count && (p->has_terms || !suits_arrays || !can_share_rows(p)))
        return false;
    return (p->has_calls ? !functions_have_effects(m) : is_long) && find_pass_keys(p);
}

static bool stays_behind(const mergeable *p, const instr *i) {
    return data_decide(i) && (i->op == OP_CHECK || i->op == OP_TARGET || i->op == OP_ADD_ROW ||
                              (writes_outside(&p->nest, i) && !ir_lists(p->running, ir_slot(i))));
}

/* With a `size` the copy is for the class `row`. */
static void copy_pass(const mergeable *p, builder b, instr *index, instr *row, instr *size) {
    const loop_nest *nest = &p->nest;
    nest->loop->copy = index;
    restore_running_cells(p, &b, index);
    for (int at = 1; at < nest->all.count; at++) {
        instr *i = nest->all.at[at], *owner = i->block->owner;
        if (stays_behind(p, i))
            continue;
        builder into = owner == nest->loop ? b : ir_at_end(b.m, owner->copy->body);
        instr *copy = ir_copy(&into, i);
        into = ir_before(b.m, copy);
        if (size && is_weighted(p, i))
            copy->args.at[0] = IR(&into, MUL, copy->args.at[0], size);
        else if (size && ir_is_access(i) && row_array_of(p, ir_slot(i)))
            copy->args.at[copy->args.count - 1] = subscript_in_row(p, &into, i, row);
    }
    ir_forget_copies(nest->loop);
}

/* Weights keep a loop's logs from becoming one, so the plain loop serves if few passes merge. */
static bool has_plain_loop(const mergeable *p) {
    return p->has_terms && !p->has_calls;
}

/* What was hoisted into the loop's guard is computed again, in the new guard. */
static void walk_classes(const mergeable *p, builder b, slot *class_table, instr *classes) {
    instr *loop = p->nest.loop, *range = p->arrays.count ? ir_range_around(loop) : loop;
    instr *first_hoisted = range == loop ? loop : range->body->first;
    ir_open(&b, OP_IF, IR(&b, LT, ir_int(&b, 0), classes));
    for (instr *i = first_hoisted; i != loop; i = i->next) {
        if (i->type != TYPE_VOID)
            ir_copy(&b, i);
    }
    instr *row = ir_open(&b, OP_FOR, classes), *fields = IR(&b, MUL, row, ir_int(&b, CLASS_FIELDS));
    instr *first = ir_load(&b, class_table, IR(&b, ADD, fields, ir_int(&b, CLASS_FIRST_PASS)));
    instr *size = ir_load(&b, class_table, IR(&b, ADD, fields, ir_int(&b, CLASS_SIZE)));
    row->site = loop->site;
    instr *pass = IR(&b, TO_INT, first);
    if (has_plain_loop(p)) /* That one serves if a pass strays. */
        renew_working_space(p, &b);
    copy_pass(p, b, pass, row, size);
    for (instr *i = first_hoisted; i != loop; i = i->next)
        i->copy = NULL;
}

static instr *count_classes(const mergeable *p, builder *b, slot *class_table) {
    instr *count = ir_add(b, OP_CONDENSE, TYPE_REAL);
    count->number = p->table;
    LIST_PUSH(b->m->pool, count->reads, class_table);
    fault_site site = {.message = "there is not enough memory for the data", .is_fatal = true};
    if (p->nest.loop->site)
        site.where = p->nest.loop->site->where;
    ir_effect(b, OP_CHECK, IR(b, LT, count, ir_real(b, INFINITY)))->site =
        arena_copy(&b->m->c->pool, &site, sizeof site);
    return count;
}

static void offer_plain_loop(const mergeable *p, builder *b, instr *count) {
    instr *passes = p->nest.loop->args.at[0];
    instr *most = IR(b, MUL, IR(b, TO_REAL, passes), ir_real(b, ROW_TABLE_WORTHWHILE));
    instr *is_short = IR(b, LE, count, most);
    builder plain = *b;
    ir_open(&plain, OP_IF, IR(b, NOT, is_short));
    instr *index = ir_open(&plain, OP_FOR, passes);
    index->site = p->nest.loop->site;
    copy_pass(p, plain, index, NULL, NULL);
    ir_open(b, OP_IF, is_short);
}

static void merge(mergeable *p) {
    module *m = p->nest.m;
    instr *loop = p->nest.loop;
    builder after = ir_following(m, p->arrays.count ? ir_range_around(loop) : loop);
    slot *class_table = ir_new_slot(m, TYPE_REAL, STORAGE_GLOBAL, true);
    class_table->global = GLOBAL_TABLES + p->table;
    watch_outer_slots(p);
    note_pass_keys(p, &after);
    instr *count = count_classes(p, &after, class_table), *classes = IR(&after, TO_INT, count);
    if (p->arrays.count)
        share_rows(p, &after, class_table, classes);
    else if (has_plain_loop(p))
        offer_plain_loop(p, &after, count);
    walk_classes(p, after, class_table, classes);
    for (int at = 1; at < p->nest.all.count; at++) {
        if (!data_decide(p->nest.all.at[at]))
            ir_unlink(p->nest.all.at[at]);
    }
}

static int merge_loops(module *m, instr_list loops, bool are_filling, int tables, int most_tables) {
    for (int k = 0; k < loops.count && tables < most_tables; k++) {
        mergeable p;
        if (!open_loop(&p, m, loops.at[k]) || (p.arrays.count > 0) != are_filling)
            continue;
        p.table = tables++;
        merge(&p);
        find_varying(m, true);
    }
    return tables;
}

int merge_filling_passes(module *m, instr_list loops) {
    return merge_loops(m, loops, true, 0, MOST_FILLING_LOOPS);
}

void merge_adding_passes(module *m, instr_list loops, int tables) {
    merge_loops(m, loops, false, tables, MAX_TABLES);
}
