#include "temper/reference.h"

#include <math.h>
#include <stdlib.h>

#include "density/student.h"

enum { FREEDOM = 4, MOST_DENSE = 200 };

/* The scale matrix is spread^2 times the points' covariance, plus reach^2 times the identity. */
static const struct {
    double spread, reach;
} widths[] = {[REFERENCE_FAR] = {2, 5}, [REFERENCE_NEAR] = {1.25, 0}};

static void normalise(reference *q) {
    q->log_constant =
        student_log_peak(q->whitener.dim, FREEDOM) + preconditioner_log_volume(&q->whitener);
}

metro_status reference_open(reference *q, const lane_ops *ops, size_t dim, metro_error *error) {
    TRY(preconditioner_open(&q->whitener, ops,
                            dim <= MOST_DENSE ? METRO_PRECONDITION_DENSE : METRO_PRECONDITION_DIAG,
                            dim, error));
    scatter_multiply_root(&q->whitener, 1 / widths[REFERENCE_FAR].reach);
    normalise(q);
    return (q->centre = lanes_alloc(dim)) ? METRO_OK : fail_memory(error);
}

void reference_close(reference *q) {
    preconditioner_close(&q->whitener);
    free(q->centre);
}

void reference_serialise(serialiser *c, reference *q) {
    preconditioner_serialise(c, &q->whitener);
    SERIALISE_ARRAY(c, q->centre, q->whitener.dim);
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
            scatter_add(&q->whitener, chains->shift, scatter);
        }
    }
    double count = (double)(past->length * all->chains);
    scatter_fit(&q->whitener, scatter,
                (scatter_use){count, pow(widths[width].spread, 2) / count,
                              pow(widths[width].reach, 2), AS_WHITENER});
    normalise(q);
}

/* With z = L^-1 (x - centre), the gradient is -(nu + dim) / (nu + z.z) L'^-1 z. */
lanes reference_density(const reference *q, const lanes *x, lanes *gradient, lanes *scratch) {
    const lane_ops *ops = q->whitener.ops;
    size_t dim = q->whitener.dim;
    lanes *z = scratch + dim, squared, slope;
    const lanes minus_one = lanes_of(-1);
    ops->combine(dim, &ONES, x, &minus_one, q->centre, scratch);
    preconditioner_move(&q->whitener, NULL, scratch, z);
    ops->dot(dim, z, z, &squared);
    if (gradient) {
        FOR_LANES (k)
            slope.at[k] = -(FREEDOM + (double)dim) / (FREEDOM + squared.at[k]);
        ops->combine(dim, &slope, z, &ZEROS, z, z);
        preconditioner_whiten(&q->whitener, z, gradient);
    }
    return student_log_density(ops, dim, FREEDOM, q->log_constant, &squared);
}

void reference_draw(const reference *q, group *chains) {
    lanes scale = student_widening(&chains->log_uniforms, FREEDOM);
    chains->ops->sqrt(1, &scale, &scale);
    lane_stream_draw(&chains->normals, chains->noise, chains->dim);
    preconditioner_undo(&q->whitener, chains->noise);
    chains->ops->combine(chains->dim, &ONES, q->centre, &scale, chains->noise, chains->next.x);
}
