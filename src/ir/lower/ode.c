/* An ODE's right side is lowered once, as the body of an OP_SYSTEM. */
#include "ir/ode/ode.h"

#include <math.h>

#include "ir/lower/lowering.h"
#include "runtime/ode/request.h"

/* Each real of a buffer that the body reads may need a sensitivity, so an argument that is part of
 * a larger buffer is copied. */
static tensor *lower_argument(lowering *l, const array_expr *expr) {
    tensor *value = as_plain_view(l, lower_expr(l, expr));
    const bool is_data = value->storage && value->storage->storage == STORAGE_GLOBAL;
    return value->rank && value->type == TYPE_REAL && !is_data ? copy_of(l, value) : value;
}

static void lower_right_side(lowering *l, const array_function *slope, tensor_list args,
                             instr *size) {
    block *body = l->b.block;
    for (int k = SYSTEM_TIME; k <= SYSTEM_SLOPE; k++) {
        LIST_PUSH(l->m->pool, body->formals,
                  ir_new_formal(l->m, body, TYPE_REAL, k != SYSTEM_TIME));
        body->formals.at[k]->always_varies = true;
    }
    instr *zero = ir_int(&l->b, 0);
    args.at[0] = scalar_tensor(l, ir_load(&l->b, body->formals.at[SYSTEM_TIME], NULL));
    args.at[1] = dense_view(l, body->formals.at[SYSTEM_STATE], zero, 1, &size);
    args.at[1]->is_frozen = true;
    tensor *result = lower_call(l, slope, args);
    check_equal_sizes(l, "the state has size " HOLE ", but its derivative has size " HOLE, size,
                      result->axes[0].size);
    store_all(l, dense_view(l, body->formals.at[SYSTEM_SLOPE], zero, 1, &size), result, true);
}

tensor *lower_ode(lowering *l, const array_expr *expr) {
    builder *b = &l->b;
    const array_expr *first_slope = expr->args.at[0];
    tensor_list args = {0};
    LIST_PUSH(l->m->pool, args, lower_expr(l, first_slope->args.at[0]));
    LIST_PUSH(l->m->pool, args, copy_of(l, lower_expr(l, first_slope->args.at[1])));
    for (int k = 2; k < first_slope->args.count; k++)
        LIST_PUSH(l->m->pool, args, lower_argument(l, first_slope->args.at[k]));
    tensor *first_state = args.at[1], *times = copy_of(l, lower_expr(l, expr->args.at[1]));
    slot *settings = ir_buffer(b, TYPE_REAL, ir_int(b, ODE_SETTING_COUNT), NULL);
    for (int k = 0; k < ODE_SETTING_COUNT; k++) {
        instr *value = k == ODE_START ? args.at[0]->scalar
                                      : IR(b, DETACH, lower_scalar(l, expr->args.at[1 + k]));
        ir_write(b, OP_STORE, settings, value, ir_int(b, k));
    }
    instr *sizes[] = {times->axes[0].size, first_state->axes[0].size};
    check_size(l, "the solution", 2, sizes);
    tensor *path = fresh_array(l, TYPE_REAL, 2, sizes, NULL);
    slot *reached = ir_buffer(b, TYPE_REAL, ir_int(b, 1), NULL);
    instr *system = ir_open(b, OP_SYSTEM, sizes[1]);
    ir_add_argument(l->m, system, sizes[0]);
    system->site = stopping_site(l, "solver");
    LIST_PUSH(l->m->pool, system->reads, first_state->storage);
    LIST_PUSH(l->m->pool, system->reads, times->storage);
    LIST_PUSH(l->m->pool, system->reads, settings);
    LIST_PUSH(l->m->pool, system->writes, path->storage);
    LIST_PUSH(l->m->pool, system->writes, reached);
    lower_right_side(l, first_slope->function, args, sizes[1]);
    ir_close(b);
    instr *time = ir_load(b, reached, ir_int(b, 0));
    add_check(l, IR(b, EQ, time, ir_real(b, INFINITY)),
              (fault_site){.message = "the solver cannot get past time " HOLE
                                      ": the derivative is not finite, the solution has no bound, "
                                      "or max_num_steps is too few",
                           .meaning = FAULT_OF_ARITHMETIC},
              1, &time);
    return path;
}
