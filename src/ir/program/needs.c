/* Reads off a program how its variables are sized, bounded and used as indexes. */
#include "ir/program/needs.h"

#include <string.h>

#include "ir/symmetry/symmetry.h"

/* What is known of a variable of the IR. */
typedef struct variable_facts {
    int need;                     /* From 1, if it was read from the data. */
    const array_expr *definition; /* If it never changes. */
    expr_list sizes;
} variable_facts;

typedef struct survey {
    const array_program *ir;
    data_need *needs;
    variable_facts *facts;
    bool *starts_below_one; /* By need. */
    bool is_in_data_block;
} survey;

static const array_expr *resolved(const survey *s, const array_expr *value) {
    while (value->kind == EXPR_VARIABLE && s->facts[value->variable->id].definition)
        value = s->facts[value->variable->id].definition;
    return value;
}

/* The integer data that an expression is, or is elements of. */
static int data_under(const survey *s, const array_expr *value) {
    for (value = resolved(s, value); value->kind == EXPR_INDEX;)
        value = resolved(s, value->args.at[0]);
    int k = value->kind == EXPR_VARIABLE ? s->facts[value->variable->id].need - 1 : NO_NEED;
    return k != NO_NEED && s->needs[k].is_integer ? k : NO_NEED;
}

static int scalar_under(const survey *s, const array_expr *value) {
    int k = data_under(s, value);
    return k != NO_NEED && s->needs[k].rank == 0 ? k : NO_NEED;
}

static void mark_sizes(survey *s, const array_expr *size, int depth) {
    int k = scalar_under(s, size);
    if (k != NO_NEED)
        s->needs[k].is_size = true;
    size = resolved(s, size);
    for (int i = 0; depth > 0 && size->kind == EXPR_MAP && i < size->args.count; i++)
        mark_sizes(s, size->args.at[i], depth - 1);
}

static void take_sizes(survey *s, const array_stmt *statement) {
    enum { SIZE_DEPTH = 6 };
    data_need *need = &s->needs[statement->number];
    for (int d = 0; d < statement->args.count && d < need->rank; d++) {
        need->sizes[d] = scalar_under(s, statement->args.at[d]);
        mark_sizes(s, statement->args.at[d], SIZE_DEPTH);
    }
}

/* The data block's checks have the form LOW <= HIGH. */
static void take_bound(survey *s, const array_expr *check) {
    if (check->kind != EXPR_MAP || check->op != OP_LE)
        return;
    const array_expr *low = resolved(s, check->args.at[0]), *high = resolved(s, check->args.at[1]);
    int below = data_under(s, low), above = data_under(s, high);
    if (above != NO_NEED && low->kind == EXPR_CONSTANT) {
        s->starts_below_one[above] = low->number < 1;
        s->needs[above].is_from_one = low->number == 1;
    }
    if (below == NO_NEED || s->needs[below].rank == 0 || above > below)
        return;
    data_need *need = &s->needs[below];
    need->counter = scalar_under(s, high);
    need->is_binary = high->kind == EXPR_CONSTANT && high->number == 1;
    need->is_code = !need->is_binary && !s->starts_below_one[below];
}

static int size_of(const survey *s, const array_variable *variable, int dimension) {
    expr_list sizes = s->facts[variable->id].sizes;
    if (dimension < sizes.count)
        return scalar_under(s, sizes.at[dimension]);
    for (int k = 0; k < s->ir->declarations.count; k++) {
        if (dimension < s->needs[k].rank && strcmp(s->needs[k].name, variable->name) == 0)
            return s->needs[k].sizes[dimension];
    }
    return NO_NEED;
}

static void find_indexes(survey *s, const array_expr *value) {
    if (!value)
        return;
    for (int i = 0; i < value->args.count; i++)
        find_indexes(s, value->args.at[i]);
    for (int d = 0; value->kind == EXPR_INDEX && d < value->subscripts.count; d++) {
        const array_expr *index = value->subscripts.at[d].at, *array = value->args.at[0];
        int k = index ? data_under(s, index) : NO_NEED;
        find_indexes(s, index);
        if (k == NO_NEED || s->needs[k].rank == 0 || s->needs[k].is_binary)
            continue;
        s->needs[k].is_code = true;
        if (s->needs[k].counter == NO_NEED && array->kind == EXPR_VARIABLE)
            s->needs[k].counter = size_of(s, array->variable, d);
    }
}

static void take_statement(survey *s, const array_stmt *statement) {
    variable_facts *facts = statement->variable ? &s->facts[statement->variable->id] : NULL;
    if (statement->kind == STMT_DESCRIBE && statement->number == END_OF_DATA)
        s->is_in_data_block = false;
    else if (statement->kind == STMT_READ || statement->kind == STMT_DESCRIBE)
        take_sizes(s, statement);
    else if (statement->kind == STMT_REQUIRE && s->is_in_data_block)
        take_bound(s, statement->value);
    if (facts && statement->kind == STMT_READ)
        facts->need = statement->number + 1;
    if (facts && (statement->kind == STMT_READ || statement->kind == STMT_DECLARE))
        facts->sizes = statement->args;
    if (facts && statement->kind == STMT_DECLARE && !statement->variable->is_reassigned &&
        statement->variable->type == TYPE_INT)
        facts->definition = statement->value;
}

static void walk(survey *s, stmt_list body) {
    for (int i = 0; i < body.count; i++) {
        take_statement(s, body.at[i]);
        if (!s->is_in_data_block) {
            find_indexes(s, body.at[i]->value);
            find_indexes(s, body.at[i]->destination);
        }
        walk(s, body.at[i]->body);
        walk(s, body.at[i]->otherwise);
    }
}

void survey_needs(arena *pool, array_program *ir) {
    survey s = {.ir = ir,
                .needs = ARENA_ARRAY(pool, data_need, ir->declarations.count),
                .facts = ARENA_ARRAY(pool, variable_facts, ir->variable_count + 1),
                .starts_below_one = ARENA_ARRAY(pool, bool, ir->declarations.count),
                .is_in_data_block = true};
    for (int k = 0; k < ir->declarations.count; k++) {
        const declaration *declared = &ir->declarations.at[k];
        s.needs[k] = (data_need){.name = declared->name,
                                 .is_data = declared->role == ROLE_DATA,
                                 .is_integer = declared->type == TYPE_INT,
                                 .rank = declared->rank,
                                 .counter = NO_NEED};
        for (int d = 0; d < MAX_RANK; d++)
            s.needs[k].sizes[d] = NO_NEED;
    }
    walk(&s, ir->setup);
    walk(&s, ir->density);
    walk(&s, ir->write);
    survey_symmetry(pool, ir, s.needs);
    for (int k = 0; k < ir->declarations.count; k++) {
        ir->declarations.at[k].need = s.needs[k];
        ir->declarations.at[k].need.name = NULL;
    }
}
