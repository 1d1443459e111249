/* The operations of the loop IR. The array IR applies the pure ones element by element. */
#ifndef METRO_IR_OPS_H
#define METRO_IR_OPS_H

#include "runtime/maths.h"

typedef enum value_type { TYPE_VOID, TYPE_BOOL, TYPE_INT, TYPE_REAL, TYPE_PRODUCT } value_type;

/* X(name, arity, result). A VOID result has the type of the last argument. */
#define CHEAP_OPS(X)                                                                               \
    X(NEG, 1, VOID)                                                                                \
    X(ADD, 2, VOID)                                                                                \
    X(SUB, 2, VOID)                                                                                \
    X(MUL, 2, VOID)                                                                                \
    X(DETACH, 1, REAL)    /* The same value, with no derivative. */                                \
    X(TANGENT, 1, REAL)   /* 0, with the derivative of its argument. */                            \
    X(ROUNDED, 1, REAL)   /* The same value, which no later sum may fuse with. */                  \
    X(ONCE, 1, REAL)      /* The same value. Set-up records it, if the data decide it. */          \
    X(DROPPABLE, 1, REAL) /* 0 if it is a constant. `partner` is around the density's call. */     \
    X(SQUARE, 1, REAL)                                                                             \
    X(ABS, 1, VOID)                                                                                \
    X(GREATER, 2, VOID) /* a > b ? a : b */                                                        \
    X(LESSER, 2, VOID)  /* a < b ? a : b */                                                        \
    X(LT, 2, BOOL)                                                                                 \
    X(LE, 2, BOOL)                                                                                 \
    X(EQ, 2, BOOL)                                                                                 \
    X(NE, 2, BOOL)                                                                                 \
    X(AND, 2, BOOL)                                                                                \
    X(OR, 2, BOOL)                                                                                 \
    X(NOT, 1, BOOL)                                                                                \
    X(SELECT, 3, VOID)                                                                             \
    X(FROM_BOOL, 1, INT)                                                                           \
    X(TO_REAL, 1, REAL)                                                                            \
    X(TO_INT, 1, INT) /* Of a whole number. */                                                     \
    X(QUOTIENT, 2, INT)

#define COSTLY_OPS(X)                                                                              \
    X(DIV, 2, REAL)                                                                                \
    X(INV, 1, REAL)                                                                                \
    X(SQRT, 1, REAL)                                                                               \
    X(LOG_SUM_EXP, 2, REAL)                                                                        \
    X(INV_LOGIT, 1, REAL)                                                                          \
    X(DECAY, 1, REAL)      /* exp(-|x|) */                                                         \
    X(LOG1P_UNIT, 1, REAL) /* Of a number in [0, 1]. */

#define OP_ENUMERATOR(name, arity, result) OP_##name,

typedef enum opcode {
    /* Pure operations: no effect, no trap, and a value that the arguments alone decide. */
    CHEAP_OPS(OP_ENUMERATOR) COSTLY_OPS(OP_ENUMERATOR) MATHS_FUNCTIONS(OP_ENUMERATOR) OP_CONSTANT,

    /* Storage. A cell takes no index. */
    OP_DECLARE,
    OP_ALLOCATE, /* (count, fill?) */
    OP_SIZED,    /* (count): the size of a buffer that a branch or a call has allocated. */
    OP_LOAD,     /* (index?) */
    OP_STORE,    /* (value, index?) */
    OP_ADD_TO,   /* (value, index?) */
    OP_TIMES,    /* (factor) into a TYPE_PRODUCT cell, whose OP_LOAD gives the product's log. */
    OP_TIMES_1P, /* (factor - 1), in [0, 1] */
    /* (matrix offset, columns, column stride, vector offset, vector stride). Reads a matrix of data
     * and a vector. Its value is a row's product with the vector, until tile_dots replaces it. */
    OP_DOT,
    /* (matrix offset, rows, columns, row stride, column stride, vector offset, vector stride).
     * Reads the matrix and the vector and writes the product; or reads the matrix and the
     * product's adjoint, and adds to the vector's. */
    OP_MULTIPLY,
    OP_MULTIPLY_BACK,
    /* (offset, size, row stride, column stride) of a matrix. Reads it and writes its factor; or
     * reads the adjoint of its `partner`'s factor, and adds to the matrix's. */
    OP_CHOLESKY,
    OP_CHOLESKY_BACK,

    /* Control. Every loop runs at least once. */
    OP_IF,    /* (condition) */
    OP_FOR,   /* (count). Its value is the index, from 0. */
    OP_WHILE, /* Repeats while the cell that it reads is true. */
    OP_CALL,  /* (how much of each input buffer the callee may read) */
    /* (size, number of times). Its body is an ODE's right side, until outline_systems (ode/ode.h).
     */
    OP_SYSTEM,
    OP_ALIVE, /* Whether the lane is wanted and not rejected. */
    OP_ANY,   /* (condition), over the lanes that are running. */

    /* Effects. */
    OP_TARGET, /* (value): adds number * value to the log density. */
    OP_READ_TARGET,
    OP_PRINT, /* (value?) with the message of `site`. */
    OP_CHECK, /* (condition, the values that the message shows...) */
    OP_DRAW,  /* (a, b): a random number. `number` is its draw_kind + DRAW_KINDS * its stream. */

    /* The tape: a stack of records that the forward sweep leaves for the reverse one. */
    OP_PUSH,  /* (fields...) */
    OP_POP,   /* The record of `partner`. */
    OP_FIELD, /* (record): its field `number`. */

    /* Values that set-up computes once, and that the density reads back in the same order. */
    OP_RECORD, /* (value) */
    OP_RECALL,

    /* Set-up condenses the rows of a likelihood into the table `number` (runtime/row_table.h). */
    OP_ADD_ROW,   /* (the fields of a row_shape): reads a buffer that holds the row. */
    OP_NOTE_PASS, /* (event, value): the table is one of passes (runtime/pass_table.h). */
    OP_CONDENSE,  /* Points the buffer that it reads at the table. Its value is the row count. */

    /* Talk with the host about the declaration `number`. */
    OP_IS_GIVEN,
    OP_IS_WANTED,
    OP_READ,    /* (shape...) */
    OP_DESCRIBE /* (shape...) */
} opcode;

#define OP_FIRST_COSTLY OP_DIV
#define OP_FIRST_MATHS OP_exp

static inline bool op_is_pure(opcode op) {
    return op < OP_CONSTANT;
}

static inline bool op_is_cheap(opcode op) {
    return op < OP_FIRST_COSTLY;
}

/* Roughly, in additions. */
static inline int op_cost(opcode op) {
    return op_is_pure(op) && !op_is_cheap(op) ? 20 : 1;
}

static inline bool op_is_ring(opcode op) {
    return op == OP_NEG || op == OP_ADD || op == OP_SUB || op == OP_MUL;
}

static inline bool op_takes_truth_value(opcode op, int argument) {
    return op == OP_AND || op == OP_OR || op == OP_NOT || (op == OP_SELECT && argument == 0);
}

int op_arity(opcode pure);
value_type op_result(opcode pure, value_type last_argument);

#endif
