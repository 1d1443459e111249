/* A log density's loop IR as flat arrays without pointers, which a memo can hold and the host can
 * interpret. */
#ifndef METRO_IR_GRAPH_LISTING_H
#define METRO_IR_GRAPH_LISTING_H

#include "ir/loop/ir.h"

/* Its operands are its arguments, as registers, and then the slots that it reads and writes. Each
 * function starts with an OP_SYSTEM that reads its formals. An OP_CALL's `number` is that step;
 * an OP_CHECK's says whether it is fatal; and a pure operation's says whether its first argument is
 * real. */
typedef struct listed_step {
    int op, result, first_operand, argument_count, slot_count;
    int end; /* The first step after its body. */
    double number;
} listed_step;

typedef struct listed_slot {
    int storage, global, is_buffer, is_real;
} listed_slot;

typedef struct listing {
    LIST(listed_step) steps;
    LIST(int) operands;
    LIST(listed_slot) slots;
    LIST(double) registers; /* Their first values, which constants keep. */
    bool has_products;      /* Of parameters, so that one may be the scale of another. */
    bool may_mix;           /* It takes logs, as of a sum of components. */
} listing;

/* After keep_parameter_part. It stays empty if it has neither of those, or if the density
 * solves an ODE. */
void list_density(listing *out, module *m);

#endif
