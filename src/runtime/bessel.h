/* Bessel functions of an order v and a point x. */
#ifndef METRO_RUNTIME_BESSEL_H
#define METRO_RUNTIME_BESSEL_H

#include <limits.h>

#include "runtime/gamma.h"
#include "runtime/sloped.h"

/* DLMF 10.40.1, for x > 25 + v^2 / 2. */
static scalar_sloped bessel_i_by_hankel(double v, double x) {
    double term = 1, term_by_v = 0, sum = 1, by_v = 0, by_log_x = 0;
    for (int k = 1; fabs(term) + fabs(term_by_v) > 1e-17 && k < 50; k++) {
        double step = 1 / (8 * k * x), ratio = ((2 * k - 1) * (2 * k - 1) - 4 * v * v) * step;
        term_by_v = term_by_v * ratio - term * 8 * v * step;
        term *= ratio;
        sum += term;
        by_v += term_by_v;
        by_log_x -= k * term;
    }
    return (scalar_sloped){log(sum) - 0.5 * log(2 * M_PI * x),
                           {by_v / sum, (by_log_x / sum - 0.5) / x}};
}

/* Sums over the terms of DLMF 10.25.2, as multiples of exp(log_unit): plain, times the term's
 * number k, and times digamma(v + k + 1). */
typedef struct bessel_sums {
    double log_unit, plain, by_k, by_digamma;
} bessel_sums;

static double log_bessel_term(double v, double x, double k) {
    return (v + k > 0 ? (v + 2 * k) * log(x / 2) : 0) - scalar_lgamma(k + 1) -
           scalar_lgamma(v + k + 1);
}

static bessel_sums sum_every_term(double v, double x) {
    double term = 1, digamma = scalar_digamma(v + 1);
    bessel_sums sums = {v > 0 ? log_bessel_term(v, x, 0) : 0, 1, 0, digamma};
    for (int k = 1; term > 1e-17 * sums.plain; k++) {
        double inverse = 1 / (k * (v + k));
        term *= x * x / 4 * inverse;
        digamma += k * inverse;
        sums.plain += term;
        sums.by_k += k * term;
        sums.by_digamma += digamma * term;
    }
    return sums;
}

/* Many terms form a smooth bell, whose sum a few of them give by the trapezoidal rule. */
static bessel_sums sum_around_peak(double v, double x, double peak) {
    double stride = 0.6 / sqrt(1 / peak + 1 / (v + peak));
    bessel_sums sums = {.log_unit = log_bessel_term(v, x, peak)};
    for (int j = -17; j <= 17; j++) {
        double k = peak + j * stride, term = stride * exp(log_bessel_term(v, x, k) - sums.log_unit);
        sums.plain += term;
        sums.by_k += k * term;
        sums.by_digamma += scalar_digamma(v + k + 1) * term;
    }
    return sums;
}

/* log I_v(x) - x, for v >= 0 and x >= 0. */
static scalar_sloped log_scaled_bessel_i(double v, double x) {
    if (!(v >= 0 && x >= 0 && v < INFINITY))
        return (scalar_sloped){NAN, {NAN, NAN}};
    if (x > 25 + v * v / 2)
        return bessel_i_by_hankel(v, x);
    double peak = x / 2 * (x / (hypot(v, x) + v));
    bessel_sums sums = peak > 200 ? sum_around_peak(v, x, peak) : sum_every_term(v, x);
    double power = v + 2 * sums.by_k / sums.plain;
    return (scalar_sloped){
        sums.log_unit + log(sums.plain) - x,
        {log(x / 2) - sums.by_digamma / sums.plain, (power > 0 ? power / x : 0) - 1}};
}

/* DLMF 10.6.1. The order is whole, and libm's time grows with it. Where |x| is far below it, a
 * result is out of range (DLMF 10.19.1 and 10.19.2), as it is for a lower order of the same parity
 * near 0. */
static scalar_sloped oscillating_bessel(double (*function)(int, double), double v, double x) {
    if (!(fabs(v) < INT_MAX))
        return (scalar_sloped){NAN, {NAN, NAN}};
    int n = (int)v;
    if (fabs(v) > 2000 && fabs(x) < fabs(v) / 3) {
        n = (n < 0 ? -200 : 200) + n % 2;
        x *= 1e-12;
    }
    return (scalar_sloped){function(n, x), {0, (function(n - 1, x) - function(n + 1, x)) / 2}};
}

static scalar_sloped bessel_j(double v, double x) {
    return oscillating_bessel(jn, v, x);
}

static scalar_sloped bessel_y(double v, double x) {
    return oscillating_bessel(yn, v, x);
}

static inline sloped sloped_log_scaled_bessel_i(vec v, vec x) {
    return lane_by_lane(log_scaled_bessel_i, v, x);
}

static inline sloped sloped_bessel_j(vec v, vec x) {
    return lane_by_lane(bessel_j, v, x);
}

static inline sloped sloped_bessel_y(vec v, vec x) {
    return lane_by_lane(bessel_y, v, x);
}

#endif
