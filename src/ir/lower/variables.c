/* Declaring, assigning, reading and writing out variables. */
#include <limits.h>
#include <math.h>

#include "ir/lower/lowering.h"

static slot *global_slot(lowering *l, value_type type, int global, bool is_buffer) {
    slot *s = ir_new_slot(l->m, type, STORAGE_GLOBAL, is_buffer);
    s->global = global;
    return s;
}

static tensor *bind_name(lowering *l, const array_variable *variable, const tensor *value) {
    tensor *named = arena_copy(l->m->pool, value, sizeof *value);
    named->name = variable->name;
    named->is_frozen = !variable->is_reassigned || (variable->global && !l->is_setup);
    return l->bindings[variable->id] = named;
}

static tensor *global_view(lowering *l, const array_variable *variable, instr *const *sizes) {
    slot *storage = global_slot(l, variable->type, variable->global, variable->rank > 0);
    return dense_view(l, storage, variable->rank ? ir_int(&l->b, 0) : NULL, variable->rank, sizes);
}

static slot *global_size(lowering *l, const array_variable *variable, int dimension) {
    return global_slot(l, TYPE_INT, variable->global + 1 + dimension, false);
}

static tensor *allocate(lowering *l, const array_variable *variable, instr *const *sizes,
                        instr *fill) {
    builder *b = &l->b;
    tensor *storage;
    if (variable->global)
        storage = global_view(l, variable, sizes);
    else if (variable->rank)
        return fresh_array(l, variable->type, variable->rank, sizes, fill);
    else
        storage = dense_view(l, ir_declare(b, variable->type, false), NULL, 0, NULL);
    for (int d = 0; d < variable->rank; d++)
        ir_write(b, OP_STORE, global_size(l, variable, d), sizes[d], NULL);
    if (variable->rank)
        ir_write(b, OP_ALLOCATE, storage->storage, count_of(l, variable->rank, sizes), fill);
    else if (fill)
        ir_write(b, OP_STORE, storage->storage, fill, NULL);
    return storage;
}

static tensor *view_as_sized_now(lowering *l, const tensor *resizable) {
    instr *sizes[MAX_RANK];
    for (int d = 0; d < resizable->rank; d++)
        sizes[d] = ir_load(&l->b, resizable->size_cells[d], NULL);
    tensor *view = dense_view(l, resizable->storage, ir_int(&l->b, 0), resizable->rank, sizes);
    view->name = resizable->name;
    return view;
}

/* Outside set-up a global is opened on first use, at the top, where all later code can see it. */
tensor *binding_of(lowering *l, const array_variable *variable) {
    tensor *bound = l->bindings[variable->id];
    if (bound)
        return bound->size_cells ? view_as_sized_now(l, bound) : bound;
    instr *sizes[MAX_RANK];
    builder resume = l->b;
    l->b = ir_before(l->m, l->globals_end);
    for (int d = 0; d < variable->rank; d++)
        sizes[d] = ir_load(&l->b, global_size(l, variable, d), NULL);
    tensor *value = global_view(l, variable, sizes);
    if (variable->rank == 0)
        value = scalar_tensor(l, element_of(l, value, NULL));
    l->b = resume;
    return bind_name(l, variable, value);
}

static void check_fit(lowering *l, const char *name, instr *const *sizes, const tensor *value) {
    for (int d = 0; d < value->rank; d++)
        check_equal_sizes(l,
                          arena_format(&l->m->c->pool,
                                       "'%s' has size " HOLE " here, but its value has size " HOLE,
                                       name),
                          sizes[d], value->axes[d].size);
}

static void describe(lowering *l, const array_stmt *statement, instr *const *sizes) {
    instr *telling = ir_add(&l->b, OP_DESCRIBE, TYPE_VOID);
    telling->number = statement->number;
    for (int d = 0; d < statement->args.count; d++)
        ir_add_argument(l->m, telling, sizes[d]);
}

/* The host hears of an array's sizes first, so that a wrong one takes no memory. */
static tensor *read_from_host(lowering *l, const array_stmt *statement, instr *const *sizes) {
    const array_variable *variable = statement->variable;
    if (variable->rank && variable->global)
        describe(l, statement, sizes);
    tensor *storage = variable->rank ? allocate(l, variable, sizes, NULL)
                                     : fresh_array(l, variable->type, 0, NULL, NULL);
    instr *read = ir_write(&l->b, OP_READ, storage->storage, NULL, NULL);
    read->number = statement->number;
    for (int d = 0; d < variable->rank; d++)
        ir_add_argument(l->m, read, sizes[d]);
    return variable->rank ? storage : allocate(l, variable, NULL, element_of(l, storage, NULL));
}

static instr *is_empty(lowering *l, int rank, instr *const *sizes) {
    return IR(&l->b, EQ, count_of(l, rank, sizes), ir_int(&l->b, 0));
}

static tensor *initialise(lowering *l, const array_stmt *statement, instr **sizes) {
    const array_variable *variable = statement->variable;
    tensor *value = lower_expr(l, statement->value);
    if (variable->may_resize) {
        instr *is_free = is_empty(l, value->rank, sizes);
        for (int d = 0; d < value->rank; d++)
            sizes[d] = IR(&l->b, SELECT, is_free, value->axes[d].size, sizes[d]);
        check_size(l, "an array here", value->rank, sizes);
    }
    if (statement->args.count)
        check_fit(l, variable->name, sizes, value);
    else
        sizes_of(value, sizes);
    if (!variable->is_reassigned && !variable->global && (value->rank == 0 || value->is_frozen))
        return value;
    if (!statement->args.count && value->rank > 1)
        check_size(l, "an array here", value->rank, sizes);
    tensor *storage = allocate(l, variable, sizes, NULL);
    store_all(l, storage, value, true);
    return storage;
}

/* Gives a variable that is still empty the sizes of this value, and room for it. */
static void resize(lowering *l, const tensor *resizable, const tensor *value) {
    instr *sizes[MAX_RANK];
    sizes_of(view_as_sized_now(l, resizable), sizes);
    ir_open(&l->b, OP_IF, is_empty(l, value->rank, sizes));
    sizes_of(value, sizes);
    for (int d = 0; d < value->rank; d++)
        ir_write(&l->b, OP_STORE, resizable->size_cells[d], sizes[d], NULL);
    ir_write(&l->b, OP_ALLOCATE, resizable->storage, count_of(l, value->rank, sizes), NULL);
    ir_close(&l->b);
}

static tensor *declare_resizable(lowering *l, const array_stmt *statement, instr *const *sizes) {
    const array_variable *variable = statement->variable;
    tensor *resizable = new_tensor(l, TENSOR_VIEW, variable->type, variable->rank);
    resizable->storage = variable->global ? global_slot(l, variable->type, variable->global, true)
                                          : ir_declare(&l->b, variable->type, true);
    resizable->size_cells = ARENA_ARRAY(l->m->pool, slot *, variable->rank);
    for (int d = 0; d < variable->rank; d++) {
        resizable->size_cells[d] =
            variable->global ? global_size(l, variable, d) : ir_declare(&l->b, TYPE_INT, false);
        ir_write(&l->b, OP_STORE, resizable->size_cells[d], sizes[d], NULL);
    }
    if (statement->value) {
        tensor *value = copy_of(l, lower_expr(l, statement->value));
        resize(l, resizable, value);
        store_all(l, view_as_sized_now(l, resizable), value, false);
    }
    return resizable;
}

/* Such a buffer gets its elements at most once, so its last size serves for its adjoint. */
void close_declaration(lowering *l, const array_stmt *statement) {
    const tensor *bound = l->bindings[statement->variable->id];
    if (!bound->size_cells || statement->variable->global)
        return;
    builder resume = l->b;
    instr *sizes[MAX_RANK];
    l->b = ir_at_end(l->m, bound->storage->home);
    sizes_of(view_as_sized_now(l, bound), sizes);
    ir_write(&l->b, OP_SIZED, bound->storage, count_of(l, bound->rank, sizes), NULL);
    l->b = resume;
}

void lower_declaration(lowering *l, const array_stmt *statement) {
    const array_variable *variable = statement->variable;
    instr *sizes[MAX_RANK];
    instr *unset =
        ir_constant(l->m, variable->type, variable->type == TYPE_REAL ? NAN : (double)INT_MIN);
    lower_sizes(l, arena_format(l->m->pool, "'%s'", variable->name), statement->args, 0, sizes);
    bind_name(l, variable,
              statement->kind == STMT_READ ? read_from_host(l, statement, sizes)
              : variable->may_resize && variable->is_reassigned
                  ? declare_resizable(l, statement, sizes)
              : statement->value ? initialise(l, statement, sizes)
                                 : allocate(l, variable, sizes, unset));
}

void lower_assignment(lowering *l, const array_stmt *statement) {
    tensor *value = lower_expr(l, statement->value);
    const array_variable *whole = statement->destination->variable;
    if (whole && whole->may_resize) {
        value = copy_of(l, value);
        resize(l, l->bindings[whole->id], value);
    }
    tensor *to = lower_place(l, statement->destination);
    if (statement->kind == STMT_ADD_TO) {
        ir_write(&l->b, OP_ADD_TO, to->storage, value->scalar, to->offset);
        return;
    }
    instr *sizes[MAX_RANK];
    sizes_of(to, sizes);
    check_fit(l, to->name, sizes, value);
    if (overlaps(value, to))
        value = copy_of(l, value);
    for (int d = 0; d < to->rank; d++) {
        if (to->axes[d].picks && overlaps(to->axes[d].picks, to))
            to->axes[d].picks = copy_of(l, to->axes[d].picks);
    }
    store_all(l, to, value, false);
}

void lower_output(lowering *l, const array_stmt *statement) {
    instr *sizes[MAX_RANK];
    tensor *value = lower_expr(l, statement->value);
    sizes_of(value, sizes);
    instr *offset = lower_scalar(l, statement->args.at[0]);
    store_all(l, dense_view(l, l->output, offset, value->rank, sizes), value, true);
}

void lower_description(lowering *l, const array_stmt *statement) {
    instr *sizes[MAX_RANK];
    lower_sizes(l, "this variable", statement->args, 0, sizes);
    describe(l, statement, sizes);
}
