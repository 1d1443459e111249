/* Proves that a program gives the same answer, label for label, however its groups are numbered.
 *
 * This is type inference. An index set is a type: each axis of an array has one, and so may the
 * values of integers. Indexing, elementwise operations and tests of equality unify sets. A program
 * that does nothing else with a set, and whose loops over it have independent passes, commutes with
 * every permutation of it. Any other use makes the set ordered, as does whatever is not understood.
 * Functions, the library's too, are followed into their bodies at each call. */
#ifndef METRO_IR_SYMMETRY_PROVER_H
#define METRO_IR_SYMMETRY_PROVER_H

#include "ir/array/ir.h"

enum { NO_SET = 0, LITERAL_0 = 1, LITERAL_1 = 2 };

typedef struct value_form {
    int rank, axes[MAX_RANK];
    int member_of; /* The set that its elements belong to. They are plain numbers if it has none. */
    int count_of;  /* The set whose size it is. */
    int literal;   /* One more than its value, if that is a known whole number from 0. */
    int pass_of;   /* The `serial` of the loop whose index it is. */
} value_form;

typedef struct index_set {
    int parent;
    int size; /* As a `literal`; or -k for the need k - 1; or 0 if it is not known. */
    bool is_ordered;
    place ordered_at;
    const value_form *flattened; /* The array whose elements it counts. */
} index_set;

/* One side of an `if`, the body of a loop, or what lies outside them all. */
typedef struct branch {
    const struct branch *outer, *other_side; /* The latter is set for an `else`. */
    int whole_loop;                          /* The `serial` of a loop with no break or continue. */
    bool is_left;
} branch;

typedef struct branch_list {
    const struct branch_list *next;
    const branch *branch;
    int passes[MAX_RANK]; /* Those of the write. */
} branch_list;

/* How a loop's body has used a variable from outside. */
typedef enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_SUM, ACCESS_MIXED } access_kind;
typedef struct loop_access {
    struct loop_access *outer; /* The variable's entry for the loop around this one. */
    int serial, set;
    access_kind kind;
    opcode op;                 /* Of the sum. */
    unsigned own_axes;         /* Those that the loop's index has always been the subscript of. */
    bool is_scratch;           /* Each pass sets all of it before any other use, */
    const branch_list *set_in; /* and so far these branches have. */
} loop_access;

typedef struct open_loop {
    struct open_loop *outer;
    int serial, set;
} open_loop;

typedef struct variable_state {
    value_form form;
    int serial; /* The latest when it was declared. */
    loop_access *access;
} variable_state;

typedef struct call_frame {
    value_form result;
    bool has_result;
    open_loop *loops_outside;
} call_frame;

typedef struct prover {
    arena *pool;
    const array_program *ir;
    value_form *declared; /* By declaration. */
    LIST(index_set) sets;
    variable_state *variables;
    bool *is_running; /* By function. */
    open_loop *loops;
    call_frame *frame;
    place where; /* The latest in the user's code. */
    int serial, steps, call_depth;
    const branch *branch;
    bool is_in_check, is_trusted;
} prover;

/* An access to a variable, and for each of its axes the loop whose index is the subscript. */
typedef struct element_access {
    const array_variable *variable;
    int passes[MAX_RANK];
    int open_axes[MAX_RANK]; /* Which of the variable's axes those of the result are. */
    bool is_partial;         /* Some subscript is neither a loop's index nor a whole range. */
} element_access;

/* sets.c */
int new_index_set(prover *p, int size);
index_set *root_of_set(const prover *p, int set);
int order_set(prover *p, int set);
void unify_sets(prover *p, int first, int second);
value_form as_numbers(prover *p, value_form form);
void order_form(prover *p, value_form form);
value_form unknown_form(prover *p, int rank);
int set_up_to(prover *p, value_form size);
void overlay_axes(prover *p, value_form *onto, const value_form *form, int count);
value_form either_form(prover *p, value_form a, value_form b);
void note_user_place(prover *p, place where);

/* passes.c */
void note_access(prover *p, const element_access *at, access_kind kind, opcode op);

/* calls.c */
void declare_form(prover *p, const array_variable *variable, value_form form, bool has_value);
value_form form_of_call(prover *p, const array_expr *call);

/* expressions.c */
int set_of_range(prover *p, const array_expr *from, const array_expr *to, int axis);
value_form locate_form(prover *p, const array_expr *value, element_access *at);
value_form form_with_sizes(prover *p, expr_list sizes, int first);
value_form form_of(prover *p, const array_expr *value);

/* statements.c */
void prove_statements(prover *p, stmt_list body);

#endif
