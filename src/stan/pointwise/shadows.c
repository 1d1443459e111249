/* Code that works out, beside a value, which row of the data each of its elements comes from. */
#include <string.h>

#include "stan/pointwise/plan.h"

/* How the elements of an expression come from those of its operands. */
typedef enum derivation { BY_NAME, BY_MOVING, BY_ELEMENT, BY_CHOICE, BY_MIXING } derivation;

/* How many of its first operands an expression rearranges. The others say how. */
static int moved_operands(const stan_expr *expr) {
    static const char *const movers[] = {
        "to_vector", "to_row_vector", "to_matrix",  "to_array_1d",    "to_array_2d",
        "transpose", "head",          "tail",       "segment",        "col",
        "row",       "sub_col",       "sub_row",    "block",          "diagonal",
        "reverse",   "rep_array",     "rep_vector", "rep_row_vector", "rep_matrix"};
    if (expr->kind == STAN_ARRAY_LITERAL || expr->kind == STAN_ROW_LITERAL)
        return expr->args.count;
    if (expr->kind != STAN_CALL || !in_library(expr->function->where))
        return expr->kind == STAN_INDEXED || expr->op == STAN_TRANSPOSE;
    for (size_t k = 0; k < COUNT_OF(movers); k++) {
        if (strcmp(expr->name->text, movers[k]) == 0)
            return 1;
    }
    return strstr(expr->name->text, "append_") == expr->name->text ? 2 : 0;
}

static derivation derivation_of(const stan_expr *expr) {
    if (expr->kind == STAN_NAME)
        return BY_NAME;
    if (moved_operands(expr))
        return BY_MOVING;
    if (expr->kind == STAN_CONDITIONAL || expr->op == STAN_AND || expr->op == STAN_OR)
        return BY_CHOICE;
    if (expr->kind == STAN_CALL) {
        bool takes_scalars = is_scalar(expr->function->result);
        for (int k = 0; k < expr->function->formals.count; k++)
            takes_scalars &= is_scalar(expr->function->formals.at[k]->type) &&
                             expr->function->formals.at[k]->type.base != STAN_ANY;
        return takes_scalars && !is_density_call(expr) ? BY_ELEMENT : BY_MIXING;
    }
    bool is_product = expr->kind == STAN_BINARY &&
                      (expr->op == STAN_TIMES || expr->op == STAN_DIVIDE) &&
                      !is_scalar(expr->args.at[0]->type) && !is_scalar(expr->args.at[1]->type);
    return is_product ? BY_MIXING : BY_ELEMENT;
}

static bool has_sources(const frame *f, const stan_expr *expr, shadow_kind kind) {
    int flow = flow_of(f, expr);
    return flow & (kind == SHADOW_OF_ROWS ? FLOW_ROWS : FLOW_DENSITY) && !(flow & FLOW_RANDOM);
}

/* An outcome with no rows, such as k or n - k, goes by the first datum in it. */
static const stan_variable *first_datum(const frame *f, const stan_expr *expr) {
    if (!expr || (flow_of(f, expr) & (FLOW_DATA | FLOW_PARAMETER)) != FLOW_DATA)
        return NULL;
    if (expr->kind == STAN_NAME)
        return is_scalar(expr->type) ? expr->variable : NULL;
    const stan_variable *found = NULL;
    int count = moved_operands(expr) ? moved_operands(expr) : expr->args.count;
    for (int k = 0; k < count && !found; k++)
        found = first_datum(f, expr->args.at[k]);
    return found;
}

/* ---- Which variables need shadows. These return whether they found another. ---- */

static bool need_shadow(const frame *f, const stan_variable *variable, shadow_kind kind) {
    variable_facts *facts = facts_of(f, variable);
    kind = facts->is_outcome ? SHADOW_OF_ROWS : kind;
    bool is_new = !facts->needs[kind];
    facts->needs[kind] = true;
    return is_new;
}

static bool need_sources(const frame *f, const stan_expr *expr, shadow_kind kind) {
    if (!has_sources(f, expr, kind)) {
        const stan_variable *datum = kind == SHADOW_OF_ROWS ? first_datum(f, expr) : NULL;
        return datum && need_shadow(f, datum, kind);
    }
    derivation how = derivation_of(expr);
    if (how == BY_NAME)
        return need_shadow(f, expr->variable, kind);
    if (kind == SHADOW_OF_DENSITIES && is_density_call(expr))
        return expr->args.count && need_sources(f, expr->args.at[0], SHADOW_OF_ROWS);
    if (kind == SHADOW_OF_ROWS && how == BY_MIXING)
        return false;
    bool found = false;
    for (int k = 0; k < (how == BY_MOVING ? moved_operands(expr) : expr->args.count); k++)
        found |= need_sources(f, expr->args.at[k], kind);
    return found;
}

static bool pass_on_needs(const variable_facts *facts, const frame *f, const stan_expr *value) {
    bool found = false;
    for (shadow_kind kind = 0; value && kind < SHADOW_KINDS; kind++)
        found |= facts->needs[kind] && need_sources(f, value, kind);
    return found;
}

static bool need_for_step(const step *s) {
    const stan_stmt *statement = &s->statement;
    const frame *f = s->frame;
    bool found = false;
    for (int k = 0; k < s->terms.count; k++)
        found |= need_sources(f, s->terms.at[k].value, shadow_for_term(f, &s->terms.at[k]));
    for (int k = 0; s->callee && k < s->callee->call->args.count; k++)
        found |= pass_on_needs(facts_of(s->callee, s->callee->call->function->formals.at[k]), f,
                               s->callee->call->args.at[k]);
    if (statement->kind == STAN_DECLARE)
        found |= pass_on_needs(facts_of(f, statement->variable), f, statement->variable->initial);
    if (statement->kind == STAN_FOR && statement->args.count == 1)
        found |= pass_on_needs(facts_of(f, statement->variable), f, statement->args.at[0]);
    if (statement->kind == STAN_ASSIGN)
        found |=
            pass_on_needs(facts_of(f, root_of(statement->args.at[0])), f, statement->args.at[1]);
    return found;
}

static bool needs_rows_of_data(const frame *f, const stan_variable *variable) {
    return is_global_data(f, variable) && facts_of(f, variable)->needs[SHADOW_OF_ROWS];
}

/* `condition` is the innermost one around these steps that reads rows. */
static bool need_for_steps(stan_stmts steps, step *condition) {
    bool found = false;
    for (int k = steps.count - 1; k >= 0; k--) {
        step *s = (step *)steps.at[k];
        stan_expr **args = s->statement.args.at;
        bool is_condition =
            s->statement.kind == STAN_IF && has_sources(s->frame, args[0], SHADOW_OF_ROWS);
        found |= need_for_steps(s->statement.body, is_condition ? s : condition);
        found |= need_for_steps(s->statement.otherwise, is_condition ? s : condition);
        found |= need_for_step(s);
        found |= s->needs_source && need_sources(s->frame, args[0], SHADOW_OF_ROWS);
        if (condition && (s->terms.count || (s->statement.kind == STAN_ASSIGN &&
                                             needs_rows_of_data(s->frame, root_of(args[0])) &&
                                             !has_sources(s->frame, args[1], SHADOW_OF_ROWS))))
            condition->needs_source = true;
    }
    return found;
}

shadow_kind shadow_for_term(const frame *f, const term *part) {
    bool is_of_data = !(part->flags & TERM_READS_PARAMETER) &&
                      (flow_of(f, part->value) & (FLOW_DENSITY | FLOW_ROWS)) == FLOW_ROWS;
    return is_of_data ? SHADOW_OF_ROWS : SHADOW_OF_DENSITIES;
}

void find_needed_shadows(const plan *p) {
    while (need_for_steps(p->model, NULL)) {
    }
    while (need_for_steps(p->transformed_data, NULL)) {
    }
}

/* ---- Code ---- */

void enter_frame(follower *f, frame *entered) {
    f->frame = entered;
    f->t.variables = entered->variables;
}

void write_record(follower *f, record_kind kind, expr_list numbers) {
    array_builder *b = &f->t.b;
    array_expr *record =
        array_with(b, array_node(b, EXPR_STACK, TYPE_REAL, 1), array_real(b, kind));
    for (int k = 0; k < numbers.count; k++)
        array_with(b, record, array_as(b, TYPE_REAL, numbers.at[k]));
    array_expr *size = array_int(b, 1 + numbers.count);
    stmt_list *outer = b->into;
    b->into =
        &array_statement(b, STMT_IF, MAP(b, LE, MAP(b, ADD, f->length, size), f->capacity))->body;
    output_at(&f->t, record, f->length);
    b->into = outer;
    array_assign(b, STMT_ADD_TO, f->length, size);
}

static array_expr *with_sizes(array_builder *b, array_expr *node, array_expr *like) {
    for (int d = 0; d < like->rank; d++)
        array_with(b, node, array_size(b, like, d));
    return node;
}

static array_expr *spread_like(array_builder *b, array_expr *sources, array_expr *like) {
    if (sources->rank == like->rank)
        return sources;
    return with_sizes(b, array_with(b, array_node(b, EXPR_REPEAT, TYPE_INT, like->rank), sources),
                      like);
}

static array_expr *reshape_like(array_builder *b, array_expr *flat, array_expr *like) {
    if (!like->rank)
        return array_element(b, flat, array_int(b, 1));
    return with_sizes(b, array_with(b, array_node(b, EXPR_RESHAPE, TYPE_INT, like->rank), flat),
                      like);
}

array_expr *flattened(array_builder *b, array_expr *value) {
    if (value->rank > 1)
        value = array_with(b, array_node(b, EXPR_RESHAPE, value->type, 1), value);
    return array_let(b, "elements", value);
}

array_expr *element_or_all(array_builder *b, array_expr *value, array_expr *index) {
    return value->rank ? array_element(b, value, index) : value;
}

/* Sets `held`, a scalar, to the join of itself and `other`. */
static void join_into(follower *f, array_expr *held, array_expr *other) {
    array_builder *b = &f->t.b;
    stmt_list *outer = b->into;
    array_expr *none = array_int(b, SOURCE_NONE);
    other = array_let(b, "source", other);
    b->into =
        &array_statement(b, STMT_IF, MAP(b, AND, MAP(b, NE, other, none), MAP(b, NE, other, held)))
             ->body;
    array_stmt *branch = array_statement(b, STMT_IF, MAP(b, EQ, held, none));
    b->into = &branch->body;
    array_assign(b, STMT_ASSIGN, held, other);
    b->into = &branch->otherwise;
    write_record(f, RECORD_JOIN, (expr_list){(array_expr *[]){held, other}, 2});
    array_assign(b, STMT_ADD_TO, f->joins, array_int(b, 1));
    array_assign(
        b, STMT_ASSIGN, held,
        MAP(b, ADD, MAP(b, MUL, f->joins, array_int(b, SOURCE_TAGS)), array_int(b, TAG_JOIN)));
    b->into = outer;
}

static array_expr *join_each(follower *f, array_expr *x, array_expr *y) {
    array_builder *b = &f->t.b;
    array_expr *like = x->rank ? x : y, *held = flattened(b, spread_like(b, x, like));
    stmt_list *outer = b->into;
    y = flattened(b, y);
    array_expr *index = like->rank ? open_counting_loop(&f->t, array_size(b, held, 0)) : NULL;
    join_into(f, element_or_all(b, held, index), element_or_all(b, y, index));
    b->into = outer;
    return like->rank > 1 ? reshape_like(b, held, like) : held;
}

array_expr *join_all(follower *f, array_expr *sources) {
    array_builder *b = &f->t.b;
    if (!sources->rank)
        return sources;
    array_expr *held = array_let(b, "source", array_int(b, SOURCE_NONE));
    stmt_list *outer = b->into;
    sources = flattened(b, sources);
    array_expr *index = open_counting_loop(&f->t, array_size(b, sources, 0));
    join_into(f, held, array_element(b, sources, index));
    b->into = outer;
    return held;
}

static bool is_none(const array_expr *sources) {
    return sources->kind == EXPR_CONSTANT && sources->number == SOURCE_NONE;
}

static array_expr *without_sources(follower *f, const stan_expr *expr, shadow_kind kind) {
    int flow = kind == SHADOW_OF_ROWS ? flow_of(f->frame, expr) : 0;
    return array_int(&f->t.b, (flow & FLOW_PARAMETER ? SOURCE_PARAMETER : 0) |
                                  (flow & FLOW_ROWS ? SOURCE_SEVERAL_ROWS : 0));
}

/* A variable has none yet in its own declaration. */
static array_expr *shadow_of(follower *f, const stan_variable *variable, shadow_kind kind) {
    const variable_facts *facts = facts_of(f->frame, variable);
    array_expr *shadow = facts->shadows[facts->is_outcome ? SHADOW_OF_ROWS : kind];
    return shadow ? shadow : array_int(&f->t.b, SOURCE_NONE);
}

static array_expr *follow(follower *f, const stan_expr *expr, shadow_kind kind);

static array_expr *follow_operands(follower *f, const stan_expr *expr, shadow_kind kind,
                                   bool mixes) {
    array_expr *all = array_int(&f->t.b, SOURCE_NONE);
    for (int k = 0; k < expr->args.count; k++) {
        array_expr *next = follow(f, expr->args.at[k], kind);
        next = mixes ? join_all(f, next) : next;
        if (is_none(all) || is_none(next))
            all = is_none(all) ? next : all;
        else if (kind == SHADOW_OF_DENSITIES)
            all = join_each(f, all, next);
        else
            all =
                call_library(&f->t, "merged_source__", (expr_list){(array_expr *[]){all, next}, 2});
    }
    return all;
}

/* The same expression, with sources in place of its first operands. */
static array_expr *move_like(follower *f, const stan_expr *expr, expr_list sources) {
    for (int k = 0; k < sources.count; k++)
        expr->args.at[k]->pinned = sources.at[k];
    array_expr *moved = translate_expr(&f->t, expr);
    for (int k = 0; k < sources.count; k++)
        expr->args.at[k]->pinned = NULL;
    return moved->type == TYPE_REAL ? MAP(&f->t.b, TO_INT, moved) : moved;
}

static array_expr *follow_moves(follower *f, const stan_expr *expr, shadow_kind kind) {
    array_builder *b = &f->t.b;
    expr_list sources = {0};
    for (int k = 0; k < moved_operands(expr); k++) {
        array_expr *next = follow(f, expr->args.at[k], kind);
        if (moved_operands(expr) == 1 && !next->rank)
            return next;
        if (next->rank < type_rank(expr->args.at[k]->type))
            next = spread_like(b, next, translate_expr(&f->t, expr->args.at[k]));
        LIST_PUSH(&b->c->pool, sources, next);
    }
    return move_like(f, expr, sources);
}

/* Only the side that is taken is followed, since the other may have an index out of range. A
 * constant that rows choose comes from those rows. */
static array_expr *follow_choice(follower *f, const stan_expr *expr, shadow_kind kind) {
    array_builder *b = &f->t.b;
    stan_expr **args = expr->args.at;
    if (expr->kind != STAN_CONDITIONAL && has_sources(f->frame, args[0], kind))
        return follow(f, args[0], kind);
    const stan_expr *sides[] = {expr->op == STAN_OR ? args[0] : args[1],
                                expr->op == STAN_AND ? args[0] : args[expr->args.count - 1]};
    array_expr *like = translate_expr(&f->t, expr);
    array_expr *chosen = array_let(b, "source", spread_like(b, array_int(b, SOURCE_NONE), like));
    stmt_list *outer = b->into;
    array_stmt *branch = array_statement(b, STMT_IF, translate_expr(&f->t, args[0]));
    for (int k = 0; k < 2; k++) {
        b->into = k ? &branch->otherwise : &branch->body;
        array_expr *side = follow(f, sides[k], kind);
        side = is_none(side) && kind == SHADOW_OF_ROWS ? follow(f, args[0], kind) : side;
        array_assign(b, STMT_ASSIGN, chosen, spread_like(b, side, chosen));
    }
    b->into = outer;
    return chosen;
}

static array_expr *follow(follower *f, const stan_expr *expr, shadow_kind kind) {
    if (!has_sources(f->frame, expr, kind))
        return without_sources(f, expr, kind);
    if (kind == SHADOW_OF_DENSITIES && is_density_call(expr))
        return join_all(f, sources_of_outcome(f, expr));
    switch (derivation_of(expr)) {
    case BY_NAME: return shadow_of(f, expr->variable, kind);
    case BY_MOVING: return follow_moves(f, expr, kind);
    case BY_CHOICE: return follow_choice(f, expr, kind);
    case BY_ELEMENT: return follow_operands(f, expr, kind, false);
    default:
        return kind == SHADOW_OF_ROWS ? without_sources(f, expr, kind)
                                      : follow_operands(f, expr, kind, true);
    }
}

array_expr *sources_of(follower *f, const stan_expr *expr, shadow_kind kind) {
    const stan_variable *datum = kind == SHADOW_OF_ROWS && !has_sources(f->frame, expr, kind)
                                     ? first_datum(f->frame, expr)
                                     : NULL;
    return datum ? shadow_of(f, datum, kind) : follow(f, expr, kind);
}

array_expr *sources_of_outcome(follower *f, const stan_expr *call) {
    if (!call->args.count || !has_sources(f->frame, call, SHADOW_OF_DENSITIES))
        return array_int(&f->t.b, SOURCE_NONE);
    array_expr *sources = sources_of(f, call->args.at[0], SHADOW_OF_ROWS);
    return is_whole_density(call) ? sources
                                  : call_library(&f->t, "tail_source__", (expr_list){&sources, 1});
}

/* Transformed data are computed once and for all, so a constant there is a row of its own, unless
 * it stands for the row of a condition. */
static array_expr *sources_to_store(follower *f, const stan_expr *value, shadow_kind kind,
                                    bool is_data) {
    if (!is_data || has_sources(f->frame, value, kind))
        return sources_of(f, value, kind);
    return f->condition ? f->condition : array_int(&f->t.b, SOURCE_SEVERAL_ROWS);
}

void declare_shadows(follower *f, const stan_variable *variable, frame *from,
                     const stan_expr *value) {
    array_builder *b = &f->t.b;
    frame *own = f->frame;
    variable_facts *facts = facts_of(own, variable);
    array_expr *like = array_use(b, own->variables[variable->index]);
    bool is_data = is_global_data(own, variable);
    enter_frame(f, from);
    for (shadow_kind kind = 0; kind < SHADOW_KINDS; kind++) {
        if (!facts->needs[kind])
            continue;
        array_expr *sources =
            value ? sources_to_store(f, value, kind, is_data) : array_int(b, SOURCE_NONE);
        facts->shadows[kind] = array_let(b, "sources", spread_like(b, sources, like));
        if (is_data)
            array_make_global(b, facts->shadows[kind]->variable);
    }
    enter_frame(f, own);
}

static array_expr *place_in(follower *f, array_expr *shadow, const stan_expr *destination) {
    if (destination->kind != STAN_INDEXED)
        return shadow;
    array_expr *inner = place_in(f, shadow, destination->args.at[0]);
    return move_like(f, destination, (expr_list){&inner, 1});
}

/* A random index cannot be computed twice, so then all of the variable is lost track of. */
void assign_shadows(follower *f, const stan_stmt *assignment) {
    array_builder *b = &f->t.b;
    const stan_expr *destination = assignment->args.at[0];
    const stan_variable *variable = root_of(destination);
    bool is_random = flow_of(f->frame, destination) & FLOW_RANDOM;
    for (shadow_kind kind = 0; kind < SHADOW_KINDS; kind++) {
        array_expr *shadow = facts_of(f->frame, variable)->shadows[kind];
        if (!shadow)
            continue;
        array_expr *to = is_random ? shadow : place_in(f, shadow, destination);
        array_expr *sources = is_random ? array_int(b, SOURCE_SEVERAL_ROWS)
                                        : sources_to_store(f, assignment->args.at[1], kind,
                                                           is_global_data(f->frame, variable));
        array_assign(b, STMT_ASSIGN, to, spread_like(b, sources, to));
    }
}

void number_rows(follower *f, const stan_variable *variable, int number) {
    array_builder *b = &f->t.b;
    array_expr *shadow = facts_of(f->frame, variable)->shadows[SHADOW_OF_ROWS];
    stmt_list *outer = b->into;
    if (variable->block == BLOCK_TRANSFORMED_DATA && shadow->rank) {
        array_expr *flat = flattened(b, shadow);
        b->into = &array_statement(b, STMT_IF,
                                   call_library(&f->t, "copies_rows__", (expr_list){&flat, 1}))
                       ->otherwise;
    }
    array_expr *args[] = {array_int(b, number), array_size(b, shadow, ALL_DIMENSIONS)};
    array_expr *own =
        array_let(b, "sources", call_library(&f->t, "own_sources__", (expr_list){args, 2}));
    array_assign(b, STMT_ASSIGN, shadow, reshape_like(b, own, shadow));
    b->into = outer;
}
