/* What each value and slot of a system, and of the functions that it calls, depends on and feeds.
 */
#ifndef METRO_IR_ODE_DEPENDENCE_H
#define METRO_IR_ODE_DEPENDENCE_H

#include "ir/loop/ir.h"

enum {
    /* It has a derivative in these. */
    SMOOTH_IN_TIME = 1,
    SMOOTH_IN_STATE = 2,
    SMOOTH_IN_PARAMETER = 4,
    SMOOTH = SMOOTH_IN_TIME | SMOOTH_IN_STATE | SMOOTH_IN_PARAMETER,
    ON_STATE = 8,     /* The state has any part in it, or in whether it is computed. */
    FEEDS_SLOPE = 16, /* In any way. */
    FEEDS_PULSE = 32  /* Smoothly, a switch or a function that can be sharp. */
};

/* By id. */
typedef struct dependence {
    int *of;
    LIST(ir_function *) callees;
    bool has_time_switch; /* A switch or a landmark that the state has no part in. */
} dependence;

/* `parameters` are the slots from outside that need a derivative. */
dependence find_dependence(module *m, const instr *system, slot_list parameters);

/* Whether its value has pieces, between which time or the state can move it. A division by
 * the state has one on each side of its pole. */
bool is_switch(const dependence *d, const instr *i);

/* Whether it is a function of time alone whose zeros or extremes may mark a pulse: time itself, a
 * sum such as t - centre, a log, a sine or a cosine. Between these and the switches, each term
 * rises or falls. */
bool is_landmark(const dependence *d, const instr *i);

#endif
