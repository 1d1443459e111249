/* Statements. A jump clears a flag, and what follows it runs only while that flag is set. */
#include "ir/lower/lowering.h"

enum { JUMP_BREAK = 1, JUMP_CONTINUE = 2, JUMP_RETURN = 4 };
enum { MOST_NESTED_JUMPS = 16 };

static int jumps_in(stmt_list statements);

/* The kinds of jump that can leave the statement. */
static int jumps_from(const array_stmt *statement) {
    switch (statement->kind) {
    case STMT_BREAK: return JUMP_BREAK;
    case STMT_CONTINUE: return JUMP_CONTINUE;
    case STMT_RETURN: return JUMP_RETURN;
    case STMT_IF: return jumps_in(statement->body) | jumps_in(statement->otherwise);
    default: return jumps_in(statement->body) & JUMP_RETURN;
    }
}

static int jumps_in(stmt_list statements) {
    int jumps = 0;
    for (int k = 0; k < statements.count; k++)
        jumps |= jumps_from(statements.at[k]);
    return jumps;
}

bool may_return(const array_stmt *statement) {
    return jumps_from(statement) & JUMP_RETURN;
}

static bool ends_in_jump(stmt_list statements) {
    stmt_kind last = statements.count ? statements.at[statements.count - 1]->kind : STMT_EVALUATE;
    return last == STMT_BREAK || last == STMT_CONTINUE || last == STMT_RETURN;
}

static void clear(lowering *l, slot *flag) {
    if (flag)
        ir_write(&l->b, OP_STORE, flag, ir_bool(&l->b, false), NULL);
}

static void lower_jump(lowering *l, const array_stmt *statement) {
    const exit_scope *scope = l->exits;
    tensor *result = statement->value ? lower_expr(l, statement->value) : NULL;
    for (;; scope = scope->outer) {
        clear(l, scope->running);
        if (statement->kind != STMT_CONTINUE)
            clear(l, scope->looping);
        if (statement->kind != STMT_RETURN || !scope->outer)
            break;
    }
    if (result)
        give_result(l, scope, result);
}

static void lower_pass(lowering *l, stmt_list body, slot *looping) {
    exit_scope scope = {.outer = l->exits, .looping = looping};
    scope.running = ir_cell(&l->b, ir_bool(&l->b, true));
    l->exits = &scope;
    lower_statements(l, body);
    l->exits = scope.outer;
}

/* A loop that tests before each pass. `counter` is NULL for a plain `while`. */
static void lower_tested_loop(lowering *l, const array_stmt *loop, slot *counter, instr *last) {
    builder *b = &l->b;
    slot *looping = ir_cell(b, ir_bool(b, true));
    instr *index = NULL, *holds;
    ir_open_while(b, looping)->site = stopping_site(l, "loop");
    if (counter) {
        index = ir_load(b, counter, NULL);
        ir_write(b, OP_ADD_TO, counter, ir_int(b, 1), NULL);
        l->bindings[loop->variable->id] = scalar_tensor(l, index);
        holds = IR(b, LE, index, last ? last : lower_scalar(l, loop->args.at[1]));
    } else {
        holds = lower_condition(l, loop->value);
    }
    ir_write(b, OP_STORE, looping, holds, NULL);
    ir_open(b, OP_IF, holds);
    lower_pass(l, loop->body, looping);
    ir_close(b);
    ir_close(b);
}

static void lower_for(lowering *l, const array_stmt *loop) {
    builder *b = &l->b;
    instr *first = lower_scalar(l, loop->args.at[0]);
    instr *last = loop->limit_moves ? NULL : lower_scalar(l, loop->args.at[1]);
    if (!last || (jumps_in(loop->body) & ~JUMP_CONTINUE)) {
        lower_tested_loop(l, loop, ir_cell(b, first), last);
        return;
    }
    instr *index = ir_open_range(b, IR(b, ADD, IR(b, SUB, last, first), ir_int(b, 1)));
    index->site = stopping_site(l, "loop");
    l->bindings[loop->variable->id] = scalar_tensor(l, IR(b, ADD, index, first));
    lower_pass(l, loop->body, NULL);
    ir_close_range(b);
}

/* Returns the condition under which the next statement runs, if that is plain to see. */
static instr *lower_if(lowering *l, const array_stmt *statement) {
    instr *holds = lower_condition(l, statement->value), *fails = IR(&l->b, NOT, holds);
    for (int k = 0; k < 2; k++) {
        ir_open(&l->b, OP_IF, k == 0 ? holds : fails);
        lower_statements(l, k == 0 ? statement->body : statement->otherwise);
        ir_close(&l->b);
    }
    return ends_in_jump(statement->body) && !jumps_in(statement->otherwise) ? fails : NULL;
}

static void lower_requirement(lowering *l, const array_stmt *statement) {
    instr *shown[MODEL_FAULT_VALUES], *holds = lower_condition(l, statement->value);
    for (int k = 0; k < statement->args.count; k++)
        shown[k] = lower_scalar(l, statement->args.at[k]);
    add_check(l, holds, statement->site, statement->args.count, shown);
}

static instr *lower_statement(lowering *l, const array_stmt *statement) {
    switch (statement->kind) {
    case STMT_DECLARE:
    case STMT_READ: lower_declaration(l, statement); break;
    case STMT_DESCRIBE: lower_description(l, statement); break;
    case STMT_ASSIGN:
    case STMT_ADD_TO: lower_assignment(l, statement); break;
    case STMT_TARGET:
        if (l->is_density || !statement->is_jacobian)
            ir_target(&l->b, lower_scalar(l, statement->value), 1);
        break;
    case STMT_OUTPUT: lower_output(l, statement); break;
    case STMT_PRINT:
        ir_effect(&l->b, OP_PRINT, statement->value ? lower_scalar(l, statement->value) : NULL)
            ->site = &statement->site;
        break;
    case STMT_EVALUATE: lower_expr(l, statement->value); break;
    case STMT_REQUIRE: lower_requirement(l, statement); break;
    case STMT_IF: return lower_if(l, statement);
    case STMT_FOR: lower_for(l, statement); break;
    case STMT_WHILE: lower_tested_loop(l, statement, NULL, NULL); break;
    case STMT_BREAK:
    case STMT_CONTINUE:
    case STMT_RETURN: lower_jump(l, statement); break;
    }
    return NULL;
}

/* The test after each jump nests in the last, so that what was declared stays in view. In a long
 * row of jumps with nothing declared between them, the tests stand side by side. */
void lower_statements(lowering *l, stmt_list statements) {
    compilation *c = l->m->c;
    builder after = l->b;
    const nesting outside = c->depth;
    bool has_declared = false;
    nest_block(c, l->origin.where);
    for (int k = 0; k < statements.count; k++) {
        const array_stmt *statement = statements.at[k];
        origin outer = enter_place(l, statement->where);
        instr *goes_on = lower_statement(l, statement);
        has_declared |= statement->kind == STMT_DECLARE;
        if (k + 1 < statements.count && jumps_from(statement)) {
            if (has_declared || c->depth.blocks - outside.blocks <= MOST_NESTED_JUMPS) {
                nest_block(c, l->origin.where);
            } else {
                ir_close(&l->b);
                goes_on = NULL;
            }
            ir_open(&l->b, OP_IF, goes_on ? goes_on : ir_load(&l->b, l->exits->running, NULL));
            has_declared = false;
        }
        l->origin = outer;
    }
    for (int k = 0; k < statements.count; k++) {
        if (statements.at[k]->kind == STMT_DECLARE)
            close_declaration(l, statements.at[k]);
    }
    c->depth = outside;
    l->b = after;
}

void lower_to_loops(module *m, const array_program *program, const stmt_list *body) {
    lowering *l = &(lowering){
        .m = m, .is_setup = body == &program->setup, .is_density = body == &program->density};
    l->b = ir_at_end(m, ir_new_function(m)->body);
    l->bindings = ARENA_ARRAY(m->pool, tensor *, program->variable_count);
    l->callees = ARENA_ARRAY(m->pool, ir_function *, program->function_count);
    l->point = ir_new_slot(m, TYPE_REAL, STORAGE_POINT, true);
    l->output = ir_new_slot(m, TYPE_REAL, STORAGE_OUTPUT, true);
    l->globals_end = ir_add(&l->b, OP_ALIVE, TYPE_BOOL); /* A marker, which dies unused. */
    lower_statements(l, *body);
    lower_called_functions(l);
    keep_running_target(m);
}
