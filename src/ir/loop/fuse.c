/* `mu = a + X * b; y ~ normal(mu, s)` is two loops and a buffer. Where every loop that touches a
 * buffer has the same count and takes just the element at its own index, the earlier loops move
 * into the last one, and the buffer becomes a cell. The reverse sweep then needs no tape. */
#include "ir/loop/passes.h"

/* A fusion that builds on an earlier one needs a new survey. This bounds their time. */
enum { MAX_INSTRUCTIONS_READ = 10000000 };

/* A fusion leaves all this true, but for the slots that its loop touches. */
typedef struct survey {
    instr_list *accesses; /* By the id of a slot, */
    bool *is_outdated;    /* as is this. */
    instr_list barriers, size_checks;
    long budget;
} survey;

typedef struct fusion {
    module *m;
    survey *known;
    block *home;
    slot_list buffers;
    instr_list loops; /* In the order of the text. */
    bool needs_survey;
} fusion;

static bool equates_sizes(const instr *i) {
    return i->op == OP_CHECK && i->site->is_fatal && !i->varying && i->args.at[0]->op == OP_EQ;
}

static bool is_local_buffer(const slot *s) {
    return s->is_buffer && s->storage == STORAGE_LOCAL;
}

static void take_survey(module *m, survey *known) {
    for (int k = 0; k < m->slots.count; k++) {
        known->accesses[m->slots.at[k]->id].count = 0;
        known->is_outdated[m->slots.at[k]->id] = false;
    }
    known->barriers.count = known->size_checks.count = 0;
    EACH_INSTR(i, m) {
        known->budget--;
        if (ir_is_barrier(i))
            LIST_PUSH(m->pool, known->barriers, i);
        if (equates_sizes(i))
            LIST_PUSH(m->pool, known->size_checks, i);
        for (int k = 0; k < i->reads.count + i->writes.count; k++) {
            const slot *s = ir_slot_at(i, k);
            if (is_local_buffer(s) && i != s->declaration && i != s->allocation)
                LIST_PUSH(m->pool, known->accesses[s->id], i);
        }
    }
}

static void outdate(survey *known, const instr *i) {
    for (int k = 0; k < i->reads.count + i->writes.count; k++)
        known->is_outdated[ir_slot_at(i, k)->id] = true;
    for (const instr *inner = i->body ? i->body->first : NULL; inner; inner = inner->next)
        outdate(known, inner);
}

static bool can_become_cell(const slot *s, const block *home) {
    return is_local_buffer(s) && s->home == home && s->allocation &&
           s->allocation->op == OP_ALLOCATE;
}

/* The loop that is a statement of the block and that `access` is the element of, or NULL. */
static instr *loop_of_element(const fusion *f, const instr *access) {
    if (!ir_is_access(access))
        return NULL;
    instr *index = ir_subscript(access);
    return index && index->op == OP_FOR && ir_range_around(index)->block == f->home ? index : NULL;
}

static void add_loop(fusion *f, instr *loop) {
    if (ir_is_among(f->loops, loop))
        return;
    LIST_PUSH(f->m->pool, f->loops, loop);
    for (instr **at = f->loops.at + f->loops.count - 1;
         at > f->loops.at && at[-1]->position > loop->position; at--) {
        at[0] = at[-1];
        at[-1] = loop;
    }
}

static bool find_loops(fusion *f, const slot *buffer) {
    const instr_list accesses = f->known->accesses[buffer->id];
    if ((f->needs_survey = f->known->is_outdated[buffer->id]))
        return false;
    for (int k = 0; k < accesses.count; k++) {
        instr *loop = loop_of_element(f, accesses.at[k]);
        if (!loop)
            return false;
        add_loop(f, loop);
        f->known->budget -= f->loops.count;
    }
    return f->loops.count > 0;
}

/* A loop may move only if nothing that it writes outlives the fusion. */
static bool take_in_writes(fusion *f, const instr *range) {
    f->known->budget -= range->end - range->position;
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
    for (int done = 0; done < f->buffers.count;) {
        while (done < f->buffers.count) {
            if (f->known->budget < 0 || !find_loops(f, f->buffers.at[done++]))
                return false;
        }
        for (int k = 0; k < f->loops.count - 1; k++) {
            if (!take_in_writes(f, ir_range_around(f->loops.at[k])))
                return false;
        }
    }
    return true;
}

static bool runs_before(const instr *earlier, const instr *later) {
    const block *b = later->block;
    while (b && b != earlier->block)
        b = b->parent;
    return b && earlier->position < later->position;
}

/* The values that the checks before a loop have shown to equal its count. */
static instr_list equal_counts(const fusion *f, instr *loop) {
    const instr_list checks = f->known->size_checks;
    const instr *range = ir_range_around(loop);
    instr_list equal = {0};
    LIST_PUSH(f->m->pool, equal, loop->args.at[0]);
    for (int k = 0; k < equal.count; k++) {
        f->known->budget -= checks.count;
        for (int n = 0; n < 2 * checks.count; n++) {
            instr *const *sizes = checks.at[n / 2]->args.at[0]->args.at, *other = sizes[1 - n % 2];
            if (sizes[n % 2] == equal.at[k] && runs_before(checks.at[n / 2], range) &&
                !ir_is_among(equal, other))
                LIST_PUSH(f->m->pool, equal, other);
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
    instr_list counts = equal_counts(f, last);
    for (int k = 0; k < f->loops.count - 1; k++) {
        instr *loop = f->loops.at[k];
        if (loop->varying || !ir_is_among(counts, loop->args.at[0]) ||
            !can_move(f, ir_range_around(loop), to))
            return false;
    }
    const int start = ir_range_around(f->loops.at[0])->position;
    f->known->budget -= f->known->barriers.count;
    for (int k = 0; f->loops.count > 1 && k < f->known->barriers.count; k++) {
        const int position = f->known->barriers.at[k]->position;
        if (start <= position && position <= to->end)
            return false;
    }
    return true;
}

static void move_all(block *from, block *into, instr *before) {
    while (from->first) {
        instr *i = from->first;
        ir_unlink(i);
        ir_link(i, into, before);
        i->position = before->position; /* Near enough, until the next survey. */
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
    for (int k = 0; k < f->loops.count; k++)
        outdate(f->known, ir_range_around(f->loops.at[k]));
    for (int k = 0; k < f->buffers.count; k++) {
        const instr_list accesses = f->known->accesses[f->buffers.at[k]->id];
        for (int n = 0; n < accesses.count; n++)
            accesses.at[n]->args.count--;
    }
    for (int k = 0; k < f->loops.count - 1; k++)
        move_into(f->loops.at[k], last, own_first);
    for (int k = 0; k < f->buffers.count; k++)
        make_cell(f->m, f->buffers.at[k], last);
}

/* False if the survey is too old to tell. */
static bool try_fusion(module *m, survey *known, const instr *declaration) {
    slot *buffer = ir_slot(declaration);
    fusion f = {.m = m, .known = known, .home = declaration->block};
    if (known->is_outdated[buffer->id])
        return false;
    if (!can_become_cell(buffer, f.home))
        return true;
    LIST_PUSH(m->pool, f.buffers, buffer);
    if (gather(&f) && can_fuse(&f))
        fuse(&f);
    return !f.needs_survey;
}

void fuse_loops(module *m) {
    find_varying(m, false);
    const instr_list all = ir_all(m);
    survey known = {.accesses = ARENA_ARRAY(m->pool, instr_list, m->next_id),
                    .is_outdated = ARENA_ARRAY(m->pool, bool, m->next_id),
                    .budget = MAX_INSTRUCTIONS_READ};
    take_survey(m, &known);
    for (int k = 0; k < all.count && known.budget > 0; k++) {
        const instr *i = all.at[k];
        if (i->op != OP_DECLARE || !is_local_buffer(ir_slot(i)) || try_fusion(m, &known, i))
            continue;
        ir_index(m);
        take_survey(m, &known);
        try_fusion(m, &known, i);
    }
    simplify(m);
}
