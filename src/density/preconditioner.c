#include "density/preconditioner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/matrix.h"

const char *const precondition_names[] = {"auto", "none", "diag", "lowrank", "dense"};

static size_t rows_of(metro_precondition form, size_t dim) {
    return form == METRO_PRECONDITION_DENSE     ? dim
           : form == METRO_PRECONDITION_LOWRANK ? 2 * MOST_DIRECTIONS
                                                : 0;
}

void preconditioner_take_form(preconditioner *shape, metro_precondition form) {
    double *rows = shape->scales + shape->dim;
    bool low_rank = form == METRO_PRECONDITION_LOWRANK;
    shape->form = form;
    shape->factor = form == METRO_PRECONDITION_DENSE ? rows : NULL;
    shape->directions = low_rank ? rows : NULL;
    shape->scaled = low_rank ? rows + MOST_DIRECTIONS * shape->dim : NULL;
}

static void make_identity(preconditioner *shape) {
    for (size_t i = 0; i < shape->dim; i++) {
        shape->scales[i] = 1;
        for (size_t j = 0; shape->factor && j < shape->dim; j++)
            shape->factor[i * shape->dim + j] = i == j;
    }
}

metro_status preconditioner_open(preconditioner *shape, const lane_ops *ops,
                                 metro_precondition form, size_t dim, metro_error *error) {
    if (form == METRO_PRECONDITION_DENSE && dim > MOST_DENSE_DIM)
        return fail(error, METRO_ERROR_USAGE,
                    "a dense preconditioner is limited to %d dimensions, and the target has %zu; "
                    "use lowrank",
                    MOST_DENSE_DIM, dim);
    bool may_change = form == METRO_PRECONDITION_AUTO && dim <= MOST_AUTOMATIC_DENSE;
    if (form == METRO_PRECONDITION_AUTO)
        form = dim <= MOST_FIRST_DENSE ? METRO_PRECONDITION_DENSE : METRO_PRECONDITION_LOWRANK;
    size_t rows = may_change ? dim + rows_of(METRO_PRECONDITION_LOWRANK, dim) : rows_of(form, dim);
    double *storage = calloc((1 + rows) * dim + 1, sizeof(double));
    if (!storage)
        return fail_memory(error);
    *shape = (preconditioner){.ops = ops, .may_change = may_change, .dim = dim, .scales = storage};
    preconditioner_take_form(shape, form);
    make_identity(shape);
    return METRO_OK;
}

void preconditioner_close(preconditioner *shape) {
    free(shape->scales);
}

metro_status preconditioner_set_matrix(preconditioner *shape, const double *matrix,
                                       metro_error *error) {
    size_t dim = shape->dim;
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j < i; j++) {
            double lower = matrix[i * dim + j], upper = matrix[j * dim + i];
            double size = sqrt(fabs(matrix[i * dim + i] * matrix[j * dim + j]));
            if (!(fabs(lower - upper) <= 1e-6 * size))
                return fail(error, METRO_ERROR_DATA,
                            "the preconditioner is not symmetric: row %zu, column %zu holds %g, "
                            "and row %zu, column %zu holds %g",
                            i + 1, j + 1, lower, j + 1, i + 1, upper);
        }
    }
    memcpy(shape->factor, matrix, dim * dim * sizeof *matrix);
    if (!matrix_cholesky(dim, shape->factor))
        return fail(error, METRO_ERROR_DATA, "the preconditioner is not positive definite");
    preconditioner_measure_factor(shape);
    return METRO_OK;
}

void preconditioner_measure_factor(preconditioner *shape) {
    for (size_t i = 0; i < shape->dim; i++) {
        const double *row = shape->factor + i * shape->dim;
        double variance = 0;
        for (size_t j = 0; j <= i; j++)
            variance += row[j] * row[j];
        shape->scales[i] = sqrt(variance);
    }
}

/* Of A; for the dense form, only on the diagonal. */
static double entry(const preconditioner *shape, size_t i, size_t j) {
    double sum = i == j ? shape->scales[i] * shape->scales[i] : 0;
    for (size_t r = 0; r < shape->rank; r++) {
        const double *row = shape->scaled + r * shape->dim;
        sum += preconditioner_excess(shape, r) * row[i] * row[j];
    }
    return sum;
}

double preconditioner_variance(const preconditioner *shape, size_t i) {
    return entry(shape, i, i);
}

void preconditioner_imitate(preconditioner *shape, const preconditioner *model) {
    size_t dim = shape->dim;
    memcpy(shape->scales, model->scales, dim * sizeof *shape->scales);
    if (!shape->factor)
        return;
    for (size_t i = 0; i < dim * dim; i++)
        shape->factor[i] = entry(model, i / dim, i % dim);
    if (matrix_cholesky(dim, shape->factor))
        preconditioner_measure_factor(shape);
    else
        make_identity(shape);
}

void preconditioner_serialise(serialiser *c, preconditioner *shape) {
    serialise_same(c, shape->may_change);
    if (!shape->may_change)
        serialise_same(c, shape->form);
    SERIALISE_STRUCT(c, shape, EXCEPT(shape->ops), EXCEPT(shape->scales), EXCEPT(shape->factor),
                     EXCEPT(shape->directions), EXCEPT(shape->scaled), EXCEPT(shape->by_lane));
    preconditioner_take_form(shape, shape->form);
    SERIALISE_ARRAY(c, shape->scales, shape->dim);
    SERIALISE_ARRAY(c, shape->factor, shape->dim * shape->dim);
    SERIALISE_ARRAY(c, shape->directions, shape->rank * shape->dim);
    SERIALISE_ARRAY(c, shape->scaled, shape->rank * shape->dim);
}

void preconditioner_copy(preconditioner *shape, const preconditioner *model) {
    size_t dim = model->dim;
    preconditioner_take_form(shape, model->form);
    shape->rank = model->rank;
    memcpy(shape->stretches, model->stretches, sizeof shape->stretches);
    memcpy(shape->scales, model->scales, (1 + rows_of(model->form, dim)) * dim * sizeof(double));
}

double preconditioner_log_volume(const preconditioner *shape) {
    double sum = 0;
    for (size_t i = 0; i < shape->dim; i++)
        sum += log(shape->factor ? shape->factor[i * shape->dim + i] : shape->scales[i]);
    for (size_t r = 0; r < shape->rank; r++)
        sum += log1p(shape->stretches[r]);
    return sum;
}

matrix_view preconditioner_factor(const preconditioner *shape) {
    return view_lower(shape->factor, shape->dim);
}

/* x += U' diag(weights) U x */
static void stretch(const preconditioner *shape, const double *weights, lanes *x) {
    if (!shape->rank)
        return;
    lanes along[MOST_DIRECTIONS];
    matrix_view project = view_rows(shape->directions, shape->rank, shape->dim);
    matrix_view spread = view_transposed(project);
    shape->ops->multiply(&project, x, NULL, along);
    shape->ops->scale(shape->rank, weights, along, NULL, along);
    shape->ops->multiply(&spread, along, x, x);
}

static void move_by_lane(const preconditioner *shape, const lanes *from, const lanes *shift,
                         lanes *to) {
    const lane_shapes *all = shape->by_lane;
    lanes *moved = all->work + shape->dim;
    for (size_t n = 0; n < all->count; n++) {
        if (!all->members[n])
            continue;
        preconditioner_move(all->shapes[n], from,
                            memcpy(all->work, shift, shape->dim * sizeof *shift), moved);
        shape->ops->copy_where(shape->dim, all->members[n], moved, to);
    }
}

static void whiten_by_lane(const preconditioner *shape, const lanes *gradient, lanes *whitened) {
    const lane_shapes *all = shape->by_lane;
    for (size_t n = 0; n < all->count; n++) {
        if (!all->members[n])
            continue;
        preconditioner_whiten(all->shapes[n], gradient, all->work);
        shape->ops->copy_where(shape->dim, all->members[n], all->work, whitened);
    }
}

void preconditioner_move(const preconditioner *shape, const lanes *from, lanes *shift, lanes *to) {
    if (shape->by_lane) {
        move_by_lane(shape, from, shift, to);
    } else if (shape->factor) {
        matrix_view factor = preconditioner_factor(shape);
        shape->ops->multiply(&factor, shift, from, to);
    } else {
        stretch(shape, shape->stretches, shift);
        shape->ops->scale(shape->dim, shape->scales, shift, from, to);
    }
}

void preconditioner_undo(const preconditioner *shape, lanes *x) {
    if (shape->factor) {
        shape->ops->substitute(shape->dim, shape->factor, x);
        return;
    }
    for (size_t i = 0; i < shape->dim; i++) {
        double inverse = 1 / shape->scales[i];
        FOR_LANES (k)
            x[i].at[k] *= inverse;
    }
    double weights[MOST_DIRECTIONS];
    for (size_t r = 0; r < shape->rank; r++)
        weights[r] = 1 / (1 + shape->stretches[r]) - 1;
    stretch(shape, weights, x);
}

void preconditioner_whiten(const preconditioner *shape, const lanes *gradient, lanes *whitened) {
    if (shape->by_lane) {
        whiten_by_lane(shape, gradient, whitened);
    } else if (shape->factor) {
        matrix_view transposed = view_transposed(preconditioner_factor(shape));
        shape->ops->multiply(&transposed, gradient, NULL, whitened);
    } else {
        shape->ops->scale(shape->dim, shape->scales, gradient, NULL, whitened);
        stretch(shape, shape->stretches, whitened);
    }
}
