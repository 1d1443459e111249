#include "ir/loop/independent.h"

#include "ir/loop/passes.h"
#include "ir/loop/tape.h"

static bool is_declared_inside(const instr *loop, const slot *s) {
    return s->home && s->declared_at > loop->position;
}

/* Whether each pass takes back from the tape all that its calls and factorisations put there. */
static bool has_no_other_sweep(const instr *loop) {
    return !loop->is_backward && (!loop->body->reverse || is_fused(loop->body));
}

static bool keeps_to_its_pass(const instr *loop, const instr *i, int *records) {
    switch (i->op) {
    case OP_PUSH: ++*records; return true;
    case OP_POP: --*records; return ir_changes_in(loop, i->partner);
    case OP_CHOLESKY:
    case OP_CHOLESKY_BACK:
    case OP_CALL: return has_no_other_sweep(loop);
    case OP_PRINT: return false;
    default: return true;
    }
}

/* Drops the terms of a sum that are the same in every pass. */
static const instr *moving_part(const instr *loop, const instr *index) {
    while (ir_changes_in(loop, index) && (index->op == OP_ADD || index->op == OP_SUB)) {
        if (!ir_changes_in(loop, index->args.at[1]))
            index = index->args.at[0];
        else if (!ir_changes_in(loop, index->args.at[0]))
            index = index->args.at[1];
        else
            break;
    }
    return index;
}

/* pass * length + j, with j < length. */
static bool is_in_row(const instr *loop, const instr *start, const instr *j) {
    if (start->op != OP_MUL || moving_part(loop, start->args.at[0]) != loop || j->op != OP_FOR)
        return false;
    const instr *length = start->args.at[1], *count = j->args.at[0];
    return !ir_changes_in(loop, length) &&
           (count == length || (count->op == OP_LESSER && length->op == OP_CONSTANT &&
                                ir_equals(count->args.at[1], length->number)));
}

static bool differs_between_passes(const instr *loop, const instr *index) {
    index = moving_part(loop, index);
    if (index == loop)
        return true;
    return ir_changes_in(loop, index) && index->op == OP_ADD &&
           is_in_row(loop, moving_part(loop, index->args.at[0]),
                     moving_part(loop, index->args.at[1]));
}

/* The same, but that inner loops of one length may stand for one another. */
static bool are_alike(const instr *loop, const instr *a, const instr *b) {
    if (a == b)
        return true;
    if (a->op != b->op || a == loop || b == loop || !ir_changes_in(loop, a) ||
        !ir_changes_in(loop, b))
        return false;
    if (a->op == OP_FOR)
        return a->args.at[0] == b->args.at[0];
    return (a->op == OP_ADD || a->op == OP_MUL) && are_alike(loop, a->args.at[0], b->args.at[0]) &&
           are_alike(loop, a->args.at[1], b->args.at[1]);
}

static bool each_pass_has_own_elements(const instr *loop, const slot *s) {
    const instr *first = NULL;
    EACH_INSIDE(i, loop) {
        if (!ir_lists(i->reads, s) && !ir_lists(i->writes, s))
            continue;
        if (!s->is_buffer || !ir_is_access(i))
            return false;
        first = first ? first : ir_subscript(i);
        if (!differs_between_passes(loop, first) || !are_alike(loop, first, ir_subscript(i)))
            return false;
    }
    return true;
}

static bool can_be_sum(const slot *s) {
    bool has_known_size = s->storage == STORAGE_GRADIENT || s->allocation;
    return !s->is_buffer || (s->type == TYPE_REAL && has_known_size);
}

static bool sort_slots(module *m, const instr *loop, slot_list slots, loop_outline *outline) {
    for (int k = 0; k < slots.count; k++) {
        slot *s = slots.at[k];
        if (is_declared_inside(loop, s) || (s->storage == STORAGE_GLOBAL && !s->is_buffer) ||
            ir_lists(outline->shared, s) || ir_lists(outline->sums, s))
            continue;
        if (!ir_writes_inside(loop, s) || each_pass_has_own_elements(loop, s))
            LIST_PUSH(m->pool, outline->shared, s);
        else if (can_be_sum(s) && ir_only_adds_to(loop, s) && outline->sums.count < MODEL_MOST_SUMS)
            LIST_PUSH(m->pool, outline->sums, s);
        else
            return false;
    }
    return true;
}

static loop_outline *outline_of(module *m, const instr *loop) {
    loop_outline *outline = ARENA_NEW(m->pool, loop_outline);
    int records = 0;
    EACH_INSIDE(i, loop) {
        if (!keeps_to_its_pass(loop, i, &records) || !sort_slots(m, loop, i->reads, outline) ||
            !sort_slots(m, loop, i->writes, outline))
            return NULL;
        for (int k = 0; k < i->args.count; k++) {
            if (i->args.at[k]->op != OP_CONSTANT && !ir_changes_in(loop, i->args.at[k]) &&
                !ir_is_among(outline->values, i->args.at[k]))
                LIST_PUSH(m->pool, outline->values, i->args.at[k]);
        }
    }
    return records ? NULL : outline;
}

static bool callees_print(const module *m) {
    EACH_INSTR(i, m) {
        if (i->op == OP_PRINT && i->block->function != m->entry)
            return true;
    }
    return false;
}

static bool fits_one_function(const instr *loop) {
    EACH_INSIDE(i, loop) {
        if (i->position - loop->position > LONGEST_C_FUNCTION || i->block->depth >= DEEPEST_C_BLOCK)
            return false;
    }
    return true;
}

static void outline_in_block(module *m, const block *body) {
    for (instr *i = body->first; i; i = i->next) {
        if (i->op == OP_FOR && fits_one_function(i))
            i->outline = outline_of(m, i);
        else if (i->op == OP_IF && !i->varying)
            outline_in_block(m, i->body);
    }
}

void outline_independent_loops(module *m) {
    find_varying(m, false);
    if (!callees_print(m))
        outline_in_block(m, m->entry->body);
}
