/* Marks a density's terms in which no parameter enters by type. Those that are indeed constants go
 * in ir/loop/constant_terms.c. */
#include "ir/array/ir.h"

static array_expr *with_constants_marked(array_builder *b, array_expr *sum) {
    if (!sum->on_parameter)
        return MAP(b, DROPPABLE, sum);
    if (sum->kind == EXPR_MAP && (sum->op == OP_ADD || sum->op == OP_SUB || sum->op == OP_NEG)) {
        for (int k = 0; k < sum->args.count; k++)
            sum->args.at[k] = with_constants_marked(b, sum->args.at[k]);
    }
    return sum;
}

/* The body moves to a function of its own, so that it has one last return. */
static void join_returns(array_builder *b, array_function *density) {
    array_function *whole = arena_copy(&b->c->pool, density, sizeof *density);
    expr_list args = {0};
    whole->id = b->program->function_count++;
    for (int k = 0; k < density->formals.count; k++)
        LIST_PUSH(&b->c->pool, args, array_use(b, density->formals.at[k]));
    density->body = (stmt_list){0};
    b->into = &density->body;
    array_statement(b, STMT_RETURN, array_call(b, whole, args));
}

/* Early returns mark the edges of the support, so they stay unless nothing is a parameter. */
void drop_constant_terms(array_builder *b, array_function *density) {
    bool on_parameter = false;
    for (int k = 0; k < density->formals.count; k++)
        on_parameter |= density->formals.at[k]->on_parameter;
    b->where = density->body.at[0]->where;
    if (!on_parameter)
        join_returns(b, density);
    array_stmt *last = density->body.at[density->body.count - 1];
    if (last->kind == STMT_RETURN)
        last->value = with_constants_marked(b, last->value);
}
