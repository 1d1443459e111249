/* What the targets for Stan and for formulas share. */
#ifndef METRO_FUZZ_TRANSLATE_H
#define METRO_FUZZ_TRANSLATE_H

#include "ir/program/program.h"

/* Takes an input through every pass, to the C of each entry point. With METRO_FUZZ_PRINT set, that
 * goes to standard output. False if the input is refused. */
bool fuzz_translate(front_end *translate, const void *input);

#endif
