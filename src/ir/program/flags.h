/* How much the C compiler optimises each kind of unit. */
#ifndef METRO_IR_PROGRAM_FLAGS_H
#define METRO_IR_PROGRAM_FLAGS_H

#include "toolchain/build.h"

void choose_flags(build_unit *unit, bool is_density);

#endif
