/* Sufficient statistics and merged rows. */
#ifndef METRO_IR_CONDENSE_CONDENSE_H
#define METRO_IR_CONDENSE_CONDENSE_H

#include "ir/loop/ir.h"

/* Gives each sum over rows of data a second form, which runs over tables that set-up condenses from
 * those rows. The density takes that form if the tables prove short. Loops whose passes are too
 * long to be rows run each distinct pass once (passes.h). */
void condense_rows(module *m);

#endif
