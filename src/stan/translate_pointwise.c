/* A program whose point is the parameters of a draw, as a run saves them, and whose columns are the
 * log likelihoods of the observations. Set-up runs the model block without the parameters, to count
 * them. */
#include <string.h>

#include "stan/observations.h"
#include "stan/translator.h"

typedef struct pointwise {
    translator t; /* First, so that `intercept` can get back here. */
    flows known;
    observed_terms terms;
    array_expr *count;
    array_expr *values;  /* NULL while counting. */
    array_expr **places; /* By term: the observation of its pass, or 0 until there is one. */
} pointwise;

static array_expr *new_counter(array_builder *b) {
    return array_let(b, "count", array_int(b, 0));
}

static void add_to(const pointwise *p, array_builder *b, array_expr *at, array_expr *term) {
    array_assign(b, STMT_ADD_TO, array_element(b, p->values, at), array_as(b, TYPE_REAL, term));
}

static array_expr *range_of(array_builder *b, array_expr *array, array_expr *from, array_expr *to) {
    array_expr *range = array_with(b, array_node(b, EXPR_INDEX, array->type, array->rank), array);
    LIST_PUSH(&b->c->pool, range->subscripts, ((subscript){.from = from, .to = to}));
    return range;
}

static void add_to_pass(pointwise *p, const observed_term *term, array_expr *at) {
    array_builder *b = &p->t.b;
    stmt_list *outer = b->into;
    b->into = &array_statement(b, STMT_IF, MAP(b, EQ, at, array_int(b, 0)))->body;
    array_assign(b, STMT_ADD_TO, p->count, array_int(b, 1));
    array_assign(b, STMT_ASSIGN, at, p->count);
    b->into = outer;
    if (!p->values)
        return;
    array_expr *sum = array_sum(b, translate_expr(&p->t, term->value));
    if (term->statement->range_check)
        sum = MAP(b, SUB, sum, total_log_mass(&p->t, term->statement));
    add_to(p, b, at, term->is_negated ? MAP(b, NEG, sum) : sum);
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

static void add_slices(pointwise *p, stan_expr *call, array_expr *outcomes) {
    array_builder *b = &p->t.b;
    expr_list whole = {0};
    for (int k = 0; k < call->args.count; k++)
        LIST_PUSH(&b->c->pool, whole,
                  array_let(b, "argument", translate_expr(&p->t, call->args.at[k])));
    stmt_list *outer = b->into;
    array_expr *n = open_counting_loop(&p->t, outcomes);
    for (int k = 0; k < call->args.count; k++)
        call->args.at[k]->pinned =
            goes_with_outcome(call, k) ? range_of(b, whole.at[k], n, n) : whole.at[k];
    add_to(p, b, MAP(b, ADD, p->count, n), translate_expr(&p->t, call));
    for (int k = 0; k < call->args.count; k++)
        call->args.at[k]->pinned = NULL;
    b->into = outer;
}

static void add_elements(pointwise *p, const observed_term *term, array_expr *outcomes) {
    array_builder *b = &p->t.b;
    array_expr *each = translate_mapped_call(&p->t, term->value);
    if (term->statement->range_check)
        each = MAP(b, SUB, each, log_mass(&p->t, term->statement));
    array_assign(b, STMT_ASSIGN,
                 range_of(b, p->values, MAP(b, ADD, p->count, array_int(b, 1)),
                          MAP(b, ADD, p->count, outcomes)),
                 each);
}

static void add_term(pointwise *p, int number) {
    array_builder *b = &p->t.b;
    const observed_term *term = &p->terms.at[number];
    if (term->pass || is_scalar(term->value->args.at[0]->type)) {
        add_to_pass(p, term, term->pass ? p->places[number] : new_counter(b));
        return;
    }
    array_expr *outcomes =
        array_let(b, "size", array_size(b, translate_expr(&p->t, term->value->args.at[0]), 0));
    if (p->values && is_mapped_density(term->value))
        add_elements(p, term, outcomes);
    else if (p->values)
        add_slices(p, term->value, outcomes);
    array_assign(b, STMT_ADD_TO, p->count, outcomes);
}

static void open_pass(pointwise *p, const stan_stmt *first) {
    array_expr *at = NULL;
    for (int k = 0; k < p->terms.count; k++) {
        if (p->terms.at[k].pass && p->terms.at[k].pass->body.at[0] == first)
            p->places[k] = at = at ? at : new_counter(&p->t.b);
    }
}

static void declare_unset(translator *t, const stan_variable *variable) {
    expr_list sizes = translate_sizes(t, variable);
    array_stmt *statement = array_statement(&t->b, STMT_DECLARE, NULL);
    statement->variable = new_variable(t, variable);
    statement->args = sizes;
}

/* While counting, what depends on the parameters has a size but no value. */
static bool skip_for_count(pointwise *p, const stan_stmt *s) {
    if (s->kind == STAN_DECLARE && (p->known.of_variable[s->variable->index] & FLOW_PARAMETER)) {
        declare_unset(&p->t, s->variable);
        return true;
    }
    int flow =
        s->kind == STAN_ASSIGN ? flow_of(&p->known, s->args.at[0]) : flow_of_control(&p->known, s);
    return (flow & FLOW_PARAMETER) || s->kind == STAN_EVALUATE;
}

static bool intercept(translator *t, const stan_stmt *statement) {
    pointwise *p = (pointwise *)t;
    open_pass(p, statement);
    for (int k = 0; k < p->terms.count; k++) {
        if (p->terms.at[k].statement == statement)
            add_term(p, k);
    }
    return statement->kind == STAN_TARGET || statement->kind == STAN_JACOBIAN ||
           statement->kind == STAN_PRINT || (!p->values && skip_for_count(p, statement));
}

/* Columns go with the first index fastest. Returns the number of them. */
static array_expr *read_parameters(pointwise *p) {
    array_builder *b = &p->t.b;
    array_expr *offset = array_int(b, 0);
    stan_stmts block = p->t.program->blocks[BLOCK_PARAMETERS];
    for (int k = 0; k < block.count; k++) {
        const stan_variable *variable = block.at[k]->variable;
        expr_list sizes = translate_sizes(&p->t, variable);
        array_expr *value =
            array_with(b, array_node(b, EXPR_POINT, TYPE_REAL, sizes.count), offset);
        for (int d = sizes.count - 1; d >= 0; d--)
            array_with(b, value, sizes.at[d]);
        if (p->values)
            array_statement(b, STMT_DECLARE, array_reverse_axes(b, value, sizes.count))->variable =
                new_variable(&p->t, variable);
        else
            declare_unset(&p->t, variable);
        offset = array_let(b, "offset", MAP(b, ADD, offset, count_of_sizes(&p->t, sizes)));
    }
    return offset;
}

static void run_model(pointwise *p) {
    p->count = new_counter(&p->t.b);
    p->t.intercept = intercept;
    translate_statements(&p->t, p->t.program->blocks[BLOCK_TRANSFORMED_PARAMETERS]);
    translate_statements(&p->t, p->t.program->blocks[BLOCK_MODEL]);
}

void translate_pointwise(array_builder *from, stan_program *program) {
    pointwise p = {.t = new_translator(from, program), .known = find_flows(program)};
    array_builder *b = &p.t.b;
    p.terms = find_observations(program, &p.known);
    p.places = ARENA_ARRAY(&b->c->pool, array_expr *, p.terms.count);
    translate_data(&p.t);
    set_dim(&p.t, read_parameters(&p));
    run_model(&p);
    array_expr *total = array_let(b, "count", p.count);
    array_make_global(b, total->variable);
    describe_variable(
        &p.t, (declaration){.name = "log_lik", .role = ROLE_DERIVED, .type = TYPE_REAL, .rank = 1},
        (expr_list){arena_copy(&b->c->pool, &total, sizeof(array_expr *)), 1});

    b->into = &b->program->write;
    array_expr *zeros = array_with(b, array_node(b, EXPR_REPEAT, TYPE_REAL, 1), array_real(b, 0));
    p.values = array_let(b, "log_lik", array_with(b, zeros, total));
    read_parameters(&p);
    run_model(&p);
    output_at(&p.t, p.values, array_int(b, 0));
}
