/* The generated function that answers the solver's requests (runtime/ode/request.h). */
#ifndef METRO_IR_ODE_SYSTEM_H
#define METRO_IR_ODE_SYSTEM_H

#include "ir/ode/dependence.h"

/* What a system's body reads of the code around it, apart from the data. */
typedef struct shared_slots {
    slot_list all;
    slot_list parameters; /* Those of them that need a derivative. */
    slot_list counts;     /* For each parameter, a cell among `all` with its number of elements. */
    slot *size;           /* Also among them: the number of equations. */
} shared_slots;

/* Its inputs and outputs match the slots of a call of the solver. */
ir_function *build_system(module *m, const instr *system, const shared_slots *shared,
                          dependence depends);

#endif
