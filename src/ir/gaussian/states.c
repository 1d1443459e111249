#include "ir/gaussian/states.h"

#include <math.h>
#include <string.h>

#include "lanes/ops.h"

static multiple value_of(graph *g, linear_form form) {
    multiple sum = graph_constant(0);
    for (const monomial *m = form.at; m < form.at + form.count; m++) {
        int variable = m->coordinate == OFFSET ? NODE_ONE : NODE_COORDINATES + m->coordinate;
        sum = graph_add(g, sum,
                        graph_multiply(g, (multiple){m->factor, m->node}, graph_whole(variable)));
    }
    return sum;
}

static gate_multiple *build_outputs(circuit *c, arena *kept, graph *g, const multiple *outputs,
                                    int count, bool is_differentiated) {
    bool *is_output = ARENA_ARRAY(g->pool, bool, g->nodes.count);
    const bool *is_swept = is_differentiated ? NULL : ARENA_ARRAY(g->pool, bool, g->nodes.count);
    for (int k = 0; k < count; k++)
        is_output[outputs[k].node] = true;
    const int *gate_of = circuit_build(c, kept, g, is_output, is_swept);
    gate_multiple *gates = ARENA_ARRAY(kept, gate_multiple, count);
    for (int k = 0; k < count; k++)
        gates[k] = (gate_multiple){outputs[k].factor, gate_of[outputs[k].node]};
    return gates;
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
    change->states = build_outputs(&change->to_states, kept, g, outputs, count, false);
    for (int k = 0; k < count; k++)
        outputs[k] = value_of(g, forms->states.at[k].innovation);
    outputs[count] = log_jacobian_of(g, forms);
    change->innovations = build_outputs(&change->to_innovations, kept, g, outputs, count + 1, true);
    change->log_jacobian = change->innovations[count];
}

size_t states_gate_count(const state_change *change) {
    int forth = change->to_innovations.gate_count, back = change->to_states.gate_count;
    return (size_t)(forth > back ? forth : back);
}

static void add_multiple(lanes *to, double factor, const lanes *from) {
    FOR_LANES (k)
        to->at[k] += factor * from->at[k];
}

static void put_outputs(const state_change *change, const gate_multiple *outputs,
                        const lanes *values, lanes *x) {
    for (int n = 0; n < change->count; n++) {
        lanes output = ZEROS;
        add_multiple(&output, outputs[n].factor, &values[outputs[n].gate]);
        x[change->coordinates[n]] = output;
    }
}

void states_to_innovations(const state_change *change, const circuit_ops *ops, lanes *x,
                           lanes *values, lanes *log_jacobian) {
    if (!change->count)
        return;
    ops->forward(&change->to_innovations, x, values);
    put_outputs(change, change->innovations, values, x);
    add_multiple(log_jacobian, change->log_jacobian.factor, &values[change->log_jacobian.gate]);
}

void states_from_innovations(const state_change *change, const circuit_ops *ops, lanes *x,
                             lanes *values) {
    ops->forward(&change->to_states, x, values);
    put_outputs(change, change->states, values, x);
}

void states_pull_back(const state_change *change, const circuit_ops *ops, const lanes *values,
                      lanes *adjoints, lanes *gradient) {
    if (!change->count)
        return;
    memset(adjoints, 0, (size_t)change->to_innovations.gate_count * sizeof *adjoints);
    adjoints[change->log_jacobian.gate] = lanes_of(change->log_jacobian.factor);
    for (int n = 0; n < change->count; n++) {
        lanes *own = &gradient[change->coordinates[n]];
        add_multiple(&adjoints[change->innovations[n].gate], change->innovations[n].factor, own);
        *own = ZEROS;
    }
    ops->backward(&change->to_innovations, values, adjoints, gradient);
}
