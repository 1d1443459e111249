/* A value that both sides of a branch compute is computed once, before it. There it can also join
 * an early stage of its loop. */
#include "ir/loop/passes.h"

/* Each value is looked for among this many instructions, which keeps the time linear. */
enum { MOST_SEARCHED = 200 };

static instr *current(instr *value) {
    return value->replacement ? value->replacement : value;
}

static bool is_same_value(const instr *x, const instr *y) {
    bool is_same = x->op == y->op && x->type == y->type;
    for (int k = 0; is_same && k < x->args.count; k++)
        is_same = current(x->args.at[k]) == current(y->args.at[k]);
    return is_same;
}

/* The `else` of a branch, or NULL. */
static instr *other_side(const instr *branch) {
    instr *next = branch->next;
    while (next && op_is_pure(next->op))
        next = next->next;
    const instr *test = next && next->op == OP_IF ? next->args.at[0] : NULL;
    return test && test->op == OP_NOT && current(test->args.at[0]) == current(branch->args.at[0])
               ? next
               : NULL;
}

/* Equal arguments are visible on both sides, so they lie before the branch. */
static void move_common_values(instr *branch, const instr *other) {
    for (instr *i = branch->body->first, *next; i; i = next) {
        next = i->next;
        instr *twin = op_is_pure(i->op) ? other->body->first : NULL;
        for (int left = MOST_SEARCHED; twin && !is_same_value(i, twin); left--)
            twin = left ? twin->next : NULL;
        if (!twin)
            continue;
        ir_unlink(i);
        ir_link(i, branch->block, branch);
        ir_replace(twin, i);
    }
}

void share_between_sides(module *m) {
    ir_index(m);
    EACH_INSTR(i, m) {
        const instr *other = i->op == OP_IF ? other_side(i) : NULL;
        if (other)
            move_common_values(i, other);
    }
    ir_index(m);
}
