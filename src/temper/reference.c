#include "temper/reference.h"

#include <math.h>
#include <stdlib.h>

#include "density/student.h"

enum { FREEDOM = 4 };

/* The scale matrix is stretch^2 times the points' covariance, plus reach^2 times the identity. */
static const struct {
    double stretch, reach;
} widths[] = {[REFERENCE_FAR] = {2, 5}, [REFERENCE_NEAR] = {1.25, 0}};

static void normalise(reference *q) {
    q->log_constant = student_log_peak(q->shape.dim, FREEDOM) - ellipse_log_volume(&q->shape);
}

bool reference_open(reference *q, const lane_ops *ops, size_t dim, bool is_dense) {
    if (!ellipse_open(&q->shape, ops, dim, is_dense) || !(q->centre = lanes_alloc(dim)))
        return false;
    ellipse_scale(&q->shape, widths[REFERENCE_FAR].reach);
    normalise(q);
    return true;
}

void reference_close(reference *q) {
    ellipse_close(&q->shape);
    free(q->centre);
}

void reference_serialise(serialiser *c, reference *q) {
    ellipse_serialise(c, &q->shape);
    SERIALISE_ARRAY(c, q->centre, q->shape.dim);
    SERIALISE(c, q->log_constant);
}

void reference_fit(reference *q, const history *past, reference_width width, lanes *scatter) {
    const ensemble *all = past->all;
    const lanes minus_one = lanes_of(-1);
    for (size_t i = 0; i < all->dim; i++) {
        double mean;
        history_spread(past, SNAPSHOT_X + i, &mean);
        q->centre[i] = isfinite(mean) ? lanes_of(mean) : q->centre[i];
    }
    for (const group *chains = all->groups; chains < all->groups + all->group_count; chains++) {
        for (size_t n = 0; n < past->length; n++) {
            const lanes *x = history_at(past, chains->first_chain / LANES, n) + SNAPSHOT_X;
            all->ops->copy_where(all->dim, ALL_LANES, q->centre, chains->shift);
            all->ops->copy_where(all->dim, chains->live, x, chains->shift);
            all->ops->combine(all->dim, &ONES, chains->shift, &minus_one, q->centre, chains->shift);
            ellipse_scatter(&q->shape, chains->shift, scatter);
        }
    }
    double count = (double)(past->length * all->chains);
    ellipse_fit(&q->shape, scatter, count, pow(widths[width].stretch, 2) / count,
                pow(widths[width].reach, 2));
    normalise(q);
}

/* With z = L^-1 (x - centre), the gradient is -(nu + dim) / (nu + z.z) L'^-1 z. */
lanes reference_density(const reference *q, const lanes *x, lanes *gradient, lanes *scratch) {
    const lane_ops *ops = q->shape.ops;
    size_t dim = q->shape.dim;
    lanes *z = scratch + dim, squared, slope;
    const lanes minus_one = lanes_of(-1);
    ops->combine(dim, &ONES, x, &minus_one, q->centre, scratch);
    ellipse_whiten(&q->shape, scratch, z);
    ops->dot(dim, z, z, &squared);
    if (gradient) {
        FOR_LANES (k)
            slope.at[k] = -(FREEDOM + (double)dim) / (FREEDOM + squared.at[k]);
        ops->combine(dim, &slope, z, &ZEROS, z, z);
        ellipse_whiten_back(&q->shape, z, gradient);
    }
    return student_log_density(ops, dim, FREEDOM, q->log_constant, &squared);
}

void reference_draw(const reference *q, group *chains) {
    lanes scale = student_widening(&chains->log_uniforms, FREEDOM);
    chains->ops->sqrt(1, &scale, &scale);
    lane_stream_draw(&chains->normals, chains->noise, chains->dim);
    ellipse_multiply(&q->shape, chains->noise, chains->shift);
    chains->ops->combine(chains->dim, &ONES, q->centre, &scale, chains->shift, chains->next.x);
}
