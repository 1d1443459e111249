/* The form of each kind of expression. */
#include "ir/symmetry/prover.h"

/* A range that does not start at 1 has none. With no end it goes to that of `axis`. */
int set_of_range(prover *p, const array_expr *from, const array_expr *to, int axis) {
    value_form first = from ? form_of(p, from) : (value_form){.literal = LITERAL_1};
    value_form last = to ? form_of(p, to) : (value_form){.count_of = axis};
    order_set(p, first.member_of);
    order_set(p, last.member_of);
    return first.literal == LITERAL_1 ? set_up_to(p, last) : NO_SET;
}

/* The set of what a range picks from an axis: the same one, if it is all of it. */
static int take_range(prover *p, const subscript *range, int axis, element_access *at) {
    int taken = set_of_range(p, range->from, range->to, axis);
    unify_sets(p, axis, taken);
    at->is_partial |= root_of_set(p, axis) != root_of_set(p, taken);
    return taken;
}

/* The form of a variable or of a part of one, without counting that as a use of it. */
value_form locate_form(prover *p, const array_expr *value, element_access *at) {
    if (value->kind == EXPR_VARIABLE) {
        at->variable = value->variable;
        for (int d = 0; d < value->rank; d++)
            at->open_axes[d] = d;
        return p->variables[value->variable->id].form;
    }
    if (value->kind != EXPR_INDEX)
        return form_of(p, value);
    value_form whole = locate_form(p, value->args.at[0], at), part = {.member_of = whole.member_of};
    for (int d = 0; d < whole.rank; d++) {
        const subscript *by = d < value->subscripts.count ? &value->subscripts.at[d] : NULL;
        int axis = whole.axes[d], own = at->open_axes[d];
        if (by && by->at) {
            value_form index = form_of(p, by->at);
            note_user_place(p, value->where);
            unify_sets(p, axis, index.member_of);
            at->is_partial |= !index.pass_of;
            if (own >= 0)
                at->passes[own] = index.pass_of;
            if (!index.rank)
                continue;
            axis = index.axes[0];
            own = -1;
        } else if (by) {
            axis = take_range(p, by, axis, at);
        }
        at->open_axes[part.rank] = own;
        part.axes[part.rank++] = axis;
    }
    return part;
}

static value_form form_of_map(prover *p, const array_expr *value) {
    value_form result = {0}, args[3] = {0};
    for (int k = 0; k < value->args.count; k++) {
        value_form arg = form_of(p, value->args.at[k]);
        note_user_place(p, value->where);
        overlay_axes(p, &result, &arg, arg.rank);
        args[k < 3 ? k : 2] = arg;
    }
    if (value->op == OP_TO_REAL)
        return args[0];
    if (value->op == OP_SELECT) {
        order_set(p, args[0].member_of);
        value_form chosen = either_form(p, args[1], args[2]);
        overlay_axes(p, &chosen, &result, result.rank);
        return chosen;
    }
    if (value->op == OP_EQ || value->op == OP_NE) {
        unify_sets(p, args[0].member_of, args[1].member_of);
        return result;
    }
    /* Every member passes the checks 1 <= member and member <= size. */
    if (value->op == OP_LE && p->is_in_check && args[0].literal && args[0].literal <= LITERAL_1)
        return result;
    if (value->op == OP_LE && p->is_in_check && args[0].member_of) {
        unify_sets(p, args[0].member_of, set_up_to(p, args[1]));
        return result;
    }
    for (int k = 0; k < 3; k++)
        order_set(p, args[k].member_of);
    return result;
}

value_form form_with_sizes(prover *p, expr_list sizes, int first) {
    value_form form = {0};
    for (int k = first; k < sizes.count; k++)
        form.axes[form.rank++] = set_up_to(p, form_of(p, sizes.at[k]));
    return form;
}

/* With `inner` as each element of `outer`. */
static value_form nested(value_form outer, value_form inner) {
    for (int d = 0; d < inner.rank; d++)
        outer.axes[outer.rank++] = inner.axes[d];
    outer.member_of = inner.member_of;
    return outer;
}

static value_form form_of_reshape(prover *p, const array_expr *value, value_form from) {
    if (value->rank == 1 && from.rank == 1)
        return from;
    if (value->rank > 1) {
        order_form(p, from);
        return unknown_form(p, value->rank);
    }
    int flat = new_index_set(p, 0);
    p->sets.at[flat].flattened = arena_copy(p->pool, &from, sizeof from);
    return (value_form){.rank = 1, .axes = {flat}, .member_of = from.member_of};
}

static value_form form_of_product(prover *p, value_form left, value_form right) {
    unify_sets(p, left.axes[--left.rank], right.axes[0]);
    if (right.rank == 2)
        left.axes[left.rank++] = right.axes[1];
    order_set(p, right.member_of);
    return as_numbers(p, left);
}

static value_form form_of_size(prover *p, const array_expr *value) {
    value_form of = locate_form(p, value->args.at[0], &(element_access){0});
    if (value->number == ALL_DIMENSIONS && of.rank != 1)
        return (value_form){0};
    return (value_form){.count_of = of.axes[value->number > 0 ? (int)value->number : 0]};
}

/* The unconstrained coordinates have no meaning until a transform gives them one. */
static value_form form_of_point(prover *p, const array_expr *value) {
    bool was_trusted = p->is_trusted;
    p->is_trusted = true;
    value_form form = form_with_sizes(p, value->args, 1);
    p->is_trusted = was_trusted;
    return form;
}

static value_form form_of_operation(prover *p, const array_expr *value) {
    value_form first = value->args.count ? form_of(p, value->args.at[0]) : (value_form){0};
    switch (value->kind) {
    case EXPR_CHOOSE:
        order_set(p, first.member_of);
        first = form_of(p, value->args.at[1]);
        return either_form(p, first, form_of(p, value->args.at[2]));
    case EXPR_REVERSE_AXES:
        for (int low = first.rank - (int)value->number, high = first.rank - 1; low < high;) {
            int axis = first.axes[low];
            first.axes[low++] = first.axes[high];
            first.axes[high--] = axis;
        }
        return first;
    case EXPR_RESHAPE: return form_of_reshape(p, value, first);
    case EXPR_REPEAT: return nested(form_with_sizes(p, value->args, 1), first);
    case EXPR_STACK:
        for (int k = 1; k < value->args.count; k++)
            first = either_form(p, first, form_of(p, value->args.at[k]));
        return nested(unknown_form(p, 1), first);
    case EXPR_PRODUCT: return form_of_product(p, first, form_of(p, value->args.at[1]));
    case EXPR_SUM: return as_numbers(p, (value_form){.member_of = first.member_of});
    default:
        order_form(p, first);
        for (int k = 1; k < value->args.count; k++)
            order_form(p, form_of(p, value->args.at[k]));
        return unknown_form(p, value->rank);
    }
}

static value_form form_of_read(prover *p, const array_expr *value) {
    element_access at = {0};
    value_form form = locate_form(p, value, &at);
    note_access(p, &at, ACCESS_READ, OP_ADD);
    return form;
}

value_form form_of(prover *p, const array_expr *value) {
    p->steps++;
    note_user_place(p, value->where);
    switch (value->kind) {
    case EXPR_CONSTANT: {
        double n = value->number;
        return (value_form){.literal = n >= 0 && n < 1e9 && n == (int)n ? (int)n + 1 : 0};
    }
    case EXPR_VARIABLE:
    case EXPR_INDEX: return form_of_read(p, value);
    case EXPR_MAP: return form_of_map(p, value);
    case EXPR_CALL:
    case EXPR_DENSITY: return form_of_call(p, value);
    case EXPR_SIZE: return form_of_size(p, value);
    case EXPR_TARGET: /* It holds the terms of earlier passes. */
        for (const open_loop *loop = p->loops; loop; loop = loop->outer)
            order_set(p, loop->set);
        return (value_form){0};
    case EXPR_POINT: return form_of_point(p, value);
    default: return form_of_operation(p, value);
    }
}
