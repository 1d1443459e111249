#include "runtime/draws.h"

#include <math.h>

#include "runtime/ziggurat.h"

/* Below this mean, counts are drawn by inversion. */
static const double SMALL_MEAN = 30;

/* Marsaglia and Tsang (2000), for a shape of 1 or more. */
static double draw_gamma(stream *source, double shape) {
    double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double z = ziggurat_normal(source), root = 1 + c * z, v = root * root * root;
        double u = stream_uniform(source);
        if (v > 0 && (u < 1 - 0.0331 * z * z * z * z || log(u) < z * z / 2 + d * (1 - v + log(v))))
            return d * v;
    }
}

/* Gamma(a) = Gamma(a + 1) U^(1 / a). */
static double draw_log_gamma(stream *source, double shape) {
    if (shape >= 1)
        return log(draw_gamma(source, shape));
    double boosted = log(draw_gamma(source, shape + 1));
    return boosted + log(stream_uniform(source)) / shape;
}

/* Inverts a distribution whose masses follow p(k + 1) = p(k) (top - slope k) / (k + 1). */
static double invert_counts(stream *source, double mass, double top, double slope) {
    double u = stream_uniform(source), k = 0;
    while (u > mass && top - slope * k > 0 && mass > 0) {
        u -= mass;
        mass *= (top - slope * k) / (k + 1);
        k++;
    }
    return k;
}

/* The i-th least of n uniforms is Beta(i, n + 1 - i), and splits the trials in two (Devroye 1986,
 * X.4.3). */
static double draw_binomial(stream *source, double n, double p) {
    if (p > 0.5)
        return n - draw_binomial(source, n, 1 - p);
    if (n * p < SMALL_MEAN) {
        double odds = p / (1 - p);
        return invert_counts(source, exp(n * log1p(-p)), n * odds, odds);
    }
    double i = floor((n + 1) * p), below = draw_gamma(source, i);
    double x = below / (below + draw_gamma(source, n + 1 - i));
    if (x > p)
        return draw_binomial(source, i - 1, p / x);
    return i + draw_binomial(source, n - i, (p - x) / (1 - x));
}

/* The m-th arrival of a Poisson process comes at a Gamma(m) time (Ahrens and Dieter 1974). */
static double draw_poisson(stream *source, double mean) {
    if (mean < SMALL_MEAN)
        return invert_counts(source, exp(-mean), mean, 0);
    double m = floor(0.875 * mean), arrival = draw_gamma(source, m);
    if (arrival > mean)
        return draw_binomial(source, m - 1, mean / arrival);
    return m + draw_poisson(source, mean - arrival);
}

/* log1p takes three times as long as log, whose rounding error the shape multiplies. */
static double draw_neg_binomial(stream *source, double mean, double shape) {
    double chance = mean / (mean + shape),
           log_rest = shape < 1000 ? log(1 - chance) : log1p(-chance);
    return invert_counts(source, exp(shape * log_rest), shape * chance, -chance);
}

double draw_variate(stream *source, draw_kind kind, double a, double b) {
    switch (kind) {
    case DRAW_UNIFORM: return stream_uniform(source);
    case DRAW_NORMAL: return ziggurat_normal(source);
    case DRAW_LOG_GAMMA: return draw_log_gamma(source, a);
    case DRAW_POISSON: return draw_poisson(source, a);
    case DRAW_BINOMIAL: return draw_binomial(source, a, b);
    case DRAW_NEG_BINOMIAL: return draw_neg_binomial(source, a, b);
    }
    return NAN;
}
