/* Walks the statements, and reads the needs' facts off the sets. */
#include "ir/symmetry/prover.h"
#include "ir/symmetry/symmetry.h"

static bool is_same_element(const array_expr *a, const array_expr *b) {
    if (!a || !b || a->kind != b->kind)
        return a == b;
    if (a->kind != EXPR_INDEX)
        return a->kind == EXPR_VARIABLE && a->variable == b->variable;
    bool is_same = a->subscripts.count == b->subscripts.count;
    for (int d = 0; is_same && d < a->subscripts.count; d++)
        is_same = a->subscripts.at[d].at &&
                  is_same_element(a->subscripts.at[d].at, b->subscripts.at[d].at);
    return is_same && is_same_element(a->args.at[0], b->args.at[0]);
}

/* The x of `to = to op x`, where the order of such statements does not matter; or NULL. */
static const array_expr *summand(const array_stmt *statement, opcode *op) {
    const array_expr *value = statement->value;
    *op = OP_ADD;
    if (statement->kind == STMT_ADD_TO)
        return value;
    if (value->kind != EXPR_MAP ||
        (value->op != OP_ADD && value->op != OP_SUB && value->op != OP_MUL &&
         value->op != OP_GREATER && value->op != OP_LESSER && value->op != OP_LOG_SUM_EXP))
        return NULL;
    for (int k = 0; k < (value->op == OP_SUB ? 1 : 2); k++) {
        if (is_same_element(value->args.at[k], statement->destination)) {
            *op = value->op == OP_SUB ? OP_ADD : value->op;
            return value->args.at[!k];
        }
    }
    return NULL;
}

static void take_assignment(prover *p, const array_stmt *statement) {
    opcode op;
    const array_expr *term = summand(statement, &op);
    value_form value = term ? as_numbers(p, form_of(p, term)) : form_of(p, statement->value);
    element_access at = {0};
    value_form to = locate_form(p, statement->destination, &at);
    note_user_place(p, statement->where);
    either_form(p, to, value);
    note_access(p, &at, term ? ACCESS_SUM : ACCESS_WRITE, op);
}

static void take_declaration(prover *p, const array_stmt *statement) {
    value_form form = form_with_sizes(p, statement->args, 0);
    if (statement->value) {
        value_form sized = form;
        form = form_of(p, statement->value);
        overlay_axes(p, &form, &sized, sized.rank);
    }
    /* The density and the generated quantities each have a copy of a parameter, under one name. */
    for (int k = 0; !p->call_depth && k < p->ir->declarations.count; k++) {
        const declaration *known = &p->ir->declarations.at[k];
        if (known->name == statement->variable->name)
            overlay_axes(p, &p->declared[k], &form, form.rank);
    }
    declare_form(p, statement->variable, form, statement->value);
}

/* The set of the need k is k + 1. Only an axis whose size is a need can be lined up by name. */
static void take_data(prover *p, const array_stmt *statement) {
    value_form form = form_with_sizes(p, statement->args, 0);
    for (int d = 0; d < form.rank; d++) {
        if (root_of_set(p, form.axes[d])->size >= 0)
            order_set(p, form.axes[d]);
    }
    if (statement->variable->type == TYPE_INT)
        *(form.rank ? &form.member_of : &form.count_of) = statement->number + 1;
    p->variables[statement->variable->id] = (variable_state){.form = form};
}

static bool has_jump(stmt_list body) {
    for (int i = 0; i < body.count; i++) {
        const array_stmt *each = body.at[i];
        bool is_loop = each->kind == STMT_FOR || each->kind == STMT_WHILE;
        if (each->kind == STMT_BREAK || each->kind == STMT_CONTINUE ||
            (!is_loop && (has_jump(each->body) || has_jump(each->otherwise))))
            return true;
    }
    return false;
}

/* A loop may have no pass, so its body is a branch. */
static void take_loop(prover *p, const array_stmt *statement) {
    open_loop loop = {.outer = p->loops};
    if (statement->kind == STMT_FOR)
        loop.set = set_of_range(p, statement->args.at[0], statement->args.at[1], NO_SET);
    loop.serial = ++p->serial;
    p->loops = &loop;
    if (statement->kind == STMT_FOR)
        declare_form(p, statement->variable,
                     (value_form){.member_of = loop.set, .pass_of = loop.set ? loop.serial : 0},
                     true);
    else
        order_set(p, form_of(p, statement->value).member_of);
    branch *body = ARENA_NEW(p->pool, branch);
    *body = (branch){.outer = p->branch, .whole_loop = has_jump(statement->body) ? 0 : loop.serial};
    p->branch = body;
    prove_statements(p, statement->body);
    body->is_left = true;
    p->branch = body->outer;
    p->loops = loop.outer;
}

static void take_return(prover *p, const array_stmt *statement) {
    call_frame *frame = p->frame;
    for (const open_loop *loop = p->loops; loop != frame->loops_outside; loop = loop->outer)
        order_set(p, loop->set);
    if (!statement->value)
        return;
    value_form result = form_of(p, statement->value);
    frame->result = frame->has_result ? either_form(p, frame->result, result) : result;
    frame->has_result = true;
}

static void take_branches(prover *p, const array_stmt *statement) {
    if (!statement->body.count && !statement->otherwise.count)
        return;
    branch *sides = ARENA_ARRAY(p->pool, branch, 2);
    for (int i = 0; i < 2; i++) {
        sides[i] = (branch){.outer = p->branch, .other_side = i ? sides : NULL};
        p->branch = &sides[i];
        prove_statements(p, i ? statement->otherwise : statement->body);
        sides[i].is_left = true;
        p->branch = sides[i].outer;
    }
}

static void take_statement(prover *p, const array_stmt *statement) {
    switch (statement->kind) {
    case STMT_DECLARE: take_declaration(p, statement); break;
    case STMT_READ: take_data(p, statement); break;
    case STMT_ASSIGN:
    case STMT_ADD_TO: take_assignment(p, statement); break;
    case STMT_FOR:
    case STMT_WHILE: take_loop(p, statement); break;
    case STMT_BREAK: order_set(p, p->loops->set); break;
    case STMT_RETURN: take_return(p, statement); break;
    case STMT_OUTPUT:
    case STMT_EVALUATE: form_of(p, statement->value); break;
    default:
        p->is_in_check = statement->kind == STMT_REQUIRE;
        if (statement->value)
            order_set(p, form_of(p, statement->value).member_of);
        p->is_in_check = false;
        take_branches(p, statement);
    }
}

/* Whether it has nothing to do but print. */
static bool only_prints(const array_stmt *statement) {
    bool only = statement->kind == STMT_PRINT || statement->kind == STMT_IF;
    for (int i = 0; only && i < statement->body.count; i++)
        only = only_prints(statement->body.at[i]);
    return only && !statement->otherwise.count &&
           (statement->kind == STMT_PRINT || statement->body.count);
}

void prove_statements(prover *p, stmt_list body) {
    for (int i = 0; i < body.count; i++) {
        note_user_place(p, body.at[i]->where);
        if (!only_prints(body.at[i]))
            take_statement(p, body.at[i]);
    }
}

/* A place in an included file counts as that of its #include. */
static int line_of(place where) {
    for (; where.file && where.file->includer; where.file = where.file->includer)
        where.offset = where.file->resume_at - 1;
    int line = 1;
    for (int i = 0; where.file && i < where.offset; i++)
        line += where.file->text[i] == '\n';
    return line;
}

void survey_symmetry(arena *pool, const array_program *ir, data_need *needs) {
    prover p = {.pool = pool,
                .ir = ir,
                .declared = ARENA_ARRAY(pool, value_form, ir->declarations.count + 1),
                .variables = ARENA_ARRAY(pool, variable_state, ir->variable_count + 1),
                .is_running = ARENA_ARRAY(pool, bool, ir->function_count + 1),
                .branch = &(branch){0},
                .frame = &(call_frame){.has_result = false}};
    bool has_codes = false;
    new_index_set(&p, 0);
    for (int k = 0; k < ir->declarations.count; k++) {
        new_index_set(&p, needs[k].rank ? 0 : -(k + 1));
        has_codes |= needs[k].is_data && needs[k].is_integer && needs[k].rank;
    }
    if (has_codes) {
        prove_statements(&p, ir->setup);
        prove_statements(&p, ir->density);
        prove_statements(&p, ir->write);
    }
    for (int k = 0; k < ir->declarations.count; k++) {
        const index_set *set = root_of_set(&p, k + 1);
        needs[k].index_set = set->parent;
        needs[k].order_line =
            set->is_ordered && needs[k].rank && needs[k].is_integer ? line_of(set->ordered_at) : 0;
        if (needs[k].rank && needs[k].counter == NO_NEED && set->size < 0)
            needs[k].counter = -set->size - 1;
    }
}
