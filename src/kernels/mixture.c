#include "kernels/mixture.h"

#include <math.h>
#include <string.h>

#include "base/matrix.h"

static matrix_view lower_view(const double *at, size_t dim) {
    matrix_view view = view_rows(at, dim, dim);
    view.shape = MATRIX_LOWER;
    return view;
}

bool component_set(component *part, size_t dim, double freedom, const double *centre,
                   double *scale) {
    if (!matrix_cholesky(dim, scale))
        return false;
    memcpy(part->values, centre, dim * sizeof *centre);
    memcpy(part->values + dim, scale, dim * dim * sizeof *scale);
    matrix_invert_lower(dim, scale, part->values + dim + dim * dim);
    int sign;
    part->freedom = freedom;
    part->log_height = lgamma_r((freedom + (double)dim) / 2, &sign) - lgamma_r(freedom / 2, &sign) -
                       (double)dim / 2 * log(freedom * M_PI);
    for (size_t i = 0; i < dim; i++)
        part->log_height -= log(scale[i * dim + i]);
    return true;
}

lanes mixture_whiten(const t_mixture *parts, size_t index, const lanes *x, lanes *work) {
    size_t dim = parts->dim;
    const double *centre = mixture_component(parts, index)->values;
    lanes squared, *offset = work + dim;
    for (size_t i = 0; i < dim; i++) {
        FOR_LANES (k)
            offset[i].at[k] = x[i].at[k] - centre[i];
    }
    matrix_view inverse = lower_view(centre + dim + dim * dim, dim);
    parts->ops->multiply(&inverse, offset, NULL, work);
    parts->ops->dot(dim, work, work, &squared);
    return squared;
}

/* log t(x) = log t(centre) - (freedom + dim) / 2 log(1 + r^2 / freedom). */
static lanes log_term(const t_mixture *parts, size_t index, const lanes *x, lanes *work) {
    const component *part = mixture_component(parts, index);
    lanes term = mixture_whiten(parts, index, x, work);
    FOR_LANES (k)
        term.at[k] = 1 + term.at[k] / part->freedom;
    parts->ops->log(1, &term, &term);
    double height = log(part->weight) + part->log_height;
    FOR_LANES (k)
        term.at[k] = height - (part->freedom + (double)parts->dim) / 2 * term.at[k];
    return term;
}

lanes mixture_log_density(const t_mixture *parts, const lanes *x, lanes *log_terms, lanes *work) {
    lanes greatest = lanes_of(-INFINITY), sum = ZEROS;
    for (size_t c = 0; c < parts->count; c++) {
        log_terms[c] = log_term(parts, c, x, work);
        parts->ops->copy_where(1, parts->ops->less(&greatest, &log_terms[c]), &log_terms[c],
                               &greatest);
    }
    for (size_t c = 0; c < parts->count; c++) {
        lanes share;
        FOR_LANES (k)
            share.at[k] = log_terms[c].at[k] - greatest.at[k];
        parts->ops->exp(1, &share, &share);
        FOR_LANES (k)
            sum.at[k] += share.at[k];
    }
    parts->ops->log(1, &sum, &sum);
    FOR_LANES (k)
        sum.at[k] += greatest.at[k];
    return sum;
}

/* x = centre + L z sqrt(freedom / chi^2). */
static void draw_component(const t_mixture *parts, const component *part, const lanes *normals,
                           lanes *x) {
    size_t dim = parts->dim;
    lanes stretch;
    parts->ops->dot((size_t)part->freedom, normals + dim, normals + dim, &stretch);
    FOR_LANES (k)
        stretch.at[k] = sqrt(part->freedom / stretch.at[k]);
    matrix_view factor = lower_view(part->values + dim, dim);
    parts->ops->multiply(&factor, normals, NULL, x);
    for (size_t i = 0; i < dim; i++) {
        FOR_LANES (k)
            x[i].at[k] = part->values[i] + stretch.at[k] * x[i].at[k];
    }
}

void mixture_draw(const t_mixture *parts, const lanes *choice, const lanes *normals, lanes *x,
                  lanes *work) {
    lane_set left = ALL_LANES;
    double covered = 0;
    for (size_t c = 0; left; c++) {
        const component *part = mixture_component(parts, c);
        covered += part->weight;
        lanes limit = lanes_of(c + 1 < parts->count ? covered : INFINITY);
        lane_set chosen = left & parts->ops->less(choice, &limit);
        if (!chosen)
            continue;
        draw_component(parts, part, normals, work);
        parts->ops->copy_where(parts->dim, chosen, work, x);
        left &= ~chosen;
    }
}
