/* Q = L D L' on lanes, the map u = Q^-1 r + L^-T D^-1/2 z, and their adjoints. */
#ifndef METRO_IR_GAUSSIAN_FACTOR_H
#define METRO_IR_GAUSSIAN_FACTOR_H

#include "ir/gaussian/pattern.h"

/* The entries of Q and r, in runs that multiply one gate of a circuit. */
typedef struct assembly {
    int run_count;
    int *gates, *ends;
    int *places; /* These two are by entry. */
    double *constants;
} assembly;

/* Arrays for one group. `places` and `adjoints` are laid out by the pattern, and the rest are in
 * the order of elimination. */
typedef struct factor_arrays {
    lanes *places, *adjoints;
    lanes *scales; /* D^-1/2 */
    lanes *block;  /* u */
} factor_arrays;

typedef struct factor_ops {
    void (*assemble)(const assembly *a, const sparse_pattern *p, const lanes *values,
                     factor_arrays f);
    /* Leaves L and L^-1 r in the places. Returns the lanes in which a pivot was lost to rounding.
     */
    lane_set (*factorise)(const sparse_pattern *p, factor_arrays f, lanes *log_jacobian);
    /* These write only the block's coordinates. The first returns the lanes in which some u_i is
     * too large for z_i to move it. */
    lane_set (*to_model)(const sparse_pattern *p, factor_arrays f, const lanes *x, lanes *model_x);
    void (*from_model)(const sparse_pattern *p, factor_arrays f, const lanes *model_x, lanes *x);
    /* After to_model: turns the gradient in u into that in z, and finds the places' adjoints, for
     * the log density with the log Jacobian. */
    void (*pull_back)(const sparse_pattern *p, factor_arrays f, const lanes *x, lanes *gradient);
    void (*assemble_back)(const assembly *a, const lanes *values, factor_arrays f,
                          lanes *gate_adjoints);
} factor_ops;

SIMD_DECLARE(factor_ops, factor_op_table);

#endif
