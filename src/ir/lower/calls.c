/* Calls: inlined, or real ones that pass every argument by reference. An array goes as its buffer
 * and then cells for its offset and each dimension's size and stride. */
#include "ir/lower/lowering.h"

static void set_cell(lowering *l, slot *cell, instr *value) {
    ir_write(&l->b, OP_STORE, cell, value, NULL);
}

void open_result(lowering *l, exit_scope *scope, value_type type, int rank) {
    if (type == TYPE_VOID)
        return;
    scope->result = ir_declare(&l->b, type, rank > 0);
    scope->result->stored_once = true;
    for (int d = 0; d < rank; d++)
        scope->result_sizes[d] = ir_cell(&l->b, ir_int(&l->b, 0));
}

void give_result(lowering *l, const exit_scope *scope, tensor *value) {
    if (value->rank == 0) {
        set_cell(l, scope->result, value->scalar);
        return;
    }
    instr *sizes[MAX_RANK];
    sizes_of(value, sizes);
    check_size(l, "this result", value->rank, sizes);
    for (int d = 0; d < value->rank; d++)
        set_cell(l, scope->result_sizes[d], sizes[d]);
    ir_write(&l->b, OP_ALLOCATE, scope->result, count_of(l, value->rank, sizes), NULL);
    store_all(l, dense_view(l, scope->result, ir_int(&l->b, 0), value->rank, sizes), value, true);
}

tensor *take_result(lowering *l, const exit_scope *scope, int rank) {
    if (!scope->result)
        return NULL;
    if (rank == 0)
        return scalar_tensor(l, ir_load(&l->b, scope->result, NULL));
    instr *sizes[MAX_RANK];
    for (int d = 0; d < rank; d++)
        sizes[d] = ir_load(&l->b, scope->result_sizes[d], NULL);
    ir_write(&l->b, OP_SIZED, scope->result, count_of(l, rank, sizes), NULL);
    tensor *result = dense_view(l, scope->result, ir_int(&l->b, 0), rank, sizes);
    result->is_frozen = true;
    return result;
}

static bool returns_only_at_the_end(stmt_list body) {
    for (int k = 0; k < body.count; k++) {
        if (may_return(body.at[k]))
            return k == body.count - 1 && body.at[k]->kind == STMT_RETURN && body.at[k]->value;
    }
    return false;
}

static void lower_body(lowering *l, exit_scope *scope, stmt_list body) {
    exit_scope *outer = l->exits;
    scope->running = ir_cell(&l->b, ir_bool(&l->b, true));
    l->exits = scope;
    lower_statements(l, body);
    l->exits = outer;
}

/* A variable of a function that has returned is never written again, so its user needs no copy. */
static tensor *frozen_if_own(lowering *l, tensor *result, int first_own_id) {
    if (result->kind != TENSOR_VIEW || result->storage->storage != STORAGE_LOCAL ||
        result->storage->id < first_own_id || has_picks(result))
        return result;
    result = arena_copy(l->m->pool, result, sizeof *result);
    result->is_frozen = true;
    return result;
}

static tensor *inline_call(lowering *l, const array_function *function, tensor_list args) {
    exit_scope scope = {0};
    stmt_list body = function->body;
    for (int k = 0; k < args.count; k++)
        l->bindings[function->formals.at[k]->id] = args.at[k];
    if (returns_only_at_the_end(body)) {
        int first_own_id = l->m->next_id;
        body.count--;
        lower_statements(l, body);
        return frozen_if_own(l, lower_expr(l, body.at[body.count]->value), first_own_id);
    }
    open_result(l, &scope, function->type, function->rank);
    lower_body(l, &scope, body);
    return take_result(l, &scope, function->rank);
}

static ir_function *callee_of(lowering *l, const array_function *function) {
    if (!l->callees[function->id]) {
        l->callees[function->id] = ir_new_function(l->m);
        l->callees[function->id]->returns_buffer = function->rank > 0;
        LIST_PUSH(l->m->pool, l->unlowered, function);
    }
    return l->callees[function->id];
}

static void pass_value(lowering *l, slot_list *inputs, instr *value) {
    LIST_PUSH(l->m->pool, *inputs, ir_cell(&l->b, value));
}

/* Returns how much of the buffer the view reaches. */
static instr *pass_view(lowering *l, slot_list *inputs, tensor *view) {
    builder *b = &l->b;
    if (view->storage->storage == STORAGE_POINT)
        view = copy_of(l, view);
    instr *reach = IR(b, ADD, view->offset, ir_int(b, 1)), *is_filled = ir_bool(b, true);
    LIST_PUSH(l->m->pool, *inputs, view->storage);
    pass_value(l, inputs, view->offset);
    for (int d = 0; d < view->rank; d++) {
        const axis *along = &view->axes[d];
        pass_value(l, inputs, along->size);
        pass_value(l, inputs, along->stride);
        reach = IR(b, ADD, reach, IR(b, MUL, IR(b, SUB, along->size, ir_int(b, 1)), along->stride));
        is_filled = IR(b, AND, is_filled, IR(b, LT, ir_int(b, 0), along->size));
    }
    return IR(b, SELECT, is_filled, reach, ir_int(b, 0));
}

static slot_list result_slots(lowering *l, const exit_scope *scope, int rank) {
    slot_list slots = {0};
    for (int d = -1; scope->result && d < rank; d++)
        LIST_PUSH(l->m->pool, slots, d < 0 ? scope->result : scope->result_sizes[d]);
    return slots;
}

static tensor *real_call(lowering *l, const array_function *function, tensor_list args) {
    exit_scope scope = {0};
    slot_list inputs = {0};
    instr_list reaches = {0};
    for (int k = 0; k < args.count; k++) {
        if (args.at[k]->rank)
            LIST_PUSH(l->m->pool, reaches, pass_view(l, &inputs, args.at[k]));
        else
            pass_value(l, &inputs, args.at[k]->scalar);
    }
    open_result(l, &scope, function->type, function->rank);
    instr *call = ir_add(&l->b, OP_CALL, TYPE_VOID);
    call->callee = callee_of(l, function);
    call->site = stopping_site(l, "call");
    call->args = reaches;
    call->reads = inputs;
    call->writes = result_slots(l, &scope, function->rank);
    return take_result(l, &scope, function->rank);
}

tensor *lower_call(lowering *l, const array_function *function, tensor_list args) {
    origin outer = l->origin;
    if (function->is_library && !l->origin.function)
        l->origin.function = function->name;
    if (function->is_library && !l->origin.caller)
        l->origin.caller = l->b.block;
    tensor *result = (function->is_called ? real_call : inline_call)(l, function, args);
    l->origin = outer;
    return result;
}

static slot *new_formal(lowering *l, value_type type, bool is_buffer) {
    return ir_new_formal(l->m, l->b.block, type, is_buffer);
}

static instr *receive_value(lowering *l, ir_function *callee, value_type type) {
    LIST_PUSH(l->m->pool, callee->inputs, new_formal(l, type, false));
    return ir_load(&l->b, callee->inputs.at[callee->inputs.count - 1], NULL);
}

static tensor *receive(lowering *l, ir_function *callee, const array_variable *formal) {
    if (formal->rank == 0)
        return scalar_tensor(l, receive_value(l, callee, formal->type));
    tensor *view = new_tensor(l, TENSOR_VIEW, formal->type, formal->rank);
    view->name = formal->name;
    view->is_frozen = true;
    view->storage = new_formal(l, formal->type, true);
    LIST_PUSH(l->m->pool, callee->inputs, view->storage);
    view->offset = receive_value(l, callee, TYPE_INT);
    for (int d = 0; d < formal->rank; d++) {
        view->axes[d].size = receive_value(l, callee, TYPE_INT);
        view->axes[d].stride = receive_value(l, callee, TYPE_INT);
    }
    return view;
}

void lower_called_functions(lowering *l) {
    for (int k = 0; k < l->unlowered.count; k++) {
        const array_function *function = l->unlowered.at[k];
        ir_function *callee = l->callees[function->id];
        exit_scope scope = {0};
        l->b = ir_at_end(l->m, callee->body);
        l->origin = (origin){.function = function->is_library ? function->name : NULL};
        for (int f = 0; f < function->formals.count; f++)
            l->bindings[function->formals.at[f]->id] = receive(l, callee, function->formals.at[f]);
        if (function->type != TYPE_VOID)
            scope.result = new_formal(l, function->type, function->rank > 0);
        for (int d = 0; d < function->rank; d++)
            scope.result_sizes[d] = new_formal(l, TYPE_INT, false);
        callee->outputs = result_slots(l, &scope, function->rank);
        lower_body(l, &scope, function->body);
    }
}
