#include "monitor/mixing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"

/* From the variogram, rho = 1 - E (x_t - x_t+lag)^2 / (2 var x). NaN if nothing varies. The log
 * density is left out: it is slow in many dimensions, and sampling does not wait for it. */
static double greatest_correlation(const history *past, size_t lag, const double *variances,
                                   lanes *squares) {
    const ensemble *all = past->all;
    memset(squares, 0, all->group_count * all->dim * sizeof *squares);
    for (size_t g = 0; g < all->group_count; g++) {
        for (size_t n = lag; n < past->length; n++)
            all->ops->add_offsets(all->dim, history_at(past, g, n) + SNAPSHOT_X,
                                  history_at(past, g, n - lag) + SNAPSHOT_X, NULL,
                                  squares + g * all->dim);
    }
    double pairs = (double)(all->chains * (past->length - lag)), greatest = NAN;
    for (size_t i = 0; i < all->dim; i++) {
        double sum = 0;
        for (size_t c = 0; c < all->chains; c++)
            sum += *chain_entry(squares, all->dim, c, i);
        greatest = fmax(greatest, 1 - sum / (2 * pairs * variances[i]));
    }
    return greatest;
}

/* A smaller correlation is noise. The greatest of dim estimates from n points each is about
 * sqrt(2 log dim / n) even if all are truly 0, which matters where memory keeps the ring short. */
static double least_telling(const history *past) {
    double points = (double)(past->capacity * past->all->chains);
    return fmax(LEAST_CORRELATION, sqrt(2 * log((double)past->all->dim) / points));
}

/* Doubles the lag until the correlation has halved, and takes the decay to be exponential. */
metro_status mixing_time(const history *past, double *tau, metro_error *error) {
    const ensemble *all = past->all;
    lanes *squares = lanes_alloc(all->group_count * all->dim + all->dim / LANES + 1);
    if (!squares)
        return fail_memory(error);
    double *variances = (double *)(squares + all->group_count * all->dim);
    for (size_t i = 0; i < all->dim; i++)
        variances[i] = history_spread(past, SNAPSHOT_X + i, &(double){0});
    size_t lag = 1;
    double rho = greatest_correlation(past, lag, variances, squares);
    while (rho > 0.5 && 4 * lag <= past->length) {
        lag *= 2;
        rho = greatest_correlation(past, lag, variances, squares);
    }
    free(squares);
    double each =
        pow(rho > fmin(least_telling(past), 0.5) ? rho : 1e-3, 1 / ((double)lag * past->spacing));
    *tau = rho < 1 ? (1 + each) / (1 - each) : INFINITY;
    return METRO_OK;
}

bool mixing_drifts(const history *past) {
    size_t length = past->length, third = (length + 2) / 3;
    double chains = (double)past->all->chains, rise = 0, squares = 0;
    for (size_t c = 0; c < past->all->chains; c++) {
        double late = history_average(past, c, SNAPSHOT_LOG_DENSITY, length - third, length);
        rise += (late - history_average(past, c, SNAPSHOT_LOG_DENSITY, 0, third)) / chains;
        for (size_t n = length - third; n < length; n++)
            squares += pow(history_value(past, c, SNAPSHOT_LOG_DENSITY, n) - late, 2);
    }
    return fabs(rise) > MOST_DRIFT * sqrt(squares / (chains * (double)third));
}

static double log_density_at(const history *past, size_t chain, size_t n) {
    return history_value(past, chain, SNAPSHOT_LOG_DENSITY, n);
}

uint64_t mixing_arrival(const history *past) {
    size_t chains = past->all->chains, late = past->length - past->length / 4;
    double origin = log_density_at(past, 0, past->length - 1), sum = 0, squares = 0;
    for (size_t i = late * chains; i < past->length * chains; i++) {
        double offset = log_density_at(past, i % chains, i / chains) - origin;
        sum += offset;
        squares += offset * offset;
    }
    double count = (double)((past->length - late) * chains), mean = sum / count;
    double floor =
        origin + mean - CLIMB_DEPTH - CLIMB_SPREADS * sqrt(squares / count - mean * mean);
    for (size_t i = past->length * chains; i--;) {
        if (log_density_at(past, i % chains, i / chains) < floor)
            return past->times[(past->first + i / chains) % past->capacity] + 1;
    }
    return 0;
}
