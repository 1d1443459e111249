/* The multivariate Student's t with a unit scale matrix, as a function of the squared radius. */
#ifndef METRO_DENSITY_STUDENT_H
#define METRO_DENSITY_STUDENT_H

#include "lanes/ops.h"
#include "lanes/random.h"

/* The log density at the centre. */
double student_log_peak(size_t dim, double freedom);

/* log_peak - (freedom + dim) / 2 log(1 + squared / freedom) */
lanes student_log_density(const lane_ops *ops, size_t dim, double freedom, double log_peak,
                          const lanes *squared);

/* Draws freedom / chi^2, by which the t multiplies a normal's variance. `freedom` is even. */
lanes student_widening(lane_stream *log_uniforms, size_t freedom);

#endif
