#include "temper/ellipse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "adapt/cloud.h"
#include "base/matrix.h"

static size_t diagonal_at(const ellipse *e, size_t i) {
    return e->is_dense ? i * (e->dim + 1) : i;
}

/* The third part of the memory is for a fit that may fail. */
bool ellipse_open(ellipse *e, const lane_ops *ops, size_t dim, bool is_dense) {
    *e = (ellipse){.ops = ops, .dim = dim, .is_dense = is_dense};
    if (!(e->factor = calloc(3 * ellipse_size(e), sizeof(double))))
        return false;
    e->inverse = e->factor + ellipse_size(e);
    for (size_t i = 0; i < dim; i++)
        e->factor[diagonal_at(e, i)] = e->inverse[diagonal_at(e, i)] = 1;
    return true;
}

void ellipse_close(ellipse *e) {
    free(e->factor);
}

void ellipse_serialise(serialiser *c, ellipse *e) {
    SERIALISE_ARRAY(c, e->factor, 2 * ellipse_size(e));
}

static void apply(const ellipse *e, const double *matrix, bool transposed, const lanes *x,
                  lanes *out) {
    matrix_view view = view_lower(matrix, e->dim);
    view = transposed ? view_transposed(view) : view;
    if (e->is_dense)
        e->ops->multiply(&view, x, NULL, out);
    else
        e->ops->scale(e->dim, matrix, x, NULL, out);
}

void ellipse_multiply(const ellipse *e, const lanes *x, lanes *out) {
    apply(e, e->factor, false, x, out);
}

void ellipse_whiten(const ellipse *e, const lanes *x, lanes *out) {
    apply(e, e->inverse, false, x, out);
}

void ellipse_whiten_back(const ellipse *e, const lanes *x, lanes *out) {
    apply(e, e->inverse, true, x, out);
}

double ellipse_log_volume(const ellipse *e) {
    double sum = 0;
    for (size_t i = 0; i < e->dim; i++)
        sum += log(e->factor[diagonal_at(e, i)]);
    return sum;
}

void ellipse_scatter(const ellipse *e, const lanes *v, lanes *scatter) {
    for (size_t i = 0; i < e->dim; i++) {
        size_t first = e->is_dense ? 0 : i;
        lanes *row = scatter + diagonal_at(e, i) - (i - first);
        e->ops->combine(i + 1 - first, &v[i], v + first, &ONES, row, row);
    }
}

static void invert(ellipse *e) {
    if (e->is_dense)
        matrix_invert_lower(e->dim, e->factor, e->inverse);
    for (size_t i = 0; !e->is_dense && i < e->dim; i++)
        e->inverse[i] = 1 / e->factor[i];
}

/* The diagonal is raised a little, which matters only if there were few vectors. */
bool ellipse_fit(ellipse *e, lanes *scatter, double count, double factor, double floor) {
    size_t size = ellipse_size(e);
    double *trial = memset(e->inverse + size, 0, size * sizeof *trial);
    for (size_t at = 0; at < size; at++) {
        FOR_LANES (k)
            trial[at] += factor * scatter[at].at[k];
    }
    memset(scatter, 0, size * sizeof *scatter);
    bool is_sound = true;
    for (size_t i = 0; i < e->dim; i++) {
        double *entry = &trial[diagonal_at(e, i)];
        *entry = *entry * (1 + (e->is_dense ? pow((double)e->dim / count, 2) : 0)) + floor;
        is_sound &= sane_scale(sqrt(*entry));
        *entry = e->is_dense ? *entry : sqrt(*entry);
    }
    if (!is_sound || (e->is_dense && !matrix_cholesky(e->dim, trial)))
        return false;
    memcpy(e->factor, trial, size * sizeof *trial);
    invert(e);
    return true;
}

void ellipse_scale(ellipse *e, double factor) {
    for (size_t at = 0; at < ellipse_size(e); at++)
        e->factor[at] *= factor;
    invert(e);
}
