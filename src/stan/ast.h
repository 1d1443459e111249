/* A Stan program as a tree. The parser builds it, and the checker adds types and resolves names. */
#ifndef METRO_STAN_AST_H
#define METRO_STAN_AST_H

#include "ir/compilation.h"

typedef struct stan_expr stan_expr;
typedef struct stan_stmt stan_stmt;
typedef struct stan_variable stan_variable;
typedef struct stan_function stan_function;
typedef LIST(stan_expr *) stan_exprs;
typedef LIST(stan_stmt *) stan_stmts;

/* There is one symbol for each distinct name. */
typedef struct symbol {
    const char *text;
    stan_variable *variable; /* In scope now. */
    LIST(stan_function *) functions;
    bool was_skipped; /* It stands in text that could not be parsed. */
    struct symbol *next;
} symbol;

typedef enum stan_base {
    STAN_UNKNOWN, /* After an error. It fits everywhere, so that one mistake gives one message. */
    STAN_VOID,
    STAN_STRING,
    STAN_FUNCTION,
    STAN_INT,
    STAN_REAL,
    STAN_VECTOR,
    STAN_ROW_VECTOR,
    STAN_MATRIX,
    /* Only in the library's signatures. As results, they stand for the first such argument's type.
     */
    STAN_SEQUENCE, /* A vector, a row vector or an array of reals. */
    STAN_ANY
} stan_base;

typedef struct stan_type {
    stan_base base;
    int dims; /* Of the array around the base. */
} stan_type;

typedef enum stan_operator {
    STAN_NO_OPERATOR,
    STAN_OR,
    STAN_AND,
    STAN_EQ,
    STAN_NE,
    STAN_LT,
    STAN_LE,
    STAN_GT,
    STAN_GE,
    STAN_PLUS,
    STAN_MINUS,
    STAN_TIMES,
    STAN_DIVIDE,
    STAN_EACH_TIMES,
    STAN_EACH_DIVIDE,
    STAN_MODULO,
    STAN_QUOTIENT,
    STAN_LEFT_DIVIDE,
    STAN_POWER,
    STAN_EACH_POWER,
    STAN_NOT,
    STAN_TRANSPOSE,
    STAN_OPERATOR_COUNT
} stan_operator;

typedef enum stan_expr_kind {
    STAN_LITERAL,
    STAN_NAME,
    STAN_CALL,
    STAN_UNARY,
    STAN_BINARY,
    STAN_CONDITIONAL,
    STAN_INDEXED, /* (array, subscripts...) */
    STAN_RANGE,   /* A subscript (from, to). Either may be NULL. */
    STAN_ARRAY_LITERAL,
    STAN_ROW_LITERAL
} stan_expr_kind;

struct stan_expr {
    stan_expr_kind kind;
    place where;
    stan_type type;
    stan_exprs args;
    stan_operator op;
    double number;
    const char *string;
    symbol *name;

    stan_variable *variable;
    stan_function *function;
    struct array_expr *pinned; /* Its value, while it must not be computed again. */
    stan_expr *computed_as;    /* Optional. A more accurate form of a call. */
    stan_exprs known_args;     /* Of a call on a matrix: see with_known_values, */
    stan_expr *known;          /* which gives a name in those its value. */
    bool is_checked, is_callback;
    bool is_builtin;      /* A call that the checker made, which means the library's function. */
    bool is_scanned;      /* By the formula front end. A chain of comparisons shares its terms. */
    bool drops_constants; /* A call through ~, _lupdf or _lupmf. */
};

typedef enum stan_block {
    BLOCK_FUNCTIONS,
    BLOCK_DATA,
    BLOCK_TRANSFORMED_DATA,
    BLOCK_PARAMETERS,
    BLOCK_TRANSFORMED_PARAMETERS,
    BLOCK_MODEL,
    BLOCK_GENERATED_QUANTITIES,
    BLOCK_COUNT
} stan_block;

struct stan_variable {
    symbol *name;
    place where;
    stan_type type;
    stan_exprs sizes;      /* One for each dimension, the array's first. */
    const char *structure; /* Such as "simplex", or NULL. */
    stan_expr *lower, *upper, *offset, *multiplier, *initial;

    stan_block block;
    int index;            /* Within its function, or within the program. */
    bool is_top_level;    /* It outlives its block. */
    const char *fixed_as; /* Why it cannot be assigned, or NULL. */
    bool is_in_own_value; /* As in `vector[N] v = zeros_vector(rows(v))`. */
    int assignment_count;
    stan_expr *value;         /* While checking: the latest that it was given, or NULL. */
    stan_expr *final_value;   /* Optional. Of a transformed parameter, with_known_values. */
    int assignments_at_value; /* To it and to the variables of that value, until then. */
};

typedef enum stan_stmt_kind {
    STAN_DECLARE,
    STAN_ASSIGN,   /* (destination, value), with `op` if it is compound. */
    STAN_TARGET,   /* (increment). A ~ statement becomes one. */
    STAN_JACOBIAN, /* (increment) */
    STAN_EVALUATE, /* (call) */
    STAN_IF,       /* (condition) */
    STAN_FOR,      /* (first, last), or (container) */
    STAN_WHILE,
    STAN_BLOCK,
    STAN_BREAK,
    STAN_CONTINUE,
    STAN_RETURN,
    STAN_PRINT,
    STAN_REJECT,
    STAN_FATAL_ERROR,
    STAN_RELY,   /* The same as the next, for a condition that only failed arithmetic may break. */
    STAN_REQUIRE /* In the library: (condition, message...) rejects unless the condition holds. */
} stan_stmt_kind;

/* What a truncation's cumulative functions are given of the density's containers: an element for
 * each outcome, a container of that one element, or all of it once. */
typedef enum mass_arguments { MASS_OF_ELEMENTS, MASS_OF_SLICES, MASS_OF_WHOLE } mass_arguments;

struct stan_stmt {
    stan_stmt_kind kind;
    place where;
    stan_exprs args;
    stan_operator op;
    stan_variable *variable;
    stan_stmts body, otherwise;
    bool is_tilde;
    stan_expr *lower, *upper;          /* Of a truncation. */
    stan_expr *range_check, *log_mass; /* The calls that the checker makes for it. */
    mass_arguments mass_arguments;
    bool limit_moves; /* A loop's body assigns to something that its upper limit reads. */
};

struct stan_function {
    symbol *name;
    place where;
    stan_type result;
    LIST(stan_variable *) formals;
    bool has_body;
    place body_start; /* A library function is parsed and checked only if it is used. */
    stan_stmts body;
    bool is_checked;
    int variable_count;
    LIST(struct instance *) instances;

    /* A generic library function has a copy for each set of types, and for each callback. */
    LIST(stan_function *) copies;
    bool is_copy;
    symbol *callback, *callback_name;
    int extra_count; /* Of the last formals, which go to the callback. */
};

enum { SYMBOL_BUCKETS = 2048 };

typedef struct stan_program {
    compilation *c;
    symbol *symbols[SYMBOL_BUCKETS];
    LIST(stan_function *) functions; /* The user's. */
    stan_stmts blocks[BLOCK_COUNT];
    int variable_count;
    const stan_expr *user_call; /* The latest to be translated in the user's text. */
    bool keeps_constants;       /* Even under ~. */
    bool has_gaps;              /* From syntax errors. */
} stan_program;

/* names.c */

symbol *intern(stan_program *program, const char *chars, size_t length);
symbol *symbol_named(stan_program *program, const char *name);
bool has_suffix(const char *name, const char *suffix);

/* "; did you mean 'x'?" with the nearest variable or function, or "" if none is near. */
const char *suggest(stan_program *program, const char *name, bool function);

extern const char *const block_names[BLOCK_COUNT];
extern const char *const operator_spellings[STAN_OPERATOR_COUNT];

static inline bool in_library(place where) {
    return where.file->is_library;
}

/* types.c */

int base_rank(stan_base base);
int type_rank(stan_type type);
bool same_type(stan_type a, stan_type b);
bool is_scalar(stan_type type);
bool is_numeric(stan_type type);
const char *type_text(compilation *c, stan_type type);

/* Equal, or the same but for a promotion from int to real. */
bool can_assign(stan_type to, stan_type from);

/* What both promote to, or STAN_UNKNOWN. */
stan_type common_type(stan_type a, stan_type b);
stan_type binary_type(stan_operator op, stan_type left, stan_type right);

#endif
