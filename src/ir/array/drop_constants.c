#include "ir/array/ir.h"

static array_expr *without_constants(array_builder *b, array_expr *sum) {
    if (!sum->on_parameter)
        return array_real(b, 0);
    if (sum->kind == EXPR_MAP && (sum->op == OP_ADD || sum->op == OP_SUB || sum->op == OP_NEG)) {
        for (int k = 0; k < sum->args.count; k++)
            sum->args.at[k] = without_constants(b, sum->args.at[k]);
    }
    return sum;
}

static void drop_early_returns(array_builder *b, stmt_list body) {
    for (int k = 0; k < body.count; k++) {
        if (body.at[k]->kind == STMT_RETURN)
            body.at[k]->value = array_real(b, 0);
        drop_early_returns(b, body.at[k]->body);
        drop_early_returns(b, body.at[k]->otherwise);
    }
}

/* Early returns mark the edges of the support, so they stay unless nothing is a parameter. */
void drop_constant_terms(array_builder *b, array_function *density) {
    bool on_parameter = false;
    for (int k = 0; k < density->formals.count; k++)
        on_parameter |= density->formals.at[k]->on_parameter;
    if (!on_parameter)
        drop_early_returns(b, density->body);
    array_stmt *last = density->body.at[density->body.count - 1];
    if (last->kind == STMT_RETURN)
        last->value = without_constants(b, last->value);
}
