/* A recursion that is written in its innovations, such as a cumulative sum of steps, has a dense
 * precision in those and a sparse one in its states. So each state takes the place of its
 * innovation in the block, and a circuit turns it back. */
#ifndef METRO_IR_GAUSSIAN_STATES_H
#define METRO_IR_GAUSSIAN_STATES_H

#include "ir/gaussian/forms.h"
#include "ir/graph/circuit.h"

typedef struct state_change {
    int count;
    int *coordinates;
    circuit to_innovations; /* Its last output is the log Jacobian. */
    circuit to_states;
} state_change;

void states_build(state_change *change, arena *kept, graph *g, const density_forms *forms);

/* These change x in place. The first adds to the log Jacobian, and leaves the values that the
 * third needs. */
void states_to_innovations(const state_change *change, const circuit_ops *ops, lanes *x,
                           lanes *values, lanes *log_jacobian);
void states_from_innovations(const state_change *change, const circuit_ops *ops, lanes *x,
                             lanes *values);
void states_pull_back(const state_change *change, const circuit_ops *ops, const lanes *values,
                      lanes *adjoints, lanes *gradient);

#endif
