/* Index sets, as a union-find structure, and the forms of values that are made of them. */
#include "ir/symmetry/prover.h"

int new_index_set(prover *p, int size) {
    LIST_PUSH(p->pool, p->sets, ((index_set){.parent = p->sets.count, .size = size}));
    return p->sets.count - 1;
}

index_set *root_of_set(const prover *p, int set) {
    index_set *all = p->sets.at;
    for (; all[set].parent != set; set = all[set].parent)
        all[set].parent = all[all[set].parent].parent;
    return &all[set];
}

static void order_at(prover *p, int set, place where) {
    index_set *root = root_of_set(p, set);
    if (set == NO_SET || root->is_ordered)
        return;
    root->is_ordered = true;
    root->ordered_at = where;
    for (int d = 0; root->flattened && d < root->flattened->rank; d++)
        order_at(p, root->flattened->axes[d], where);
}

int order_set(prover *p, int set) {
    if (!p->is_trusted)
        order_at(p, set, p->where);
    return set;
}

static bool are_compatible(const index_set *a, const index_set *b) {
    if (a->flattened && b->flattened)
        return a->flattened->rank == b->flattened->rank;
    return a->flattened   ? !b->size
           : b->flattened ? !a->size
                          : !a->size || !b->size || a->size == b->size;
}

void unify_sets(prover *p, int first, int second) {
    index_set *a = root_of_set(p, first), *b = root_of_set(p, second);
    if (a == b)
        return;
    if (first == NO_SET || second == NO_SET || !are_compatible(a, b)) {
        order_set(p, first);
        order_set(p, second);
        return;
    }
    if (a->is_ordered || b->is_ordered)
        order_at(p, a->is_ordered ? second : first, (a->is_ordered ? a : b)->ordered_at);
    b->parent = a->parent;
    a->size = a->size ? a->size : b->size;
    for (int d = 0; a->flattened && b->flattened && d < a->flattened->rank; d++)
        unify_sets(p, a->flattened->axes[d], b->flattened->axes[d]);
    a->flattened = a->flattened ? a->flattened : b->flattened;
}

value_form as_numbers(prover *p, value_form form) {
    order_set(p, form.member_of);
    form.member_of = form.count_of = form.literal = form.pass_of = 0;
    return form;
}

void order_form(prover *p, value_form form) {
    order_set(p, form.member_of);
    for (int d = 0; d < form.rank; d++)
        order_set(p, form.axes[d]);
}

value_form unknown_form(prover *p, int rank) {
    value_form form = {.rank = rank};
    for (int d = 0; d < rank; d++)
        form.axes[d] = order_set(p, new_index_set(p, 0));
    return form;
}

/* The set 1..size. */
int set_up_to(prover *p, value_form size) {
    order_set(p, size.member_of);
    return size.count_of  ? size.count_of
           : size.literal ? new_index_set(p, size.literal)
                          : order_set(p, new_index_set(p, 0));
}

/* Lays the first `count` axes of `form` over those of `onto`, which gains any that it lacks. */
void overlay_axes(prover *p, value_form *onto, const value_form *form, int count) {
    for (int d = 0; d < count; d++) {
        if (d < onto->rank)
            unify_sets(p, onto->axes[d], form->axes[d]);
        else
            onto->axes[onto->rank++] = form->axes[d];
    }
}

/* Of a value that may be either. A size that may also be 0 counts the same set. */
value_form either_form(prover *p, value_form a, value_form b) {
    overlay_axes(p, &a, &b, b.rank);
    unify_sets(p, a.member_of, b.member_of);
    if (a.literal == LITERAL_0)
        a.count_of = b.count_of;
    else if (b.literal != LITERAL_0 && root_of_set(p, a.count_of) != root_of_set(p, b.count_of))
        a.count_of = NO_SET;
    a.literal = a.literal == b.literal ? a.literal : 0;
    a.pass_of = 0;
    return a;
}

void note_user_place(prover *p, place where) {
    if (where.file && !where.file->is_library)
        p->where = where;
}
