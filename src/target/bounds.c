#include "target/bounds.h"

#include <math.h>

static const double MIDDLE = 0.1;

/* Measures from the nearer end or from the middle, which keeps the precision there. */
static mapped logistic(interval range, double u) {
    double width = range.upper - range.lower, odds = exp(-fabs(u)), share = odds / (1 + odds);
    return (mapped){.value = fabs(u) < MIDDLE ? range.lower + width / 2 + width / 2 * tanh(u / 2)
                             : u < 0          ? range.lower + width * share
                                              : range.upper - width * share,
                    .slope = width * share * (1 - share),
                    .log_slope = log(width * (1 - share) * (1 - share)) - fabs(u),
                    .bend = copysign(1 - 2 * share, -u)};
}

static mapped exponential(double end, double direction, double u) {
    double slope = direction * exp(u);
    return (mapped){.value = end + slope, .slope = slope, .log_slope = u, .bend = 1};
}

mapped interval_constrain(interval range, double u) {
    bool below = isfinite(range.lower), above = isfinite(range.upper);
    if (!below && !above)
        return (mapped){.value = u, .slope = 1};
    mapped x = below && above ? logistic(range, u)
               : below        ? exponential(range.lower, 1, u)
                              : exponential(range.upper, -1, u);
    if (below && x.value <= range.lower)
        x.value = nextafter(range.lower, range.upper);
    if (above && x.value >= range.upper)
        x.value = nextafter(range.upper, range.lower);
    return x;
}

double interval_unconstrain(interval range, double x) {
    bool below = isfinite(range.lower), above = isfinite(range.upper);
    double half = (range.upper - range.lower) / 2, offset = (x - (range.lower + half)) / half;
    if (below && above && fabs(offset) < MIDDLE / 2)
        return 2 * atanh(offset);
    if (below && above)
        return log(x - range.lower) - log(range.upper - x);
    return below ? log(x - range.lower) : above ? log(range.upper - x) : x;
}
