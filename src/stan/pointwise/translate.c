/* A program whose point is the parameters of a draw, as a run saves them, and whose output is the
 * records of records.h. Its columns name those parameters, and then the variables of the records.
 */
#include <string.h>

#include "stan/checker.h"
#include "stan/parser.h"
#include "stan/pointwise/plan.h"

typedef struct pointwise {
    follower f; /* First, so that `intercept` can get back here. */
    LIST(const stan_variable *) numbered;
    array_expr *passes, *pass;
    const stan_stmt *passed_on; /* What `intercept` leaves to the translator. */
    int term_count;
} pointwise;

static void translate_plainly(pointwise *p, stan_stmt *statement) {
    p->passed_on = statement;
    translate_statements(&p->f.t, (stan_stmts){&statement, 1});
}

static array_expr *new_counter(array_builder *b, int start) {
    return array_let(b, "count", array_int(b, start));
}

/* ---- Terms ---- */

static bool is_mapped_density(const stan_expr *call) {
    bool is_mapped = is_density_call(call) && in_library(call->function->where);
    for (int k = 0; is_mapped && k < call->args.count; k++)
        is_mapped = is_scalar(call->function->formals.at[k]->type) &&
                    call->function->formals.at[k]->type.base != STAN_ANY;
    return is_mapped;
}

/* An array of counts is one outcome of a multinomial, but many of a categorical or ordered family.
 */
static bool is_sliced_density(const stan_expr *call) {
    if (!is_whole_density(call) || !in_library(call->function->where))
        return false;
    const char *name = call->function->name->text;
    stan_type outcome = call->args.at[0]->type;
    return outcome.dims && (base_rank(outcome.base) || strstr(name, "categorical") == name ||
                            strstr(name, "ordered") == name);
}

/* Arrays have an element for each outcome, and so have the predictors of the categorical families.
 */
static bool goes_with_outcome(const stan_expr *call, int k) {
    const char *name = call->function->name->text;
    stan_type type = call->args.at[k]->type;
    if (k != 1 || type.dims)
        return type.dims;
    return strstr(name, "_glm") ? type.base == STAN_MATRIX
                                : strstr(name, "ordered") == name && !is_scalar(type);
}

static array_expr *slice_of(array_builder *b, array_expr *array, array_expr *at) {
    array_expr *slice = array_with(b, array_node(b, EXPR_INDEX, array->type, array->rank), array);
    LIST_PUSH(&b->c->pool, slice->subscripts, ((subscript){.from = at, .to = at}));
    return slice;
}

static void write_element(follower *f, array_expr *source, array_expr *value, array_expr *weight) {
    array_builder *b = &f->t.b;
    value = array_let(b, "term", MAP(b, MUL, weight, value));
    write_record(f, RECORD_ELEMENT, (expr_list){(array_expr *[]){source, value}, 2});
}

static void write_elements(follower *f, array_expr *sources, array_expr *values,
                           array_expr *weight) {
    array_builder *b = &f->t.b;
    stmt_list *outer = b->into;
    values = flattened(b, values);
    sources = flattened(b, sources);
    array_expr *n = values->rank ? open_counting_loop(&f->t, array_size(b, values, 0)) : NULL;
    write_element(f, element_or_all(b, sources, n), element_or_all(b, values, n), weight);
    b->into = outer;
}

static void write_slices(follower *f, const stan_expr *call, array_expr *weight) {
    array_builder *b = &f->t.b;
    array_expr *sources = array_let(b, "sources", sources_of_outcome(f, call));
    expr_list whole = {0};
    for (int k = 0; k < call->args.count; k++)
        LIST_PUSH(&b->c->pool, whole,
                  array_let(b, "argument", translate_expr(&f->t, call->args.at[k])));
    stmt_list *outer = b->into;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a density has an outcome. */
    array_expr *n = open_counting_loop(&f->t, array_size(b, whole.at[0], 0));
    for (int k = 0; k < call->args.count; k++)
        call->args.at[k]->pinned =
            goes_with_outcome(call, k) ? slice_of(b, whole.at[k], n) : whole.at[k];
    array_expr *value = translate_expr(&f->t, call);
    for (int k = 0; k < call->args.count; k++)
        call->args.at[k]->pinned = NULL;
    write_element(f, join_all(f, element_or_all(b, sources, n)), value, weight);
    b->into = outer;
}

static array_expr *weight_of(follower *f, const term *part) {
    array_builder *b = &f->t.b;
    frame *own = f->frame;
    array_expr *weight = array_real(b, part->is_negated ? -1 : 1);
    for (const factor *next = part->factors; next; next = next->next) {
        enter_frame(f, next->frame);
        array_expr *value = translate_expr(&f->t, next->value);
        weight = next->divides ? MAP(b, DIV, weight, value) : MAP(b, MUL, weight, value);
    }
    enter_frame(f, own);
    return array_let(b, "weight", weight);
}

static void write_term(pointwise *p, const stan_stmt *statement, const term *part) {
    follower *f = &p->f;
    array_builder *b = &f->t.b;
    const stan_expr *value = part->value;
    array_expr *weight = weight_of(f, part);
    bool has_elements = !is_scalar(value->type) || is_sliced_density(value);
    place where = in_library(value->where) ? b->c->user_place : value->where;
    array_expr *numbers[] = {array_int(b, p->term_count++), array_int(b, where.offset),
                             array_int(b, part->flags | (has_elements ? TERM_HAS_ELEMENTS : 0)),
                             weight};
    write_record(f, RECORD_TERM, (expr_list){numbers, COUNT_OF(numbers)});
    bool is_prior = is_whole_density(value) && is_prior_call(f->frame, value);
    if (!is_prior && is_sliced_density(value)) {
        write_slices(f, value, weight);
    } else if (!is_prior && is_mapped_density(value)) {
        array_expr *each = translate_mapped_call(&f->t, value);
        if (statement->range_check)
            each = MAP(b, SUB, each, log_mass(&f->t, statement));
        write_elements(f, sources_of_outcome(f, value), each, weight);
    } else {
        array_expr *each = translate_expr(&f->t, value);
        if (statement->range_check)
            each = MAP(b, SUB, each, total_log_mass(&f->t, statement));
        shadow_kind kind = shadow_for_term(f->frame, part);
        array_expr *sources = sources_of(f, value, kind);
        if (kind == SHADOW_OF_ROWS)
            sources = call_library(&f->t, "tail_source__", (expr_list){&sources, 1});
        write_elements(f, sources, each, weight);
    }
}

static void write_terms(pointwise *p, const step *s) {
    array_builder *b = &p->f.t.b;
    array_expr *none = array_int(b, 0);
    array_expr *numbers[] = {array_int(b, s->loop), p->pass ? p->pass : none,
                             p->f.condition ? p->f.condition : none};
    if (s->terms.count)
        write_record(&p->f, RECORD_STATEMENT, (expr_list){numbers, COUNT_OF(numbers)});
    for (int k = 0; k < s->terms.count; k++)
        write_term(p, &s->statement, &s->terms.at[k]);
    translate_statements(&p->f.t, s->statement.body);
}

/* ---- Statements ---- */

static void bind_arguments(follower *f, frame *callee) {
    array_builder *b = &f->t.b;
    const stan_expr *call = callee->call;
    if (!in_library(call->where))
        b->c->user_place = call->where;
    for (int k = 0; k < call->args.count; k++) {
        const stan_variable *formal = call->function->formals.at[k];
        enter_frame(f, callee->caller);
        array_expr *value = translate_expr(&f->t, call->args.at[k]);
        enter_frame(f, callee);
        array_statement(b, STMT_DECLARE, array_as(b, element_type(formal->type), value))->variable =
            new_variable(&f->t, formal);
        declare_shadows(f, formal, callee->caller, call->args.at[k]);
    }
}

/* The shadows of a loop's variable are taken in turn from those of its container. */
static void open_pass(pointwise *p, const stan_stmt *loop, array_expr *const *of_container,
                      array_expr *index) {
    array_builder *b = &p->f.t.b;
    array_assign(b, STMT_ADD_TO, index, array_int(b, 1));
    for (shadow_kind kind = 0; kind < SHADOW_KINDS; kind++) {
        if (of_container[kind])
            facts_of(p->f.frame, loop->variable)->shadows[kind] =
                array_let(b, "source", element_or_all(b, of_container[kind], index));
    }
    if (!p->passes)
        return;
    array_assign(b, STMT_ADD_TO, p->passes, array_int(b, 1));
    p->pass = array_let(b, "pass", p->passes);
}

/* The translator opens the loop with no body, which is then added to it. */
static void translate_loop(pointwise *p, const stan_stmt *loop) {
    array_builder *b = &p->f.t.b;
    array_expr *of_container[SHADOW_KINDS] = {0}, *outer_pass = p->pass, *index = new_counter(b, 0);
    for (shadow_kind kind = 0; loop->variable && kind < SHADOW_KINDS; kind++) {
        if (!facts_of(p->f.frame, loop->variable)->needs[kind])
            continue;
        array_expr *all = sources_of(&p->f, loop->args.at[0], kind);
        of_container[kind] =
            is_scalar(loop->variable->type) ? flattened(b, all) : array_let(b, "sources", all);
    }
    stan_stmt head = *loop;
    head.body = (stan_stmts){0};
    translate_plainly(p, &head);
    stmt_list *outer = b->into;
    b->into = &outer->at[outer->count - 1]->body;
    open_pass(p, loop, of_container, index);
    translate_statements(&p->f.t, loop->body);
    b->into = outer;
    p->pass = outer_pass;
}

static void translate_step(pointwise *p, step *s) {
    follower *f = &p->f;
    stan_stmt *statement = &s->statement;
    array_expr *outer_condition = f->condition;
    if (s->needs_source)
        f->condition =
            array_let(&f->t.b, "source", sources_of(f, statement->args.at[0], SHADOW_OF_ROWS));
    if (s->callee)
        bind_arguments(f, s->callee);
    if (statement->kind == STAN_ASSIGN)
        assign_shadows(f, statement);
    if (statement->kind == STAN_TARGET)
        write_terms(p, s);
    else if (statement->kind == STAN_FOR || statement->kind == STAN_WHILE)
        translate_loop(p, statement);
    else
        translate_plainly(p, statement);
    if (statement->kind == STAN_DECLARE)
        declare_shadows(f, statement->variable, s->frame, statement->variable->initial);
    f->condition = outer_condition;
}

static bool intercept(translator *t, const stan_stmt *statement) {
    pointwise *p = (pointwise *)t;
    if (statement == p->passed_on) {
        p->passed_on = NULL;
        return false;
    }
    step *s = (step *)statement;
    enter_frame(&p->f, s->frame);
    translate_step(p, s);
    return true;
}

/* ---- Set-up ---- */

static void number_variable(pointwise *p, const stan_variable *variable) {
    if (!facts_of(p->f.frame, variable)->needs[SHADOW_OF_ROWS])
        return;
    if (variable->block == BLOCK_DATA)
        declare_shadows(&p->f, variable, p->f.frame, NULL);
    LIST_PUSH(&p->f.t.b.c->pool, p->numbered, variable);
    number_rows(&p->f, variable, p->numbered.count);
}

/* Notes, for each variable that these steps set, that the outermost step `at` does. */
static void note_last_setters(stan_stmts steps, int at, int *last) {
    for (int k = 0; k < steps.count; k++) {
        const stan_stmt *s = steps.at[k];
        if (s->kind == STAN_DECLARE || s->kind == STAN_ASSIGN)
            last[(s->variable ? s->variable : root_of(s->args.at[0]))->index] = at;
        note_last_setters(s->body, at, last);
        note_last_setters(s->otherwise, at, last);
    }
}

/* A variable gets its rows as soon as it is complete, so that copies of it can have them. */
static void translate_all_data(pointwise *p, stan_stmts steps) {
    translator *t = &p->f.t;
    stan_program *program = t->program;
    program->blocks[BLOCK_TRANSFORMED_DATA].count = 0;
    translate_data(t);
    for (int k = 0; k < program->blocks[BLOCK_DATA].count; k++)
        number_variable(p, program->blocks[BLOCK_DATA].at[k]->variable);
    int *last = ARENA_ARRAY(&t->b.c->pool, int, program->variable_count);
    for (int k = 0; k < steps.count; k++)
        note_last_setters((stan_stmts){steps.at + k, 1}, k, last);
    LIST(const stan_variable *) waiting = {0};
    t->intercept = intercept;
    for (int k = 0; k < steps.count; k++) {
        translate_statements(t, (stan_stmts){steps.at + k, 1});
        if (steps.at[k]->kind == STAN_DECLARE)
            LIST_PUSH(&t->b.c->pool, waiting, steps.at[k]->variable);
        int left = 0;
        for (int n = 0; n < waiting.count; n++) {
            if (last[waiting.at[n]->index] == k)
                number_variable(p, waiting.at[n]);
            else
                waiting.at[left++] = waiting.at[n];
        }
        waiting.count = left;
    }
}

static void describe_columns(pointwise *p) {
    translator *t = &p->f.t;
    stan_stmts block = t->program->blocks[BLOCK_PARAMETERS];
    array_expr *dim = array_int(&t->b, POINT_PARAMETERS);
    for (int k = 0; k < block.count; k++) {
        const stan_variable *variable = block.at[k]->variable;
        expr_list sizes = translate_sizes(t, variable);
        describe_variable(t,
                          (declaration){.name = variable->name->text,
                                        .role = ROLE_PARAMETER,
                                        .type = TYPE_REAL,
                                        .rank = sizes.count},
                          sizes);
        dim = array_let(&t->b, "offset", MAP(&t->b, ADD, dim, count_of_sizes(t, sizes)));
    }
    set_dim(t, dim);
    for (int k = 0; k < p->numbered.count; k++)
        describe_variable(t,
                          (declaration){.name = p->numbered.at[k]->name->text,
                                        .role = ROLE_DERIVED,
                                        .type = TYPE_REAL},
                          (expr_list){0});
}

/* ---- A draw ---- */

static array_expr *point_at(array_builder *b, array_expr *offset, int rank) {
    return array_with(b, array_node(b, EXPR_POINT, TYPE_REAL, rank), offset);
}

/* Columns go with the first index fastest. */
static void read_parameters(translator *t) {
    array_builder *b = &t->b;
    array_expr *offset = array_int(b, POINT_PARAMETERS);
    stan_stmts block = t->program->blocks[BLOCK_PARAMETERS];
    for (int k = 0; k < block.count; k++) {
        const stan_variable *variable = block.at[k]->variable;
        expr_list sizes = translate_sizes(t, variable);
        array_expr *value = point_at(b, offset, sizes.count);
        for (int d = sizes.count - 1; d >= 0; d--)
            array_with(b, value, sizes.at[d]);
        array_statement(b, STMT_DECLARE, array_reverse_axes(b, value, sizes.count))->variable =
            new_variable(t, variable);
        offset = array_let(b, "offset", MAP(b, ADD, offset, count_of_sizes(t, sizes)));
    }
}

static bool are_written_alike(stan_exprs x, stan_exprs y) {
    bool alike = x.count == y.count;
    for (int k = 0; alike && k < x.count; k++) {
        const stan_expr *a = x.at[k], *b = y.at[k];
        alike = a && b ? a->kind == b->kind && a->op == b->op && a->number == b->number &&
                             a->name == b->name && are_written_alike(a->args, b->args)
                       : a == b;
    }
    return alike;
}

static void write_variables(pointwise *p) {
    array_builder *b = &p->f.t.b;
    for (int k = 0; k < p->numbered.count; k++) {
        const stan_variable *variable = p->numbered.at[k];
        array_expr *value = array_use(b, p->f.t.variables[variable->index]);
        int table = 0;
        while (!are_written_alike(p->numbered.at[table]->sizes, variable->sizes))
            table++;
        expr_list numbers = {0};
        LIST_PUSH(&b->c->pool, numbers, array_int(b, table));
        LIST_PUSH(&b->c->pool, numbers, array_int(b, value->rank));
        for (int d = 0; d < value->rank; d++)
            LIST_PUSH(&b->c->pool, numbers, array_size(b, value, d));
        write_record(&p->f, RECORD_VARIABLE, numbers);
    }
}

/* The blocks as they were written. What the steps add to the target, such as Jacobians, is in both
 * runs and in no record. */
static void write_total(translator *t) {
    array_builder *b = &t->b;
    array_expr *unrecorded = array_let(b, "total", array_node(b, EXPR_TARGET, TYPE_REAL, 0));
    b->into = &array_statement(b, STMT_IF, point_at(b, array_int(b, POINT_WANTS_TOTAL), 0))->body;
    t->intercept = NULL;
    translate_statements(t, t->program->blocks[BLOCK_TRANSFORMED_PARAMETERS]);
    translate_statements(t, t->program->blocks[BLOCK_MODEL]);
    array_expr *both = array_node(b, EXPR_TARGET, TYPE_REAL, 0);
    output_at(t, MAP(b, SUB, both, MAP(b, ADD, unrecorded, unrecorded)),
              array_int(b, OUTPUT_TOTAL));
}

void translate_pointwise(array_builder *from, stan_program *program) {
    plan planned = make_plan(program);
    find_needed_shadows(&planned);
    pointwise p = {.f.t = new_translator(from, program)};
    array_builder *b = &p.f.t.b;
    enter_frame(&p.f, planned.program);
    translate_all_data(&p, planned.transformed_data);
    describe_columns(&p);

    b->into = &b->program->write;
    p.f.capacity = array_let(b, "capacity", point_at(b, array_int(b, POINT_CAPACITY), 0));
    p.f.length = new_counter(b, OUTPUT_RECORDS);
    p.f.joins = new_counter(b, 0);
    p.passes = new_counter(b, 0);
    write_variables(&p);
    read_parameters(&p.f.t);
    translate_statements(&p.f.t, planned.model);
    output_at(&p.f.t, array_as(b, TYPE_REAL, p.f.length), array_int(b, OUTPUT_LENGTH));
    enter_frame(&p.f, planned.program);
    write_total(&p.f.t);
}
