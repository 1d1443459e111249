/* `mu = a + X * b; y ~ normal(mu, s)` is two loops and a buffer. Where every loop that touches a
 * buffer has the same count and takes just the element at its own index, the earlier loops move
 * into the last one, and the buffer becomes a cell. The reverse sweep then needs no tape. */
#include "ir/loop/passes.h"

/* Each try reads the whole block, so this bounds the time on a huge program. */
enum { MAX_INSTRUCTIONS_READ = 10000000 };

typedef struct fusion {
    module *m;
    block *home;
    slot_list buffers;
    instr_list loops; /* In the order of the text. */
    long *budget;
} fusion;

static bool can_become_cell(const slot *s, const block *home) {
    return s->is_buffer && s->storage == STORAGE_LOCAL && s->home == home && s->allocation &&
           s->allocation->op == OP_ALLOCATE;
}

/* The loop that is a statement of the block and that `access` is the element of, or NULL. */
static instr *loop_of_element(const fusion *f, const instr *access) {
    if (!ir_is_access(access))
        return NULL;
    instr *index = ir_subscript(access);
    return index && index->op == OP_FOR && ir_range_around(index)->block == f->home ? index : NULL;
}

#define EACH_IN_HOME(i, f)                                                                         \
    for (instr *i = (f)->home->first; i && i->position <= (f)->home->last->end; i = ir_next(i))

static bool find_loops(fusion *f) {
    f->loops.count = 0;
    EACH_IN_HOME(i, f) {
        for (int k = 0; k < i->reads.count + i->writes.count; k++) {
            const slot *s = ir_slot_at(i, k);
            if (i == s->declaration || i == s->allocation || !ir_lists(f->buffers, s))
                continue;
            instr *loop = loop_of_element(f, i);
            if (!loop)
                return false;
            if (!f->loops.count || f->loops.at[f->loops.count - 1] != loop)
                LIST_PUSH(f->m->pool, f->loops, loop);
        }
    }
    return f->loops.count > 0;
}

/* A loop may move only if nothing that it writes outlives the fusion. */
static bool take_in_writes(fusion *f, const instr *range) {
    EACH_INSIDE(i, range) {
        for (int k = 0; k < i->writes.count; k++) {
            slot *s = i->writes.at[k];
            if (s->declared_at > range->position || ir_lists(f->buffers, s))
                continue;
            if (!can_become_cell(s, f->home))
                return false;
            LIST_PUSH(f->m->pool, f->buffers, s);
        }
    }
    return true;
}

static bool gather(fusion *f) {
    for (int known = 0; known < f->buffers.count;) {
        known = f->buffers.count;
        *f->budget -= (long)known * (f->home->last->end - f->home->first->position);
        if (*f->budget < 0 || !find_loops(f))
            return false;
        for (int k = 0; k < f->loops.count - 1; k++) {
            if (!take_in_writes(f, ir_range_around(f->loops.at[k])))
                return false;
        }
    }
    return true;
}

static bool equates_sizes(const instr *i) {
    return i->op == OP_CHECK && i->site->is_fatal && !i->varying && i->args.at[0]->op == OP_EQ;
}

/* The values that the checks before a loop have shown to equal its count. */
static instr_list equal_counts(module *m, instr *loop) {
    instr_list equal = {0};
    LIST_PUSH(m->pool, equal, loop->args.at[0]);
    for (int k = 0; k < equal.count; k++) {
        for (instr *i = ir_range_around(loop); i; i = i->previous ? i->previous : i->block->owner) {
            for (int side = 0; side < 2 && equates_sizes(i); side++) {
                instr *const *sizes = i->args.at[0]->args.at;
                if (sizes[side] == equal.at[k] && !ir_is_among(equal, sizes[1 - side]))
                    LIST_PUSH(m->pool, equal, sizes[1 - side]);
            }
        }
    }
    return equal;
}

static bool is_written_between(const slot *s, int after, int last) {
    for (int k = 0; k < s->writers.count; k++) {
        if (after < s->writers.at[k]->position && s->writers.at[k]->position <= last)
            return true;
    }
    return false;
}

static bool can_move(const fusion *f, const instr *range, const instr *to) {
    EACH_INSIDE(i, range) {
        for (int k = 0; k < i->reads.count; k++) {
            if (!ir_lists(f->buffers, i->reads.at[k]) &&
                is_written_between(i->reads.at[k], range->end, to->end))
                return false;
        }
    }
    return true;
}

static bool can_fuse(const fusion *f) {
    instr *last = f->loops.at[f->loops.count - 1], *to = ir_range_around(last);
    instr_list counts = equal_counts(f->m, last);
    for (int k = 0; k < f->loops.count - 1; k++) {
        instr *loop = f->loops.at[k];
        if (loop->varying || !ir_is_among(counts, loop->args.at[0]) ||
            !can_move(f, ir_range_around(loop), to))
            return false;
    }
    const instr *i = ir_range_around(f->loops.at[0]);
    for (; f->loops.count > 1 && i && i->position <= to->end; i = ir_next(i)) {
        if (ir_is_barrier(i))
            return false;
    }
    return true;
}

static void move_all(block *from, block *into, instr *before) {
    while (from->first) {
        instr *i = from->first;
        ir_unlink(i);
        ir_link(i, into, before);
    }
}

/* What was hoisted out of the loop into its guard goes before the other loop. */
static void move_into(instr *loop, instr *last, instr *before) {
    instr *range = ir_range_around(loop);
    ir_replace(loop, last);
    if (range != loop) {
        move_all(range->body, last->block, last);
        ir_unlink(range);
    }
    move_all(loop->body, last->body, before);
}

static void make_cell(module *m, slot *s, instr *loop) {
    instr *allocation = s->allocation;
    builder b = ir_before(m, loop->body->first);
    ir_unlink(allocation);
    ir_unlink(s->declaration);
    ir_link(s->declaration, b.block, b.before);
    s->is_buffer = false;
    if (allocation->args.count > 1)
        ir_write(&b, OP_STORE, s, allocation->args.at[1], NULL);
}

static void fuse(const fusion *f) {
    instr *last = f->loops.at[f->loops.count - 1], *own_first = last->body->first;
    EACH_IN_HOME(i, f) {
        if (loop_of_element(f, i) && ir_lists(f->buffers, ir_slot(i)))
            i->args.count--;
    }
    for (int k = 0; k < f->loops.count - 1; k++)
        move_into(f->loops.at[k], last, own_first);
    for (int k = 0; k < f->buffers.count; k++)
        make_cell(f->m, f->buffers.at[k], last);
}

void fuse_loops(module *m) {
    find_varying(m, false);
    instr_list all = ir_all(m);
    long budget = MAX_INSTRUCTIONS_READ;
    for (int k = 0; k < all.count && budget > 0; k++) {
        fusion f = {.m = m, .home = all.at[k]->block, .budget = &budget};
        if (all.at[k]->op != OP_DECLARE || !can_become_cell(ir_slot(all.at[k]), f.home))
            continue;
        LIST_PUSH(m->pool, f.buffers, ir_slot(all.at[k]));
        if (gather(&f) && can_fuse(&f)) {
            fuse(&f);
            ir_index(m);
            budget -= all.count;
        }
    }
    simplify(m);
}
