/* Turns the right side of an ODE into a function that the solver calls. */
#ifndef METRO_IR_ODE_ODE_H
#define METRO_IR_ODE_ODE_H

#include "ir/loop/ir.h"

/* The slots of an OP_SYSTEM: what it reads, and then what it writes. Its body has the next three as
 * formals, and loads the time and the state and stores the slope. */
enum { SYSTEM_FIRST_STATE, SYSTEM_TIMES, SYSTEM_SETTINGS, SYSTEM_PATH, SYSTEM_REACHED };
enum { SYSTEM_TIME, SYSTEM_STATE, SYSTEM_SLOPE };

/* The arguments of the call that replaces it, of which it has the first two; the slots that the
 * call reads, before those that the system shares with its caller; and those that it writes. */
enum {
    SOLVE_SIZE,
    SOLVE_TIME_COUNT,
    SOLVE_PARAMETERS,
    SOLVE_INPUT_COUNT,
    SOLVE_STATE_IS_INPUT,
    SOLVE_START_IS_INPUT,
    SOLVE_IS_FORCED,
    SOLVE_ARGUMENTS
};
enum { SOLVE_FIRST_STATE, SOLVE_TIMES, SOLVE_SETTINGS, SOLVE_INPUTS, SOLVE_FIRST_SHARED };
enum { SOLVE_SOLUTION, SOLVE_DERIVATIVES, SOLVE_REACHED };

/* Replaces each OP_SYSTEM. After simplify, which has moved out of it what time does not change. */
void outline_systems(module *m);

#endif
