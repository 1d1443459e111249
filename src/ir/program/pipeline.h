/* From an array program to C: which passes make each entry point. */
#ifndef METRO_IR_PROGRAM_PIPELINE_H
#define METRO_IR_PROGRAM_PIPELINE_H

#include "ir/array/ir.h"
#include "ir/emit/emit.h"

typedef enum entry_kind {
    ENTRY_SETUP,
    ENTRY_PREPARE, /* The part of the density that the data decide. */
    ENTRY_WRITE,
    ENTRY_GRADIENT,
    ENTRY_GUARDED_GRADIENT, /* Slower, for the points at which the other gives NaN. */
    ENTRY_DENSITY,
    ENTRY_UNCONSTRAIN,
    ENTRY_CHOSEN_WRITE, /* For one write_choice. */
    ENTRY_COUNT
} entry_kind;

static inline bool is_density_entry(entry_kind kind) {
    return kind == ENTRY_GRADIENT || kind == ENTRY_GUARDED_GRADIENT || kind == ENTRY_DENSITY;
}

extern const char *const entry_symbols[ENTRY_COUNT];

/* Appends an entry point to the unit, using an empty module. A density must be alone in its unit,
 * whose width falls to 1 if it cannot run in lock step. Returns whether it has a loop or a
 * recursion that a NaN might keep from ending. */
bool generate_entry(c_unit *unit, module *m, const array_program *program, entry_kind kind);

/* The variables that a run keeps. */
typedef struct write_choice {
    bool *wanted; /* By declaration. */
    write_stage last_stage;
    bool has_gaps; /* Whether a derived or generated variable up to that stage is not wanted. */
    bool on_lanes;
} write_choice;

static inline bool choice_wants(const write_choice *choice, long number) {
    return number < 0 ? number >= choice->last_stage : choice->wanted[number];
}

/* The same for ENTRY_CHOSEN_WRITE, which is alone in its unit too. Neither its width nor any value
 * depends on what is wanted. At width 1 and with no gaps it is left empty: ENTRY_WRITE is as good.
 */
void generate_chosen_write(c_unit *unit, module *m, const array_program *program,
                           const write_choice *choice);

#endif
