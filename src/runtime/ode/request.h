/* What the solver asks of a system y' = f(t, y; parameters). The generated function gets the
 * address of each field. A field holds lanes unless it is said to be an integer or plain. */
#ifndef METRO_RUNTIME_ODE_REQUEST_H
#define METRO_RUNTIME_ODE_REQUEST_H

/* A switch is an operation of f that has pieces, such as a comparison or a floor. A signature is a
 * weighted sum of the pieces that were taken, so it changes where any switch does. A switch's gap
 * is smooth, and is 0 where the piece changes. */
typedef enum ode_field {
    ODE_TIME,
    ODE_STATE,
    ODE_SLOPE,      /* Receives f. */
    ODE_REPORT,     /* Receives the signatures, or what is asked about a gap. */
    ODE_DIRECTIONS, /* An integer: how many derivatives to take. */
    ODE_STATE_TANGENTS,
    ODE_TIME_TANGENTS,
    ODE_SEEDS,           /* Plain: parameter q has the tangent seeds[q - d] in direction d. */
    ODE_RESULT_TANGENTS, /* Receives, for each direction, the tangents of f or that of the gap. */
    ODE_WANTS_GAP,       /* An integer: whether a gap is asked for, in place of f. */
    ODE_POSITION,        /* Of that switch, from 0, in the order that they are met. */
    ODE_FIELD_COUNT
} ode_field;

typedef enum ode_report_item {
    ODE_TIME_SIGNATURE,    /* Of the switches that the state has no part in. */
    ODE_STATE_SIGNATURE,   /* Of the others. */
    ODE_EARLIER_SIGNATURE, /* Of all before ODE_POSITION. */
    ODE_SWITCH_COUNT,
    ODE_GAP,
    ODE_REPORT_SIZE
} ode_report_item;

/* The reals that the solver is given, beside the first state and the times. */
typedef enum ode_setting {
    ODE_START,
    ODE_RELATIVE_TOLERANCE,
    ODE_ABSOLUTE_TOLERANCE,
    ODE_MOST_STEPS,
    ODE_SETTING_COUNT
} ode_setting;

#endif
