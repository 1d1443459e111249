#include "ir/lower/lowering.h"

tensor *new_tensor(lowering *l, tensor_kind kind, value_type type, int rank) {
    tensor *t = ARENA_NEW(l->m->pool, tensor);
    t->kind = kind;
    t->type = type;
    t->rank = rank;
    t->origin = l->origin;
    return t;
}

tensor *scalar_tensor(lowering *l, instr *value) {
    tensor *t = new_tensor(l, TENSOR_SCALAR, value->type, 0);
    t->scalar = value;
    return t;
}

void sizes_of(const tensor *t, instr **sizes) {
    for (int d = 0; d < t->rank; d++)
        sizes[d] = t->axes[d].size;
}

instr *count_of(lowering *l, int rank, instr *const *sizes) {
    instr *count = rank ? sizes[rank - 1] : ir_int(&l->b, 1);
    for (int d = rank - 2; d >= 0; d--)
        count = IR(&l->b, MUL, count, sizes[d]);
    return count;
}

tensor *dense_view(lowering *l, slot *buffer, instr *offset, int rank, instr *const *sizes) {
    tensor *view = new_tensor(l, TENSOR_VIEW, buffer->type, rank);
    view->storage = buffer;
    view->offset = offset;
    for (int d = 0; d < rank; d++)
        view->axes[d] =
            (axis){.size = sizes[d], .stride = count_of(l, rank - d - 1, sizes + d + 1)};
    return view;
}

tensor *fresh_array(lowering *l, value_type type, int rank, instr *const *sizes, instr *fill) {
    slot *buffer = ir_buffer(&l->b, type, count_of(l, rank, sizes), fill);
    tensor *array = dense_view(l, buffer, ir_int(&l->b, 0), rank, sizes);
    array->is_frozen = true;
    return array;
}

static instr *advance(lowering *l, const tensor *view, int count, instr *const *index) {
    instr *offset = view->offset;
    for (int d = 0; d < count; d++) {
        const axis *along = &view->axes[d];
        instr *at = index[d];
        if (along->picks) {
            origin outer = l->origin;
            l->origin = view->origin;
            at = checked_index(l, view, element_of(l, along->picks, &at), along->extent);
            l->origin = outer;
        }
        offset = IR(&l->b, ADD, offset, IR(&l->b, MUL, at, along->stride));
    }
    return offset;
}

static instr *address_of(lowering *l, const tensor *view, instr *const *index) {
    return advance(l, view, view->rank, index);
}

tensor *inner_view(lowering *l, const tensor *view, int count, instr *const *index) {
    tensor *inner = arena_copy(l->m->pool, view, sizeof *view);
    inner->offset = advance(l, view, count, index);
    inner->rank -= count;
    for (int d = 0; d < inner->rank; d++)
        inner->axes[d] = view->axes[d + count];
    return inner;
}

static instr *map_element(lowering *l, const tensor *map, instr *const *index) {
    const array_function *function = map->expr->function;
    tensor_list args = {0};
    instr *scalars[3] = {0};
    for (int k = 0; k < map->operands.count; k++) {
        instr *element = element_of(l, map->operands.at[k], index);
        if (function)
            LIST_PUSH(l->m->pool, args, scalar_tensor(l, element));
        else
            scalars[k] = element;
    }
    origin outer = l->origin;
    l->origin = map->origin;
    instr *result =
        function ? lower_call(l, function, args)->scalar : apply_map(l, map->expr, scalars);
    l->origin = outer;
    return result;
}

/* The factor that is a matrix of data, if the product is a vector. */
static const tensor *data_matrix_of(const tensor *product) {
    const tensor *matrix = product->operands.at[product->operands.at[1]->rank == 2];
    return product->rank == 1 && matrix->storage->storage == STORAGE_GLOBAL ? matrix : NULL;
}

static instr *row_product(lowering *l, const tensor *product, const tensor *matrix, instr *row) {
    builder *b = &l->b;
    int side = matrix == product->operands.at[1];
    const tensor *x = product->operands.at[1 - side];
    const axis *down = &matrix->axes[side], *across = &matrix->axes[1 - side];
    instr *start = IR(b, ADD, matrix->offset, IR(b, MUL, row, down->stride));
    return ir_dot(
        b, matrix->storage, x->storage,
        (instr *const[]){start, across->size, across->stride, x->offset, x->axes[0].stride});
}

static instr *product_element(lowering *l, const tensor *product, instr *const *index) {
    builder *b = &l->b;
    const tensor *matrix = data_matrix_of(product);
    if (matrix)
        return row_product(l, product, matrix, index[0]);
    tensor *left = product->operands.at[0], *right = product->operands.at[1];
    slot *sum = ir_cell(b, ir_real(b, 0));
    instr *k = ir_open_range(b, right->axes[0].size);
    instr *left_index[MAX_RANK] = {left->rank == 2 ? index[0] : k, k};
    instr *right_index[MAX_RANK] = {k, right->rank == 2 ? index[left->rank - 1] : NULL};
    instr *factor = element_of(l, left, left_index);
    ir_write(b, OP_ADD_TO, sum, IR(b, MUL, factor, element_of(l, right, right_index)), NULL);
    ir_close_range(b);
    return ir_load(b, sum, NULL);
}

instr *element_of(lowering *l, tensor *t, instr *const *index) {
    switch (t->kind) {
    case TENSOR_VIEW: return ir_load(&l->b, t->storage, address_of(l, t, index));
    case TENSOR_MAP: return map_element(l, t, index);
    case TENSOR_PRODUCT: return product_element(l, t, index);
    default: return t->scalar;
    }
}

/* Opens loops over all of `t`, and returns its element. */
static instr *open_nest(lowering *l, tensor *t, instr **index) {
    for (int d = 0; d < t->rank; d++)
        index[d] = ir_open_range(&l->b, t->axes[d].size);
    return element_of(l, t, index);
}

void store_all(lowering *l, const tensor *view, tensor *from, bool is_first_store) {
    builder after = l->b;
    instr *index[MAX_RANK] = {0};
    instr *value = open_nest(l, from, index), *address = address_of(l, view, index);
    ir_write(&l->b, OP_STORE, view->storage, value, address)->is_first_store = is_first_store;
    l->b = after;
}

instr *sum_of(lowering *l, tensor *t) {
    if (t->rank == 0)
        return t->scalar;
    slot *sum = ir_cell(&l->b, ir_constant(l->m, t->type, 0));
    builder after = l->b;
    instr *index[MAX_RANK] = {0}, *term = open_nest(l, t, index);
    ir_write(&l->b, OP_ADD_TO, sum, term, NULL);
    l->b = after;
    return ir_load(&l->b, sum, NULL);
}

tensor *copy_of(lowering *l, tensor *t) {
    instr *sizes[MAX_RANK];
    sizes_of(t, sizes);
    check_size(l, "an array here", t->rank, sizes);
    tensor *copy = fresh_array(l, t->type, t->rank, sizes, NULL);
    store_all(l, copy, t, true);
    return copy;
}

bool has_picks(const tensor *view) {
    for (int d = 0; d < view->rank; d++) {
        if (view->axes[d].picks)
            return true;
    }
    return false;
}

tensor *as_plain_view(lowering *l, tensor *t) {
    return t->rank == 0 || (t->kind == TENSOR_VIEW && !has_picks(t)) ? t : copy_of(l, t);
}

static bool reads_storage(const tensor *t, const slot *storage) {
    bool reads = t->storage == storage;
    for (int k = 0; k < t->operands.count; k++)
        reads |= reads_storage(t->operands.at[k], storage);
    for (int d = 0; d < t->rank; d++)
        reads |= t->axes[d].picks && reads_storage(t->axes[d].picks, storage);
    return reads;
}

bool overlaps(const tensor *t, const tensor *view) {
    if (t == view && !has_picks(view))
        return false;
    if (t->kind != TENSOR_MAP)
        return reads_storage(t, view->storage);
    for (int k = 0; k < t->operands.count; k++) {
        if (overlaps(t->operands.at[k], view))
            return true;
    }
    return false;
}
