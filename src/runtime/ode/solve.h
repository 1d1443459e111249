/* The one solver of ODEs. */
#ifndef METRO_RUNTIME_ODE_SOLVE_H
#define METRO_RUNTIME_ODE_SOLVE_H

#include "lanes/lanes.h"
#include "runtime/frame.h"

#define DECLARE_SOLVER(name, width, flags, unused)                                                 \
    model_outcome solve_ode_##name(model_frame *frame, const model_ode *ode, unsigned bits);
SIMD_LEVELS(DECLARE_SOLVER, )

#endif
