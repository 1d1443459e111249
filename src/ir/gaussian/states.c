#include "ir/gaussian/states.h"

#include <math.h>
#include <string.h>

#include "lanes/ops.h"

static multiple value_of(graph *g, linear_form form, const multiple *partial_sums) {
    multiple sum = graph_constant(0);
    FOR_MONOMIALS (m, form) {
        multiple variable = m->coordinate == OFFSET  ? graph_constant(1)
                            : m->coordinate < g->dim ? graph_whole(NODE_COORDINATES + m->coordinate)
                                                     : partial_sums[m->coordinate - g->dim];
        sum = graph_add(g, sum, graph_multiply(g, (multiple){m->factor, m->node}, variable));
    }
    return sum;
}

/* Most states share their innovation's coefficient, and so one log. */
static multiple log_jacobian_of(graph *g, const density_forms *forms) {
    multiple sum = graph_constant(0), run = sum;
    double constant = 0;
    for (int k = 0; k < forms->states.count; k++) {
        multiple coefficient = forms->states.at[k].coefficient,
                 whole = graph_whole(coefficient.node);
        multiple size = graph_apply(g, OP_ABS, &whole), term = graph_apply(g, OP_log, &size);
        constant += log(fabs(coefficient.factor));
        if (term.node != run.node)
            sum = graph_add(g, sum, run);
        run = term.node == run.node ? graph_add(g, run, term) : term;
    }
    return graph_scaled(graph_add(g, graph_add(g, sum, run), graph_constant(constant)), -1);
}

void states_build(state_change *change, arena *kept, graph *g, const density_forms *forms) {
    const int count = change->count = forms->states.count;
    if (!count)
        return;
    multiple *outputs = ARENA_ARRAY(g->pool, multiple, count + 1);
    change->coordinates = ARENA_ARRAY(kept, int, count);
    for (int k = 0; k < count; k++) {
        change->coordinates[k] = forms->states.at[k].coordinate;
        outputs[k] = graph_whole(forms->states.at[k].node);
    }
    circuit_of_outputs(&change->to_states, kept, g, outputs, count, false);
    multiple *partial_sums = ARENA_ARRAY(g->pool, multiple, forms->partial_sums.count);
    for (int k = 0; k < forms->partial_sums.count; k++)
        partial_sums[k] = value_of(g, forms->partial_sums.at[k], partial_sums);
    for (int k = 0; k < count; k++)
        outputs[k] = value_of(g, forms->states.at[k].innovation, partial_sums);
    outputs[count] = log_jacobian_of(g, forms);
    circuit_of_outputs(&change->to_innovations, kept, g, outputs, count + 1, true);
}

static void run_in_place(const state_change *change, const circuit *c, const circuit_ops *ops,
                         lanes *x, lanes *values) {
    ops->forward(c, x, values);
    for (int n = 0; n < change->count; n++)
        circuit_get(c, n, values, &x[change->coordinates[n]]);
}

void states_to_innovations(const state_change *change, const circuit_ops *ops, lanes *x,
                           lanes *values, lanes *log_jacobian) {
    if (!change->count)
        return;
    run_in_place(change, &change->to_innovations, ops, x, values);
    circuit_add_to(&change->to_innovations, change->count, values, log_jacobian);
}

void states_from_innovations(const state_change *change, const circuit_ops *ops, lanes *x,
                             lanes *values) {
    run_in_place(change, &change->to_states, ops, x, values);
}

void states_pull_back(const state_change *change, const circuit_ops *ops, const lanes *values,
                      lanes *adjoints, lanes *gradient) {
    if (!change->count)
        return;
    memset(adjoints, 0, (size_t)change->to_innovations.gate_count * sizeof *adjoints);
    circuit_seed(&change->to_innovations, change->count, &ONES, adjoints);
    for (int n = 0; n < change->count; n++) {
        lanes *own = &gradient[change->coordinates[n]];
        circuit_seed(&change->to_innovations, n, own, adjoints);
        *own = ZEROS;
    }
    ops->backward(&change->to_innovations, values, adjoints, gradient);
}
