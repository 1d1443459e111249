#include "ir/lower/lowering.h"

origin enter_place(lowering *l, place where) {
    origin outer = l->origin;
    if (where.file && !where.file->is_library)
        l->origin = (origin){.where = where};
    return outer;
}

instr *lower_scalar(lowering *l, const array_expr *expr) {
    return lower_expr(l, expr)->scalar;
}

static instr *truth_of(lowering *l, instr *value) {
    return IR(&l->b, NE, value, ir_constant(l->m, value->type, 0));
}

instr *lower_condition(lowering *l, const array_expr *expr) {
    return truth_of(l, lower_scalar(l, expr));
}

void lower_sizes(lowering *l, const char *name, expr_list args, int first, instr **sizes) {
    for (int k = first; k < args.count; k++)
        sizes[k - first] = lower_scalar(l, args.at[k]);
    check_size(l, name, args.count - first, sizes);
}

instr *apply_map(lowering *l, const array_expr *expr, instr **args) {
    opcode op = expr->op;
    for (int k = 0; k < expr->args.count; k++) {
        if (op_takes_truth_value(op, k))
            args[k] = truth_of(l, args[k]);
    }
    if (op == OP_QUOTIENT)
        add_check(l, truth_of(l, args[1]), (fault_site){.message = "an integer is divided by zero"},
                  0, NULL);
    instr *result = ir_apply(&l->b, op, args);
    if (op == OP_DROPPABLE && l->origin.caller)
        result->partner = l->origin.caller->owner;
    return result->type == TYPE_BOOL ? IR(&l->b, FROM_BOOL, result) : result;
}

static void match_shape(lowering *l, tensor *map, const tensor *operand) {
    origin outer = l->origin;
    if (map->expr->function && !l->origin.function)
        l->origin.function = map->expr->function->name;
    for (int d = 0; d < map->rank; d++) {
        if (map->axes[d].size)
            check_equal_sizes(l, "the sizes " HOLE " and " HOLE " do not match", map->axes[d].size,
                              operand->axes[d].size);
        else
            map->axes[d].size = operand->axes[d].size;
    }
    l->origin = outer;
}

static tensor *lower_map(lowering *l, const array_expr *expr) {
    tensor *map = new_tensor(l, TENSOR_MAP, expr->type, 0);
    map->expr = expr;
    for (int k = 0; k < expr->args.count; k++) {
        tensor *operand = lower_expr(l, expr->args.at[k]);
        if (expr->function && expr->function->formals.at[k]->rank) {
            operand = as_plain_view(l, operand);
        } else if (operand->rank) {
            map->rank = operand->rank;
            match_shape(l, map, operand);
        }
        LIST_PUSH(l->m->pool, map->operands, operand);
    }
    if (map->rank)
        return map;
    return expr->function ? lower_call(l, expr->function, map->operands)
                          : scalar_tensor(l, element_of(l, map, NULL));
}

static tensor *lower_choice(lowering *l, const array_expr *expr) {
    exit_scope scope = {0};
    instr *condition = lower_condition(l, expr->args.at[0]);
    open_result(l, &scope, expr->type, expr->rank);
    nest_block(l->m->c, l->origin.where);
    for (int k = 1; k <= 2; k++) {
        ir_open(&l->b, OP_IF, k == 1 ? condition : IR(&l->b, NOT, condition));
        give_result(l, &scope, lower_expr(l, expr->args.at[k]));
        ir_close(&l->b);
    }
    unnest_block(l->m->c);
    return take_result(l, &scope, expr->rank);
}

/* An empty range is valid wherever it lies. Returns its start, from 0. */
static instr *narrow(lowering *l, const tensor *array, const subscript *range, axis *along) {
    builder *b = &l->b;
    instr *one = ir_int(b, 1);
    instr *from = range->from ? lower_scalar(l, range->from) : one;
    instr *to = range->to ? lower_scalar(l, range->to) : along->size;
    if (range->from || range->to) {
        instr *extent = along->size;
        along->size = IR(b, GREATER, IR(b, ADD, IR(b, SUB, to, from), one), ir_int(b, 0));
        ir_open(b, OP_IF, IR(b, LT, ir_int(b, 0), along->size));
        checked_index(l, array, from, extent);
        checked_index(l, array, to, extent);
        ir_close(b);
    }
    return IR(b, SUB, from, one);
}

static tensor *index_view(lowering *l, const array_expr *expr, const tensor *array) {
    tensor *view = arena_copy(l->m->pool, array, sizeof *array);
    view->origin = l->origin;
    view->rank = 0;
    for (int d = 0; d < array->rank; d++) {
        const subscript *sub = d < expr->subscripts.count ? &expr->subscripts.at[d] : NULL;
        axis along = array->axes[d];
        instr *start = NULL;
        if (sub && sub->at && sub->at->rank) {
            along.picks = lower_expr(l, sub->at);
            if (along.picks->kind != TENSOR_VIEW)
                along.picks = copy_of(l, along.picks);
            along.extent = along.size;
            along.size = along.picks->axes[0].size;
            view->is_frozen = false;
        } else if (sub) {
            start = sub->at ? checked_index(l, array, lower_scalar(l, sub->at), along.size)
                            : narrow(l, array, sub, &along);
            view->offset = IR(&l->b, ADD, view->offset, IR(&l->b, MUL, start, along.stride));
        }
        if (!start || !sub->at)
            view->axes[view->rank++] = along;
    }
    return view;
}

tensor *lower_place(lowering *l, const array_expr *expr) {
    if (expr->kind == EXPR_VARIABLE)
        return binding_of(l, expr->variable);
    if (expr->kind != EXPR_INDEX)
        return lower_expr(l, expr);
    tensor *array = as_plain_view(l, lower_place(l, expr->args.at[0]));
    origin outer = enter_place(l, expr->where);
    tensor *view = index_view(l, expr, array);
    l->origin = outer;
    return view;
}

static tensor *reverse_axes(lowering *l, tensor *array, int count) {
    array = as_plain_view(l, array);
    tensor *view = arena_copy(l->m->pool, array, sizeof *array);
    for (int d = 0; d < count; d++)
        view->axes[array->rank - count + d] = array->axes[array->rank - 1 - d];
    return view;
}

static tensor *lower_reshape(lowering *l, const array_expr *expr) {
    instr *sizes[MAX_RANK], *old_sizes[MAX_RANK];
    tensor *array = copy_of(l, lower_expr(l, expr->args.at[0]));
    lower_sizes(l, "the result", expr->args, 1, sizes);
    sizes_of(array, old_sizes);
    if (expr->args.count == 1)
        sizes[0] = count_of(l, array->rank, old_sizes);
    check_equal_sizes(l, HOLE " elements cannot fill " HOLE " places",
                      count_of(l, array->rank, old_sizes), count_of(l, expr->rank, sizes));
    tensor *view = dense_view(l, array->storage, array->offset, expr->rank, sizes);
    view->is_frozen = true;
    return view;
}

static tensor *lower_stack(lowering *l, const array_expr *expr, int count) {
    instr *sizes[MAX_RANK] = {ir_int(&l->b, count)};
    tensor *stack = NULL;
    for (int k = 0; k < count; k++) {
        tensor *item = lower_expr(l, expr->args.at[k]);
        if (!stack) {
            sizes_of(item, sizes + 1);
            if (item->rank)
                check_size(l, "an array here", item->rank + 1, sizes);
            stack = fresh_array(l, item->type, item->rank + 1, sizes, NULL);
        }
        for (int d = 0; d < item->rank; d++)
            check_equal_sizes(l, "these elements have different sizes, " HOLE " and " HOLE,
                              sizes[d + 1], item->axes[d].size);
        store_all(l, inner_view(l, stack, 1, (instr *const[]){ir_int(&l->b, k)}), item, true);
    }
    return stack;
}

/* One copy of the value, seen with a stride of 0. */
static tensor *lower_repeat(lowering *l, const array_expr *expr) {
    instr *sizes[MAX_RANK];
    const tensor *single = lower_stack(l, expr, 1);
    tensor *view = arena_copy(l->m->pool, single, sizeof *single);
    int added = expr->args.count - 1;
    lower_sizes(l, "the result", expr->args, 1, sizes);
    view->rank = expr->rank;
    for (int d = 0; d < view->rank; d++)
        view->axes[d] = d < added ? (axis){.size = sizes[d], .stride = ir_int(&l->b, 0)}
                                  : single->axes[d - added + 1];
    return view;
}

static tensor *lower_product(lowering *l, const array_expr *expr) {
    tensor *product = new_tensor(l, TENSOR_PRODUCT, TYPE_REAL, expr->rank);
    for (int k = 0; k < 2; k++) {
        tensor *factor = lower_expr(l, expr->args.at[k]);
        LIST_PUSH(l->m->pool, product->operands, expr->rank ? as_plain_view(l, factor) : factor);
    }
    const tensor *left = product->operands.at[0], *right = product->operands.at[1];
    check_equal_sizes(
        l, "a product's left side has " HOLE " columns, but its right side " HOLE " rows",
        left->axes[left->rank - 1].size, right->axes[0].size);
    if (expr->rank == 0)
        return scalar_tensor(l, element_of(l, product, NULL));
    product->axes[expr->rank - 1].size = right->axes[right->rank - 1].size;
    if (left->rank == 2)
        product->axes[0].size = left->axes[0].size;
    return product;
}

/* The runtime needs the matrix and its factor laid out alike, as the point and data are not. */
static tensor *lower_cholesky(lowering *l, tensor *x) {
    x = as_plain_view(l, x);
    if (x->storage->storage == STORAGE_GLOBAL || x->storage->storage == STORAGE_POINT)
        x = copy_of(l, x);
    instr *size = x->axes[0].size;
    tensor *factor = fresh_array(l, TYPE_REAL, 2, (instr *const[]){size, size}, NULL);
    instr *i = ir_write(&l->b, OP_CHOLESKY, factor->storage, x->offset, size);
    ir_add_argument(l->m, i, x->axes[0].stride);
    ir_add_argument(l->m, i, x->axes[1].stride);
    LIST_PUSH(l->m->pool, i->reads, x->storage);
    return factor;
}

static tensor *lower_size(lowering *l, const tensor *array, int dimension) {
    instr *sizes[MAX_RANK];
    sizes_of(array, sizes);
    return scalar_tensor(l, dimension == ALL_DIMENSIONS ? count_of(l, array->rank, sizes)
                                                        : sizes[dimension]);
}

static tensor *lower_point(lowering *l, const array_expr *expr) {
    instr *sizes[MAX_RANK], *offset = lower_scalar(l, expr->args.at[0]);
    lower_sizes(l, "this parameter", expr->args, 1, sizes);
    tensor *view = dense_view(l, l->point, offset, expr->rank, sizes);
    view->is_frozen = true;
    return view;
}

static tensor *lower_host_value(lowering *l, const array_expr *expr) {
    instr *args[2];
    for (int k = 0; k < expr->args.count; k++)
        args[k] = lower_scalar(l, expr->args.at[k]);
    opcode question = expr->kind == EXPR_IS_GIVEN ? OP_IS_GIVEN : OP_IS_WANTED;
    instr *value = ir_add(&l->b, expr->kind == EXPR_DRAW ? OP_DRAW : question, expr->type);
    value->number = expr->number;
    for (int k = 0; k < expr->args.count; k++)
        ir_add_argument(l->m, value, args[k]);
    return scalar_tensor(l, value);
}

static tensor *lower_by_kind(lowering *l, const array_expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT: return scalar_tensor(l, ir_constant(l->m, expr->type, expr->number));
    case EXPR_VARIABLE:
    case EXPR_INDEX: return lower_place(l, expr);
    case EXPR_MAP:
    case EXPR_CALL: return lower_map(l, expr);
    case EXPR_DENSITY: return scalar_tensor(l, sum_of(l, lower_map(l, expr)));
    case EXPR_CHOOSE: return lower_choice(l, expr);
    case EXPR_REVERSE_AXES:
        return reverse_axes(l, lower_expr(l, expr->args.at[0]), (int)expr->number);
    case EXPR_RESHAPE: return lower_reshape(l, expr);
    case EXPR_REPEAT: return lower_repeat(l, expr);
    case EXPR_STACK: return lower_stack(l, expr, expr->args.count);
    case EXPR_PRODUCT: return lower_product(l, expr);
    case EXPR_CHOLESKY: return lower_cholesky(l, lower_expr(l, expr->args.at[0]));
    case EXPR_ODE: return lower_ode(l, expr);
    case EXPR_SUM: return scalar_tensor(l, sum_of(l, lower_expr(l, expr->args.at[0])));
    case EXPR_SIZE: return lower_size(l, lower_expr(l, expr->args.at[0]), (int)expr->number);
    case EXPR_TARGET: return scalar_tensor(l, ir_add(&l->b, OP_READ_TARGET, TYPE_REAL));
    case EXPR_POINT: return lower_point(l, expr);
    default: return lower_host_value(l, expr);
    }
}

/* A scalar is read at once, since its storage may change before it is used. */
tensor *lower_expr(lowering *l, const array_expr *expr) {
    origin outer = enter_place(l, expr->where);
    nest(l->m->c, l->origin.where);
    tensor *t = lower_by_kind(l, expr->computed_as ? expr->computed_as : expr);
    if (t && t->rank == 0 && t->kind == TENSOR_VIEW)
        t = scalar_tensor(l, element_of(l, t, NULL));
    unnest(l->m->c);
    l->origin = outer;
    return t;
}
