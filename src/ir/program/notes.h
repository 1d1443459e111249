/* What the host needs to know of a model beside its code, on its way into or out of a memo. */
#ifndef METRO_IR_PROGRAM_NOTES_H
#define METRO_IR_PROGRAM_NOTES_H

#include "base/carrier.h"
#include "ir/array/ir.h"
#include "ir/emit/emit.h"

typedef struct notes {
    carrier bytes; /* It fails at a place that is in any file but `source`. */
    arena *pool;   /* For what is restored. It has an escape. */
    const source_file *source;
} notes;

/* The declarations and the number of globals. */
void carry_outline(notes *n, array_program *outline);

/* All but the source. */
void carry_unit(notes *n, c_unit *unit);

#endif
