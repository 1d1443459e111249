/* An array that a loop fills row by row keeps one row for each class of passes. Later loads go to
 * those rows, so that the loops around them find equal keys in their turn. */
#include "ir/condense/passes.h"
#include "runtime/pass_table.h"

enum { MAX_SUBSCRIPT_DEPTH = 6 };

/* The loop's index; or the term of a sum that is the index times a value from outside; or NULL. */
static instr *row_start_in(instr *sum, const instr *loop, int depth) {
    if (sum == loop || !ir_is_inside(loop, sum) || depth == MAX_SUBSCRIPT_DEPTH)
        return sum == loop ? sum : NULL;
    for (int k = 0; k < 2 && (sum->op == OP_ADD || sum->op == OP_MUL); k++) {
        instr *x = sum->args.at[k], *other = sum->args.at[1 - k];
        if (sum->op == OP_MUL && x == loop && !ir_changes_in(loop, other))
            return sum;
        instr *found = sum->op == OP_ADD ? row_start_in(x, loop, depth + 1) : NULL;
        if (found && found != loop)
            return found;
    }
    return NULL;
}

bool note_row_access(mergeable *p, const instr *access) {
    const loop_nest *nest = &p->nest;
    instr *subscript = ir_is_access(access) ? ir_subscript(access) : NULL;
    instr *start =
        subscript && is_datum(nest, subscript) ? row_start_in(subscript, nest->loop, 0) : NULL;
    if (!start)
        return false;
    instr *width = start == nest->loop ? ir_constant(nest->m, TYPE_INT, 1)
                                       : start->args.at[start->args.at[0] == nest->loop];
    if (!row_array_of(p, ir_slot(access)))
        LIST_PUSH(nest->m->pool, p->arrays, ((row_array){ir_slot(access), width, 0}));
    row_array *array = row_array_of(p, ir_slot(access));
    if (access->writes.count && ir_loop_depth(access->block) > array->store_depth)
        array->store_depth = ir_loop_depth(access->block);
    return !ir_is_inside(ir_range_around(nest->loop), width) &&
           (width == array->width ||
            (width->op == OP_CONSTANT && ir_equals(array->width, width->number)));
}

/* Set-up records each later load's place, so those must not be many more than the elements. */
static bool allows_shared_rows(const mergeable *p, const instr *i, const row_array *array) {
    const instr *loop = p->nest.loop;
    if (i == array->storage->declaration || ir_is_inside(loop, i))
        return true;
    if (i == array->storage->allocation)
        return i->op == OP_ALLOCATE && i->position < loop->position && !i->args.at[0]->varying;
    return i->op == OP_LOAD && i->position > loop->end && !ir_subscript(i)->varying &&
           ir_loop_depth(i->block) <= (array->store_depth > 2 ? array->store_depth : 2);
}

bool can_share_rows(const mergeable *p) {
    instr *loop = p->nest.loop, *range = ir_range_around(loop);
    for (int k = 0; k < p->arrays.count; k++) {
        const slot *s = p->arrays.at[k].storage;
        if (s->storage != STORAGE_LOCAL || s->home != range->block || !s->allocation)
            return false;
    }
    for (const instr *i = range == loop ? loop : range->body->first; i != loop; i = i->next) {
        if (i->body || i->writes.count || i->op == OP_CALL)
            return false;
    }
    if (range != loop && loop->next)
        return false;
    EACH_INSTR(i, p->nest.m) {
        for (int k = 0; k < i->reads.count + i->writes.count; k++) {
            const row_array *array = row_array_of(p, ir_slot_at(i, k));
            if (array && !allows_shared_rows(p, i, array))
                return false;
        }
    }
    return true;
}

static instr *with_start(builder *b, instr *sum, const instr *loop, instr *start, int depth) {
    if (sum->op != OP_ADD)
        return start;
    instr *x = sum->args.at[0], *first = ir_copied(x), *second = ir_copied(sum->args.at[1]);
    const instr *found = row_start_in(x, loop, depth + 1);
    if (found && found != loop)
        return IR(b, ADD, with_start(b, x, loop, start, depth + 1), second);
    return IR(b, ADD, first, with_start(b, sum->args.at[1], loop, start, depth + 1));
}

instr *subscript_in_row(const mergeable *p, builder *b, const instr *access, instr *row) {
    instr *start = IR(b, MUL, row, row_array_of(p, ir_slot(access))->width);
    return with_start(b, access->args.at[access->args.count - 1], p->nest.loop, start, 0);
}

/* What lies beyond the last pass's row moves up behind that of the last class. */
static void shorten(builder *b, const row_array *array, instr *passes, instr *classes) {
    instr *allocation = array->storage->allocation, *count = allocation->args.at[0];
    instr *width = IR(b, GREATER, array->width, ir_int(b, 0));
    instr *beyond = IR(b, GREATER, IR(b, SUB, count, IR(b, MUL, passes, width)), ir_int(b, 0));
    allocation->args.at[0] = IR(b, LESSER, count, IR(b, ADD, IR(b, MUL, classes, width), beyond));
    ir_unlink(allocation);
    ir_link(allocation, b->block, b->before);
}

static void redirect(module *m, instr *load, const row_array *array, slot *class_table,
                     instr *passes, instr *classes) {
    builder *b = &(builder){.m = m, .block = load->block, .before = load};
    instr *at = ir_subscript(load), *width = IR(b, GREATER, array->width, ir_int(b, 1));
    instr *pass = IR(b, LESSER, IR(b, QUOTIENT, at, width), passes);
    instr *entry = IR(b, ADD, IR(b, MUL, classes, ir_int(b, CLASS_FIELDS)), pass);
    instr *row = IR(b, TO_INT, ir_load(b, class_table, entry));
    instr *moved = IR(b, ADD, at, IR(b, MUL, IR(b, SUB, row, pass), width));
    load->args.at[0] = IR(b, TO_INT, IR(b, ONCE, IR(b, TO_REAL, moved)));
}

void share_rows(const mergeable *p, builder *after, slot *class_table, instr *classes) {
    instr *passes = IR(after, GREATER, p->nest.loop->args.at[0], ir_int(after, 0));
    for (int k = 0; k < p->arrays.count; k++)
        shorten(after, &p->arrays.at[k], passes, classes);
    for (instr *i = ir_after(p->nest.loop); i; i = ir_next(i)) {
        const row_array *array = i->op == OP_LOAD ? row_array_of(p, ir_slot(i)) : NULL;
        if (array)
            redirect(p->nest.m, i, array, class_table, passes, classes);
    }
}
