/* Loops whose passes may run in any order, and so in parts, on several threads. */
#ifndef METRO_IR_LOOP_INDEPENDENT_H
#define METRO_IR_LOOP_INDEPENDENT_H

#include "ir/loop/ir.h"

/* What such a loop uses from outside itself. */
typedef struct loop_outline {
    instr_list values;
    slot_list shared; /* Only read, or each pass has elements of its own. */
    slot_list sums;   /* Only added to. */
} loop_outline;

/* Gives an `outline` to each outermost loop that can have one. Must be the last pass. */
void outline_independent_loops(module *m);

#endif
