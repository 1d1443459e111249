#include "density/student.h"

#include <math.h>

double student_log_peak(size_t dim, double freedom) {
    int sign;
    return lgamma_r((freedom + (double)dim) / 2, &sign) - lgamma_r(freedom / 2, &sign) -
           (double)dim / 2 * log(freedom * M_PI);
}

lanes student_log_density(const lane_ops *ops, size_t dim, double freedom, double log_peak,
                          const lanes *squared) {
    lanes result;
    FOR_LANES (k)
        result.at[k] = 1 + squared->at[k] / freedom;
    ops->log(1, &result, &result);
    FOR_LANES (k)
        result.at[k] = log_peak - (freedom + (double)dim) / 2 * result.at[k];
    return result;
}

/* chi^2 is minus twice the sum of the logs of freedom / 2 uniforms. */
lanes student_widening(lane_stream *log_uniforms, size_t freedom) {
    lanes sum = ZEROS;
    for (size_t n = 0; n < freedom / 2; n++) {
        const lanes *log_u = lane_stream_next(log_uniforms);
        FOR_LANES (k)
            sum.at[k] += log_u->at[k];
    }
    FOR_LANES (k)
        sum.at[k] = (double)freedom / (-2 * sum.at[k]);
    return sum;
}
