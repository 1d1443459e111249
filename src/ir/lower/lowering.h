/* An array expression lowers to a tensor: a shape, and a way to compute any one element. Loops are
 * made only where a tensor is stored or summed, so a whole statement fuses into one loop nest. */
#ifndef METRO_IR_LOWER_LOWERING_H
#define METRO_IR_LOWER_LOWERING_H

#include "ir/lower/lower.h"

typedef struct lowering lowering;
typedef struct tensor tensor;
typedef LIST(tensor *) tensor_list;

/* Whom to blame for a fault: the innermost place in the user's text, and the library function that
 * was called there. */
typedef struct origin {
    place where;
    const char *function;
    block *caller; /* Where the library was entered, or NULL. */
} origin;

typedef enum tensor_kind { TENSOR_SCALAR, TENSOR_VIEW, TENSOR_MAP, TENSOR_PRODUCT } tensor_kind;

typedef struct axis {
    instr *size;
    /* For a view. With `picks`, index i stands for picks[i], which must lie in 1..extent. */
    instr *stride, *extent;
    tensor *picks;
} axis;

struct tensor {
    tensor_kind kind;
    value_type type;
    int rank;
    axis axes[MAX_RANK];
    const char *name;
    origin origin;

    instr *scalar;

    /* A view, or with no offset a cell. Indexes count from 0 here. */
    slot *storage;
    instr *offset;
    bool is_frozen;    /* Its storage is never written again. */
    slot **size_cells; /* Of a variable that an assignment may resize. */

    /* An EXPR_MAP or a mapped call, or the two factors of a product. */
    const array_expr *expr;
    tensor_list operands;
};

/* A loop or a function that statements can jump out of. `running` is false after a jump. */
typedef struct exit_scope {
    struct exit_scope *outer; /* NULL for a function. */
    slot *running, *looping;
    slot *result, *result_sizes[MAX_RANK];
} exit_scope;

struct lowering {
    module *m;
    builder b;
    bool is_setup, is_density;
    origin origin;
    tensor **bindings;     /* By variable id. */
    ir_function **callees; /* By function id. */
    LIST(const array_function *) unlowered;
    exit_scope *exits;
    slot *point, *output;
    instr *globals_end;
};

/* tensor.c */

tensor *new_tensor(lowering *l, tensor_kind kind, value_type type, int rank);
tensor *scalar_tensor(lowering *l, instr *value);

/* A view with the last index fastest. */
tensor *dense_view(lowering *l, slot *buffer, instr *offset, int rank, instr *const *sizes);
tensor *fresh_array(lowering *l, value_type type, int rank, instr *const *sizes, instr *fill);
void sizes_of(const tensor *t, instr **sizes);
instr *count_of(lowering *l, int rank, instr *const *sizes);

instr *element_of(lowering *l, tensor *t, instr *const *index);

/* Passes over the first `count` dimensions of a view. */
tensor *inner_view(lowering *l, const tensor *view, int count, instr *const *index);

bool has_picks(const tensor *view);

/* The tensor itself if it is a view with no picks; else a copy that is. */
tensor *as_plain_view(lowering *l, tensor *t);
tensor *copy_of(lowering *l, tensor *t);
void store_all(lowering *l, const tensor *view, tensor *from, bool is_first_store);
instr *sum_of(lowering *l, tensor *t);

/* Whether computing `t` reads the storage of `view`, other than element for element. */
bool overlaps(const tensor *t, const tensor *view);

/* checks.c */
/* For a loop or a call, `what`, in which the host may stop a model that goes on too long. */
const fault_site *stopping_site(lowering *l, const char *what);

void add_check(lowering *l, instr *holds, fault_site site, int count, instr *const *shown);
void check_size(lowering *l, const char *name, int rank, instr *const *sizes);
void check_equal_sizes(lowering *l, const char *message, instr *a, instr *b);

/* Takes an index from 1 and returns it from 0. */
instr *checked_index(lowering *l, const tensor *array, instr *index, instr *size);

/* expressions.c */

/* Makes `where` the place to blame if it is in the user's text. Returns the origin to restore. */
origin enter_place(lowering *l, place where);
tensor *lower_expr(lowering *l, const array_expr *expr);
instr *lower_scalar(lowering *l, const array_expr *expr);
instr *lower_condition(lowering *l, const array_expr *expr);
void lower_sizes(lowering *l, const char *name, expr_list args, int first, instr **sizes);
instr *apply_map(lowering *l, const array_expr *expr, instr **args);

/* The storage that a variable, under any subscripts, stands for. */
tensor *lower_place(lowering *l, const array_expr *expr);

/* calls.c */

/* NULL for a function with no result. */
tensor *lower_call(lowering *l, const array_function *function, tensor_list args);
void lower_called_functions(lowering *l);

/* A result that one of several branches will give: open_result, give_result in each, take_result.
 */
void open_result(lowering *l, exit_scope *scope, value_type type, int rank);
void give_result(lowering *l, const exit_scope *scope, tensor *value);
tensor *take_result(lowering *l, const exit_scope *scope, int rank);

/* ode.c */

tensor *lower_ode(lowering *l, const array_expr *expr);

/* control.c */

void lower_statements(lowering *l, stmt_list statements);
bool may_return(const array_stmt *statement);

/* running_target.c: after all else. */

void keep_running_target(module *m);

/* variables.c */

tensor *binding_of(lowering *l, const array_variable *variable);
void lower_declaration(lowering *l, const array_stmt *statement);
/* At the end of the block in which the statement has declared its variable. */
void close_declaration(lowering *l, const array_stmt *statement);
void lower_assignment(lowering *l, const array_stmt *statement);
void lower_output(lowering *l, const array_stmt *statement);
void lower_description(lowering *l, const array_stmt *statement);

#endif
