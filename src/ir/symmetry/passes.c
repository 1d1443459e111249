/* Orders the set of a loop whose passes depend on each other. */
#include <string.h>

#include "ir/symmetry/prover.h"

static bool is_subscript(const element_access *at, int serial) {
    bool is_found = false;
    for (int d = 0; serial && d < at->variable->rank; d++)
        is_found |= at->passes[d] == serial;
    return is_found;
}

/* What both sides of an `if` set is set after it, as is what a loop sets an element at a time. */
static void note_set(prover *p, loop_access *entry, const element_access *at) {
    branch_list item = {.next = entry->set_in, .branch = p->branch};
    memcpy(item.passes, at->passes, sizeof item.passes);
    for (;; item.branch = item.branch->outer) {
        if (item.next && item.next->branch == item.branch->other_side)
            item.next = item.next->next;
        else if (!is_subscript(at, item.branch->whole_loop))
            break;
    }
    entry->set_in = arena_copy(p->pool, &item, sizeof item);
}

/* Until the loop that fills an axis has ended, only the element of its pass is set. */
static bool reaches(const prover *p, const branch_list *item, const element_access *at) {
    bool is_reached = !item->branch->is_left;
    for (const open_loop *loop = p->loops; loop; loop = loop->outer) {
        for (int d = 0; d < at->variable->rank; d++)
            is_reached &= item->passes[d] != loop->serial || at->passes[d] == loop->serial;
    }
    return is_reached;
}

static bool is_set(const prover *p, const loop_access *entry, const element_access *at) {
    const branch_list *item = entry->set_in;
    while (item && !reaches(p, item, at))
        item = item->next;
    return item;
}

static void open_access(prover *p, loop_access **entry, const open_loop *loop,
                        const element_access *at, access_kind kind, opcode op) {
    unsigned own_axes = 0;
    bool is_whole = !at->is_partial;
    for (int d = 0; d < at->variable->rank; d++) {
        own_axes |= (unsigned)(at->passes[d] == loop->serial) << d;
        is_whole &= !at->passes[d] || at->passes[d] > loop->serial;
    }
    if (!*entry || (*entry)->serial != loop->serial) {
        loop_access first = {*entry, loop->serial, loop->set, kind, op, own_axes, true, NULL};
        *entry = arena_copy(p->pool, &first, sizeof first);
    }
    if (kind == ACCESS_WRITE && is_whole && !is_set(p, *entry, at))
        note_set(p, *entry, at);
    (*entry)->is_scratch &= is_set(p, *entry, at);
    (*entry)->own_axes &= own_axes;
    if ((*entry)->kind != kind || (*entry)->op != op)
        (*entry)->kind = ACCESS_MIXED;
}

/* A loop's passes are independent if each variable from outside is only read, or only summed into,
 * or has a part for each pass, or is scratch that nothing reads after the loop. */
void note_access(prover *p, const element_access *at, access_kind kind, opcode op) {
    if (!at->variable || !at->variable->is_reassigned)
        return;
    variable_state *state = &p->variables[at->variable->id];
    for (loop_access **seen = &state->access; *seen;) {
        const open_loop *loop = p->loops;
        while (loop && loop->serial > (*seen)->serial)
            loop = loop->outer;
        if (loop && loop->serial == (*seen)->serial)
            break;
        if ((*seen)->is_scratch && (kind != ACCESS_WRITE || at->is_partial))
            order_set(p, (*seen)->set);
        *seen = (*seen)->outer;
    }
    loop_access **entry = &state->access;
    for (const open_loop *loop = p->loops; loop && loop->serial > state->serial;
         loop = loop->outer, entry = &(*entry)->outer) {
        open_access(p, entry, loop, at, kind, op);
        const loop_access *seen = *entry;
        if (!seen->is_scratch && !seen->own_axes && seen->kind != ACCESS_READ &&
            seen->kind != ACCESS_SUM)
            order_set(p, loop->set);
    }
}
