/* The matrix A = R R' that shapes proposals. Kernels work in the whitened coordinates R^-1 x. */
#ifndef METRO_DENSITY_PRECONDITIONER_H
#define METRO_DENSITY_PRECONDITIONER_H

#include "base/serialiser.h"
#include "lanes/ops.h"

enum { MOST_DIRECTIONS = 2 * LANES, MOST_DENSE_DIM = 5000 };

/* A form that is left open starts as dense up to the first, and may become so up to the second. */
enum { MOST_FIRST_DENSE = 64, MOST_AUTOMATIC_DENSE = 500 };

/* Dense: R = `factor`. Otherwise R = D (I + U' S U), where D = diag(scales), the `rank` rows of
 * U = `directions` are orthonormal, and S = diag(stretches) has sqrt(lambda_k) - 1. */
typedef struct preconditioner {
    const lane_ops *ops;
    metro_precondition form; /* Never METRO_PRECONDITION_AUTO. */
    bool may_change;         /* Between low rank and dense. */
    size_t dim, rank;
    double *scales;              /* For the dense form, the square roots of A's diagonal. */
    double *factor;              /* Lower triangular, by rows. */
    double *directions, *scaled; /* U, and U D. */
    double stretches[MOST_DIRECTIONS];
    const struct lane_shapes *by_lane; /* If it is set, only moving and whitening are defined. */
} preconditioner;

enum { MOST_SHAPES = 12 };

/* A preconditioner for each of some sets of lanes. */
typedef struct lane_shapes {
    size_t count;
    const preconditioner *shapes[MOST_SHAPES];
    lane_set members[MOST_SHAPES];
    lanes *work; /* 2 dim lanes. */
} lane_shapes;

/* Whether A has no structure that a kernel could use. */
static inline bool preconditioner_is_general(const preconditioner *shape) {
    return shape->factor || shape->by_lane;
}

/* A view of its scales alone. */
static inline preconditioner preconditioner_axes(const preconditioner *shape) {
    return (preconditioner){.ops = shape->ops,
                            .form = METRO_PRECONDITION_DIAG,
                            .dim = shape->dim,
                            .scales = shape->scales};
}

/* The names of the forms, by metro_precondition. */
extern const char *const precondition_names[METRO_PRECONDITION_DENSE + 1];

/* Starts as the identity. METRO_PRECONDITION_AUTO makes room for any form that it may take. */
metro_status preconditioner_open(preconditioner *shape, const lane_ops *ops,
                                 metro_precondition form, size_t dim, metro_error *error);
void preconditioner_close(preconditioner *shape);

/* Lays out its room for that form, and leaves the contents to the caller. */
void preconditioner_take_form(preconditioner *shape, metro_precondition form);

/* Makes a new preconditioner, of the other form, as like `model` as it can be without a fit. */
void preconditioner_imitate(preconditioner *shape, const preconditioner *model);

/* `shape` must have room for the model's form. */
void preconditioner_copy(preconditioner *shape, const preconditioner *model);
void preconditioner_serialise(serialiser *c, preconditioner *shape);

double preconditioner_log_volume(const preconditioner *shape); /* log det R */

/* lambda - 1, for a direction. */
static inline double preconditioner_excess(const preconditioner *shape, size_t r) {
    return shape->stretches[r] * (shape->stretches[r] + 2);
}

/* An entry of A's diagonal. */
double preconditioner_variance(const preconditioner *shape, size_t i);

/* Makes a dense preconditioner the user's matrix. */
metro_status preconditioner_set_matrix(preconditioner *shape, const double *matrix,
                                       metro_error *error);

/* R, for the dense form. */
matrix_view preconditioner_factor(const preconditioner *shape);

/* Brings `scales` up to date with `factor`. */
void preconditioner_measure_factor(preconditioner *shape);

/* Roughly, one lane's operations to move and to whiten, were there `rank` directions. */
static inline double preconditioner_cost(const preconditioner *shape, size_t rank) {
    double dim = (double)shape->dim;
    return shape->factor ? dim * dim : 2 * dim * (double)(rank ? 3 + rank : 1);
}

/* to = from + R shift. Spoils `shift`. `from` may be `to`, or NULL for 0. */
void preconditioner_move(const preconditioner *shape, const lanes *from, lanes *shift, lanes *to);

/* x = R^-1 x. */
void preconditioner_undo(const preconditioner *shape, lanes *x);

/* whitened = R' gradient. */
void preconditioner_whiten(const preconditioner *shape, const lanes *gradient, lanes *whitened);

#endif
