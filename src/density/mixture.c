#include "density/mixture.h"

#include <math.h>
#include <string.h>

#include "base/matrix.h"
#include "density/student.h"

bool component_set(component *part, size_t dim, double freedom, const double *centre,
                   double *scale) {
    if (!matrix_cholesky(dim, scale))
        return false;
    memcpy(part->values, centre, dim * sizeof *centre);
    memcpy(part->values + dim, scale, dim * dim * sizeof *scale);
    matrix_invert_lower(dim, scale, part->values + dim + dim * dim);
    part->freedom = freedom;
    part->log_peak = student_log_peak(dim, freedom);
    for (size_t i = 0; i < dim; i++)
        part->log_peak -= log(scale[i * dim + i]);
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
    matrix_view inverse = view_lower(centre + dim + dim * dim, dim);
    parts->ops->multiply(&inverse, offset, NULL, work);
    parts->ops->dot(dim, work, work, &squared);
    return squared;
}

static lanes log_term(const t_mixture *parts, size_t index, const lanes *x, lanes *work) {
    const component *part = mixture_component(parts, index);
    lanes squared = mixture_whiten(parts, index, x, work);
    return student_log_density(parts->ops, parts->dim, part->freedom,
                               log(part->weight) + part->log_peak, &squared);
}

lanes shares_from_logs(const lane_ops *ops, size_t count, lanes *shares) {
    lanes greatest = lanes_of(-INFINITY), sum = ZEROS, inverse;
    for (size_t c = 0; c < count; c++)
        ops->copy_where(1, ops->less(&greatest, &shares[c]), &shares[c], &greatest);
    for (size_t c = 0; c < count; c++) {
        FOR_LANES (k)
            shares[c].at[k] -= greatest.at[k];
    }
    ops->exp(count, shares, shares);
    for (size_t c = 0; c < count; c++)
        ops->combine(1, &ONES, &sum, &ONES, &shares[c], &sum);
    FOR_LANES (k)
        inverse.at[k] = 1 / sum.at[k];
    ops->combine(count, &inverse, shares, &ZEROS, shares, shares);
    ops->log(1, &sum, &sum);
    ops->combine(1, &ONES, &sum, &ONES, &greatest, &sum);
    return sum;
}

lanes mixture_log_density(const t_mixture *parts, const lanes *x, lanes *shares, lanes *work) {
    for (size_t c = 0; c < parts->count; c++)
        shares[c] = log_term(parts, c, x, work);
    return shares_from_logs(parts->ops, parts->count, shares);
}

/* Sets `work` to centre + kept (from - centre) + sqrt(1 - kept^2) s L z. The hidden scale s has
 * s^2 = freedom / chi^2(freedom) or, given the point, (freedom + r^2) / chi^2(freedom + dim). */
static void draw_component(const t_mixture *parts, size_t index, const mixture_move *how,
                           lanes *work) {
    const component *part = mixture_component(parts, index);
    size_t dim = parts->dim;
    const lanes *rest = how->normals + dim;
    lanes stretch, squared = how->from ? mixture_whiten(parts, index, how->from, work) : ZEROS;
    parts->ops->dot((size_t)part->freedom + (how->from ? dim : 0), rest, rest, &stretch);
    double fresh = 1 - how->kept * how->kept;
    FOR_LANES (k)
        stretch.at[k] = sqrt(fresh * (part->freedom + squared.at[k]) / stretch.at[k]);
    matrix_view factor = view_lower(part->values + dim, dim);
    parts->ops->multiply(&factor, how->normals, NULL, work);
    for (size_t i = 0; i < dim; i++) {
        FOR_LANES (k) {
            double offset = how->from ? how->kept * (how->from[i].at[k] - part->values[i]) : 0;
            work[i].at[k] = part->values[i] + offset + stretch.at[k] * work[i].at[k];
        }
    }
}

void mixture_draw(const t_mixture *parts, const mixture_move *how, lanes *x, lanes *work) {
    lane_set left = ALL_LANES;
    lanes covered = ZEROS;
    for (size_t c = 0; left; c++) {
        lanes chance = how->from ? how->shares[c] : lanes_of(mixture_component(parts, c)->weight);
        parts->ops->combine(1, &ONES, &covered, &ONES, &chance, &covered);
        lane_set chosen = c + 1 < parts->count ? parts->ops->less(&how->choice, &covered) : left;
        if (chosen & left) {
            draw_component(parts, c, how, work);
            parts->ops->copy_where(parts->dim, chosen & left, work, x);
        }
        left &= ~chosen;
    }
}
