/* Q = L D L' on lanes, the map u = Q^-1 r + L^-T D^-1/2 z, and their adjoints. */
#ifndef METRO_IR_GAUSSIAN_FACTOR_H
#define METRO_IR_GAUSSIAN_FACTOR_H

#include "ir/gaussian/pattern.h"

typedef struct entry_run {
    int left, right, end;
} entry_run;

/* The entries of Q and r, in runs that multiply one product of two gates of a circuit. */
typedef struct assembly {
    int run_count;
    entry_run *runs;
    int *places; /* These two are by entry. */
    double *constants;
} assembly;

/* Arrays for one group. `places` and `adjoints` are laid out by the pattern, and the rest are in
 * the order of elimination. */
typedef struct factor_arrays {
    lanes *places, *adjoints;
    lanes *scales; /* D^-1/2 */
    lanes *block;  /* u, and then the border */
    lanes *noise;  /* For each long sum; see border.c. */
} factor_arrays;

typedef struct factor_ops {
    /* Adds `weight` times the entries to the places. */
    void (*assemble)(const assembly *a, const lanes *weight, const lanes *values, factor_arrays f);
    /* Leaves L and L^-1 r in the places, and spoils the adjoints. Returns the lanes in which a
     * pivot was lost to rounding.
     */
    lane_set (*factorise)(const sparse_pattern *p, factor_arrays f, lanes *log_jacobian);
    /* These write only the block's coordinates. The first returns the lanes in which some u_i is
     * too large for z_i to move it. */
    lane_set (*to_model)(const sparse_pattern *p, factor_arrays f, const lanes *x, lanes *model_x);
    void (*from_model)(const sparse_pattern *p, factor_arrays f, const lanes *model_x, lanes *x);
    /* For a border. The first fills in the sums' part of `block`, before factorising. */
    void (*find_sums)(const sparse_pattern *p, factor_arrays f, const lanes *model_x);
    void (*find_noise)(const sparse_pattern *p, factor_arrays f, const lanes *x);
    /* After to_model, these turn the gradient in u into that in z, and find the places' adjoints,
     * for the log density with the log Jacobian. The first leaves the adjoints of the border's
     * values in those of r, and the second needs those of its places. */
    void (*solve_back)(const sparse_pattern *p, factor_arrays f, lanes *gradient);
    void (*factorise_back)(const sparse_pattern *p, factor_arrays f, const lanes *x,
                           lanes *gradient);
    /* Adds to the gates' adjoints, and sets the weight's unless that is NULL. */
    void (*assemble_back)(const assembly *a, const lanes *weight, const lanes *values,
                          factor_arrays f, lanes *gate_adjoints, lanes *weight_adjoint);
} factor_ops;

SIMD_DECLARE(factor_ops, factor_op_table);

#endif
