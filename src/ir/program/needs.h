#ifndef METRO_IR_PROGRAM_NEEDS_H
#define METRO_IR_PROGRAM_NEEDS_H

#include "ir/array/ir.h"

/* Fills in each declaration's `need`. The arena has an escape. */
void survey_needs(arena *pool, array_program *ir);

#endif
