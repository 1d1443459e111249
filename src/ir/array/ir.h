/* The array IR: whole-array expressions with shapes, products, sums and densities, in structured
 * statements. It knows no source language. Arrays are rectangular, and subscripts count from 1. */
#ifndef METRO_IR_ARRAY_IR_H
#define METRO_IR_ARRAY_IR_H

#include "ir/compilation.h"
#include "ir/ops.h"
#include "target/need.h"

typedef struct array_expr array_expr;
typedef struct array_stmt array_stmt;
typedef struct array_function array_function;
typedef LIST(array_expr *) expr_list;
typedef LIST(array_stmt *) stmt_list;

typedef struct array_variable {
    const char *name;
    int id;
    value_type type; /* TYPE_INT or TYPE_REAL; truth values are integers. */
    int rank;
    bool on_parameter; /* By the source language's rules, which decide what counts as a constant. */
    bool is_reassigned; /* It is written after its declaration. */
    bool may_resize;    /* While it has no elements, it takes a value of any size. */
    int global; /* From 1: where its value is kept, with its sizes after it. 0 for a local. */
} array_variable;

typedef enum expr_kind {
    EXPR_CONSTANT,
    EXPR_VARIABLE,
    EXPR_MAP,          /* `op` on each element. Scalars are broadcast. */
    EXPR_CALL,         /* A function of scalars is mapped over arrays as `op` is. */
    EXPR_DENSITY,      /* The sum of such a mapped call. */
    EXPR_CHOOSE,       /* (condition, yes, no): only one of the two is evaluated. */
    EXPR_INDEX,        /* (array) with `subscripts`. */
    EXPR_REVERSE_AXES, /* (array): its last `number` dimensions, in the opposite order. */
    EXPR_RESHAPE,  /* (array, sizes...): the same elements, the last index fastest; flat by default.
                    */
    EXPR_REPEAT,   /* (value, sizes...): copies of it along new first dimensions. */
    EXPR_STACK,    /* (values...) of one shape, along a new first dimension. */
    EXPR_PRODUCT,  /* (a, b) of rank 1 or 2: sums over a's last and b's first dimension. */
    EXPR_CHOLESKY, /* (square matrix): its lower factor, which has a NaN if there is none. */
    /* (slope, times, relative and absolute tolerance, most steps): the solution at each time. The
     * slope is a call, whose first two arguments are the start and the first state. */
    EXPR_ODE,
    EXPR_SUM,      /* (array): of all elements. */
    EXPR_SIZE,     /* (array): of its dimension `number`, or of ALL_DIMENSIONS together. */
    EXPR_POINT,    /* (offset, sizes...): coordinates of the unconstrained point. */
    EXPR_TARGET,   /* The log density so far. */
    EXPR_DRAW,     /* (a, b): a random number of the draw_kind `number`. */
    EXPR_IS_GIVEN, /* Whether the host has a value for the declaration `number`. */
    EXPR_IS_WANTED /* Whether it wants the declaration or the write_stage `number`. */
} expr_kind;

/* A STMT_DESCRIBE of END_OF_DATA stops set-up if the data had faults. */
enum { ALL_DIMENSIONS = -1, END_OF_DATA = -1 };

/* One integer, or an array of them, in `at`; else a range, whose missing ends are the array's. */
typedef struct subscript {
    array_expr *at, *from, *to;
} subscript;

struct array_expr {
    expr_kind kind;
    value_type type;
    int rank;
    place where;
    bool on_parameter;
    expr_list args;
    double number;
    opcode op;
    array_variable *variable;
    array_function *function;
    LIST(subscript) subscripts;
    array_expr *computed_as; /* Optional. A quicker form, which only lowering looks at. */
};

typedef enum stmt_kind {
    STMT_DECLARE,  /* `variable`, of the sizes `args` if there are any, set to `value` if given. */
    STMT_READ,     /* The same, with the host's value for the declaration `number`. */
    STMT_DESCRIBE, /* Tells the host that the declaration `number` has the sizes `args`. */
    STMT_ASSIGN,   /* `destination` = `value`, which is read in full first. */
    STMT_ADD_TO,   /* A scalar `destination` += `value`. */
    STMT_TARGET,   /* Adds a scalar `value` to the log density. */
    STMT_OUTPUT,   /* Writes `value` to the output, from the offset args[0]. */
    STMT_PRINT, /* Adds the message of `site` to the model's output, with `value` if there is one.
                 */
    STMT_EVALUATE,
    STMT_REQUIRE, /* A fault at `site`, showing `args`, unless `value` holds. */
    STMT_IF,      /* `value`, `body` and `otherwise`. */
    STMT_FOR,     /* `variable` from args[0] to args[1]. */
    STMT_WHILE,
    STMT_BREAK,
    STMT_CONTINUE,
    STMT_RETURN
} stmt_kind;

struct array_stmt {
    stmt_kind kind;
    place where;
    array_variable *variable;
    array_expr *value, *destination;
    expr_list args;
    stmt_list body, otherwise;
    int number;
    fault_site site;
    bool is_jacobian; /* A STMT_TARGET that only the density runs. */
    bool limit_moves; /* A STMT_FOR whose body may change args[1]. */
};

struct array_function {
    const char *name;
    int id;
    LIST(array_variable *) formals;
    value_type type;
    int rank;
    stmt_list body;
    bool is_library;
    bool is_called; /* Rather than inlined. Recursive functions must be. */
};

typedef enum declaration_role {
    ROLE_DATA,
    ROLE_PARAMETER,
    ROLE_DERIVED,
    ROLE_GENERATED
} declaration_role;

/* `write` computes the variables of each role in turn, and may stop after any. */
typedef enum write_stage { WRITE_GENERATED = -2, WRITE_DERIVED, WRITE_PARAMETERS } write_stage;

/* A variable that the host reads or names. ir/program/notes.c must know of every pointer here. */
typedef struct declaration {
    const char *name;
    place where;
    declaration_role role;
    value_type type;
    int rank;
    data_need need; /* But for its name. */
} declaration;

/* Globals for the host: the number of unconstrained coordinates, which the front end sets, and of
 * the operations in one evaluation; and the tables of condensed rows. */
enum { MAX_TABLES = 64 };
enum { GLOBAL_DIM = 1, GLOBAL_COST, GLOBAL_TABLES, HOST_GLOBAL_COUNT = GLOBAL_COST + MAX_TABLES };

/* The output of `unconstrain`: the number of the declaration that it has reached, by how much that
 * one misses its bounds, and then the point. */
enum { GIVEN_DECLARATION, GIVEN_EXCESS, GIVEN_COORDINATES };

typedef struct array_program {
    stmt_list setup;       /* Reads the data, computes globals, and describes the columns. */
    stmt_list density;     /* Adds up the log density at the point. */
    stmt_list write;       /* Outputs the columns for the point. */
    stmt_list unconstrain; /* Outputs the coordinates of the parameters that are given. */
    LIST(declaration) declarations;
    int variable_count, function_count, global_count;
    bool prints;
} array_program;

/* Building: build.c */

typedef struct array_builder {
    compilation *c;
    array_program *program;
    stmt_list *into;
    place where;
} array_builder;

array_variable *array_new_variable(array_builder *b, const char *name, value_type type, int rank);
void array_make_global(array_builder *b, array_variable *variable);

array_expr *array_node(array_builder *b, expr_kind kind, value_type type, int rank);
array_expr *array_with(array_builder *b, array_expr *node, array_expr *argument);
array_expr *array_with_all(array_builder *b, array_expr *node, expr_list arguments);
array_expr *array_real(array_builder *b, double number);
array_expr *array_int(array_builder *b, double number);
array_expr *array_use(array_builder *b, array_variable *variable);
array_expr *array_as(array_builder *b, value_type type, array_expr *value);

/* Promotes integers where `op` or another argument needs reals. */
array_expr *array_map(array_builder *b, opcode op, array_expr *const *args);
#define MAP(b, name, ...) array_map(b, OP_##name, (array_expr *const[]){__VA_ARGS__})

array_expr *array_choose(array_builder *b, array_expr *condition, array_expr *yes, array_expr *no);
array_expr *array_call(array_builder *b, array_function *function, expr_list args);
array_expr *array_element(array_builder *b, array_expr *array, array_expr *index);
array_expr *array_size(array_builder *b, array_expr *array, int dimension);
array_expr *array_reverse_axes(array_builder *b, array_expr *array, int count);
array_expr *array_sum(array_builder *b, array_expr *array);

array_stmt *array_statement(array_builder *b, stmt_kind kind, array_expr *value);

/* Declares a variable with this value, and returns a use of it. */
array_expr *array_let(array_builder *b, const char *name, array_expr *value);
void array_assign(array_builder *b, stmt_kind kind, array_expr *destination, array_expr *value);

bool array_is_truth_value(const array_expr *value);

/* drop_constants.c: marks in a log density's result the terms that no parameter enters. */
void drop_constant_terms(array_builder *b, array_function *density);

#endif
