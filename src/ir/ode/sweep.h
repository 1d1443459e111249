/* A sweep is one copy of a system's body, and of the functions that it calls. It may carry a
 * tangent beside each value, and may keep a record of the switches. */
#ifndef METRO_IR_ODE_SWEEP_H
#define METRO_IR_ODE_SWEEP_H

#include "ir/ode/dependence.h"
#include "runtime/ode/request.h"

typedef enum sweep_kind {
    SWEEP_SLOPE,   /* f and its signatures. */
    SWEEP_TANGENT, /* A derivative of f. */
    SWEEP_GAP      /* One switch's gap, and a derivative of it. */
} sweep_kind;

/* The cells of the record: the items of the report, and then these. */
enum {
    RECORD_GAP_TANGENT = ODE_REPORT_SIZE,
    RECORD_WEIGHT,
    RECORD_TIME_WEIGHT,
    RECORD_POSITION,
    RECORD_SIZE
};

/* Where the tangents of a slot are. They may be `count` elements of a longer buffer, from `offset`.
 */
typedef struct tangent_slot {
    slot *storage;
    instr *offset, *count;
} tangent_slot;

typedef struct sweep {
    module *m;
    const dependence *depends;
    sweep_kind kind;
    const slot *slope;
    /* By the ids of the originals. No tangent stands for 0. */
    instr **tangents;
    tangent_slot *slot_tangents;
    ir_function **callees;
    slot *record[RECORD_SIZE];
} sweep;

/* sweep.c. The slots from outside the body must have their copies and tangents first. */
sweep new_sweep(module *m, const dependence *depends, sweep_kind kind, const slot *slope);
void copy_system(sweep *s, builder *b, const block *body);

/* tangents.c */
bool has_tangent(const sweep *s, int id);
instr *tangent_or_zero(const sweep *s, builder *b, const instr *value);
/* A whole slot with the tangents of `of`, which is read up to `reach` if it has none. */
slot *whole_tangents(const sweep *s, builder *b, const slot *of, instr *reach);
/* After i has been copied. */
void add_tangent(sweep *s, builder *b, const instr *i);

/* switches.c */
void open_record(sweep *s, builder *b, instr *position);
void record_switch(sweep *s, builder *b, const instr *i);

#endif
