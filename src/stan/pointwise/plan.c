/* Splits what is added to the target into terms. A sum, a factor, a variable that only adds up
 * terms and a function that does so hide nothing: their parts become terms of their own. */
#include "stan/pointwise/plan.h"

#include <string.h>

#include "stan/checker.h"
#include "stan/parser.h"

/* Further calls are not written out, and so are judged as a whole. */
enum { MOST_FRAMES = 500 };

typedef struct planner {
    stan_program *program;
    arena *pool;
    int loops, frames;
} planner;

typedef struct scope {
    frame *frame;
    int loop, control;
    term whole; /* The factors, sign and flags of the call that is being written out. */
} scope;

static stan_stmts plan_statements(planner *p, stan_stmts statements, scope around);

static step *new_step(planner *p, const stan_stmt *statement, scope around) {
    step *made = ARENA_NEW(p->pool, step);
    *made = (step){.statement = *statement, .frame = around.frame, .loop = around.loop};
    made->statement.body = made->statement.otherwise = (stan_stmts){0};
    return made;
}

static frame *new_frame(planner *p, int variable_count) {
    frame *made = ARENA_NEW(p->pool, frame);
    made->facts = ARENA_ARRAY(p->pool, variable_facts, variable_count);
    made->variables = ARENA_ARRAY(p->pool, array_variable *, variable_count);
    return made;
}

static bool is_call_of(const stan_expr *expr, const char *name) {
    return expr->kind == STAN_CALL && in_library(expr->function->where) &&
           strcmp(expr->function->name->text, name) == 0;
}

/* ---- Calls ---- */

static bool has_return(stan_stmts statements) {
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        if (s->kind == STAN_RETURN || has_return(s->body) || has_return(s->otherwise))
            return true;
    }
    return false;
}

/* `if (c) return x; rest` means `if (c) return x; else rest`. */
static bool returns_early(const stan_stmt *s) {
    stan_stmts body = s->body;
    while (body.count && body.at[body.count - 1]->kind == STAN_BLOCK)
        body = body.at[body.count - 1]->body;
    return s->kind == STAN_IF && !s->otherwise.count && body.count &&
           body.at[body.count - 1]->kind == STAN_RETURN;
}

static bool returns_last(stan_stmts statements) {
    for (int k = 0; k < statements.count; k++) {
        stan_stmt *s = statements.at[k];
        if (!has_return((stan_stmts){&s, 1}))
            continue;
        if (s->kind == STAN_FOR || s->kind == STAN_WHILE ||
            (k + 1 < statements.count && !returns_early(s)) || !returns_last(s->body) ||
            !returns_last(s->otherwise))
            return false;
    }
    return true;
}

static bool may_call_density(const stan_expr *expr) {
    if (!expr)
        return false;
    bool calls =
        is_density_call(expr) || (expr->kind == STAN_CALL &&
                                  (expr->function->callback || !in_library(expr->function->where)));
    for (int k = 0; k < expr->args.count && !calls; k++)
        calls = may_call_density(expr->args.at[k]);
    return calls;
}

static bool may_hold_density(stan_stmts statements) {
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        bool holds = s->kind == STAN_DECLARE && may_call_density(s->variable->initial);
        for (int a = 0; a < s->args.count; a++)
            holds |= may_call_density(s->args.at[a]);
        if (holds || may_hold_density(s->body) || may_hold_density(s->otherwise))
            return true;
    }
    return false;
}

static bool can_write_out(const planner *p, const stan_expr *call, const frame *caller) {
    for (; caller->call; caller = caller->caller) {
        if (caller->call->function == call->function)
            return false;
    }
    return p->frames < MOST_FRAMES && returns_last(call->function->body);
}

/* A user's density of one value, or of one in each pass of a loop, is of one observation. One of
 * parameters is opened in case it holds a density of data. */
static bool hides_terms(planner *p, const stan_expr *call, scope around) {
    if (is_call_of(call, "reduce_sum") || is_call_of(call, "reduce_sum_static")) {
        check_library_function(p->program, call->function);
        return true;
    }
    if (call->kind != STAN_CALL || in_library(call->function->where) ||
        has_suffix(call->name->text, "_lp"))
        return false;
    if (call->is_callback)
        return true;
    if (!is_density_call(call) || !call->args.count)
        return !around.loop || may_hold_density(call->function->body);
    if (is_prior_call(around.frame, call))
        return may_hold_density(call->function->body);
    return !around.loop && !is_scalar(call->args.at[0]->type);
}

static void write_out(planner *p, step *into, term whole, scope around) {
    const stan_expr *call = whole.value;
    const stan_function *function = call->function;
    frame *callee = new_frame(p, function->variable_count);
    callee->caller = around.frame;
    callee->call = call;
    p->frames++;
    for (int k = 0; k < call->args.count; k++) {
        facts_of(callee, function->formals.at[k])->flow = flow_of(around.frame, call->args.at[k]);
        facts_of(callee, function->formals.at[k])->loop = around.loop;
    }
    if (is_whole_density(call) && !call->is_callback) {
        bool is_prior = is_prior_call(around.frame, call);
        whole.flags |= is_prior ? TERM_IS_IN_PRIOR : TERM_IS_IN_LIKELIHOOD;
        facts_of(callee, function->formals.at[0])->is_outcome = !is_prior;
        facts_of(callee, function->formals.at[0])->flow |= is_prior ? 0 : FLOW_DENSITY;
    }
    find_flows(callee, function->body);
    step *block = new_step(p, &(stan_stmt){.kind = STAN_BLOCK, .where = call->where}, around);
    block->callee = callee;
    around.frame = callee;
    around.whole = whole;
    block->statement.body = plan_statements(p, function->body, around);
    LIST_PUSH(p->pool, into->statement.body, &block->statement);
}

/* ---- Terms ---- */

static bool is_number(const stan_expr *expr) {
    return expr->kind == STAN_UNARY ? is_number(expr->args.at[0]) : expr->kind == STAN_LITERAL;
}

/* Which operand of a product or a quotient is a factor of the other; or -1. */
static int factor_among(const frame *f, const stan_expr *value) {
    if (value->kind != STAN_BINARY || (value->op != STAN_TIMES && value->op != STAN_DIVIDE) ||
        value->type.base == STAN_INT)
        return -1;
    for (int k = 1; k >= (value->op == STAN_DIVIDE); k--) {
        const stan_expr *one = value->args.at[k], *other = value->args.at[!k];
        if (is_scalar(one->type) && !may_call_density(one) && !(flow_of(f, one) & FLOW_DENSITY) &&
            (one->type.base == STAN_INT || is_number(one) || may_call_density(other) ||
             (flow_of(f, other) & FLOW_DENSITY)))
            return k;
    }
    return -1;
}

static term with_value(term whole, stan_expr *value, bool negates) {
    whole.value = value;
    whole.is_negated ^= negates;
    return whole;
}

static void split(planner *p, step *into, term sum) {
    stan_expr *value = sum.value, **args = value->args.at;
    bool is_sign = value->op == STAN_PLUS || value->op == STAN_MINUS;
    int at = factor_among(into->frame, value);
    if (value->kind == STAN_BINARY && is_sign && is_scalar(value->type)) {
        split(p, into, with_value(sum, args[0], false));
        split(p, into, with_value(sum, args[1], value->op == STAN_MINUS));
    } else if ((value->kind == STAN_UNARY && is_sign) || is_call_of(value, "sum")) {
        split(p, into, with_value(sum, args[0], value->op == STAN_MINUS));
    } else if (at >= 0) {
        factor made = {sum.factors, into->frame, args[at], value->op == STAN_DIVIDE};
        sum.factors = arena_copy(p->pool, &made, sizeof made);
        split(p, into, with_value(sum, args[!at], false));
    } else if (is_call_of(value, "dot_product")) {
        sum.value = new_binary(p->program->c, STAN_EACH_TIMES, value->where, args[0], args[1]);
        sum.value->type = (stan_type){STAN_VECTOR, 0};
        LIST_PUSH(p->pool, into->terms, sum);
    } else {
        LIST_PUSH(p->pool, into->terms, sum);
    }
}

static bool has_minus_sign(const stan_expr *value) {
    if (value->kind == STAN_UNARY)
        return (value->op == STAN_MINUS) != has_minus_sign(value->args.at[0]);
    return value->kind == STAN_BINARY && (value->op == STAN_TIMES || value->op == STAN_DIVIDE) &&
           has_minus_sign(value->args.at[0]) != has_minus_sign(value->args.at[1]);
}

static bool changes_with_loop(const stan_expr *expr, scope around) {
    bool changes = expr && expr->kind == STAN_NAME && expr->variable &&
                   facts_of(around.frame, expr->variable)->loop >= around.loop;
    for (int k = 0; expr && k < expr->args.count && !changes; k++)
        changes = changes_with_loop(expr->args.at[k], around);
    return changes;
}

static int flags_of(const planner *p, const term *part, scope around) {
    int of_factors = 0;
    bool is_subtracted = part->is_negated != has_minus_sign(part->value);
    for (const factor *f = part->factors; f; f = f->next) {
        of_factors |= flow_of(f->frame, f->value);
        is_subtracted ^= has_minus_sign(f->value);
    }
    int flow = of_factors | flow_of(around.frame, part->value);
    if (flow & FLOW_TARGET)
        refuse_pointwise(p->program->c, part->value->where, "this term reads target()");
    return (flow & FLOW_PARAMETER || around.control & FLOW_PARAMETER ? TERM_READS_PARAMETER : 0) |
           (flow & FLOW_DATA ? TERM_READS_DATA : 0) |
           (flow & (FLOW_ROWS | FLOW_CHOSEN_BY_ROWS) ? TERM_READS_ROWS : 0) |
           (flow & FLOW_FIXED_OUTCOME ? TERM_HAS_FIXED_OUTCOME : 0) |
           (is_whole_density(part->value) ? TERM_IS_DENSITY : 0) |
           (is_subtracted ? TERM_IS_SUBTRACTED : 0) |
           (of_factors & FLOW_DATA ? TERM_IS_WEIGHTED : 0) |
           (around.control & FLOW_CHOSEN_BY_ROWS ? TERM_IS_UNDER_ROWS : 0);
}

static variable_facts *facts_if_name(const frame *f, const stan_expr *value) {
    return value->kind == STAN_NAME ? facts_of(f, value->variable) : NULL;
}

static stan_stmt *plan_increment(planner *p, const stan_stmt *statement, term sum, scope around);

static bool chooses_density(const stan_expr *value) {
    return value->kind == STAN_CONDITIONAL && is_scalar(value->type) && may_call_density(value);
}

/* target += c ? a : b, as an `if`. */
static void write_out_choice(planner *p, step *into, term choice, scope around) {
    stan_exprs args = choice.value->args;
    step *branch = new_step(
        p, &(stan_stmt){.kind = STAN_IF, .where = choice.value->where, .args = {args.at, 1}},
        around);
    around.control |= flow_of_control(around.frame, &branch->statement);
    for (int k = 1; k <= 2; k++) {
        stan_stmt *side =
            plan_increment(p, &into->statement, with_value(choice, args.at[k], false), around);
        LIST_PUSH(p->pool, *(k == 1 ? &branch->statement.body : &branch->statement.otherwise),
                  side);
    }
    LIST_PUSH(p->pool, into->statement.body, &branch->statement);
}

static stan_stmt *plan_increment(planner *p, const stan_stmt *statement, term sum, scope around) {
    step *made = new_step(p, statement, around), parts = {.frame = around.frame};
    made->statement.kind = STAN_TARGET;
    if (around.loop && !changes_with_loop(sum.value, around))
        sum.flags |= TERM_IS_REPEATED;
    if (around.loop && flow_of(around.frame, sum.value) & (FLOW_DENSITY | FLOW_ROWS))
        sum.flags |= TERM_IS_IN_SUM;
    split(p, &parts, sum);
    for (int k = 0; k < parts.terms.count; k++) {
        term part = parts.terms.at[k];
        variable_facts *named = facts_if_name(around.frame, part.value);
        if (named && named->sum) {
            named->sum = NULL;
        } else if (chooses_density(part.value)) {
            write_out_choice(p, made, part, around);
        } else if (!statement->range_check && hides_terms(p, part.value, around) &&
                   can_write_out(p, part.value, around.frame)) {
            write_out(p, made, part, around);
        } else {
            part.flags |= flags_of(p, &part, around);
            LIST_PUSH(p->pool, made->terms, part);
        }
    }
    return &made->statement;
}

/* ---- Statements ---- */

static bool is_constant_throughout(const frame *f, const stan_expr *expr) {
    bool is = !expr || expr->kind != STAN_NAME || is_global_data(f, expr->variable);
    for (int k = 0; expr && k < expr->args.count && is; k++)
        is = is_constant_throughout(f, expr->args.at[k]);
    return is;
}

/* Of the variable that a statement declares, or assigns to as a whole. */
static variable_facts *facts_if_set(const frame *f, const stan_stmt *s) {
    return s->kind == STAN_DECLARE  ? facts_of(f, s->variable)
           : s->kind == STAN_ASSIGN ? facts_if_name(f, s->args.at[0])
                                    : NULL;
}

/* Finds the variables of these statements that are only added to, and then to the target. */
static void find_sums(planner *p, stan_stmts statements, scope around) {
    if (jumps_out(around.frame, statements))
        return;
    for (int k = 0; k < statements.count; k++) {
        const stan_stmt *s = statements.at[k];
        step parts = {.frame = around.frame};
        variable_facts *set = facts_if_set(around.frame, s);
        if (s->kind == STAN_DECLARE && same_type(s->variable->type, (stan_type){STAN_REAL, 0})) {
            set->declared_among = statements.at;
            set->start = s->variable->initial;
        } else if (set && set->declared_among == statements.at && !set->start) {
            set->start = s->args.at[1];
            set->mentions--;
        }
        if (returns_early(s))
            return;
        if ((s->kind == STAN_TARGET || s->kind == STAN_RETURN) && s->args.count)
            split(p, &parts, with_value(around.whole, s->args.at[0], false));
        for (int n = 0; n < parts.terms.count; n++) {
            term *part = &parts.terms.at[n];
            variable_facts *named = facts_if_name(around.frame, part->value);
            bool is_sum = named && named->start && named->declared_among == statements.at &&
                          named->mentions == 2 * named->additions + 1;
            for (const factor *f = part->factors; is_sum && f != around.whole.factors; f = f->next)
                is_sum = is_constant_throughout(f->frame, f->value);
            if (!is_sum)
                continue;
            part->flags |= around.loop && named->flow & FLOW_DENSITY ? TERM_IS_IN_SUM : 0;
            named->sum = part;
        }
    }
}

static void check_hidden_terms(const planner *p, const frame *f, const stan_expr *expr) {
    if (!expr)
        return;
    if (expr->kind == STAN_CALL && has_suffix(expr->name->text, "_lp") &&
        (flow_of(f, expr) & FLOW_DATA))
        refuse_pointwise(p->program->c, expr->where, "this function may add terms about data");
    for (int k = 0; k < expr->args.count; k++)
        check_hidden_terms(p, f, expr->args.at[k]);
}

/* A call that adds to the target itself, and returns nothing. */
static stan_stmt *plan_procedure(planner *p, const stan_stmt *statement, scope around) {
    stan_expr *call = statement->args.at[0];
    if (!has_suffix(call->name->text, "_lp") || !can_write_out(p, call, around.frame))
        return NULL;
    for (int k = 0; k < call->args.count; k++)
        check_hidden_terms(p, around.frame, call->args.at[k]);
    step *made = new_step(p, &(stan_stmt){.kind = STAN_BLOCK, .where = call->where}, around);
    write_out(p, made, with_value(around.whole, call, false), around);
    return &made->statement;
}

/* NULL if the statement adds nothing to the target. */
static stan_stmt *plan_addition(planner *p, const stan_stmt *s, scope around) {
    if (s->kind == STAN_TARGET || (s->kind == STAN_RETURN && s->args.count))
        return plan_increment(p, s, with_value(around.whole, s->args.at[0], false), around);
    const variable_facts *set = facts_if_set(around.frame, s);
    if (!set || !set->sum)
        return NULL;
    stan_expr *added = amount_added(s);
    stan_expr *amount = added ? added : s->variable ? s->variable->initial : s->args.at[1];
    if (!amount || (amount->kind == STAN_LITERAL && amount->number == 0))
        return NULL;
    bool negates = added && s->args.at[1]->op == STAN_MINUS;
    return plan_increment(p, s, with_value(*set->sum, amount, negates), around);
}

static void plan_statement(planner *p, const stan_stmt *s, stan_stmts *steps, scope around) {
    stan_stmt *added = s->kind == STAN_EVALUATE ? plan_procedure(p, s, around) : NULL;
    for (int a = 0; !added && a < s->args.count; a++)
        check_hidden_terms(p, around.frame, s->args.at[a]);
    if (s->kind == STAN_DECLARE)
        check_hidden_terms(p, around.frame, s->variable->initial);
    if (added || (added = plan_addition(p, s, around)))
        LIST_PUSH(p->pool, *steps, added);
    if ((added && s->kind != STAN_DECLARE) || s->kind == STAN_PRINT || s->kind == STAN_RETURN)
        return;
    step *made = new_step(p, s, around);
    around.control |= flow_of_control(around.frame, s);
    if (s->kind == STAN_FOR || s->kind == STAN_WHILE)
        around.loop = ++p->loops;
    if (s->variable || s->kind == STAN_ASSIGN)
        facts_of(around.frame, s->variable ? s->variable : root_of(s->args.at[0]))->loop =
            around.loop;
    made->statement.body = plan_statements(p, s->body, around);
    made->statement.otherwise = plan_statements(p, s->otherwise, around);
    LIST_PUSH(p->pool, *steps, &made->statement);
}

static stan_stmts plan_statements(planner *p, stan_stmts statements, scope around) {
    stan_stmts steps = {0};
    nest_block(p->program->c, statements.count ? statements.at[0]->where : (place){0});
    find_sums(p, statements, around);
    for (int k = 0; k < statements.count; k++) {
        stan_stmt s = *statements.at[k];
        if (returns_early(&s)) {
            s.otherwise = (stan_stmts){statements.at + k + 1, statements.count - k - 1};
            k = statements.count;
        }
        plan_statement(p, &s, &steps, around);
    }
    unnest_block(p->program->c);
    return steps;
}

plan make_plan(stan_program *program) {
    planner p = {.program = program, .pool = &program->c->pool};
    scope outermost = {.frame = new_frame(&p, program->variable_count)};
    stan_stmts model = {0};
    for (stan_block which = BLOCK_TRANSFORMED_PARAMETERS; which <= BLOCK_MODEL; which++) {
        for (int k = 0; k < program->blocks[which].count; k++)
            LIST_PUSH(p.pool, model, program->blocks[which].at[k]);
    }
    plan made = {.program = outermost.frame};
    find_flows(outermost.frame, program->blocks[BLOCK_TRANSFORMED_DATA]);
    find_flows(outermost.frame, model);
    made.transformed_data = plan_statements(&p, program->blocks[BLOCK_TRANSFORMED_DATA], outermost);
    made.model = plan_statements(&p, model, outermost);
    return made;
}
