/* What the host needs to know of a model beside its code, on its way into or out of a memo. */
#ifndef METRO_IR_PROGRAM_NOTES_H
#define METRO_IR_PROGRAM_NOTES_H

#include "base/serialiser.h"
#include "ir/array/ir.h"
#include "ir/emit/emit.h"

typedef struct notes {
    serialiser bytes; /* It fails at a place that is in none of the compilation's sources. */
    compilation *c;   /* What is restored goes in its arena, which has an escape. */
} notes;

/* The declarations and the number of globals. */
void serialise_outline(notes *n, array_program *outline);

/* Its width and its sites. */
void serialise_unit(notes *n, c_unit *unit);

#endif
