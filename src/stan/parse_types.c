#include <string.h>

#include "stan/parser.h"
#include "target/data.h"

typedef struct type_word {
    const char *word;
    stan_base base; /* STAN_UNKNOWN if it is not supported. */
    bool is_square;
    const char *structure;
} type_word;

/* The library defines NAME_jacobian, NAME_unconstrain, NAME_free__ and NAME_check__ for each
 * structure. The first definition of each is the one that a declaration uses. */
static const type_word type_words[] = {
    {"int", STAN_INT, false, NULL},
    {"real", STAN_REAL, false, NULL},
    {"vector", STAN_VECTOR, false, NULL},
    {"row_vector", STAN_ROW_VECTOR, false, NULL},
    {"matrix", STAN_MATRIX, false, NULL},
    {"sequence", STAN_SEQUENCE, false, NULL},
    {"any", STAN_ANY, false, NULL},
    {"ordered", STAN_VECTOR, false, "ordered"},
    {"positive_ordered", STAN_VECTOR, false, "positive_ordered"},
    {"simplex", STAN_VECTOR, false, "simplex"},
    {"unit_vector", STAN_VECTOR, false, "unit_vector"},
    {"sum_to_zero_vector", STAN_VECTOR, false, "sum_to_zero"},
    {"cholesky_factor_corr", STAN_MATRIX, true, "cholesky_factor_corr"},
    {"cholesky_factor_cov", STAN_MATRIX, true, "cholesky_factor_cov"},
    {"corr_matrix", STAN_MATRIX, true, "corr_matrix"},
    {"cov_matrix", STAN_MATRIX, true, "cov_matrix"},
    {"sum_to_zero_matrix", STAN_MATRIX, false, "sum_to_zero_matrix"},
    {"row_stochastic_matrix", STAN_MATRIX, false, "row_stochastic_matrix"},
    {"column_stochastic_matrix", STAN_MATRIX, false, "column_stochastic_matrix"},
    {.word = "complex"},
    {.word = "complex_vector"},
    {.word = "complex_row_vector"},
    {.word = "complex_matrix"},
    {.word = "tuple"},
};

static const type_word *type_word_at(const parser *p) {
    for (size_t k = 0; k < COUNT_OF(type_words); k++) {
        if (at(p, type_words[k].word))
            return type_words[k].base < STAN_SEQUENCE || in_library(p->now.where) ? &type_words[k]
                                                                                  : NULL;
    }
    return NULL;
}

bool starts_type(const parser *p) {
    return at(p, "array") || type_word_at(p);
}

static const type_word *parse_type_word(parser *p, int dims) {
    const type_word *type = type_word_at(p);
    if (!type)
        unexpected(p, "a type");
    if (!type->base)
        report_and_stop(p->c, p->now.where, "the type '%s' is not supported yet", type->word);
    if (dims + base_rank(type->base) > MAX_RANK)
        report_and_stop(p->c, p->now.where, "this has more dimensions than the limit of %d",
                        MAX_RANK);
    advance(p);
    return type;
}

/* unsized = "void" | ["array" "[" {","} "]"] word */
stan_type parse_unsized_type(parser *p) {
    stan_type type = {STAN_VOID, 0};
    if (take(p, "void"))
        return type;
    if (take(p, "array")) {
        expect(p, "[");
        for (type.dims = 1; take(p, ",");)
            type.dims++;
        expect(p, "]");
    }
    place where = p->now.where;
    const type_word *word = parse_type_word(p, type.dims);
    if (word->structure || at(p, "<"))
        report_and_stop(p->c, where, "a function's types take no constraints");
    if (at(p, "["))
        report_and_stop(p->c, where, "a function's types take no sizes; an array is 'array[] %s'",
                        word->word);
    type.base = word->base;
    return type;
}

/* constraints = "<" key "=" sum ["," key "=" sum] ">" */
static void parse_constraints(parser *p, stan_variable *variable) {
    place where = advance(p).where;
    do {
        stan_expr **field = at(p, "lower")        ? &variable->lower
                            : at(p, "upper")      ? &variable->upper
                            : at(p, "offset")     ? &variable->offset
                            : at(p, "multiplier") ? &variable->multiplier
                                                  : NULL;
        if (!field)
            unexpected(p, "'lower', 'upper', 'offset' or 'multiplier'");
        if (*field)
            report_and_stop(p->c, p->now.where, "this is given twice");
        advance(p);
        expect(p, "=");
        *field = parse_sum(p);
    } while (take(p, ","));
    expect(p, ">");
    if ((variable->lower || variable->upper) && (variable->offset || variable->multiplier))
        report_and_stop(p->c, where, "bounds cannot be combined with an offset or a multiplier");
}

static void parse_base_sizes(parser *p, const type_word *word, stan_exprs *sizes) {
    place where = p->now.where;
    int before = sizes->count, wanted = base_rank(word->base);
    expect(p, "[");
    parse_list(p, "]", sizes);
    int given = sizes->count - before;
    if (word->is_square && given == 1)
        LIST_PUSH(&p->c->pool, *sizes, sizes->at[before]);
    else if (word->is_square && (given != 2 || strcmp(word->word, "cholesky_factor_cov") != 0))
        report_and_stop(p->c, where, "a %s takes one size", word->word);
    else if (given != wanted)
        report_and_stop(p->c, where, "a %s takes %s", word->word,
                        wanted == 1 ? "one size" : "two sizes");
}

/* sized = ["array" "[" list] word [constraints] ["[" list] */
static stan_variable parse_sized_type(parser *p) {
    stan_variable variable = {0};
    if (take(p, "array")) {
        expect(p, "[");
        if (at(p, "]"))
            unexpected(p, "the array's size");
        parse_list(p, "]", &variable.sizes);
        variable.type.dims = variable.sizes.count;
    }
    const type_word *word = parse_type_word(p, variable.type.dims);
    variable.type.base = word->base;
    variable.structure = word->structure;
    if (!word->structure && at(p, "<"))
        parse_constraints(p, &variable);
    if (base_rank(word->base))
        parse_base_sizes(p, word, &variable.sizes);
    return variable;
}

static bool at_reserved_word(const parser *p) {
    static const char *const reserved[] = {
        "for",    "in",          "while", "if",     "else", "break", "continue",   "return",
        "target", "fatal_error", "print", "reject", "void", "data",  "parameters", "model"};
    for (size_t k = 0; k < COUNT_OF(reserved); k++) {
        if (at(p, reserved[k]))
            return true;
    }
    return starts_type(p);
}

stan_variable *parse_new_name(parser *p) {
    stan_variable *variable = ARENA_NEW(&p->c->pool, stan_variable);
    variable->where = p->now.where;
    bool is_reserved = !in_library(variable->where) && at_reserved_word(p);
    variable->name = expect_name(p, "a name");
    if (is_reserved || (!in_library(variable->where) && has_suffix(variable->name->text, "__")))
        report_and_stop(p->c, variable->where, "the name '%s' is reserved", variable->name->text);
    return variable;
}

static _Noreturn void refuse_old_array(parser *p, const token *type_start,
                                       const stan_variable *variable) {
    const char *sizes = token_chars(&p->now);
    report_and_stop(
        p->c, p->now.where, "an array's sizes come first now: write 'array%.*s] %.*s%s'",
        (int)strcspn(sizes, "];\r\n"), sizes, variable->where.offset - type_start->where.offset,
        token_chars(type_start), variable->name->text);
}

/* declaration = sized name ["=" expression] {"," name ["=" expression]} ";" */
void parse_declaration(parser *p, stan_stmts *into) {
    token start = p->now;
    stan_variable pattern = parse_sized_type(p);
    do {
        stan_variable *variable = parse_new_name(p);
        pattern.name = variable->name;
        pattern.where = variable->where;
        *variable = pattern;
        if (at(p, "["))
            refuse_old_array(p, &start, variable);
        if (take(p, "="))
            variable->initial = parse_expression(p);
        new_statement(p, STAN_DECLARE, variable->where, into)->variable = variable;
    } while (take(p, ","));
    expect(p, ";");
}
