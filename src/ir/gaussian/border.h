/* The square of a long sum, as in a constraint to sum to zero, would make Q dense. So each sum gets
 * a variable s of its own, tied to the block by a Lagrange multiplier, and these form a border of
 * the sparse matrix. The block is eliminated, and a circuit solves what is left of the border. */
#ifndef METRO_IR_GAUSSIAN_BORDER_H
#define METRO_IR_GAUSSIAN_BORDER_H

#include "ir/gaussian/factor.h"
#include "ir/graph/circuit.h"

/* The circuits' inputs: the border's lower triangle, its part of r, and one more for each sum. */
enum { MOST_BORDER = 2 * MOST_LONG_SUMS, MOST_BORDER_PLACES = MOST_BORDER * (MOST_BORDER + 3) / 2 };

typedef struct matrix_border {
    int sum_count, place_count;
    int places[MOST_BORDER_PLACES];
    circuit from_noise; /* To the sums, their multipliers and the log Jacobian. */
    circuit from_sums;  /* To the multipliers. */
} matrix_border;

void border_build(matrix_border *border, arena *kept, arena *scratch, const sparse_pattern *p);

/* How one group's circuits are run. `values` and `adjoints` have room for either's gates. */
typedef struct border_work {
    const circuit_ops *ops;
    lanes *values, *adjoints;
} border_work;

/* After factorising, these complete the border's part of `f.block`. The first takes `f.noise`, and
 * adds to the log Jacobian. The second takes the sums. */
void border_to_model(const matrix_border *border, const sparse_pattern *p, factor_arrays f,
                     border_work work, lanes *log_jacobian);
void border_from_model(const matrix_border *border, const sparse_pattern *p, factor_arrays f,
                       border_work work);

/* Between the two halves of the factor's pull-back. It leaves the noise's adjoint in `f.noise`. */
void border_pull_back(const matrix_border *border, const sparse_pattern *p, factor_arrays f,
                      border_work work);

#endif
