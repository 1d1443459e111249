/* From the array IR to the loop IR. */
#ifndef METRO_IR_LOWER_LOWER_H
#define METRO_IR_LOWER_LOWER_H

#include "ir/array/ir.h"
#include "ir/loop/ir.h"

/* Fills an empty module with one of the program's bodies. */
void lower_to_loops(module *m, const array_program *program, const stmt_list *body);

#endif
