#ifndef METRO_IR_EMIT_EMITTER_H
#define METRO_IR_EMIT_EMITTER_H

#include "ir/emit/emit.h"

typedef struct pending_piece {
    const instr *first;
    bool is_masked;
} pending_piece;

typedef struct emitter {
    c_unit *unit;
    module *m;
    const char *symbol;
    int mask;                   /* The id of the mask of the running lanes, or 0 when all run. */
    bool shares;                /* Whether names that pieces share are fields of `shared`. */
    bool is_divided;            /* Whether its functions may go to different objects. */
    LIST(pending_piece) pieces; /* Called, but not yet defined. */
} emitter;

/* Appends a pattern. Each % takes one argument:
 *   %d int        %s string      %r double
 *   %v a value, as it is         %l a value, as a vector
 *   %t a value's C type          %T a slot's C type
 *   %n a slot's name             %e the element that a load or a store touches
 *   %= a value with "=", at its definition
 * and %m, which takes none, is the mask of the running lanes. */
void put(emitter *e, const char *pattern, ...);

static inline bool on_lanes(const emitter *e, bool varying) {
    return varying && e->unit->width > 1;
}

/* The C expression of a pure instruction. */
void put_pure(emitter *e, const instr *i);

bool is_inline_on_lanes(const emitter *e, const instr *i);

/* How many vectors lie between a buffer's elements. */
int element_step(const emitter *e, const slot *buffer);

/* lane_by_lane.c: false for an instruction that needs no such form. */
bool put_lane_by_lane(emitter *e, const instr *i);

/* statements.c */
int number_site(emitter *e, const instr *i);
void put_instruction(emitter *e, const instr *i);
void put_block(emitter *e, const block *body);
void put_declaration(emitter *e, const slot *s);

/* prologue.c */
void put_prologue(emitter *e);

/* objects.c */
void divide_among_objects(emitter *e);
const char *linkage(const emitter *e); /* Of any function but the entry. */
/* These go around the definition of each function. */
void open_definition(emitter *e);
void close_definition(emitter *e);

/* functions.c */
void put_entry_locals(emitter *e);
/* Those locals, and the data, the point and the result. */
void put_outer_buffers(emitter *e);
void put_state(emitter *e);
void put_state_into_frame(emitter *e);
void put_state_from_frame(emitter *e, bool keeps_scratch);
void put_return(emitter *e);

/* pieces.c. Cuts a function if it must, and returns a bound on the values in its stack frames. */
int plan_pieces(const ir_function *function);
bool is_in_pieces(const ir_function *function);
/* The struct that a function's pieces share, and their prototypes. */
void put_pieces_declared(emitter *e, const ir_function *function);
/* At the start of the function. */
void put_shared_opened(emitter *e, const ir_function *function);
void put_piece_call(emitter *e, const instr *first);
void put_pending_pieces(emitter *e);

/* ode.c */
void put_system_opened(emitter *e, const ir_function *system);
void put_solve(emitter *e, const instr *call);

/* outlined.c */
void put_outlined_function(emitter *e, const instr *loop);
void put_outlined_call(emitter *e, const instr *loop);

#endif
