#ifndef METRO_IR_SYMMETRY_SYMMETRY_H
#define METRO_IR_SYMMETRY_SYMMETRY_H

#include "ir/array/ir.h"

/* Sets `index_set` and `order_line` in the needs, one for each declaration. The arena has an
 * escape. */
void survey_symmetry(arena *pool, const array_program *ir, data_need *needs);

#endif
