/* Our own vector functions against libm's in long double, at each level, both inline and called. */
#include "support/check.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/text.h"
#include "lanes/lanes.h"
#include "lanes/stream.h"
#include "support/models.h"

enum { POINTS = 4000 };

static long double log1p_exp(long double x) {
    return x > 0 ? x + log1pl(expl(-x)) : log1pl(expl(x));
}

static const struct {
    const char *name;
    long double (*exact)(long double);
    double ulps, floor; /* The error allowed is ulps * epsilon * (floor + |result|). */
} functions[] = {{"exp", expl, 2, DBL_MIN},  {"log", logl, 2, 0},
                 {"log1p", log1pl, 2, 0},    {"log1p_exp", log1p_exp, 3, 2 * DBL_MIN / DBL_EPSILON},
                 {"lgamma", lgammal, 12, 1}, {"expm1", expm1l, 3, 0},
                 {"tanh", tanhl, 3, 0},      {"sinh", sinhl, 4, 0},
                 {"cosh", coshl, 4, 0},      {"asinh", asinhl, 3, 0},
                 {"acosh", acoshl, 3, 0},    {"atanh", atanhl, 3, DBL_MIN},
                 {"sin", sinl, 2, 0},        {"cos", cosl, 2, 0},
                 {"erf", erfl, 4, DBL_MIN},  {"erfc", erfcl, 6, DBL_MIN}};

static void fill_points(double *x) {
    static const double edges[] = {0,     -0.0,    1,      -1,     2,        -2,        709.7,
                                   709.8, -708,    -745.1, -745.2, INFINITY, -INFINITY, NAN,
                                   1e308, DBL_MIN, 5e-324, 1e-310, 10};
    stream random = stream_open(1, STREAM_START, 0);
    for (size_t k = 0; k < POINTS; k++) {
        double z = stream_normal(&random);
        double spread[] = {z, 200 * z, exp(200 * z), 1 + 1e-3 * z, 1e-9 * z};
        x[k] = k < COUNT_OF(edges) ? edges[k] : spread[k % COUNT_OF(spread)];
    }
}

static void check_function(const metro_target *target, size_t f, int in_loop, const double *x) {
    static double points[POINTS][3], values[POINTS];
    for (size_t k = 0; k < POINTS; k++) {
        points[k][0] = x[k];
        points[k][1] = (double)f;
        points[k][2] = in_loop;
    }
    assert_int_equal(metro_target_log_density(target, POINTS, *points, values, NULL, NULL),
                     METRO_OK);
    for (size_t k = 0; k < POINTS; k++) {
        double exact = (double)functions[f].exact(x[k]);
        double allowed = functions[f].ulps * DBL_EPSILON * (functions[f].floor + fabs(exact));
        if (isfinite(exact) ? !(fabs(values[k] - exact) <= allowed)
            : !isnan(exact) ? values[k] != exact
                            : isfinite(values[k]))
            fail_test("%s(%a) is %a, not %a", functions[f].name, x[k], values[k], exact);
    }
}

/* The result passes through an array, so that its log is not taken of a product instead. */
static void functions_are_accurate_everywhere(UNUSED_STATE) {
    static double x[POINTS];
    text source = {0};
    fill_points(x);
    text_format(&source,
                "transformed data { int n = 1; } parameters { vector[1] x; real f; real in_loop; }"
                "model { vector[1] y;");
    for (size_t f = 0; f < COUNT_OF(functions); f++)
        text_format(
            &source,
            "if (f == %zu) { if (in_loop) for (i in 1:n) y[i] = %s(x[i]); else y[1] = %s(x[1]); }",
            f, functions[f].name, functions[f].name);
    text_format(&source, "target += y[1]; }");
    for (simd_level level = 0; level <= simd_best(); level++) {
        setenv("METROLANE_SIMD", simd_levels[level].name, 1);
        metro_target *target = target_of_stan(source.chars);
        for (size_t f = 0; f < 2 * COUNT_OF(functions); f++)
            check_function(target, f / 2, (int)(f % 2), x);
        metro_target_free(target);
    }
    text_free(&source);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(functions_are_accurate_everywhere)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
